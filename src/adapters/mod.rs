//! The ports' implementations. Each keeps its protocol's types, and its secrets, to itself.

mod http;
pub mod local;
pub mod mcp;
pub mod notify;
pub mod openai;
mod passwords;
mod secrets;
pub mod store;

pub use secrets::{secret, secrets, secrets_beside};

/// Holds a server's token. No command is given that, or it could approve its own run's calls.
pub const TOKEN_VARIABLE: &str = "PLAYBOOKS_TOKEN";

/// Looks up a variable of the environment. An empty one counts as unset.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The command that runs Python.
fn python(environment: Environment) -> String {
    environment("PLAYBOOKS_PYTHON").unwrap_or_else(|| "python3".to_owned())
}
