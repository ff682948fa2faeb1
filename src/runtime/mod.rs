//! Drives a run: does its jobs side by side, and writes its journal before anything can be seen.
//!
//! This layer decides nothing about the language, and knows no vendor. It reaches the world
//! through [`Model`], [`Tools`], [`System`], [`Post`], [`Journal`] and [`Person`],
//! and reads only tokio's clock, so a test that
//! pauses that clock runs an hour's wait at once.

mod jobs;
mod journal;
mod ports;
mod secrets;
mod supervisor;

pub use jobs::{SERVED_PATIENCE, ask};
pub use journal::{Batch, Entry, Journal, Unkept, restore};
pub use ports::{Model, ModelError, Person, Post, System, Tools};
pub use secrets::{MASK, MIN_IN_DATA, Secrets, escaped};
pub use supervisor::{Runtime, Start};
