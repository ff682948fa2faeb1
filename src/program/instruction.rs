//! The instructions that steps are lowered to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Address, AgentId, Callee, Piece, Place, Prose, Term};
use super::{Function, Role};
use crate::syntax::{Consequence, Filter};

/// A place in a playbook's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label(pub usize);

#[derive(Debug, Serialize, Deserialize)]
pub struct Instruction {
    pub op: Op,
    /// The index of the step that this came from.
    pub step: usize,
    /// Whether that step starts here.
    pub first: bool,
    /// What its expressions call.
    pub calls: Vec<Callee>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Op {
    Pass,
    Say(Term),
    Ask {
        question: Term,
        into: Option<Place>,
    },
    Tell {
        agent: AgentId,
        text: Term,
    },
    /// Asks an agent in words, and takes its answer.
    Consult {
        agent: AgentId,
        question: Term,
        into: Option<Place>,
    },
    Evaluate {
        term: Term,
        into: Option<Place>,
    },
    /// Goes on only if a person approves of the step.
    Consent,
    Return(Option<Term>),
    Fail(Term),
    Skip(Term),
    Sleep {
        amount: Term,
        unit_ms: u64,
    },
    End,
    Jump(Label),
    /// Jumps if `place` has a value, and else gives it one, so that what follows runs once.
    Once {
        place: Place,
        done: Label,
    },
    /// Goes on if the condition comes out as `wanted`. A failure of the step before is dealt
    /// with only if it comes out as `rescues`.
    Branch {
        condition: Condition,
        wanted: bool,
        otherwise: Label,
        rescues: Option<bool>,
    },
    /// Goes back to `step`, where that many loops over items are open, unless it has had its attempts.
    Back {
        to: Label,
        step: usize,
        loops: usize,
        attempts: u32,
    },
    /// Goes on after a failure.
    Recover {
        loops: usize,
    },
    /// Starts a loop over items.
    Enter(Items),
    /// Takes the innermost loop's next item.
    Next {
        into: Option<Place>,
        done: Label,
    },
    /// Keeps the last value of the innermost loop's pass.
    Collect,
    /// Ends the innermost loop over items, and assigns what it has collected.
    Leave {
        into: Option<Place>,
    },
    /// Runs steps in tasks of their own, and goes on at `past` when all have joined.
    Fork {
        fork: Fork,
        past: Label,
    },
    /// Ends such a task, with its last value if it `yields`.
    Join {
        yields: bool,
    },
    Await(Await),
    /// Waits for an event or for the next check, which is the instruction after it.
    Vigil(Vigil),
    /// Asks how the wait before it stands.
    Check(Prose),
    Notify {
        text: Term,
        via: Vec<String>,
    },
    /// Waits for the user or the meeting, unless they were heard since the last time here.
    Listen,
    /// Joins the meeting that the task was invited to, or else hosts one.
    Convene,
    Adjourn,
    /// Leaves a meeting's loop if the meeting is over.
    Attend {
        done: Label,
    },
    UnlessHost(Label),
    /// Jumps if that sender has spoken in the meeting.
    IfHeard(Sender, Label),
    Prose(Prose),
    /// Sends this as the whole prompt, and returns the reply.
    Raw(Vec<Piece>),
    /// The script reads each of `values` from a variable.
    Command {
        script: String,
        values: Vec<Term>,
        into: Option<Place>,
    },
    /// Runs the Python function that this playbook is.
    Python,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Condition {
    Exact(Term),
    Prose(Prose),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Items {
    Each(Term),
    Times(Term),
    Prose(Prose),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Fork {
    /// `In parallel`, with the start of each branch.
    Block(Vec<Label>),
    /// A pass for each item of the loop that has just been entered.
    Loop { start: Label, item: Place, into: Option<Place> },
    /// `@Agent …`, which is lent the variables that the step names.
    Performed { start: Label, agent: AgentId, names: BTreeSet<String> },
}

/// A `Wait` step that may take days.
#[derive(Debug, Serialize, Deserialize)]
pub struct Vigil {
    pub every_ms: u64,
    pub checks: u32,
    pub uses_tools: bool,
    /// Whether the model has any part in it, unless a person takes it over.
    pub is_judged: bool,
    /// In percent. A verdict with less is none.
    pub confidence: u32,
    pub rules: Vec<(Consequence, Filter<Term>)>,
    pub into: Option<Place>,
}

/// `Wait for …`
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Await {
    pub from: Sender,
    /// An earlier step of the block asked for this, so the answer may be in already.
    pub paired: bool,
    /// Collects every open ask, as a list, and not just the oldest.
    pub all: bool,
    pub into: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sender {
    User,
    /// Any agent of that heading.
    Agent(AgentId),
    One(Address),
    Anyone,
}

impl Sender {
    pub fn address(self) -> Option<Address> {
        match self {
            Self::Agent(agent) => Some(agent.into()),
            Self::One(address) => Some(address),
            Self::User | Self::Anyone => None,
        }
    }

    pub fn covers(self, address: Address) -> bool {
        [Self::Anyone, Self::Agent(address.agent), Self::One(address)].contains(&self)
    }
}

impl Op {
    /// The variables that it gives a new value, which leaves out one that it only adds to.
    pub fn targets(&self) -> Vec<&Place> {
        let is_update = |term: &Term, place: &Place| {
            let base = match term {
                Term::Chain(first, _) => &**first,
                Term::Apply(Function::Put, arguments) => &arguments[0],
                _ => return false,
            };
            matches!(base, Term::Read(read) if read == place)
        };
        match self {
            Self::Evaluate { term, into } => into.iter().filter(|place| !is_update(term, place)).collect(),
            Self::Ask { into, .. }
            | Self::Consult { into, .. }
            | Self::Command { into, .. }
            | Self::Leave { into }
            | Self::Vigil(Vigil { into, .. }) => into.iter().collect(),
            Self::Prose(prose) => prose
                .variables
                .iter()
                .filter(|own| matches!(own.role, Role::Assigned | Role::Introduced))
                .map(|own| &own.place)
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn prose(&self) -> Option<&Prose> {
        match self {
            Self::Prose(prose)
            | Self::Check(prose)
            | Self::Enter(Items::Prose(prose))
            | Self::Branch { condition: Condition::Prose(prose), .. } => Some(prose),
            _ => None,
        }
    }
}
