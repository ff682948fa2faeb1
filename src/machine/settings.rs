//! What the host decides about a run before it starts.

use std::collections::BTreeMap;

use jiff::ZonedDateTime;
use serde::{Deserialize, Serialize};

use super::Usage;
use crate::program::{Callee, Program, Value};
use crate::syntax::name;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub has_model: bool,
    /// Those of the run's model, and of each other that the program names.
    pub habits: Habits,
    pub other_habits: BTreeMap<String, Habits>,
    /// The size past which a value becomes an artifact, if that is not to follow from the model's room.
    pub artifact_bytes: Option<usize>,
    /// Whether a person is there to approve calls and to interrupt waits.
    pub attended: bool,
    /// Tools that need no approval: `tool`, `Agent.tool` or `Agent.*`.
    pub allow: Vec<String>,
    /// By the same patterns.
    #[serde(default)]
    pub autonomy: BTreeMap<String, Autonomy>,
    /// The run was started from outside, so naming a tool in a step grants nothing.
    #[serde(default)]
    pub is_outside: bool,
    /// A server looks after the run, so it need not stay in memory to wait, and can outlast an outage of its model.
    #[serde(default)]
    pub is_served: bool,
    pub budget: Budget,
    /// When the run started, if the program reads the clock.
    pub started: Option<ZonedDateTime>,
    /// What earlier runs left in each agent's `$memory`, if the program has one.
    pub memory: Option<BTreeMap<String, Value>>,
    /// What each agent starts with.
    pub variables: Vec<(String, Value)>,
    /// The answer to the first question, or the first thing that a listening agent hears.
    pub first_message: Option<String>,
    /// Whether any more input can be read.
    pub interactive: bool,
}

/// How a model is best asked.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Habits {
    /// Whether consecutive prose steps share a request.
    pub fuse: bool,
    /// The room in a request for the history. The room for other data follows from it.
    pub context_bytes: usize,
}

/// What a run may spend on its models.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Budget {
    /// Since it last heard from a person.
    pub requests: u32,
    /// In all.
    pub tokens: Option<u64>,
    pub usd: Option<f64>,
}

impl Budget {
    /// Whether `usage` has reached a cap on tokens or money.
    pub fn is_spent_by(self, usage: Usage) -> bool {
        self.tokens.is_some_and(|cap| usage.tokens() >= cap)
            || self.usd.is_some_and(|cap| usage.usd.unwrap_or(0.0) >= cap)
    }
}

/// How far a tool may be used without a person, from the freest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Autonomy {
    Autonomous,
    /// Each call needs approval, unless `allow` covers it.
    Confirm,
    /// Each call needs approval, and so does its result.
    Supervised,
    /// It is never called.
    Manual,
}

/// Whether `pattern`, which is `tool`, `Agent.tool` or `Agent.*`, covers `tool`.
pub fn covers(pattern: &str, program: &Program, tool: &Callee) -> bool {
    let Callee::Tool { agent, name } = tool else { return false };
    let is_owner = |owner| name::agent_key(owner) == name::agent_key(&program[*agent].name);
    pattern == name
        || pattern.split_once('.').is_some_and(|(owner, member)| is_owner(owner) && (member == "*" || member == name))
}

impl Settings {
    /// Whether `tool` needs no approval.
    pub fn allows(&self, program: &Program, tool: &Callee) -> bool {
        match self.autonomy(program, tool) {
            None | Some(Autonomy::Confirm) => {
                self.allow.iter().chain(&program.allow).any(|pattern| covers(pattern, program, tool))
            }
            Some(level) => level == Autonomy::Autonomous,
        }
    }

    /// A pattern that names the tool outranks one with `*`, and then the stricter level wins.
    pub fn autonomy(&self, program: &Program, tool: &Callee) -> Option<Autonomy> {
        let fitting = self.autonomy.iter().filter(|(pattern, _)| covers(pattern, program, tool));
        fitting.map(|(pattern, level)| (!pattern.ends_with('*'), *level)).max().map(|(_, level)| level)
    }

    pub fn habits(&self, model: Option<&str>) -> Habits {
        model.and_then(|model| self.other_habits.get(model)).copied().unwrap_or(self.habits)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            has_model: false,
            habits: Habits { fuse: true, context_bytes: 64 * 1024 },
            other_habits: BTreeMap::new(),
            artifact_bytes: None,
            attended: false,
            allow: Vec::new(),
            autonomy: BTreeMap::new(),
            budget: Budget { requests: 200, tokens: None, usd: None },
            is_outside: false,
            is_served: false,
            started: None,
            memory: None,
            variables: Vec::new(),
            first_message: None,
            interactive: true,
        }
    }
}
