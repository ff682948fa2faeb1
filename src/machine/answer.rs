//! What the world outside gave a step. A run's answers are all that a replay of it needs.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Failure, Job, Millis, Site, Ticket, ToolCall, Work};
use crate::program::{Address, Program, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Model,
    /// The model, about a wait.
    Plan,
    /// The model, about what fires.
    Triggers,
    Tool,
    Command,
    File,
    Python,
    /// Events from outside.
    Event,
    User,
    /// The user, while the run went on whether they spoke or not.
    Aside,
}

/// What a step wants from outside.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub agent: Arc<str>,
    pub playbook: Arc<str>,
    /// The step's text.
    pub text: String,
    pub line: usize,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub pass: u64,
    pub source: Source,
    /// What a tool, a command or Python was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    #[serde(flatten)]
    pub query: Query,
    pub outcome: Given,
    pub after_ms: Millis,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Given {
    Value(Value),
    /// As [`Failure::to_value`] gives it.
    Failure(Value),
    /// The step stopped waiting, or the run ended, first.
    Never,
}

pub fn is_zero(number: &u64) -> bool {
    *number == 0
}

impl Source {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Query {
    pub(super) fn new(agent: Address, site: Site, source: Source, program: &Program) -> Self {
        let (step, playbook) = (site.step(program), program[site.playbook].name.clone());
        Self {
            agent: agent.name(program),
            playbook,
            text: step.text.clone(),
            line: step.line,
            pass: site.pass,
            source,
            with: None,
        }
    }

    /// `None` for a timer, a notification or a summary, which say nothing about the program.
    pub fn of(ticket: Ticket, job: &Job, program: &Program) -> Option<Self> {
        let (source, with) = match job {
            Job::Timer { .. } | Job::Notify(_) => return None,
            Job::Lookout(_) => (Source::Event, None),
            Job::Model(request) => (request.source?, None),
            Job::Tool(ToolCall { agent, name, arguments }) => {
                (Source::Tool, Some(Value::dict([(&format!("{}.{name}", program[*agent].name), arguments.clone())])))
            }
            Job::Work(Work::Read { path }) => (Source::File, Some(path.as_str().into())),
            Job::Work(Work::Command { values, .. }) => (
                Source::Command,
                (!values.is_empty()).then(|| values.iter().map(|value| Value::from(&**value)).collect()),
            ),
            Job::Work(Work::Python { message, .. }) => (Source::Python, Some(message.clone())),
        };
        Some(Self { with, ..Self::new(ticket.agent, ticket.site, source, program) })
    }
}

impl From<&Result<Value, Failure>> for Given {
    fn from(result: &Result<Value, Failure>) -> Self {
        match result {
            Ok(value) => Self::Value(value.clone()),
            Err(failure) => Self::Failure(failure.to_value()),
        }
    }
}
