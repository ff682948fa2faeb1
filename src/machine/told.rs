//! What a run is told unasked: a person's message, or a further event about its subject. None interrupts a step's turn.

use serde::{Deserialize, Serialize};

use super::Agent;
use super::agent::Transition;
use super::turn::Turn;
use crate::program::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Told {
    Message(String),
    Event(Value),
}

impl Agent {
    pub(super) fn be_told(&mut self, told: Told, transition: &mut Transition) {
        let news = match &told {
            Told::Message(text) => Value::dict([("the person who runs this says", text.as_str().into())]),
            Told::Event(event) => event.clone(),
        };
        let is_message = matches!(told, Told::Message(_));
        self.told.push(told);
        for id in self.tasks.keys().copied().collect::<Vec<_>>() {
            self.turn(id, transition, |turn| {
                let is_judged = turn.vigil().is_some_and(|(vigil, _)| vigil.is_judged || is_message);
                if is_judged && turn.settings.has_model && turn.wake(news.clone()) {
                    turn.take_in_told();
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
