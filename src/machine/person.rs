//! Speaking to people, and hearing from them.

use super::effect::{Question, QuestionKind};
use super::task::State;
use super::turn::Turn;
use super::{Effect, Event, Ticket};
use crate::program::{AgentId, Value, When};

impl<'a> Turn<'a> {
    /// How the history speaks of a `:Human` agent or, with `None`, of the user.
    fn person(&self, person: Option<AgentId>) -> &'a str {
        person.map_or("the user", |person| &self.program[person].name)
    }

    /// Says `text` to whoever the step in hand is for: the meeting, or else the user.
    pub fn say(&mut self, text: String) {
        match (self.speaks_to_meeting(), self.task.aside()) {
            (false, _) => self.say_to(None, text),
            (true, None) => self.speak(text, None),
            (true, Some(_)) => self.task.set_aside(None, text),
        }
    }

    pub fn speaks_to_meeting(&self) -> bool {
        (self.task.aside().is_some() || self.task.meeting().is_some()) && !self.current().is_for_user
    }

    pub fn say_to(&mut self, to: Option<AgentId>, text: String) {
        let name = self.person(to);
        self.remember_value(|| format!("you told {name}"), &Value::from(text.as_str()));
        self.task.talk.spoken += 1;
        // The person has no other way to open an artifact that the words refer to.
        let cited: Vec<String> = self.agent.artifacts.cited(&text).map(Value::to_string).collect();
        for text in [text].into_iter().chain(cited) {
            self.emit(Event::Said { agent: self.name(), text, to: to.map(|_| name.into()), meeting: None });
        }
    }

    /// Puts a question to a person. The caller decides whether the task blocks on it.
    pub fn question(&mut self, to: Option<AgentId>, kind: QuestionKind) -> Ticket {
        if let QuestionKind::Needed(Some(text)) | QuestionKind::Offer(text) = &kind {
            let name = self.person(to);
            self.remember_value(|| format!("you asked {name}"), &Value::from(text.as_str()));
            self.task.talk.spoken += 1;
        }
        let (ticket, span) = (self.ticket(), self.current().span);
        // A person's own agent only passes on what another has asked of it.
        let (from, to) = match self.task.caller().filter(|_| self.heading().is_human) {
            Some(caller) => (caller.ticket.agent, Some(self.agent.address.agent)),
            None => (self.agent.address, to),
        };
        self.effects.push(Effect::Ask(ticket, Question { span, from, to, kind }));
        ticket
    }

    pub fn ask(&mut self, kind: QuestionKind) {
        self.ask_person(None, kind);
    }

    pub fn ask_person(&mut self, person: Option<AgentId>, kind: QuestionKind) {
        if let QuestionKind::Needed(text) = &kind {
            self.task.frame.progress.question.clone_from(text);
        }
        self.task.state = State::Asking(self.question(person, kind), person);
    }

    pub fn hear(&mut self, person: Option<AgentId>, text: &str) {
        self.task.talk.heard += 1;
        self.stir_triggers(|when| matches!(when, When::Heard));
        self.task.last_heard = text.into();
        self.task.frame.progress.last_call = None;
        let name = self.person(person);
        self.remember_value(|| format!("{name} said"), &Value::from(text));
    }

    /// The person has answered the question that the task was blocked on.
    pub fn answered(&mut self, person: Option<AgentId>, text: &str) {
        self.hear(person, text);
        self.share_exchange(person, self.task.frame.progress.question.clone().as_deref(), text);
        self.task.frame.progress.heard = Some(text.into());
    }
}
