//! What each instruction does.

use super::effect::QuestionKind;
use super::eval::Stop;
use super::task::Loop;
use super::turn::Turn;
use super::{Failure, operators};
use crate::program::{Condition, Expect, Items, Op, Place, Value};
use crate::syntax::Type;

impl Turn<'_> {
    /// Runs `op`. One that blocks is run again from its start, so none acts before it has its values.
    pub fn execute(&mut self, op: &Op) -> Result<(), Stop> {
        match op {
            Op::Pass => self.advance(),
            Op::Say(text) => {
                let text = self.value(text)?;
                self.say(text.to_string());
                self.advance();
            }
            Op::Ask { question, .. } => {
                let question = self.value(question)?;
                let advice = self
                    .task
                    .frame
                    .progress
                    .misfit
                    .map(|expect| format!("Please answer with {}. ", expect.describe_to_person()));
                self.ask(QuestionKind::Needed(Some(format!("{}{question}", advice.unwrap_or_default()))));
            }
            Op::Tell { agent, text } => {
                let text = self.value(text)?;
                self.tell(*agent, text.to_string());
                self.advance();
            }
            Op::Evaluate { term, into } => {
                let grown = into.as_ref().map(|place| self.grow(place, term)).transpose()?.flatten();
                let value = grown.map_or_else(|| self.value(term), Ok)?;
                self.conclude(into.as_ref(), value)?;
            }
            Op::Return(value) => {
                let value = value.as_ref().map(|value| self.value(value)).transpose()?;
                self.leave(Ok(value.unwrap_or_default()));
            }
            Op::Fail(reason) => return Err(Failure::new(self.value(reason)?.to_string()).into()),
            Op::Sleep { amount, unit_ms } => match operators::number(&self.value(amount)?)? * *unit_ms as f64 {
                ..0.0 => return Err(Failure::new("cannot wait for less than no time").hint("use `max(0, …)`").into()),
                ..1.0 => self.advance(),
                milliseconds => self.sleep(milliseconds),
            },
            Op::End => self.end_program(),
            Op::Jump(label) => self.jump(*label),
            Op::Branch { condition: Condition::Exact(term), .. } => {
                let verdict = self.value(term)?.is_truthy();
                self.decide(verdict);
            }
            Op::Enter(Items::Each(items)) => {
                let items = self.value(items)?;
                self.enter(items)?;
            }
            Op::Enter(Items::Times(count)) => {
                let count = self.value(count)?;
                let Some(Value::Int(times @ 0..)) = Expect::Declared(Type::Int).admit(&count) else {
                    return Err(Failure::new(format!("the count is {}", count.describe()))
                        .hint("it must be a whole number, 0 or more")
                        .into());
                };
                self.task.frame.loops.push(Loop {
                    items: None,
                    length: usize::try_from(times).unwrap_or(usize::MAX),
                    next: 0,
                });
                self.advance();
            }
            Op::Next { into, done } => match self.task.frame.loops.last_mut().and_then(Loop::next) {
                Some(item) => self.conclude(into.as_ref(), item)?,
                None => self.jump(*done),
            },
            Op::Leave => {
                self.task.frame.loops.pop();
                self.advance();
            }
            Op::Await(wanted) => self.collect(wanted)?,
            Op::Listen if self.task.talk.heard == self.task.frame.listened => self.ask(QuestionKind::Listening),
            Op::Listen => {
                self.task.frame.listened = self.task.talk.heard;
                self.advance();
            }
            Op::Prose(_) | Op::Enter(Items::Prose(_)) | Op::Branch { condition: Condition::Prose(_), .. } => {
                self.judge()?
            }
        }
        Ok(())
    }

    /// Does what the instruction in hand needs before it can go on.
    pub fn stopped(&mut self, stop: Stop) {
        let result = match stop {
            Stop::Call(callee, arguments) => self.call_exactly(callee, arguments),
            Stop::Unset(place) => self.recall(place),
            Stop::Failed(failure) => Err(failure),
        };
        if let Err(failure) = result {
            self.fail(failure);
        }
    }

    /// Ends the instruction in hand with `value`.
    pub fn conclude(&mut self, into: Option<&Place>, value: Value) -> Result<(), Failure> {
        if let Some(place) = into {
            self.assign(place, value)?;
        }
        self.advance();
        Ok(())
    }

    /// Takes the branch in hand, whose condition came out as `verdict`.
    pub fn decide(&mut self, verdict: bool) {
        let Some(&Op::Branch { wanted, otherwise, rescues, .. }) = self.op() else { return };
        match self.task.frame.failure.take() {
            Some(failure) if rescues != Some(verdict) => self.leave(Err(failure)),
            _ if verdict == wanted => self.advance(),
            _ => self.jump(otherwise),
        }
    }

    pub fn enter(&mut self, items: Value) -> Result<(), Failure> {
        let items = match items {
            Value::Dict(entries) => entries.keys().map(|key| Value::from(key.as_str())).collect(),
            items => items,
        };
        let Value::List(list) = &items else {
            return Err(Failure::new(format!("cannot loop over {}", items.describe()))
                .hint("`For each` needs a list or a dict; `split` makes a list of text"));
        };
        self.task.frame.loops.push(Loop { length: list.len(), items: Some(items), next: 0 });
        self.advance();
        Ok(())
    }

    /// The person has answered the question that the task was blocked on.
    pub fn answered(&mut self, text: &str) -> Result<(), Failure> {
        self.hear(text);
        // A question that the model asked leaves the instruction to the model.
        if std::mem::take(&mut self.task.frame.progress.asking) {
            return Ok(());
        }
        match self.op() {
            Some(Op::Ask { into: Some(place), .. }) => match self.program.expect(self.task.frame.playbook, place) {
                Some(expect @ (Expect::Declared(_) | Expect::Number)) => match expect.read(text) {
                    Some(value) => self.conclude(Some(place), value)?,
                    None => self.task.frame.progress.misfit = Some(expect),
                },
                _ => self.conclude(Some(place), text.into())?,
            },
            Some(Op::Ask { into: None, .. }) => self.advance(),
            Some(Op::Await(wanted)) => self.conclude(wanted.into.as_ref(), text.into())?,
            _ => {}
        }
        Ok(())
    }
}

impl Loop {
    fn next(&mut self) -> Option<Value> {
        let index = Some(self.next).filter(|index| *index < self.length)?;
        self.next += 1;
        Some(if let Some(Value::List(items)) = &self.items { items[index].clone() } else { Value::Null })
    }
}
