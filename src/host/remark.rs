//! The words for an event, which all hosts share.

use std::collections::HashMap;
use std::sync::Arc;

use anstyle::{AnsiColor, Style};

use crate::machine::{Event, Standing};
use crate::program::Value;
use crate::syntax::text::{count, printable};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const JUDGED: Style = AnsiColor::Yellow.on_default();

/// What the person is told about the run itself, as against what its agents say.
pub struct Remarks {
    progress: bool,
    /// What agents send each other.
    traffic: bool,
    /// The names that created agents were given.
    labels: HashMap<Arc<str>, String>,
}

impl Remarks {
    pub fn new(progress: bool, traffic: bool) -> Self {
        Self { progress, traffic, labels: HashMap::new() }
    }

    pub fn speaker(&self, agent: &str) -> String {
        printable(self.labels.get(agent).map_or(agent, String::as_str))
    }

    pub fn on(&mut self, event: &Event) -> Option<String> {
        if let Event::AgentCreated { created, name: Some(name), .. } = event {
            self.labels.insert(created.clone(), name.clone());
        }
        let wanted = match event {
            Event::ApprovalRequested { .. } | Event::QuestionWithdrawn { .. } => true,
            Event::AgentCreated { .. } | Event::Called { .. } | Event::Returned { .. } | Event::MessageSent { .. } => {
                self.traffic
            }
            _ => self.progress,
        };
        let text = match event {
            _ if !wanted => return None,
            Event::Discussed { agent, text, .. } => format!("{}: {text}", self.speaker(agent)),
            event => remark(event)?,
        };
        Some(printable(&text))
    }
}

/// `text`, after the name of the person that it is for.
pub fn addressed(text: &str, to: Option<&str>) -> String {
    to.map_or_else(|| text.to_owned(), |to| format!("@{to} {text}"))
}

pub fn dollars(usd: f64) -> String {
    format!("${usd:.4}")
}

/// A step to approve, with what its variables hold.
pub fn with_values(step: String, values: &Value) -> String {
    if values.is_truthy() { format!("{step} with {}", values.json()) } else { step }
}

pub fn remark(event: &Event) -> Option<String> {
    Some(match event {
        Event::StepSkipped { agent, line, reason } => format!("{agent} passes over the step at line {line}: {reason}"),
        Event::ApprovalRequested { agent, tool: None, arguments, values } => {
            format!("{agent} needs approval of {}", with_values(arguments.json(), values))
        }
        Event::ApprovalRequested { agent, tool: Some(tool), arguments, .. } => {
            format!("{agent} wants to call {tool} with {}", arguments.json())
        }
        Event::AgentCreated { agent, created, .. } => format!("{agent} created {created}"),
        Event::Called { agent, callee, arguments } => format!("{agent} → {callee} {}", arguments.json()),
        Event::Returned { agent, callee, value } => format!("{agent} ← {callee} {}", value.json()),
        Event::MessageSent { agent, to, text } => format!("{agent} → {to}: {text}"),
        Event::MeetingStarted { agent, meeting, attendees } => {
            format!("{agent} holds {meeting} with {}", attendees.join(", "))
        }
        Event::MeetingLeft { agent, meeting, reason: Some(reason) } => format!("{agent} is out of {meeting}: {reason}"),
        Event::MeetingEnded { meeting, .. } => format!("{meeting} is over"),
        Event::QuestionWithdrawn { .. } => "(that question no longer needs an answer)".to_owned(),
        Event::WaitNotified { agent, waiting_for, elapsed_s } => {
            format!("{agent} has waited {elapsed_s} s for {waiting_for}")
        }
        Event::Watching { agent, signals, checks, of, .. } => {
            let signals = if signals.is_empty() { String::new() } else { format!(", or for {}", signals.join("; ")) };
            format!("{agent} waits for check {} of {of}{signals}", checks + 1)
        }
        Event::Checked { agent, verdict: Standing::Pending, reason, .. } => {
            format!("{agent} goes on waiting: {reason}")
        }
        Event::ModelRetried { reason, delay_ms, .. } => {
            format!("{reason}; trying again in {:.1} s", *delay_ms as f64 / 1e3)
        }
        Event::ModelFailed { agent, reason, background: true } => format!("{reason}; {agent} goes on waiting"),
        Event::RunEnded { requests: requests @ 1.., usage, .. } => {
            let tokens = usage.map_or("tokens not reported".to_owned(), |usage| {
                let cost = usage.usd.map(|usd| format!(", {}", dollars(usd))).unwrap_or_default();
                format!("{} tokens in, {} out{cost}", usage.input_tokens, usage.output_tokens)
            });
            format!("{}, {tokens}", count(requests, "model request"))
        }
        _ => return None,
    })
}
