//! How a run ends.

use serde::{Deserialize, Serialize};

use super::{Event, Usage};
use crate::syntax::{Diagnostic, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    Failed,
    /// It needs a person, an approval or more budget.
    Parked,
    Interrupted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub status: Status,
    pub diagnostic: Option<Box<Diagnostic>>,
}

impl Ending {
    pub const DONE: Self = Self { status: Status::Done, diagnostic: None };
    pub const INTERRUPTED: Self = Self { status: Status::Interrupted, diagnostic: None };

    pub fn failed(diagnostic: Diagnostic) -> Self {
        Self { status: Status::Failed, diagnostic: Some(diagnostic.into()) }
    }

    pub fn parked(diagnostic: Diagnostic) -> Self {
        Self { status: Status::Parked, diagnostic: Some(diagnostic.into()) }
    }

    /// The last event of a run of `source` that ends so.
    pub fn event(&self, source: &Source, requests: u32, usage: Option<Usage>) -> Event {
        let diagnostic = self.diagnostic.as_ref();
        Event::RunEnded {
            status: self.status,
            requests,
            usage,
            reason: diagnostic.map(|diagnostic| diagnostic.message.clone()),
            line: diagnostic.and_then(|diagnostic| diagnostic.span).map(|span| source.line(span)),
        }
    }
}
