//! Carrying out a reply, slot by slot.

use serde_json::{Map, Value as Json};

use super::action::{Action, Assignments};
use super::slot::{Need, Purpose, Slot};
use super::{MAX_REPAIRS, Thinking, read};
use crate::machine::call::{Intent, Target};
use crate::machine::effect::QuestionKind;
use crate::machine::task::State;
use crate::machine::turn::Turn;
use crate::machine::{Event, Failure, Given, Reply, Standing};
use crate::program::{Liberty, Named, Value};
use crate::syntax::text::clip;

impl Turn<'_> {
    pub fn judged(&mut self, mut thinking: Thinking, reply: Result<Reply, Failure>) -> Result<(), Failure> {
        let reply = reply.inspect_err(|failure| {
            self.record(&thinking.slots[0], Given::Failure(failure.to_value()), thinking.since)
        })?;
        let given = |object: &Map<String, Json>, slot: &Slot| Given::Value((&object[&slot.key]).into());
        let first = read::object(&reply, &thinking.slots)
            .and_then(|object| Ok((self.reader().slot(&thinking.slots[0], &object)?, object)));
        let (action, object) = match first {
            Ok(first) => first,
            Err(reason) => return self.reject(thinking, reply, reason),
        };
        if let Some(reason) = self.reader().repetition(&thinking.slots[0], &action) {
            let is_call = matches!(action, Action::Call(..));
            // A small model repeats itself for as long as it can: it has nothing more to do.
            if is_call && thinking.slots[0].needs_nothing() {
                self.record(&thinking.slots[0], given(&object, &thinking.slots[0]), thinking.since);
                self.emit(Event::ReplyRejected { agent: self.name(), reason: reason.to_owned() });
                self.advance();
                return Ok(());
            }
            // A question may only need other words.
            if is_call || thinking.request.rejected.len() + 1 == MAX_REPAIRS {
                self.narrow(&mut thinking);
            }
            return self.reject(thinking, reply, reason.to_owned());
        }
        self.record(&thinking.slots[0], given(&object, &thinking.slots[0]), thinking.since);
        let mut goes_on = self.act(&thinking.slots[0], action)?;
        for slot in &thinking.slots[1..] {
            // A later slot that is no good is dropped, and its step gets a request of its own.
            let Some(action) = self.reader().slot(slot, &object).ok().filter(|action| {
                let is_sound = !matches!(action, Action::Fail(_)) && self.reader().repetition(slot, action).is_none();
                goes_on && is_sound && !self.has_triggers_to_attend_to()
            }) else {
                break;
            };
            self.begin();
            self.record(slot, given(&object, slot), self.now);
            goes_on = self.act(slot, action)?;
        }
        Ok(())
    }

    fn reject(&mut self, thinking: Thinking, reply: Reply, reason: String) -> Result<(), Failure> {
        // If the model cannot get past a failed call, that failure is the one to report.
        let (slot, since) = (thinking.slots[0].clone(), thinking.since);
        let repair = self.repair(thinking, reply, reason);
        let repair = repair.map_err(|failure| self.task.frame.progress.setback.take().unwrap_or(failure));
        let repair = repair.inspect_err(|failure| self.record(&slot, Given::Failure(failure.to_value()), since))?;
        self.task.state = State::Thinking(Box::new(repair));
        Ok(())
    }

    /// Says whether the next instruction is now in hand.
    fn act(&mut self, slot: &Slot, action: Action) -> Result<bool, Failure> {
        let completes =
            slot.purpose == Purpose::Step && matches!(action, Action::Done(..) | Action::Say(..) | Action::Skip(_));
        self.task.frame.progress.under_way |= matches!(slot.purpose, Purpose::Step | Purpose::Check);
        // The model has seen any answer to its own question, so no instruction is to take it.
        self.task.frame.progress.heard.take_if(|_| !matches!(slot.purpose, Purpose::Triggers | Purpose::Summary(_)));
        // A value that the step only may change is one that it builds on.
        slot.wanted.iter().filter(|wanted| wanted.need == Need::Optional).for_each(|wanted| self.borrow(&wanted.place));
        match action {
            Action::Done(assignments, note) => {
                note.into_iter().for_each(|note| self.remember_value(|| "you noted".to_owned(), &note.into()));
                self.enact(None, assignments);
            }
            Action::Say(text, assignments) => self.enact(Some(text), assignments),
            Action::Return(value, remark, assignments) => {
                self.enact(remark, assignments);
                self.leave(Ok(value));
            }
            Action::Break(remark, assignments) => {
                self.enact(remark, assignments);
                let mut liberties = self.prose().into_iter().flat_map(|prose| &prose.liberties);
                if let Some(done) =
                    liberties.find_map(|liberty| if let Liberty::Break(done) = liberty { Some(*done) } else { None })
                {
                    self.jump(done);
                }
            }
            Action::End(remark) => {
                self.enact(remark, Vec::new());
                self.end_program();
            }
            Action::Ask(text) => self.ask(QuestionKind::Needed(Some(text))),
            Action::Call(target, remark) => {
                self.enact(remark, Vec::new());
                self.call_chosen(slot, target)?;
            }
            Action::Tell(agent, text) => {
                self.tell(agent, text);
                self.task.frame.progress.reached.push(Named::Agent(agent.agent));
            }
            Action::Search(query) => {
                self.remember(|| {
                    format!(
                        "you searched for {}, and the list of calls shows the best matches",
                        Value::from(query.as_str()).json()
                    )
                });
                self.task.frame.progress.query = Some(query);
            }
            Action::Sleep(seconds) => {
                self.remember(|| format!("you paused for {seconds} s"));
                self.task.frame.progress.last_call = None;
                self.sleep(seconds * 1_000.0);
            }
            Action::Skip(reason) => {
                self.remember_value(|| "you passed the step over:".to_owned(), &reason.as_str().into());
                self.emit(Event::StepSkipped { agent: self.name(), line: self.current().line, reason });
            }
            Action::Fail(reason) => return Err(self.declined(slot, &reason)),
            Action::Verdict(verdict, assignments) => {
                self.enact(None, assignments);
                self.decide(verdict);
            }
            Action::Check(standing, reason, percent, assignments) => {
                let needed = self.vigil().map_or(0, |(vigil, _)| vigil.confidence);
                if standing != Standing::Pending && percent < f64::from(needed) {
                    self.checked(Standing::Pending, format!("only {percent:.0}% sure: {reason}"))?;
                } else {
                    self.enact(None, assignments);
                    self.checked(standing, reason)?;
                }
            }
            Action::Items(items) => self.enter(items)?,
            Action::Fire(fired) => fired.into_iter().for_each(|invocation| self.queue(invocation)),
            Action::Condense(mark, summary) => {
                let summary = clip(&summary, self.room() / 3).to_owned();
                self.history().condense(mark, summary);
            }
            Action::UseResult => {}
        }
        if completes && self.take_in_told() {
            self.task.frame.progress.is_addressed = true;
            return Ok(false);
        } else if completes {
            self.advance();
        }
        Ok(completes || slot.purpose == Purpose::Triggers)
    }

    fn enact(&mut self, text: Option<String>, assignments: Assignments) {
        let result = self.task.frame.progress.result.clone().or(text.as_deref().map(Value::from));
        if let Some(last) = assignments.first().map(|(_, value)| value.clone()).or(result) {
            self.task.frame.last = last;
        }
        for (place, value) in assignments {
            let old = self.agent.read(self.task, &place).filter(|_| place.is_shared_state()).cloned();
            self.store(&place, old.unwrap_or_default().patched(value));
        }
        text.into_iter().for_each(|text| self.say(text));
    }

    fn call_chosen(&mut self, slot: &Slot, target: Target) -> Result<(), Failure> {
        let chosen = matches!(slot.purpose, Purpose::Step | Purpose::Check);
        let mut named = self.prose().map(|prose| prose.names.clone()).unwrap_or_default();
        self.task.frame.progress.last_call = Some(target.clone());
        if let Target::Callee(_, callee, _) = &target {
            named.extend((!chosen).then(|| Named::Callee(callee.clone())));
        }
        self.call_if_allowed(Intent { target, chosen }, Some(&named))
    }

    fn declined(&mut self, slot: &Slot, reason: &str) -> Failure {
        let own = || match (&slot.purpose, slot.wanted.first()) {
            (Purpose::Recall, Some(wanted)) => Failure::new(format!("`${}` has no value: {reason}", wanted.place.name))
                .hint("set it in an earlier step"),
            _ => Failure::new(format!("the model could not do this step: {reason}"))
                .hint("give the step what it lacks, or put `If that failed` after it"),
        };
        self.task.frame.progress.setback.take().unwrap_or_else(own)
    }
}
