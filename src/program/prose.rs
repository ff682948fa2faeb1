//! A step, condition or list that the model judges, and the terms that it is held to.

use serde::{Deserialize, Serialize};

use super::{AgentId, Callee, Label, Piece, Place};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Prose {
    pub text: Vec<Piece>,
    /// The only variables that the model may set here.
    pub variables: Vec<Mention>,
    pub duty: Option<Duty>,
    /// The step is not done until each of these was called.
    pub uses: Vec<Named>,
    /// All that the step names. Naming a tool or its agent spares it approval.
    pub names: Vec<Named>,
    pub liberties: Vec<Liberty>,
    /// A later `Wait for …` collects the answer to this step's call.
    pub deferred: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mention {
    pub place: Place,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// `$x = …` or `$x:int`: the step must give it a value.
    Assigned,
    /// The step must give it a value, or null with a reason.
    Introduced,
    /// As `Introduced` if it is unset when the step runs, and else the step may change it.
    Mentioned,
    /// Named without a `$`: the step may change it.
    Alluded,
}

/// What the step's wording says, with no condition, must happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Duty {
    Say,
    Ask,
    Return,
    /// Stop in one of the ways that the step's liberties allow, or fail.
    Leave,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Named {
    Agent(AgentId),
    Callee(Callee),
}

/// What the model may do only because the step's wording speaks of it. Were every step free
/// to return or to end the program, the model could skip the steps after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Liberty {
    Say,
    Ask,
    Return,
    Break(Label),
    End,
    Sleep,
    /// Write to an agent that the step does not name.
    Message,
    /// Finish although a call failed.
    Tolerate,
    /// Pass the step over, with a reason.
    Skip,
    /// Make the same call, or ask the same question, twice in a row.
    Repeat,
}

/// What a playbook's Notes let the model do during a wait.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Advice {
    pub names: Vec<Named>,
    pub may_give_up: bool,
    pub may_repeat: bool,
}
