//! Speaking in a meeting.

use super::agenda::Words;
use crate::machine::turn::Turn;
use crate::machine::{Event, Failure};
use crate::program::{Address, AgentId, Sender, Value};

impl Turn<'_> {
    /// Says `text` to the whole meeting. `to` is to answer first.
    pub fn speak(&mut self, text: String, to: Option<Address>) {
        self.remember_value(|| "you said in the meeting".to_owned(), &Value::from(text.as_str()));
        self.task.talk.spoken += 1;
        self.utter(Some(self.agent.address), &text, to, false);
        let (agent, Some(meeting)) = (self.name(), self.task.meeting()) else { return };
        self.emit(if meeting.is_attended() {
            Event::Said { agent, text, to: None, meeting: Some(meeting.topic.clone()) }
        } else {
            Event::Discussed { agent, meeting: meeting.topic.clone(), text }
        });
    }

    pub fn whisper(&mut self, to: Address, text: &str) {
        self.utter(Some(self.agent.address), text, Some(to), true);
    }

    fn utter(&mut self, from: Option<Address>, text: &str, to: Option<Address>, is_private: bool) {
        if let Some(seat) = self.task.seats.last_mut() {
            seat.meeting.utter(&Words { from, text: text.into(), is_private }, to, self.program);
        }
    }

    /// The others hear a question to a person who attends, and the answer.
    pub fn share_exchange(&mut self, person: Option<AgentId>, question: Option<&str>, answer: &str) {
        let attends = |people: &[super::agenda::Person]| people.iter().position(|own| own.agent == person);
        let Some(index) = self.task.meeting().and_then(|meeting| attends(&meeting.people)) else { return };
        question.into_iter().for_each(|question| self.utter(Some(self.agent.address), question, None, false));
        self.utter(person.map(Address::from), answer, None, false);
        if let Some(seat) = self.task.seats.last_mut() {
            (seat.meeting.people[index].is_asked, seat.meeting.people[index].has_passed) = (false, true);
            seat.meeting.member(self.agent.address).and_then(|own| own.unheard.pop());
        }
    }

    pub(super) fn note_words(&mut self, words: &Words) {
        let name = words.from.map_or("the user".into(), |from| from.name(self.program));
        let how = if words.is_private { "told you privately" } else { "said in the meeting" };
        self.remember_value(|| format!("{name} {how}"), &Value::Text(words.text.clone()));
    }

    /// Whether `sender` is heard through the meeting, and not by mail.
    pub fn is_met(&self, sender: Sender) -> bool {
        let Some(meeting) = self.task.meeting() else { return false };
        let attends = sender == Sender::User && meeting.people.iter().any(|person| person.agent.is_none());
        let mut all = meeting.agents().chain(meeting.members.iter().map(|member| member.contact.address));
        sender == Sender::Anyone || attends || all.any(|agent| sender.covers(agent))
    }

    /// Whether words in the meeting still reach `agent`.
    pub fn is_present(&self, agent: Address) -> bool {
        self.task.meeting().is_some_and(|meeting| meeting.includes(agent))
    }

    /// Puts a question to a member, aloud.
    pub fn ask_member(&mut self, member: Address, text: String) {
        if let Some(seat) = self.task.seats.last_mut() {
            seat.unread.retain(|words| words.from != Some(member));
        }
        self.speak(text, Some(member));
    }

    /// Refuses a question that the meeting cannot carry, since mail would bypass the member's playbook there.
    pub fn check_audience(&self, agent: Address) -> Result<(), Failure> {
        let (name, aside) = (agent.name(self.program), self.task.aside());
        if aside.is_some_and(|aside| aside.members.contains(&agent)) {
            let failure = Failure::new(format!("a parallel step cannot ask `{name}`, who speaks only in its turn"));
            return Err(failure.hint("put the question to the meeting, and then `Wait for all`"));
        }
        if self.is_met(Sender::One(agent)) && !self.is_present(agent) {
            let failure = Failure::new(format!("`{name}` has left the meeting"));
            return Err(failure.hint("keep it there with `While the meeting is active` or `Wait for …`"));
        }
        Ok(())
    }
}
