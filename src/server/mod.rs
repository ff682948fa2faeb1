//! The hosts that let others start runs. In those, naming a tool in a step grants nothing.

mod door;
pub mod mcp;

pub use door::Address;
