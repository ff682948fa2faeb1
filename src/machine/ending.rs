//! How a run ends.

use serde::{Deserialize, Serialize};

use super::{Event, Millis, Usage};
use crate::program::Value;
use crate::syntax::{Diagnostic, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Done,
    /// A step found that there was nothing to do.
    Skipped,
    Failed,
    /// It needs a person, an approval or more budget.
    Parked,
    /// It has nothing to do until a time or an event, and its server will resume it then.
    Waiting,
    Interrupted,
    Cancelled,
}

impl Status {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub status: Status,
    pub diagnostic: Option<Box<Diagnostic>>,
    pub is_resumable: bool,
    /// What the playbook that started the run has returned.
    #[serde(default)]
    pub result: Value,
    /// When a run that is waiting is next due.
    #[serde(default)]
    pub until: Millis,
}

impl Ending {
    pub const DONE: Self =
        Self { status: Status::Done, diagnostic: None, is_resumable: false, result: Value::Null, until: 0 };
    pub const INTERRUPTED: Self =
        Self { status: Status::Interrupted, diagnostic: None, is_resumable: true, result: Value::Null, until: 0 };
    pub const CANCELLED: Self =
        Self { status: Status::Cancelled, diagnostic: None, is_resumable: false, result: Value::Null, until: 0 };

    pub fn failed(diagnostic: Diagnostic) -> Self {
        Self {
            status: Status::Failed,
            diagnostic: Some(diagnostic.into()),
            is_resumable: true,
            result: Value::Null,
            until: 0,
        }
    }

    /// A failure that no person can mend.
    pub fn broken(diagnostic: Diagnostic) -> Self {
        Self { is_resumable: false, ..Self::failed(diagnostic) }
    }

    pub fn parked(diagnostic: Diagnostic) -> Self {
        Self { status: Status::Parked, ..Self::failed(diagnostic) }
    }

    pub fn waiting(until: Millis) -> Self {
        Self { status: Status::Waiting, until, ..Self::INTERRUPTED }
    }

    /// An end for good that comes from outside the run.
    pub fn because(status: Status, reason: String) -> Self {
        Self { status, ..Self::broken(Diagnostic::error(reason)) }
    }

    pub fn skipped(reason: String) -> Self {
        Self::because(Status::Skipped, reason)
    }

    /// The last event of a run of `source` that ends so.
    pub fn event(&self, source: &Source, requests: u32, usage: Option<Usage>) -> Event {
        let diagnostic = self.diagnostic.as_ref();
        Event::RunEnded {
            status: self.status,
            requests,
            usage,
            result: Some(self.result.clone()).filter(|result| *result != Value::Null),
            reason: diagnostic.map(|diagnostic| diagnostic.message.clone()),
            line: diagnostic.and_then(|diagnostic| diagnostic.span).map(|span| source.line(span)),
        }
    }
}
