//! What a run is told unasked: a person's message, or a further event about its subject. None interrupts a step's turn.

use serde::{Deserialize, Serialize};

use super::agent::Transition;
use super::task::State;
use super::turn::Turn;
use super::{Agent, Effect};
use crate::program::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Told {
    Message(String),
    Event(Value),
}

impl Told {
    /// As a wait's check is shown it.
    pub(super) fn news(&self) -> Value {
        match self {
            Self::Message(text) => Value::dict([("the person who runs this says", text.as_str().into())]),
            Self::Event(event) => event.clone(),
        }
    }
}

impl Agent {
    pub(super) fn be_told(&mut self, told: Told, transition: &mut Transition) {
        self.told.push(told);
        for id in self.tasks.keys().copied().collect::<Vec<_>>() {
            self.turn(id, transition, |turn| {
                let is_judged = turn.vigil().is_some_and(|(vigil, _)| vigil.is_judged);
                if let State::Watching(ticket) = turn.task.state
                    && is_judged
                    && !turn.agent.told.is_empty()
                {
                    turn.effects.push(Effect::Cancel(ticket));
                    turn.task.state = State::Ready;
                    turn.check_told();
                }
            });
        }
    }
}

impl Turn<'_> {
    /// Puts it all in the history, and says whether a person had a part in it.
    pub fn take_in_told(&mut self) -> bool {
        let told = std::mem::take(&mut self.agent.told);
        for item in &told {
            match item {
                Told::Message(text) => {
                    self.remember_value(|| "the user has sent a message:".to_owned(), &text.as_str().into())
                }
                Told::Event(event) => self.remember_value(|| "a further event has come:".to_owned(), event),
            }
        }
        told.iter().any(|item| matches!(item, Told::Message(_)))
    }
}
