//! A runtime for procedures written in Markdown. It keeps the place itself, and asks a model
//! only for judgement.
//!
//! Each layer imports only from those listed before it:
//!
//! 1. [`syntax`] turns text into a tree with spans.
//! 2. [`program`] resolves names, tells exact steps from prose, and lowers them to instructions.
//! 3. [`machine`] holds the rules of running, as pure transitions of serialisable state.
//! 4. [`runtime`] drives a run in real time, and reaches the world through ports.
//! 5. [`cases`] drives a run on a virtual clock, from recorded answers.
//! 6. [`adapters`] implement the ports for models, MCP servers, the store, the shell and Python.
//! 7. [`host`] reads programs and settings from disk, and chooses a run's adapters.
//! 8. [`server`] lets others start runs, over MCP and HTTP.
//! 9. [`cli`] is the command.

pub mod adapters;
pub mod cases;
pub mod cli;
pub mod host;
pub mod machine;
pub mod program;
pub mod runtime;
pub mod server;
pub mod syntax;
