//! Why a step did not succeed.

use serde::{Deserialize, Serialize};

use crate::program::Value;
use crate::syntax::{Diagnostic, Span};

/// How many of the calls that led to a failure are shown with it.
const MAX_TRACE: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub diagnostic: Box<Diagnostic>,
    /// No step of the program can deal with it, as with a bad key or a limit.
    pub fatal: bool,
    /// What `$error` holds besides the message.
    pub details: Vec<(String, Value)>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Box::new(Diagnostic::error(message)).into()
    }

    pub fn no_model() -> Self {
        Self::new("this step needs a model").hint("name one with `--model provider/name`").fatal()
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.diagnostic.hint = Some(hint.into());
        self
    }

    #[must_use]
    pub fn fatal(self) -> Self {
        Self { fatal: true, ..self }
    }

    /// What `$error` holds.
    pub fn to_value(&self) -> Value {
        let fatal = self.fatal.then(|| ("fatal".to_owned(), Value::Bool(true)));
        [("message".to_owned(), self.message().into())].into_iter().chain(self.details.clone()).chain(fatal).collect()
    }

    /// The failure that `value` stands for: such a dict, or just the message.
    pub fn from_value(value: &Value) -> Self {
        let mut failure = Self::new(value.field("message").unwrap_or(value).to_string());
        failure.fatal = value.field("fatal").is_some_and(Value::is_truthy);
        if let Value::Dict(fields) = value {
            failure
                .details
                .extend((**fields).clone().into_iter().filter(|(key, _)| key != "message" && key != "fatal"));
        }
        failure
    }

    pub fn message(&self) -> &str {
        &self.diagnostic.message
    }

    /// Places the failure at `span` or, if it has a place, notes that it passed through there.
    pub(super) fn pass(&mut self, span: Span) {
        let diagnostic = &mut self.diagnostic;
        let first = *diagnostic.span.get_or_insert(span);
        if first != span
            && diagnostic.related.len() < MAX_TRACE
            && diagnostic.related.iter().all(|(seen, _)| *seen != span)
        {
            diagnostic.related.push((span, "reached from here".to_owned()));
        }
    }
}

impl From<Box<Diagnostic>> for Failure {
    fn from(diagnostic: Box<Diagnostic>) -> Self {
        Self { diagnostic, fatal: false, details: Vec::new() }
    }
}
