//! A task that runs some steps of another's playbook. What it assigns stays with it until it ends.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::Failure;
use super::history::{History, Line};
use super::task::Task;
use super::turn::Turn;
use crate::program::{Address, Place, Value};
use crate::syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// One step of `In parallel`.
    Block,
    /// One pass of a parallel loop. Its names are its own for good.
    Pass,
    /// A step that an `@Agent` performs for another.
    Performed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Branch {
    kind: Kind,
    /// The `$variables` that it was lent or has assigned.
    pub variables: IndexMap<String, Value>,
    /// All that a performer may hand back.
    lent: BTreeSet<String>,
    pub written: IndexSet<Place>,
    /// What it has read before assigning it.
    borrowed: IndexSet<Place>,
    /// What it has borrowed and then changed, and where. Another branch would not see the change.
    updates: Vec<(Place, Span)>,
    /// What has happened in it, which the branches beside it should not take for their own.
    pub history: History,
    /// What had happened in the branches around it.
    inherited: Vec<Line>,
    pub created: Vec<Address>,
    /// Present if it was started in a meeting.
    pub aside: Option<Aside>,
}

/// A branch has no turn of its own, so its words wait for its end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aside {
    pub members: Vec<Address>,
    /// Each with the one member that it is for, if it is private.
    pub words: Vec<(Option<Address>, String)>,
}

/// What a branch hands back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Harvest {
    /// A list of its last value, or an empty one if it was passed over.
    pub result: Result<Value, Failure>,
    pub writes: Vec<(Place, Value)>,
    pub updates: Vec<(Place, Span)>,
    pub history: History,
    pub words: Vec<(Option<Address>, String)>,
}

impl Branch {
    fn new(kind: Kind, variables: IndexMap<String, Value>) -> Self {
        let (written, borrowed, updates, history) = Default::default();
        Self {
            kind,
            variables,
            written,
            borrowed,
            updates,
            history,
            inherited: Vec::new(),
            lent: BTreeSet::new(),
            created: Vec::new(),
            aside: None,
        }
    }

    pub fn performed(variables: IndexMap<String, Value>, lent: BTreeSet<String>) -> Self {
        Self { lent, ..Self::new(Kind::Performed, variables) }
    }

    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &Line> + Clone {
        self.inherited.iter().chain(self.history.lines())
    }
}

impl Task {
    /// Whether others of its agent's tasks run beside it.
    pub fn is_parallel(&self) -> bool {
        self.branch.as_ref().is_some_and(|branch| branch.kind != Kind::Performed)
    }

    /// What it has for a meeting in which it has no seat of its own.
    pub fn aside(&self) -> Option<&Aside> {
        self.branch.as_ref().filter(|_| self.seats.is_empty())?.aside.as_ref()
    }

    /// Keeps words for the meeting until the branch ends.
    pub fn set_aside(&mut self, to: Option<Address>, text: String) {
        self.talk.spoken += 1;
        if let Some(aside) = self.branch.as_mut().and_then(|branch| branch.aside.as_mut()) {
            aside.words.push((to, text));
        }
    }

    /// Whether `place` is in its branch's keeping. A performer's own playbooks use its own variables.
    pub fn keeps_apart(&self, place: &Place) -> bool {
        self.branch.is_some() && (self.callers.is_empty() || !place.local && self.is_parallel())
    }
}

impl Turn<'_> {
    /// A parallel branch that sees what this task sees.
    pub fn offshoot(&self, kind: Kind) -> Branch {
        let variables = self.task.overrides().map(|(name, value)| (name.to_owned(), value.clone())).collect();
        let inherited = self.task.branch.iter().flat_map(|branch| branch.lines()).cloned().collect();
        let members = self
            .task
            .meeting()
            .map(|meeting| meeting.agents().collect())
            .or_else(|| Some(self.task.aside()?.members.clone()));
        let created = self.task.branch.as_ref().map(|branch| branch.created.clone()).unwrap_or_default();
        Branch {
            inherited,
            created,
            aside: members.map(|members| Aside { members, words: Vec::new() }),
            ..Branch::new(kind, variables)
        }
    }

    /// Notes that what is assigned to `place` next may depend on its value.
    pub fn borrow(&mut self, place: &Place) {
        let is_outer = self.task.keeps_apart(place) && self.agent.read(self.task, place).is_some();
        if let Some(branch) = self.task.branch.as_mut().filter(|branch| is_outer && !branch.written.contains(place)) {
            branch.borrowed.insert(place.clone());
        }
    }

    /// Notes an assignment that is in the branch's keeping.
    pub fn note_write(&mut self, place: &Place, value: &Value) {
        // Another playbook is likely to look for the change.
        if !place.local && self.heading().common.contains(&place.name) {
            self.borrow(place);
        }
        let (span, differs) = (self.current().span, self.agent.read(self.task, place) != Some(value));
        if let Some(branch) = self.task.branch.as_mut().filter(|_| !place.is_error()) {
            branch.updates.extend((differs && branch.borrowed.swap_remove(place)).then(|| (place.clone(), span)));
            branch.written.insert(place.clone());
        }
    }

    /// Ends the task's branch, if it is one.
    pub fn harvest(&mut self, result: &Result<Value, Failure>) -> Option<Harvest> {
        let Branch { kind, variables, lent, written, mut updates, history, aside, .. } = *self.task.branch.take()?;
        let value =
            |place: &Place| if place.local { &self.task.frame.locals } else { &variables }.get(&place.name).cloned();
        let shared = written.into_iter().filter(|_| kind != Kind::Pass);
        let writes = shared.filter_map(|place| value(&place).map(|value| (place, value)));
        let (writes, own): (Vec<_>, Vec<_>) =
            writes.partition(|(place, _)| kind == Kind::Block || lent.contains(&place.name));
        own.into_iter().for_each(|(place, value)| self.store(&place, value));
        let result = match updates.pop_if(|_| kind == Kind::Pass && result.is_ok()) {
            Some((place, span)) => {
                let mut lost =
                    Failure::new(format!("each pass has its own `${}`, so this change would be lost", place.name));
                lost.pass(span);
                Err(lost.hint("collect values with `$results = For each …`, or rename it if nothing outside needs it"))
            }
            None => result.clone(),
        };
        Some(Harvest { result, writes, updates, history, words: aside.map(|aside| aside.words).unwrap_or_default() })
    }
}
