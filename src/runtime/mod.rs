//! Drives the machines: one tokio actor for each agent, and a supervisor for the run.
//!
//! This layer decides nothing about the language, and knows no vendor. It reaches the world
//! through [`Model`], [`Tools`], [`System`] and [`Person`], and reads only tokio's clock, so a test that
//! pauses that clock runs an hour's wait at once.

mod actor;
mod jobs;
mod ports;
mod secrets;
mod supervisor;

pub use ports::{Model, ModelError, Person, System, Tools};
pub use secrets::Secrets;
pub use supervisor::Runtime;
