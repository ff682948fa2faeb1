//! A task that runs some steps of another's playbook. What it assigns stays with it until it ends.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::Failure;
use super::history::{History, Line};
use super::task::Task;
use super::turn::Turn;
use crate::program::{Place, Value};
use crate::syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// One step of `In parallel`.
    Block,
    /// One pass of a parallel loop. Its names are its own for good.
    Pass,
    /// A step that an `@Agent` performs for another.
    Errand,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Branch {
    kind: Kind,
    /// The `$variables` that it was lent or has assigned.
    pub variables: IndexMap<String, Value>,
    pub written: IndexSet<Place>,
    /// What it has read before assigning it.
    borrowed: IndexSet<Place>,
    /// What it has borrowed and then changed, and where. Another branch would not see the change.
    updates: Vec<(Place, Span)>,
    /// What has happened in it, which the branches beside it should not take for their own.
    pub history: History,
    /// What had happened in the branches around it.
    inherited: Vec<Line>,
    /// What it has for the meeting that it was started in, if it was.
    pub spoken: Option<Vec<String>>,
}

/// What a branch hands back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Harvest {
    /// A list of its last value, or an empty one if it was passed over.
    pub result: Result<Value, Failure>,
    pub writes: Vec<(Place, Value)>,
    pub updates: Vec<(Place, Span)>,
    pub history: History,
    pub spoken: Vec<String>,
}

impl Branch {
    pub fn new(kind: Kind, variables: IndexMap<String, Value>) -> Self {
        let (written, borrowed, updates, history) = Default::default();
        Self { kind, variables, written, borrowed, updates, history, inherited: Vec::new(), spoken: None }
    }

    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &Line> + Clone {
        self.inherited.iter().chain(self.history.lines())
    }
}

impl Task {
    /// Whether others of its agent's tasks run beside it.
    pub fn is_parallel(&self) -> bool {
        self.branch.as_ref().is_some_and(|branch| branch.kind != Kind::Errand)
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
        Branch { inherited, spoken: self.speaks_to_meeting().then(Vec::new), ..Branch::new(kind, variables) }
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
        let (span, differs) = (self.current().span, self.agent.read(self.task, place) != Some(value));
        if let Some(branch) = self.task.branch.as_mut().filter(|_| !place.is_error()) {
            branch.updates.extend((differs && branch.borrowed.swap_remove(place)).then(|| (place.clone(), span)));
            branch.written.insert(place.clone());
        }
    }

    /// Ends the task's branch, if it is one.
    pub fn harvest(&mut self, result: &Result<Value, Failure>) -> Option<Harvest> {
        let Branch { kind, variables, written, mut updates, history, spoken, .. } = *self.task.branch.take()?;
        let value =
            |place: &Place| if place.local { &self.task.frame.locals } else { &variables }.get(&place.name).cloned();
        let shared = written.into_iter().filter(|_| kind != Kind::Pass);
        let writes = shared.filter_map(|place| value(&place).map(|value| (place, value))).collect();
        let result = match updates.pop_if(|_| kind == Kind::Pass && result.is_ok()) {
            Some((place, span)) => {
                let mut lost =
                    Failure::new(format!("each pass has its own `${}`, so this change would be lost", place.name));
                lost.pass(span);
                Err(lost.hint("collect the passes' values with `$results = For each …`, and combine them afterwards"))
            }
            None => result.clone(),
        };
        Some(Harvest { result, writes, updates, history, spoken: spoken.unwrap_or_default() })
    }
}
