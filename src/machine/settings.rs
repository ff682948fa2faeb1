//! What the host decides about a run before it starts.

use serde::{Deserialize, Serialize};

use crate::program::Value;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub has_model: bool,
    /// Whether consecutive prose steps share a request.
    pub fuse: bool,
    /// Whether a person is there to approve calls and to interrupt waits.
    pub attended: bool,
    /// Tools that need no approval: `tool`, `Agent.tool` or `Agent.*`.
    pub allow: Vec<String>,
    /// How many requests the run may make since it last heard from a person.
    pub max_requests: u32,
    /// What each agent starts with.
    pub variables: Vec<(String, Value)>,
    /// The answer to the first question, or the first thing that a listening agent hears.
    pub first_message: Option<String>,
    /// Whether any more input can be read.
    pub interactive: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            has_model: false,
            fuse: true,
            attended: false,
            allow: Vec::new(),
            max_requests: 200,
            variables: Vec::new(),
            first_message: None,
            interactive: true,
        }
    }
}
