//! The client, as the person of the run that it has started.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use rmcp::model::{ElicitRequestParams, ElicitResult, ElicitationAction};
use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout_at};

use crate::host::remark::{addressed, remark};
use crate::machine::{Ending, Event, Prompt};
use crate::program::Value;
use crate::runtime::Person;

/// A run whose question is not answered in this time parks.
pub const PATIENCE: Duration = Duration::from_secs(30 * 60);
/// Progress past this much, which the client has yet to take, is dropped.
const MAX_PROGRESS: usize = 64;

pub struct Caller {
    progress: mpsc::Sender<String>,
    questions: mpsc::UnboundedSender<Question>,
    /// The latest words, and their bytes.
    said: (VecDeque<String>, usize),
    /// What the next question is to show.
    unseen: VecDeque<String>,
    prompt: Option<Prompt>,
    answer: Option<(oneshot::Receiver<Option<String>>, Instant)>,
}

/// What the call that waits for the run hears of it.
pub struct Updates {
    pub progress: mpsc::Receiver<String>,
    pub questions: mpsc::UnboundedReceiver<Question>,
}

/// Dropping it ends the input, and so parks the run.
pub struct Question {
    message: String,
    is_approval: bool,
    pub asked: Instant,
    pub answer: oneshot::Sender<Option<String>>,
}

impl Caller {
    pub fn new() -> (Self, Updates) {
        let ((progress, reported), (questions, asked)) = (mpsc::channel(MAX_PROGRESS), mpsc::unbounded_channel());
        let (said, unseen, prompt, answer) = Default::default();
        (Self { progress, questions, said, unseen, prompt, answer }, Updates { progress: reported, questions: asked })
    }

    pub fn said(self) -> Vec<String> {
        self.said.0.into()
    }

    fn show(&mut self, line: String) {
        const MAX_LINES: usize = 20;
        self.unseen.push_back(line);
        self.unseen.drain(..self.unseen.len().saturating_sub(MAX_LINES));
    }
}

impl Person for Caller {
    fn observe(&mut self, event: &Event) -> io::Result<()> {
        let progress = match event {
            Event::StepStarted { playbook, step, .. } => Some(format!("{playbook}, step {step}")),
            Event::Said { text, to, .. } => {
                let (line, (lines, bytes)) = (addressed(text, to.as_deref()), &mut self.said);
                *bytes += line.len() + 1;
                lines.push_back(line.clone());
                while let Some(oldest) = lines.pop_front_if(|_| *bytes > Value::MAX_BYTES / 2) {
                    *bytes -= oldest.len() + 1;
                }
                self.show(line.clone());
                Some(line)
            }
            Event::WaitNotified { .. } | Event::StepSkipped { .. } | Event::ModelRetried { .. } => remark(event),
            // An answer that is on its way must not go to another question.
            Event::Asked { .. } | Event::ApprovalRequested { .. } | Event::QuestionWithdrawn { .. } => {
                self.answer = None;
                match event {
                    Event::Asked { text, to, .. } => self.show(addressed(text, to.as_deref())),
                    Event::ApprovalRequested { .. } => self.show(remark(event).unwrap_or_default()),
                    _ => {}
                }
                None
            }
            _ => None,
        };
        progress.map(|message| self.progress.try_send(message));
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(prompt) = self.prompt.filter(|_| self.answer.is_none()) {
            let ((answer, receiver), lines) = (oneshot::channel(), Vec::from(std::mem::take(&mut self.unseen)));
            let message =
                if lines.is_empty() { "The playbook waits for your message.".to_owned() } else { lines.join("\n") };
            self.questions
                .send(Question { message, is_approval: prompt == Prompt::Approval, asked: Instant::now(), answer })
                .ok();
            self.answer = Some((receiver, Instant::now() + PATIENCE));
        }
        Ok(())
    }

    fn listen(&mut self, prompt: Option<Prompt>) {
        (self.prompt, self.answer) = (prompt.filter(|prompt| *prompt != Prompt::Interruption), None);
    }

    async fn typed(&mut self) -> Result<Option<String>, Ending> {
        let Some((answer, deadline)) = &mut self.answer else { return std::future::pending().await };
        let line = timeout_at(*deadline, answer).await;
        (self.prompt, self.answer) = (None, None);
        Ok(line.ok().and_then(Result::ok).flatten())
    }
}

impl Question {
    pub fn form(&self) -> serde_json::Result<ElicitRequestParams> {
        let schema = if self.is_approval {
            let approve = json!({ "type": "boolean", "title": "Allow it", "default": false });
            let changes = json!({ "type": "string", "title": "Arguments to change, as a JSON object" });
            json!({ "type": "object", "properties": { "approve": approve, "changes": changes }, "required": ["approve"] })
        } else {
            json!({ "type": "object", "properties": { "answer": { "type": "string", "title": "Answer" } }, "required": ["answer"] })
        };
        serde_json::from_value(json!({ "mode": "form", "message": self.message, "requestedSchema": schema }))
    }

    /// A form that is dismissed, or a question that is declined, leaves the run for someone to resume.
    pub fn settle(self, ElicitResult { action, content, .. }: ElicitResult) {
        let content = content.unwrap_or_default();
        let line = match (action, self.is_approval) {
            (ElicitationAction::Accept, false) => content.get("answer").map(|answer| Value::from(answer).to_string()),
            (ElicitationAction::Accept, true) if content["approve"] == true => {
                let changes = content.get("changes").filter(|changes| !changes.is_null());
                let changes = changes.map(|changes| Value::from(changes).to_string());
                changes.filter(|changes| !changes.trim().is_empty()).or(Some("yes".to_owned()))
            }
            (ElicitationAction::Accept | ElicitationAction::Decline, true) => Some("no".to_owned()),
            _ => None,
        };
        self.answer.send(line).ok();
    }
}
