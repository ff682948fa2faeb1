//! The hosts that let others start runs. In those, naming a tool in a step grants nothing.

mod api;
mod door;
mod edit;
pub mod mcp;
mod serve;
mod service;

pub use door::Address;
pub use serve::serve;
