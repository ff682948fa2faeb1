//! A request to the model and its reply, in no vendor's terms.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Source;
use crate::syntax::Span;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// The step that it is about.
    pub span: Span,
    /// The model that the program names for it, in place of the run's.
    pub model: Option<String>,
    /// What its first part asks about, unless that is a summary, and that part's key in the reply.
    pub source: Option<Source>,
    pub key: String,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Absent if the model has no known price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usd: Option<f64>,
}

impl Usage {
    pub fn tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    pub fn add(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.usd = self.usd.into_iter().chain(more.usd).reduce(|sum, usd| sum + usd);
    }
}
