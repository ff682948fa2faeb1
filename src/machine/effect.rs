//! What goes into an agent, and what comes out.

use serde::{Deserialize, Serialize};

use super::branch::{Branch, Harvest};
use super::contacts::Contact;
use super::meeting::Meeting;
use super::task::Frame;
use super::{Event, Failure, Lookout, Millis, Reply, Request, Told};
use crate::program::{Address, AgentId, Callee, Invocation, PlaybookId, Program, Step, Value};
use crate::syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub(super) u64);

/// Names one thing that a task waits for. An outcome for a ticket that the task no longer
/// holds is ignored, so cancelling never has to win a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Ticket {
    pub agent: Address,
    pub(super) task: TaskId,
    pub(super) serial: u64,
    pub site: Site,
}

impl Ticket {
    /// Unique within its run, and the same after a resumption.
    pub fn key(self) -> String {
        format!("{}.{}.{}", self.agent.agent.0, self.agent.number, self.serial)
    }
}

/// The step that a ticket was taken at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site {
    pub playbook: PlaybookId,
    pub step: usize,
    /// Tells apart parallel branches, and the calls that they make. It is 0 outside any.
    pub pass: u64,
}

impl Site {
    pub fn step(self, program: &Program) -> &Step {
        &program[self.playbook].body.steps[self.step]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    /// Run these, one after another.
    Start(Vec<Invocation>),
    /// The first input of an agent that another has created.
    Created {
        creator: Address,
        variables: Vec<(String, Value)>,
    },
    Call {
        caller: Caller,
        invocation: Invocation,
    },
    /// Run some steps of the caller's playbook, from where the frame stands.
    Branch(Caller, Box<(Frame, Branch)>),
    Letter(Letter),
    /// It is this agent's turn in the meeting. Its first is its invitation.
    Floor(Box<Meeting>),
    /// The caller has stopped waiting, or the host has ended the meeting.
    Abandoned(Ticket),
    Settled(Ticket, Outcome),
    /// The run is resumed. `waiting` is the task, if any, whose wait a person takes over.
    Revive {
        resumption: Resumption,
        /// Whether to go on past a step that failed.
        skips: bool,
        waiting: Option<TaskId>,
    },
    Told(Told),
    /// The run is ending: drop all work, and run the playbooks that are for the end.
    Finish,
    /// Go on with work that was put down to let others have a turn.
    Continue,
}

/// What a person says as they resume a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resumption {
    /// An answer, or guidance.
    pub text: Option<String>,
    pub remedy: Option<Remedy>,
    /// A server has resumed it, with no person's word.
    #[serde(default, rename = "automatic", skip_serializing_if = "std::ops::Not::not")]
    pub is_automatic: bool,
}

/// What to do about a step that failed, or that may or may not have happened.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    Retry,
    Skip,
}

/// Who waits for a task's result.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Caller {
    pub ticket: Ticket,
    /// How many calls are open above this one, across all agents.
    pub depth: usize,
    /// Whether some step above would deal with a failure.
    pub is_guarded: bool,
}

/// A message from an agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Letter {
    pub from: Address,
    pub text: String,
    /// Present if the sender waits for an answer.
    pub caller: Option<Caller>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    Returned(Result<Value, Failure>),
    Replied(Result<Reply, Failure>),
    Created(Contact),
    Joined(Box<Harvest>),
    Elapsed,
    /// `None` if nobody is there to type.
    Typed(Option<String>),
    Approved(bool),
    /// Approved, with these arguments changed.
    Amended(Value),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Effect {
    Emit(Event),
    Send(Address, Input),
    Create(Ticket, Box<Creation>),
    /// The step at this place takes it that there is such an agent.
    Presume(Address, Span),
    Start(Ticket, Job),
    Ask(Ticket, Question),
    /// A wait has begun.
    Watch(Ticket, Watch),
    /// Ends a job, a question or a watch.
    Cancel(Ticket),
    /// A playbook that the run started has returned this.
    Return(Value),
    End,
    Skip(String),
    /// A task has stopped at a step that failed, and may be taken over there.
    Halt(Failure),
    /// Nothing can be done about it.
    Fail(Failure),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Creation {
    pub span: Span,
    pub agent: AgentId,
    pub label: Option<String>,
    pub variables: Vec<(String, Value)>,
    pub starts: Vec<Invocation>,
}

/// Work in the outside world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Job {
    Model(Box<Request>),
    Tool(ToolCall),
    Work(Work),
    Lookout(Lookout),
    Notify(Notification),
    /// A `background` timer paces a wait, and cannot end it.
    Timer {
        until: Millis,
        background: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notification {
    /// Empty for every channel.
    pub via: Vec<String>,
    pub text: String,
}

/// What the author wrote for the machine that the run is on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Work {
    Read {
        path: String,
    },
    /// The script finds the values in `$PLAYBOOKS_VALUE_1` and so on.
    Command {
        script: String,
        values: Vec<String>,
    },
    /// A message for the coroutine `id`. The outcome is the next message from it.
    Python {
        agent: Address,
        id: u64,
        message: Value,
        variables: Vec<(String, Value)>,
        /// The handle of each agent that the run has created.
        created: Value,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolCall {
    pub agent: AgentId,
    pub name: String,
    pub arguments: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    pub span: Span,
    pub from: Address,
    /// The person that it is for, if that is not just the user.
    pub to: Option<AgentId>,
    pub kind: QuestionKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum QuestionKind {
    /// The step cannot go on without an answer. It has no text if the step only waits.
    Needed(Option<String>),
    /// Made during a wait, which goes on whether it is answered or not.
    Offer(String),
    /// The run is over if the person has nothing more to say.
    Listening,
    /// With no tool, `arguments` is the step or the result to approve.
    Approval {
        tool: Option<Callee>,
        arguments: Value,
        #[serde(default)]
        values: Value,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    pub span: Span,
    pub waiting_for: String,
    /// A message from the user would end the wait.
    pub user_may_answer: bool,
    /// It is for an agent or a tool, and not for a turn or for parallel steps.
    pub is_timed: bool,
    /// The depth of calls. The user's interruptions go to the outermost wait.
    pub depth: usize,
}
