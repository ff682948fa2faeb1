//! The words for an event, which the terminal and piped output share.

use anstyle::{AnsiColor, Style};

use crate::machine::Event;
use crate::syntax::text::{count, printable};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const JUDGED: Style = AnsiColor::Yellow.on_default();

/// What the person is told about the run itself, as against what its agents say.
#[derive(Clone, Copy)]
pub struct Remarks {
    pub progress: bool,
    /// What agents send each other.
    pub traffic: bool,
}

impl Remarks {
    pub fn on(self, event: &Event) -> Option<String> {
        let wanted = match event {
            Event::ApprovalRequested { .. } | Event::QuestionWithdrawn { .. } => true,
            Event::Called { .. } | Event::Returned { .. } | Event::MessageSent { .. } => self.traffic,
            _ => self.progress,
        };
        wanted.then(|| remark(event))?
    }
}

fn remark(event: &Event) -> Option<String> {
    let text = match event {
        Event::ApprovalRequested { agent, tool, arguments } => {
            format!("{agent} wants to call {tool} with {}", arguments.json())
        }
        Event::Called { agent, callee, arguments } => format!("{agent} → {callee} {}", arguments.json()),
        Event::Returned { agent, callee, value } => format!("{agent} ← {callee} {}", value.json()),
        Event::MessageSent { agent, to, text } => format!("{agent} → {to}: {text}"),
        Event::QuestionWithdrawn { .. } => "(that question no longer needs an answer)".to_owned(),
        Event::WaitNotified { agent, waiting_for, elapsed_s } => {
            format!("{agent} has waited {elapsed_s} s for {waiting_for}")
        }
        Event::ModelRetried { reason, delay_ms, .. } => {
            format!("{reason}; trying again in {:.1} s", *delay_ms as f64 / 1e3)
        }
        Event::ModelFailed { agent, reason, background: true } => format!("{reason}; {agent} goes on waiting"),
        Event::RunEnded { requests: requests @ 1.., usage, .. } => {
            let tokens = usage.map_or("tokens not reported".to_owned(), |usage| {
                format!("{} tokens in, {} out", usage.input_tokens, usage.output_tokens)
            });
            format!("{}, {tokens}", count(requests, "model request"))
        }
        _ => return None,
    };
    Some(printable(&text))
}
