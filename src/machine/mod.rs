//! The rules of running, as `(state, input) -> (state, effects)`.
//!
//! An [`Agent`] keeps one agent's place, variables and mail. A [`Run`] routes between agents,
//! owns the person's attention and the budget, and decides when the run is over. Both are
//! synchronous and serialisable, and know nothing of clocks, tokio or the network: the time and
//! every outside answer arrive as inputs.
#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod agent;
mod artifact;
mod branch;
mod builtin;
mod call;
mod contacts;
mod effect;
mod ending;
mod eval;
mod event;
mod execute;
mod failure;
mod fork;
mod functions;
mod grow;
mod history;
mod judge;
mod mail;
mod meeting;
mod operators;
mod person;
mod plan;
mod python;
mod request;
mod run;
mod settings;
mod task;
mod trigger;
mod turn;
mod variables;
mod wait;

pub use agent::Agent;
pub use effect::{Effect, Input, Job, Outcome, Ticket, ToolCall, Work};
pub use ending::{Ending, Status};
pub use event::Event;
pub use failure::Failure;
pub use request::{Rejected, Reply, Request, Usage};
pub use run::{Order, Prompt, Report, Run};
pub use settings::{Habits, Settings};

/// Milliseconds since the run started.
pub type Millis = u64;
