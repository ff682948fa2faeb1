//! Taking the floor, and passing it on.

use super::Meeting;
use super::agenda::{Floor, Presence, Words};
use crate::machine::agent::Transition;
use crate::machine::call::checked;
use crate::machine::effect::QuestionKind;
use crate::machine::task::{Origin, Task};
use crate::machine::turn::Turn;
use crate::machine::wait::Awaited;
use crate::machine::{Agent, Effect, Failure, Input, Ticket};
use crate::program::{Address, Callee, Invocation, TOPIC, Value};

impl Meeting {
    pub(super) fn passed(mut self) -> Effect {
        Effect::Send(self.pass(), Input::Floor(self.into()))
    }
}

impl Task {
    /// Whether it is in the meeting `id`, or on its way in.
    pub fn attends(&self, id: Ticket) -> bool {
        self.seats.iter().map(|seat| &seat.meeting).chain(self.invitation.as_deref()).any(|meeting| meeting.id == id)
    }
}

impl Agent {
    pub(in crate::machine) fn take_floor(&mut self, mut meeting: Meeting, transition: &mut Transition) {
        if let Some(id) = self.tasks.values().find(|task| task.attends(meeting.id)).map(|task| task.id) {
            return self.turn(id, transition, |turn| turn.resume(meeting).unwrap_or_else(|failure| turn.fail(failure)));
        }
        let (program, topic) = (transition.program, Value::Text(meeting.topic.clone()));
        let is_invited = meeting.member(self.address).is_some_and(|member| member.presence == Presence::Invited);
        let invocation =
            program.way_in(self.address.agent, meeting.playbook).filter(|_| is_invited).and_then(|playbook| {
                let arguments = checked(program, &Callee::Playbook(playbook), [(TOPIC.to_owned(), topic)].into());
                Some(Invocation { playbook, arguments: arguments.ok()? })
            });
        match invocation {
            Some(invocation) => self.spawn(Origin::Letter, invocation).invitation = Some(meeting.into()),
            // The host was called off, and a guest may have joined since it said so.
            None if meeting.host() == self.address => transition.effects.extend(meeting.dismissals()),
            None => {
                if let Some(member) = meeting.member(self.address) {
                    member.presence = Presence::Gone;
                }
                transition.effects.push(meeting.passed());
            }
        }
    }
}

impl Turn<'_> {
    /// Waits for the floor to come back.
    pub(super) fn pass_floor(&mut self) {
        let Some(meeting) = self.task.meeting().cloned() else { return };
        self.wait(Awaited::Floor, format!("its turn in {}", meeting.topic));
        self.effects.push(meeting.passed());
    }

    /// After a pause, lets the others have a turn, so that a loop which polls the shared state can end.
    pub fn give_way(&mut self) {
        let seat = self.task.seats.last_mut().filter(|seat| !seat.meeting.is_over);
        if let Some(member) = seat.and_then(|seat| seat.meeting.member(self.agent.address)) {
            member.is_due = true;
            self.pass_floor();
        }
    }

    fn resume(&mut self, mut meeting: Meeting) -> Result<(), Failure> {
        let (address, program) = (self.agent.address, self.program);
        let Some(seat) = self.task.seats.last_mut() else { return Ok(()) };
        for text in seat.interjections.drain(..) {
            let is_private = meeting.people.iter().all(|person| person.agent.is_some());
            meeting.utter(&Words { from: None, text: text.into(), is_private }, Some(address), program);
        }
        seat.about = meeting.describe(program);
        seat.meeting = meeting;
        if let Floor::Person(index) = seat.meeting.floor {
            let person = seat.meeting.people[index].agent;
            let ticket = self.question(person, QuestionKind::Offer("Your turn. An empty line passes.".to_owned()));
            if let Some(seat) = self.task.seats.last_mut() {
                seat.asking = Some(ticket);
            }
            return Ok(());
        }
        let news = seat.meeting.member(address).map(|member| std::mem::take(&mut member.unheard)).unwrap_or_default();
        seat.is_silent = seat.meeting.floor == Floor::Silence && news.is_empty();
        seat.unread.extend(news.iter().cloned());
        for words in &news {
            if !seat.speakers.contains(&words.from) {
                seat.speakers.push(words.from);
            }
        }
        let failure = seat.meeting.failure.take_if(|_| seat.meeting.id.agent == address);
        let outcome = seat.outcome.clone();
        self.end_wait();
        news.iter().for_each(|words| self.note_words(words));
        match (failure, outcome) {
            (Some(failure), None) if self.task.frame.begun.is_some() => return Err(failure),
            (Some(failure), _) => self.leave(Err(failure)),
            (None, Some(outcome)) => self.leave(outcome),
            (None, None) => {}
        }
        Ok(())
    }

    /// A person has typed `line`, in their turn or out of it. `None` if the input has ended.
    pub fn typed_in_meeting(&mut self, ticket: Ticket, line: Option<String>) {
        let Some(seat) = self.task.seats.last_mut() else { return };
        let (Some(_), Floor::Person(index)) = (seat.asking.take_if(|asked| *asked == ticket), seat.meeting.floor)
        else {
            return seat.interjections.extend(line);
        };
        let person = &mut seat.meeting.people[index];
        person.is_away = line.is_none();
        let from = person.agent.map(Address::from);
        if let Some(text) = line.filter(|text| !text.trim().is_empty()) {
            seat.meeting.utter(&Words { from, text: text.into(), is_private: false }, None, self.program);
        }
        self.effects.push(seat.meeting.clone().passed());
    }

    /// Calls off the task's part in each meeting that has `depth` frames under it, or more.
    pub fn abandon_meetings(&mut self, depth: usize) {
        while let Some(seat) = self.task.seats.pop_if(|seat| seat.depth >= depth) {
            self.effects.extend(seat.asking.map(Effect::Cancel));
            if seat.meeting.host() == self.agent.address {
                self.dismiss(&seat.meeting);
            }
        }
    }
}
