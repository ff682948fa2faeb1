//! A thread of work within an agent: a start playbook, or a call that it serves.

use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::branch::Branch;
use super::call::{Intent, Target};
use super::effect::{Caller, TaskId};
use super::fork::Forked;
use super::judge::Thinking;
use super::meeting::{Meeting, Seat};
use super::python::Coroutine;
use super::vigil::Watched;
use super::wait::Wait;
use super::{Failure, Ticket};
use crate::program::{Address, AgentId, Expect, Instruction, Invocation, Named, PlaybookId, Program, Step, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub origin: Origin,
    pub state: State,
    pub frame: Frame,
    /// The frames that wait for `frame`, outermost first.
    pub callers: Vec<Frame>,
    /// What this task assigned, where another task has assigned it since.
    pub kept: IndexMap<String, Value>,
    /// Questions from other agents that a `Wait for …` took and that are not yet answered.
    pub owed: Vec<Ticket>,
    /// The meetings that it is in, outermost first.
    pub seats: Vec<Seat>,
    /// The meeting that it was started to join, until it does.
    pub invitation: Option<Box<Meeting>>,
    pub branch: Option<Box<Branch>>,
    /// As [`Site::pass`](super::Site::pass).
    pub pass: u64,
    pub talk: Talk,
    /// The triggers to look into before the task goes on.
    pub stirred: Vec<usize>,
    /// The user's latest words.
    pub last_heard: Value,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Origin {
    Start,
    Call(Caller),
    /// A message that needs no answer.
    Letter,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum State {
    Ready,
    /// The agent does nothing else meanwhile, but for parallel steps.
    Thinking(Box<Thinking>),
    /// Nor does it meanwhile, but that is only a moment.
    Creating(Ticket),
    /// With the person asked, if that is not just the user.
    Asking(Ticket, Option<AgentId>),
    Approving(Ticket, Intent),
    /// To the step in hand, or to this result of its call.
    Consenting(Ticket, #[serde(with = "crate::program::optional")] Option<Value>),
    Sleeping(Ticket),
    Waiting(Box<Wait>),
    /// For an outside event, or for its next check.
    Watching(Ticket),
    /// It stands at a step that failed, until a person takes over.
    Failed,
    Finished,
}

/// How often a task has spoken to the user, and heard from them.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Talk {
    pub spoken: u64,
    pub heard: u64,
}

/// One call of a playbook.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    pub playbook: PlaybookId,
    /// The index of the instruction in hand.
    pub position: usize,
    pub locals: IndexMap<String, Value>,
    pub loops: Vec<Loop>,
    /// The value of the latest step that had one.
    pub last: Value,
    pub asks: Vec<OpenAsk>,
    /// The latest answer from another agent that no `Wait for …` has collected.
    pub answered: Option<(Address, Value)>,
    /// A failure that the `If` in hand may deal with, and its instruction.
    pub failure: Option<(Failure, usize)>,
    /// The instruction whose failure an `If` turned out not to deal with.
    pub failed_at: Option<usize>,
    /// [`Talk::heard`] at the end of a conversation loop's last pass.
    pub listened: u64,
    /// Absent until the instruction in hand has begun.
    pub begun: Option<Talk>,
    pub progress: Progress,
    /// The playbooks that triggers have started, to run before this one goes on.
    pub fired: VecDeque<Invocation>,
    pub is_triggered: bool,
    /// How often each step has been gone back to since it was last come upon in order.
    pub returns: BTreeMap<usize, u32>,
    pub is_returning: bool,
    /// How the long wait in hand stands.
    #[serde(default)]
    pub watched: Option<Watched>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Loop {
    /// Absent if the loop only counts.
    pub items: Option<Value>,
    pub length: usize,
    pub next: usize,
    /// The value of each pass so far, if the loop collects them.
    pub collected: Vec<Value>,
}

/// A call that a later step will collect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenAsk {
    pub ticket: Ticket,
    pub intent: Intent,
    pub answer: Option<Result<Value, Failure>>,
}

/// How far the instruction in hand has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    /// Each value that its expressions have read or been returned, in order. An expression
    /// that stopped for a call starts over and is fed these, so it takes the same path.
    pub log: Vec<Value>,
    pub coroutine: Option<Coroutine>,
    pub forked: Option<Box<Forked>>,
    /// The user's answer, until the instruction takes it.
    #[serde(with = "crate::program::optional")]
    pub heard: Option<Value>,
    /// A call that is put off until the playbooks that come before it are over.
    pub held: Option<Intent>,
    /// The call that it waits for.
    pub pending: Option<Intent>,
    /// What the model's calls have reached.
    pub reached: Vec<Named>,
    /// The model's last call, unless something has happened since.
    pub last_call: Option<Target>,
    #[serde(with = "crate::program::optional")]
    pub result: Option<Value>,
    /// The model's last call failed.
    pub setback: Option<Failure>,
    pub query: Option<String>,
    /// From the person who has taken the step over.
    pub guidance: Option<String>,
    /// The parts of artifacts that the model has asked to see.
    pub loaded: VecDeque<String>,
    /// The latest question to a person.
    pub question: Option<String>,
    /// The type that the last answer to an exact question did not fit.
    pub misfit: Option<Expect>,
    /// Whether the model has acted on it already.
    pub under_way: bool,
    /// Its requests since it last started afresh, and how often it has.
    #[serde(default)]
    pub turns: u32,
    #[serde(default)]
    pub restarts: u32,
    /// A message has come while it was under way, and it has yet to be answered.
    #[serde(default)]
    pub is_addressed: bool,
}

impl Task {
    pub fn new(id: TaskId, origin: Origin, invocation: Invocation) -> Self {
        Self {
            id,
            origin,
            state: State::Ready,
            frame: Frame::new(invocation, 0),
            callers: Vec::new(),
            kept: IndexMap::new(),
            owed: Vec::new(),
            seats: Vec::new(),
            invitation: None,
            branch: None,
            pass: if let Origin::Call(caller) = origin { caller.ticket.site.pass } else { 0 },
            talk: Talk::default(),
            stirred: Vec::new(),
            last_heard: Value::Null,
        }
    }

    pub fn caller(&self) -> Option<Caller> {
        match self.origin {
            Origin::Call(caller) => Some(caller),
            Origin::Start | Origin::Letter => None,
        }
    }

    pub fn depth(&self) -> usize {
        self.caller().map_or(0, |caller| caller.depth) + self.callers.len() + 1
    }

    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.callers.iter().chain([&self.frame])
    }
}

impl Frame {
    pub fn new(invocation: Invocation, listened: u64) -> Self {
        Self {
            playbook: invocation.playbook,
            position: 0,
            locals: invocation.arguments,
            loops: Vec::new(),
            last: Value::Null,
            asks: Vec::new(),
            answered: None,
            failure: None,
            failed_at: None,
            listened,
            begun: None,
            progress: Progress::default(),
            fired: VecDeque::new(),
            is_triggered: false,
            returns: BTreeMap::new(),
            is_returning: false,
            watched: None,
        }
    }

    /// `None` past the playbook's end.
    pub fn instruction<'p>(&self, program: &'p Program) -> Option<&'p Instruction> {
        program[self.playbook].body.code.get(self.position)
    }

    /// Of the step in hand, or past the playbook's end of its last.
    pub fn step_index(&self, program: &Program) -> usize {
        self.instruction(program).map_or(program[self.playbook].body.steps.len() - 1, |instruction| instruction.step)
    }

    pub fn step<'p>(&self, program: &'p Program) -> &'p Step {
        &program[self.playbook].body.steps[self.step_index(program)]
    }

    pub fn go_to(&mut self, position: usize) {
        self.position = position;
        self.begun = None;
        self.progress = Progress::default();
    }
}
