//! A request to the model and its reply, in no vendor's terms.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::syntax::Span;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// The step that it is about.
    pub span: Span,
    /// The model that the program names for it, in place of the run's.
    pub model: Option<String>,
    /// The author's words and ours, and never anyone else's.
    pub instructions: String,
    pub prompt: String,
    /// Null if any text will do.
    pub schema: Json,
    /// Earlier replies to this request, oldest first.
    pub rejected: Vec<Rejected>,
    /// It is a decision about a wait, which the run does not depend on.
    pub background: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rejected {
    pub reply: Reply,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// It reached the limit on a reply's length.
    pub cut: bool,
    /// Whatever the adapter needs to send this reply back unchanged.
    pub echo: Json,
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}
