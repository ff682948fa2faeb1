//! Waiting for what others say in a meeting, and the loops that do so.

use crate::machine::Failure;
use crate::machine::effect::QuestionKind;
use crate::machine::turn::Turn;
use crate::program::{Address, Await, Exit, Label, Sender, Value};

/// A host gets one pass in which to stir a silent meeting.
const MAX_SILENCES: u32 = 2;

fn is_from(speaker: Option<Address>, sender: Sender) -> bool {
    speaker.map_or(matches!(sender, Sender::User | Sender::Anyone), |speaker| sender.covers(speaker))
}

impl Turn<'_> {
    pub fn has_heard(&self, sender: Sender) -> bool {
        self.task.seats.last().is_some_and(|seat| seat.speakers.iter().any(|speaker| is_from(*speaker, sender)))
    }

    /// The oldest words from `sender` that no wait has taken, and who spoke them.
    pub fn take_words(&mut self, sender: Sender) -> Option<(Option<Address>, Value)> {
        let unread = &mut self.task.seats.last_mut()?.unread;
        let words = unread.remove(unread.iter().position(|words| is_from(words.from, sender))?)?;
        self.task.talk.heard += 1;
        Some((words.from, Value::Text(words.text)))
    }

    fn take_all_words(&mut self, sender: Sender) -> Vec<Value> {
        std::iter::from_fn(|| Some(self.take_words(sender)?.1)).collect()
    }

    /// Passes the floor so as to hear from `sender`, unless nobody will say more. Says whether it did.
    pub fn hear_out(&mut self, sender: Sender) -> bool {
        let Some(seat) = self.task.seats.last_mut() else { return false };
        if seat.meeting.is_over || std::mem::take(&mut seat.is_silent) {
            self.remember(|| "nobody in the meeting has more to say".to_owned());
            return false;
        }
        let person = sender.address().map(|sender| sender.agent).filter(|&agent| self.program[agent].is_human);
        if person.is_some() || sender == Sender::User {
            self.ask_person(person, QuestionKind::Needed(None));
        } else {
            self.remember(|| "your turn in the meeting ended here".to_owned());
            self.pass_floor();
        }
        true
    }

    /// `Wait for …`
    pub fn collect_words(&mut self, wanted: &Await) -> Result<(), Failure> {
        let into = wanted.into.as_ref();
        if wanted.all {
            if self.has_everyone_spoken(wanted.from) || !self.hear_out(Sender::Anyone) {
                let words = self.take_all_words(wanted.from).into_iter().collect();
                self.conclude(into, words)?;
            }
            return Ok(());
        }
        let words = match into {
            Some(_) => self.take_words(wanted.from).map(|(_, text)| text),
            None => self.take_all_words(wanted.from).pop(),
        };
        match words {
            Some(text) => self.conclude(into, self.read_as(into, text)),
            None if self.hear_out(wanted.from) => Ok(()),
            None => self.heard_nothing(into.is_none()),
        }
    }

    fn has_everyone_spoken(&self, sender: Sender) -> bool {
        self.task.seats.last().is_some_and(|seat| {
            let mut guests =
                seat.meeting.agents().filter(|&agent| agent != self.agent.address && agent != seat.meeting.host());
            guests.all(|guest| !sender.covers(guest) || seat.unread.iter().any(|words| words.from == Some(guest)))
        })
    }

    /// Goes on from a wait that the meeting's end, or its silence, has left with nothing.
    fn heard_nothing(&mut self, can_go_on: bool) -> Result<(), Failure> {
        let Some((is_over, silences)) = self.task.meeting().map(|meeting| (meeting.is_over, meeting.silences)) else {
            return Ok(());
        };
        if can_go_on && !is_over && silences < MAX_SILENCES && self.current().exit.is_some() {
            self.task.talk.heard += 1;
            self.advance();
        } else if !self.leave_meeting_loop() {
            if !is_over {
                let failure = Failure::new("this step waits, but nobody in the meeting has more to say");
                return Err(failure.hint("have an attendee say what it waits for, or put `If that failed` after it"));
            }
            self.leave(Ok(Value::Null));
        }
        Ok(())
    }

    /// Says whether the step in hand was in one.
    pub(super) fn leave_meeting_loop(&mut self) -> bool {
        let Some(Exit { to, loops }) = self.current().exit else { return false };
        self.task.frame.loops.truncate(loops);
        self.jump(to);
        true
    }

    /// The start of a pass of a meeting's loop.
    pub fn attend(&mut self, done: Label) {
        match self.task.seats.last() {
            Some(seat) if seat.meeting.is_over && seat.unread.is_empty() => self.jump(done),
            _ => self.advance(),
        }
    }

    /// The end of such a pass. One that took no words has still seen them all, and waits for more.
    pub fn listen_in_meeting(&mut self) -> Result<(), Failure> {
        let (frame, Some(seat)) = (&mut self.task.frame, self.task.seats.last_mut()) else { return Ok(()) };
        let has_waited = std::mem::replace(&mut frame.progress.under_way, true);
        let has_news = has_waited && !seat.unread.is_empty() && !seat.meeting.is_over;
        if has_news || frame.listened != self.task.talk.heard {
            self.advance();
        } else {
            seat.unread.clear();
            if !self.hear_out(Sender::Anyone) {
                self.heard_nothing(true)?;
            }
        }
        self.task.frame.listened = self.task.talk.heard;
        Ok(())
    }

    /// Ends a question to `member` with all that the member says in its next turn.
    pub fn await_member(&mut self, member: Address, is_optional: bool) -> Result<(), Failure> {
        let typed = self.task.frame.progress.heard.take();
        let words: Vec<String> =
            self.take_all_words(Sender::One(member)).iter().chain(&typed).map(Value::to_string).collect();
        if !words.is_empty() {
            return self.returned(Ok(words.join("\n").into()));
        }
        if self.hear_out(Sender::One(member)) {
            return Ok(());
        }
        if is_optional {
            return self.returned(Ok(Value::Null));
        }
        if self.task.meeting().is_some_and(|meeting| meeting.is_over) {
            return self.heard_nothing(false);
        }
        let failure = Failure::new(format!("`{}` gave no answer in the meeting", member.name(self.program)));
        self.returned(Err(failure.hint("give its meeting playbook a step that answers")))
    }
}
