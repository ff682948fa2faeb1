//! The rules of running, as `(state, input) -> (state, effects)`.
//!
//! An `Agent` keeps one agent's place, variables and mail. A [`Run`] holds the agents, hands each
//! its inputs in one fixed order, owns the person's attention and the budget, and decides when the
//! run is over. It is synchronous and serialisable, and knows nothing of clocks, tokio or the
//! network: the time and every outside answer arrive as reports. The same reports give the same run.
#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod agent;
mod answer;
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
mod gate;
mod grow;
mod halt;
mod history;
pub mod intake;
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
mod supplied;
mod task;
mod told;
mod trigger;
mod turn;
mod variables;
mod vigil;
mod wait;

use agent::Agent;
pub use answer::{Answer, Given, Query, Source};
use effect::{Effect, Input};
pub use effect::{Job, Notification, Outcome, Remedy, Resumption, Site, Ticket, ToolCall, Work};
pub use ending::{Ending, Status};
pub use event::Event;
pub use failure::Failure;
pub use judge::MAX_REPAIRS;
pub use request::{Rejected, Reply, Request, Usage};
pub use run::{Order, Prompt, Report, Run};
pub use settings::{Autonomy, Budget, Habits, Settings, covers};
pub use told::Told;
pub use vigil::{Lookout, Standing};

/// Milliseconds since the run started.
pub type Millis = u64;
