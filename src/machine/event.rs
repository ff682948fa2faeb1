//! Everything that happens in a run. Each kind of output is a view of this one stream.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::answer::is_zero;
use super::{Answer, Millis, Resumption, Standing, Status, Told, Usage};
use crate::program::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    RunStarted {
        run: String,
    },
    RunResumed {
        run: String,
        #[serde(flatten)]
        resumption: Resumption,
    },
    StepStarted {
        agent: Arc<str>,
        playbook: Arc<str>,
        /// Its number, such as `2.1`.
        step: Arc<str>,
        line: usize,
        /// Tells parallel branches apart.
        #[serde(default, skip_serializing_if = "is_zero")]
        pass: u64,
    },
    /// The condition of a branch or a loop has come out so.
    Decided {
        agent: Arc<str>,
        playbook: Arc<str>,
        step: Arc<str>,
        line: usize,
        #[serde(default, skip_serializing_if = "is_zero")]
        pass: u64,
        holds: bool,
    },
    Answered(Box<Answer>),
    /// The model has found that the step does not apply.
    StepSkipped {
        agent: Arc<str>,
        line: usize,
        reason: String,
    },
    /// A key of `$memory` has changed. With no value, it is gone.
    Remembered {
        agent: Arc<str>,
        key: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        value: Option<Value>,
    },
    StepFailed {
        agent: Arc<str>,
        line: usize,
        #[serde(default, skip_serializing_if = "is_zero")]
        pass: u64,
        reason: String,
    },
    Triggered {
        agent: Arc<str>,
        playbook: Arc<str>,
    },
    AgentCreated {
        agent: Arc<str>,
        created: Arc<str>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<String>,
    },
    Said {
        agent: Arc<str>,
        text: String,
        /// The `:Human` agent that it is for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        to: Option<Arc<str>>,
        /// The topic of the meeting that it is said in.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        meeting: Option<Arc<str>>,
    },
    Asked {
        agent: Arc<str>,
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        to: Option<Arc<str>>,
    },
    /// The question no longer needs an answer.
    QuestionWithdrawn {
        agent: Arc<str>,
    },
    Heard {
        text: String,
    },
    /// With no tool, `arguments` is the step or the result to approve.
    ApprovalRequested {
        agent: Arc<str>,
        tool: Option<String>,
        arguments: Value,
        /// Of the variables that the step names.
        #[serde(default, skip_serializing_if = "is_blank")]
        values: Value,
    },
    ApprovalDecided {
        agent: Arc<str>,
        tool: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        changes: Option<Value>,
        approved: bool,
    },
    Called {
        agent: Arc<str>,
        callee: String,
        arguments: Value,
    },
    Returned {
        agent: Arc<str>,
        callee: String,
        value: Value,
    },
    MessageSent {
        agent: Arc<str>,
        to: Arc<str>,
        text: String,
    },
    MeetingStarted {
        agent: Arc<str>,
        meeting: Arc<str>,
        attendees: Vec<Arc<str>>,
    },
    MeetingJoined {
        agent: Arc<str>,
        meeting: Arc<str>,
    },
    /// Said in a meeting that no person attends.
    Discussed {
        agent: Arc<str>,
        meeting: Arc<str>,
        text: String,
    },
    MeetingLeft {
        agent: Arc<str>,
        meeting: Arc<str>,
        /// Absent if its playbook simply ended.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    MeetingEnded {
        agent: Arc<str>,
        meeting: Arc<str>,
    },
    WaitNotified {
        agent: Arc<str>,
        waiting_for: String,
        elapsed_s: u64,
    },
    /// What the model means to do, and when, if the wait goes on.
    WaitPlanned {
        agent: Arc<str>,
        plan: Vec<String>,
    },
    WaitEnded {
        agent: Arc<str>,
        waiting_for: String,
        elapsed_s: u64,
    },
    /// A long wait looks out for `signals`, and has had `checks` of its scheduled ones.
    Watching {
        agent: Arc<str>,
        line: usize,
        text: String,
        signals: Vec<String>,
        checks: u32,
        of: u32,
        until_ms: Millis,
    },
    Checked {
        agent: Arc<str>,
        line: usize,
        verdict: Standing,
        reason: String,
    },
    Notified {
        agent: Arc<str>,
        via: Vec<String>,
        text: String,
    },
    Told {
        #[serde(flatten)]
        told: Told,
    },
    ModelCalled {
        agent: Arc<str>,
        line: usize,
    },
    ModelRetried {
        agent: Arc<str>,
        reason: String,
        delay_ms: u64,
    },
    ModelReplied {
        agent: Arc<str>,
        line: usize,
        #[serde(default, skip_serializing_if = "is_zero")]
        pass: u64,
        usage: Option<Usage>,
    },
    ModelFailed {
        agent: Arc<str>,
        reason: String,
        /// It was a decision about a wait, so the wait goes on.
        background: bool,
    },
    ReplyRejected {
        agent: Arc<str>,
        reason: String,
    },
    RunEnded {
        status: Status,
        requests: u32,
        /// Absent if no reply gave its count of tokens.
        usage: Option<Usage>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        line: Option<usize>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        result: Option<Value>,
    },
}

impl Event {
    /// As JSON, with the time since its run started.
    pub fn timed(&self, at: Millis) -> serde_json::Value {
        let mut json = serde_json::json!(self);
        json["at_ms"] = at.into();
        json
    }

    /// What it adds to the run's use of models.
    pub fn usage(&self) -> Option<Usage> {
        if let Self::ModelReplied { usage, .. } = self { *usage } else { None }
    }
}

fn is_blank(value: &Value) -> bool {
    !value.is_truthy()
}
