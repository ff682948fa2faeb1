//! What each instruction does.

use super::call::{Intent, Target};
use super::effect::QuestionKind;
use super::eval::Stop;
use super::task::Loop;
use super::turn::Turn;
use super::wait::Awaited;
use super::{Effect, Event, Failure, Job, Notification, Work, operators};
use crate::program::{AgentId, Condition, Expect, Items, Label, Op, Place, Step, Value};
use crate::syntax::Type;
use crate::syntax::text::count;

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
            Op::Ask { question, into } => {
                if let Some(answer) = self.task.frame.progress.heard.take() {
                    return Ok(self.take_answer(into.as_ref(), answer)?);
                }
                let question = self.value(question)?;
                self.ask(QuestionKind::Needed(Some(self.with_advice(&question.to_string()))));
            }
            Op::Tell { agent, text } => {
                let text = self.value(text)?;
                self.tell(self.correspondent(*agent), text.to_string());
                self.advance();
            }
            Op::Consult { agent, question, into } => {
                let mut evaluation = self.evaluation();
                let question = evaluation.value(question)?.to_string();
                match evaluation.replay() {
                    None => self.consult(*agent, question)?,
                    Some(answer) => self.take_reply(*agent, into.as_ref(), answer)?,
                }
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
            Op::Command { script, values, into } => {
                let mut evaluation = self.evaluation();
                let values =
                    values.iter().map(|value| Ok(evaluation.value(value)?.to_string())).collect::<Result<_, Stop>>()?;
                match evaluation.replay() {
                    None => self.work(Work::Command { script: script.clone(), values }, "a command"),
                    Some(output) => {
                        if into.is_none() {
                            self.remember_value(|| "the command wrote".to_owned(), &output);
                        }
                        self.conclude(into.as_ref(), self.read_as(into.as_ref(), output))?;
                    }
                }
            }
            Op::Vigil(vigil) => self.keep_vigil(vigil)?,
            Op::Notify { text, via } => {
                let mut evaluation = self.evaluation();
                let text = evaluation.value(text)?.to_string();
                if evaluation.replay().is_some() {
                    self.emit(Event::Notified { agent: self.name(), via: via.clone(), text });
                    self.advance();
                } else {
                    let ticket = self.start(Job::Notify(Notification { via: via.clone(), text }));
                    self.wait(Awaited::Work(ticket), "a notification to be sent".to_owned());
                }
            }
            Op::Python => self.python()?,
            Op::Raw(prompt) => self.ask_raw(prompt)?,
            Op::Skip(reason) => {
                let reason = self.value(reason)?.to_string();
                self.end_program();
                self.effects.push(Effect::Skip(reason));
            }
            Op::Consent => self.ask_consent(),
            Op::End => self.end_program(),
            &Op::Back { to, step, loops, attempts } => self.go_back(to, step, loops, attempts),
            Op::Recover { loops } => {
                self.task.frame.loops.truncate(*loops);
                self.task.frame.failure = None;
                self.advance();
            }
            Op::Once { place, done } if self.agent.read(self.task, place).is_some() => self.jump(*done),
            Op::Once { place, .. } => self.conclude(Some(place), Value::Null)?,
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
                    collected: Vec::new(),
                });
                self.advance();
            }
            Op::Next { into, done } => match self.task.frame.loops.last_mut().and_then(Loop::next) {
                Some(item) => {
                    self.conclude(into.as_ref(), item)?;
                    self.task.frame.last = Value::Null;
                }
                None => self.jump(*done),
            },
            Op::Collect => {
                let frame = &mut self.task.frame;
                frame
                    .loops
                    .last_mut()
                    .into_iter()
                    .for_each(|each| each.collected.push(std::mem::take(&mut frame.last)));
                self.advance();
            }
            Op::Leave { into } => {
                let collected = self.task.frame.loops.pop().into_iter().flat_map(|each| each.collected);
                match into {
                    Some(place) => self.conclude(Some(place), collected.collect::<Value>().bounded()?)?,
                    None => self.advance(),
                }
            }
            Op::Fork { fork, past } => self.fork(fork, *past)?,
            Op::Join { yields } => self.leave(Ok(yields.then(|| self.task.frame.last.clone()).into_iter().collect())),
            Op::Await(wanted) => self.collect(wanted)?,
            Op::Convene => self.convene()?,
            Op::Adjourn => self.adjourn(),
            Op::Attend { done } => self.attend(*done),
            Op::UnlessHost(_) if self.task.meeting().is_some_and(|meeting| meeting.host() == self.agent.address) => {
                self.advance()
            }
            Op::IfHeard(sender, _) if !self.has_heard(*sender) => self.advance(),
            Op::UnlessHost(label) | Op::IfHeard(_, label) => self.jump(*label),
            Op::Listen if self.task.meeting().is_some() && self.current().exit.is_some() => self.listen_in_meeting()?,
            Op::Listen if self.task.talk.heard == self.task.frame.listened => self.ask(QuestionKind::Listening),
            Op::Listen => {
                self.task.frame.listened = self.task.talk.heard;
                self.advance();
            }
            Op::Prose(_)
            | Op::Check(_)
            | Op::Enter(Items::Prose(_))
            | Op::Branch { condition: Condition::Prose(_), .. } => self.judge()?,
        }
        Ok(())
    }

    /// Does what the instruction in hand needs before it can go on.
    pub fn stopped(&mut self, stop: Stop) {
        let result = match stop {
            Stop::Call(on, callee, arguments) => self.call_exactly(on, callee, *arguments),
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
            self.assign(place, value.clone())?;
        }
        // Neither is the value of a step: the runtime assigns these itself.
        if !into.is_some_and(|place| place.is_error() || place.name.starts_with('{')) {
            self.task.frame.last = value;
        }
        self.advance();
        Ok(())
    }

    /// Takes the branch in hand, whose condition came out as `verdict`.
    pub fn decide(&mut self, verdict: bool) {
        let Some(&Op::Branch { wanted, otherwise, rescues, .. }) = self.op() else { return };
        let (playbook, Step { number, line, .. }) =
            (self.program[self.task.frame.playbook].name.clone(), self.current());
        self.emit(Event::Decided {
            agent: self.name(),
            playbook,
            step: number.clone(),
            line: *line,
            pass: self.task.pass,
            holds: verdict,
        });
        match self.task.frame.failure.take() {
            Some((failure, _)) if rescues != Some(verdict) && self.current().is_routed => self.fail(failure),
            Some((failure, position)) if rescues != Some(verdict) => {
                self.task.frame.failed_at = Some(position);
                self.leave(Err(failure));
            }
            _ if verdict == wanted => self.advance(),
            _ => self.jump(otherwise),
        }
    }

    fn go_back(&mut self, to: Label, step: usize, loops: usize, attempts: u32) {
        let frame = &mut self.task.frame;
        let (returns, cause) = (frame.returns.entry(step).or_default(), frame.failure.take());
        *returns += 1;
        if *returns < attempts {
            frame.is_returning = true;
            frame.loops.truncate(loops);
            self.agent.awaited.values_mut().for_each(|since| *since = self.now);
            return self.jump(to);
        }
        let spent = format!(
            "step {} has had its {}",
            self.program[frame.playbook].body.steps[step].number,
            count(attempts, "attempt")
        );
        let mut failure = match cause {
            Some((mut failure, _)) => {
                failure.diagnostic.message += &format!(", and {spent}");
                failure
            }
            None => Failure::new(spent).hint("put `Allow N attempts` under that step"),
        };
        failure.pass(self.current().span);
        self.leave(Err(failure));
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
        self.task.frame.loops.push(Loop { length: list.len(), items: Some(items), next: 0, collected: Vec::new() });
        self.advance();
        Ok(())
    }

    /// `question`, after what was wrong with the last answer to it.
    fn with_advice(&self, question: &str) -> String {
        let advice = |expect: Expect| format!("Please answer with {}. ", expect.describe_to_person());
        self.task.frame.progress.misfit.map(advice).unwrap_or_default() + question
    }

    fn consult(&mut self, agent: AgentId, question: String) -> Result<(), Failure> {
        let target = Target::Agent(self.correspondent(agent), self.with_advice(&question));
        self.call(Intent { target, chosen: false })
    }

    /// An answer that does not fit its variable is asked for again if a person gave it.
    fn take_reply(&mut self, agent: AgentId, into: Option<&Place>, answer: Value) -> Result<(), Failure> {
        self.task.frame.progress.log.pop();
        if self.program[agent].is_human {
            return self.take_answer(into, answer);
        }
        self.conclude(into, self.read_as(into, answer))
    }

    /// `value` as the type of `into`, if it is text that spells a value of that type.
    pub fn read_as(&self, into: Option<&Place>, value: Value) -> Value {
        let expect = into.and_then(|place| self.program.expect(self.task.frame.playbook, place));
        match (expect, &value) {
            (Some(Expect::List | Expect::Declared(Type::List)), _) => value,
            (Some(expect), Value::Text(text)) => expect.read(text).unwrap_or(value),
            _ => value,
        }
    }

    /// Ends an exact question with `answer`, if that fits the variable.
    fn take_answer(&mut self, into: Option<&Place>, answer: Value) -> Result<(), Failure> {
        let expect = into.and_then(|place| self.program.expect(self.task.frame.playbook, place));
        match expect
            .filter(|expect| *expect != Expect::List)
            .map(|expect| expect.read(&answer.to_string()).ok_or(expect))
        {
            Some(Err(expect)) => self.task.frame.progress.misfit = Some(expect),
            read => self.conclude(into, read.and_then(Result::ok).unwrap_or(answer))?,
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
