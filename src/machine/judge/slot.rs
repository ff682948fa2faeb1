//! What one request asks, and what its reply may do.

use serde::{Deserialize, Serialize};

use super::action::{Field, Kind};
use crate::machine::Source;
use crate::machine::call::Arguments;
use crate::program::{Address, Callee, Expect, Place};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Slot {
    /// Its key in the reply.
    pub key: String,
    /// What is asked, in words.
    pub text: String,
    pub purpose: Purpose,
    pub kinds: Vec<Kind>,
    pub wanted: Vec<Wanted>,
    pub callables: Vec<Callee>,
    pub agents: Vec<Address>,
    /// The created agents that a call may go to, where there is a choice.
    pub owners: Vec<Address>,
    /// Whether actions besides `say` and `ask` may come with words for the user.
    pub may_remark: bool,
    pub may_note: bool,
    pub may_repeat: bool,
    /// What must happen before the step can be complete.
    pub outstanding: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Purpose {
    #[default]
    Step,
    Condition,
    Items,
    /// How a long wait stands.
    Check,
    /// A variable that an exact step found unset.
    Recall,
    /// The rest of an exact call's arguments.
    Supply(Address, Arguments),
    Plan,
    /// Which of the `callables` are triggered.
    Triggers,
    /// The text is the whole prompt, and the whole reply is the result.
    Raw,
    /// Likewise, but the reply stands for the history up to this mark.
    Summary(usize),
}

/// A variable that the reply may or must set.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wanted {
    pub place: Place,
    pub expect: Option<Expect>,
    pub need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    Value,
    /// A value, or null with a reason.
    Nullable,
    Optional,
}

impl Slot {
    pub fn source(&self) -> Option<Source> {
        match self.purpose {
            Purpose::Summary(_) => None,
            Purpose::Plan => Some(Source::Plan),
            Purpose::Triggers => Some(Source::Triggers),
            _ => Some(Source::Model),
        }
    }

    /// The fields that `kind` has here.
    pub fn fields(&self, kind: Kind) -> impl Iterator<Item = Field> {
        kind.spec().1.iter().copied().filter(|field| match field {
            Field::Set => !self.wanted.is_empty(),
            Field::Note => self.may_note,
            Field::On => !self.owners.is_empty(),
            Field::Remark => self.may_remark,
            _ => true,
        })
    }

    /// The agents that `field` may name.
    pub fn choices(&self, field: Field) -> &[Address] {
        if field == Field::On { &self.owners } else { &self.agents }
    }

    /// The plainest action that would complete the step, if it can be completed yet.
    pub fn finish(&self) -> Option<Kind> {
        self.kinds.iter().copied().find(|kind| matches!(kind, Kind::Done | Kind::Say | Kind::Return))
    }

    /// Whether the step has nothing left to do, say or set.
    pub fn needs_nothing(&self) -> bool {
        self.purpose == Purpose::Step && self.finish() == Some(Kind::Done) && !self.may_remark && !self.must_set()
    }

    pub fn must_set(&self) -> bool {
        self.wanted.iter().any(|wanted| wanted.need != Need::Optional)
    }

    pub fn has_nullable(&self) -> bool {
        self.wanted.iter().any(|wanted| wanted.need == Need::Nullable)
    }
}

/// The key of the verdict on the trigger at `index` in a slot.
pub fn trigger_key(index: usize) -> String {
    format!("trigger{}", index + 1)
}
