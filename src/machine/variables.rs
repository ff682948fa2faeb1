//! Reading and assigning variables.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::effect::TaskId;
use super::task::Task;
use super::turn::Turn;
use super::{Agent, Failure};
use crate::program::{Expect, Place, Value, When};

/// A variable of the agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    value: Value,
    writer: TaskId,
}

impl Task {
    /// The `$variables` that it sees otherwise than its agent's other tasks do. The last of a name counts.
    pub fn overrides(&self) -> impl DoubleEndedIterator<Item = (&str, &Value)> {
        let apart = self.branch.iter().filter(|_| self.callers.is_empty() || self.is_parallel());
        let own = self.kept.iter().chain(apart.flat_map(|branch| &branch.variables));
        own.map(|(name, value)| (name.as_str(), value))
            .chain(self.meeting_variables().map(|(name, value)| (name as &str, value)))
    }
}

impl Agent {
    /// The value at `place`, as `task` sees it.
    pub(super) fn read<'a>(&'a self, task: &'a Task, place: &Place) -> Option<&'a Value> {
        if place.local {
            return task.frame.locals.get(&place.name);
        }
        let own = task.overrides().rfind(|(name, _)| *name == place.name).map(|(_, value)| value);
        own.or_else(|| self.variable(&place.name))
    }

    /// The agent's variables, as `task` sees them.
    pub(super) fn shared<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let variables = self.variables.iter().map(|(name, variable)| (name.as_str(), &variable.value));
        variables.chain(task.overrides()).collect::<IndexMap<_, _>>().into_iter()
    }

    /// Every variable that `task` can see, its own last.
    pub(super) fn visible<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let shared = self.shared(task).filter(|(name, _)| !task.frame.locals.contains_key(*name));
        shared.chain(task.frame.locals.iter().map(|(name, value)| (name.as_str(), value)))
    }

    pub(super) fn variable(&self, name: &str) -> Option<&Value> {
        self.variables.get(name).map(|variable| &variable.value)
    }

    pub(super) fn has_assigned(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|variable| variable.writer != TaskId(0))
    }

    /// Gives the agent variables that come from the host or from its creator.
    pub(super) fn endow(&mut self, variables: Vec<(String, Value)>) {
        self.variables.extend(variables.into_iter().map(|(name, value)| (name, Variable { value, writer: TaskId(0) })));
    }
}

impl Turn<'_> {
    /// Assigns, holding the variable to its declared type.
    pub fn assign(&mut self, place: &Place, value: Value) -> Result<(), Failure> {
        let value = admitted(&place.name, self.program.expect(self.task.frame.playbook, place), value)?;
        self.store(place, value);
        Ok(())
    }

    pub fn store(&mut self, place: &Place, value: Value) {
        if let Some(seat) = self.task.seats.last_mut().filter(|_| place.is_shared_state()) {
            seat.meeting.shared = value;
            return;
        }
        let (name, is_apart) = (place.name.clone(), self.task.keeps_apart(place));
        if is_apart {
            self.note_write(place, &value);
        }
        if place.local {
            self.task.frame.locals.insert(name, value);
            return;
        }
        if let Some(branch) = self.task.branch.as_mut().filter(|_| is_apart) {
            branch.variables.insert(name, value);
            return;
        }
        self.stir_triggers(|when| matches!(when, When::Assigned(places, _) if places.contains(place)));
        self.task.kept.swap_remove(&name);
        // A task that waits goes on seeing what it assigned, whatever is served meanwhile.
        if let Some(old) = self.agent.variables.insert(name, Variable { value, writer: self.task.id })
            && let Some(writer) = self.agent.tasks.get_mut(&old.writer)
        {
            writer.kept.insert(place.name.clone(), old.value);
        }
    }
}

/// `value` as the type declared for `name`, if there is one.
pub fn admitted(name: &str, expect: Option<Expect>, value: Value) -> Result<Value, Failure> {
    let Some(expect @ Expect::Declared(of)) = expect else { return Ok(value) };
    expect.admit(&value).ok_or_else(|| {
        Failure::new(format!("`${name}` must be {}, but this is {}", expect.describe(), value.describe())).hint(
            format!(
                "it is declared `{}`; convert the value with `int`, `float` or `str`, or change the type",
                of.name()
            ),
        )
    })
}
