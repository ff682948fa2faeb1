//! A task's turn: moving through its playbooks, and blocking on the outside world.

use std::sync::Arc;

use super::call::{Intent, Target};
use super::task::{Frame, Origin, State, Task};
use super::{Agent, Effect, Event, Failure, Input, Job, Millis, Outcome, Settings, Site, Ticket};
use crate::program::{self, Invocation, Label, Op, PERFORMER, Place, Program, Prose, Step, Value};

pub struct Turn<'a> {
    pub agent: &'a mut Agent,
    pub task: &'a mut Task,
    pub program: &'a Program,
    pub settings: &'a Settings,
    pub now: Millis,
    pub effects: &'a mut Vec<Effect>,
    /// The work done so far, in units of one cheap instruction.
    pub effort: usize,
}

impl<'a> Turn<'a> {
    pub fn name(&self) -> Arc<str> {
        self.agent.address.name(self.program)
    }

    /// What the agent's heading says of it.
    pub fn heading(&self) -> &'a program::Agent {
        &self.program[self.agent.address.agent]
    }

    /// The agent whose description and model it uses: its own, unless an event has routed the run to another.
    pub fn persona(&self) -> &'a program::Agent {
        let is_routed = || self.heading().playbooks.iter().any(|&own| self.program[own].charter.performs_as.is_some());
        let name = self.settings.variables.iter().find(|(name, _)| name == PERFORMER).filter(|_| is_routed());
        let found = name.and_then(|(_, name)| self.program.agents.iter().find(|agent| *agent.name == name.to_string()));
        found.unwrap_or(self.heading())
    }

    pub fn current(&self) -> &'a Step {
        self.task.frame.step(self.program)
    }

    pub fn op(&self) -> Option<&'a Op> {
        self.task.frame.instruction(self.program).map(|instruction| &instruction.op)
    }

    pub fn prose(&self) -> Option<&'a Prose> {
        self.op()?.prose()
    }

    pub fn emit(&mut self, event: Event) {
        self.effects.push(Effect::Emit(event));
    }

    pub fn ticket(&mut self) -> Ticket {
        Ticket { agent: self.agent.address, task: self.task.id, serial: self.agent.next_serial(), site: self.site() }
    }

    pub fn site(&self) -> Site {
        let frame = &self.task.frame;
        Site { playbook: frame.playbook, step: frame.step_index(self.program), pass: self.task.pass }
    }

    pub fn start(&mut self, job: Job) -> Ticket {
        let ticket = self.ticket();
        self.effects.push(Effect::Start(ticket, job));
        ticket
    }

    /// Runs the instruction in hand until it is done or blocks.
    pub fn step(&mut self) {
        if self.has_triggers_to_attend_to() {
            return self.attend_to_triggers().unwrap_or_else(|failure| self.leave(Err(failure)));
        }
        if let Some(intent) = self.task.frame.progress.held.take() {
            return self.call_now(intent).unwrap_or_else(|failure| self.fail(failure));
        }
        // Nothing but a question in a meeting leaves its task ready before the answer is in.
        if let Some(Intent { target: Target::Agent(member, _), chosen }) = self.task.frame.progress.pending {
            return self.await_member(member, chosen).unwrap_or_else(|failure| self.fail(failure));
        }
        let Some(instruction) = self.task.frame.instruction(self.program) else {
            return self.leave(Ok(Value::Null));
        };
        self.begin();
        if let Err(stop) = self.execute(&instruction.op) {
            self.stopped(stop);
        }
    }

    /// Marks the instruction in hand as begun, once.
    pub fn begin(&mut self) {
        if self.task.frame.begun.is_some() {
            return;
        }
        self.task.frame.begun = Some(self.task.talk);
        if let Some(instruction) = self.task.frame.instruction(self.program).filter(|instruction| instruction.first) {
            if !std::mem::take(&mut self.task.frame.is_returning) {
                self.task.frame.returns.remove(&instruction.step);
            }
            self.task.frame.watched = None;
            self.take_in_told();
            let playbook = self.program[self.task.frame.playbook].name.clone();
            self.emit(Event::StepStarted {
                agent: self.name(),
                playbook,
                step: self.current().number.clone(),
                line: self.current().line,
                pass: self.task.pass,
            });
            if self.current().rescue.is_some() && !self.current().is_routed {
                self.store(&Place::error(), Value::Null);
            }
        }
    }

    pub fn advance(&mut self) {
        self.task.frame.go_to(self.task.frame.position + 1);
    }

    pub fn jump(&mut self, label: Label) {
        self.task.frame.go_to(self.program[self.task.frame.playbook].body.labels[label.0]);
    }

    pub fn sleep(&mut self, milliseconds: f64) {
        let until = self.now.saturating_add(milliseconds as Millis);
        self.task.state = State::Sleeping(self.start(Job::Timer { until, background: false }));
    }

    pub fn settle(&mut self, ticket: Ticket, outcome: Outcome) {
        let result = match (std::mem::replace(&mut self.task.state, State::Ready), outcome) {
            (State::Thinking(thinking), Outcome::Replied(reply)) if thinking.ticket == ticket => {
                self.judged(*thinking, reply)
            }
            (State::Creating(asked), Outcome::Created(contact)) if asked == ticket => self.created(contact),
            (State::Asking(asked, person), Outcome::Typed(Some(text))) if asked == ticket => {
                self.answered(person, &text);
                Ok(())
            }
            (State::Approving(asked, intent), Outcome::Approved(approved)) if asked == ticket => {
                self.approved(intent, approved)
            }
            (State::Approving(asked, intent), Outcome::Amended(changes)) if asked == ticket => {
                self.amended(intent, &changes).and_then(|intent| self.approved(intent, true))
            }
            (State::Consenting(asked, held), Outcome::Approved(approved)) if asked == ticket => {
                self.consented(held, approved)
            }
            (State::Sleeping(timer), Outcome::Elapsed) if timer == ticket => {
                if !self.task.frame.progress.under_way {
                    self.advance();
                }
                self.give_way();
                Ok(())
            }
            (State::Watching(lookout), Outcome::Returned(found)) if lookout == ticket => {
                found.map(|found| self.task.frame.progress.log.push(found))
            }
            (state, outcome) => {
                self.task.state = state;
                self.meanwhile(ticket, outcome)
            }
        };
        if let Err(failure) = result {
            self.fail(failure);
        }
    }

    /// Fails the step in hand. That halts its playbook, unless an `If` about it comes next.
    pub fn fail(&mut self, mut failure: Failure) {
        if self.raise(&failure) {
            return;
        }
        // A placeholder's failure belongs to the step that has it.
        if self.task.frame.playbook == self.heading().evaluate {
            return self.leave(Err(failure));
        }
        let step = self.current();
        if failure.diagnostic.span.is_none() {
            self.emit(Event::StepFailed {
                agent: self.name(),
                line: step.line,
                pass: self.task.pass,
                reason: failure.message().to_owned(),
            });
        }
        failure.pass(step.span);
        match step.rescue.filter(|_| !failure.fatal) {
            Some(rescue) => {
                self.remember(|| format!("the step failed: {}", Value::from(failure.message()).json()));
                self.store(&Place::error(), failure.to_value());
                (self.task.frame.failure, self.task.frame.last) =
                    (Some((failure, self.task.frame.position)), Value::Null);
                self.jump(rescue);
            }
            None => self.leave(Err(failure)),
        }
    }

    /// Leaves the playbook in hand.
    pub fn leave(&mut self, result: Result<Value, Failure>) {
        let result = result.and_then(|value| self.release_asks().map(|()| value));
        if result.as_ref().is_err_and(|failure| self.halt(failure)) {
            return;
        }
        self.release_asks().ok();
        let Some(result) = self.rise(result) else { return };
        let Some(caller) = self.task.callers.pop() else { return self.finish(result) };
        let left = std::mem::replace(&mut self.task.frame, caller);
        match (left.is_triggered, result) {
            (true, Ok(value)) => self.resume_after_trigger(left.playbook, value),
            (true, Err(failure)) if self.task.frame.progress.held.is_some() => {
                self.task.frame.progress.held = None;
                self.task.frame.fired.clear();
                self.fail(failure);
            }
            // The interrupted step did not fail, so no `If` about it applies.
            (true, Err(failure)) => self.leave(Err(failure)),
            (false, result) => self.returned(result).unwrap_or_else(|failure| self.fail(failure)),
        }
    }

    pub fn enter_playbook(&mut self, invocation: Invocation) {
        let frame = Frame::new(invocation, self.task.talk.heard);
        self.task.callers.push(std::mem::replace(&mut self.task.frame, frame));
    }

    fn finish(&mut self, mut result: Result<Value, Failure>) {
        if let Some(meeting) = self.task.invitation.take() {
            result = self.depart(*meeting, result);
        }
        self.task.state = State::Finished;
        let mut caller = self.task.caller().map(|caller| caller.ticket);
        if let Some(harvest) = self.harvest(&result)
            && let Some(ticket) = caller.take()
        {
            self.effects.push(Effect::Send(ticket.agent, Input::Settled(ticket, Outcome::Joined(harvest.into()))));
        }
        for ticket in std::mem::take(&mut self.task.owed).into_iter().chain(caller) {
            self.answer(ticket, result.clone());
        }
        let (Origin::Start, Ok(value)) = (self.task.origin, result) else { return };
        // A prompt that is the whole run has nobody else to give its reply to.
        if let Some(Op::Raw(_)) = self.op() {
            self.say(value.to_string());
        }
        self.effects.extend((value != Value::Null).then_some(Effect::Return(value)));
    }

    pub fn answer(&mut self, ticket: Ticket, result: Result<Value, Failure>) {
        self.effects.push(Effect::Send(ticket.agent, Input::Settled(ticket, Outcome::Returned(result))));
    }

    pub fn end_program(&mut self) {
        self.task.state = State::Finished;
        self.agent.to_start.clear();
        let effect = self.release_asks().map_or_else(Effect::Fail, |()| Effect::End);
        self.effects.push(effect);
    }

    /// No step will collect the frame's open asks now, but a failure of one must not go unseen.
    fn release_asks(&mut self) -> Result<(), Failure> {
        let (span, asks) = (self.current().span, std::mem::take(&mut self.task.frame.asks));
        self.agent.uncollected.extend(asks.iter().filter(|ask| ask.answer.is_none()).map(|ask| (ask.ticket, span)));
        asks.into_iter().find_map(|ask| ask.answer?.err()).map_or(Ok(()), |mut failure| {
            failure.pass(span);
            Err(failure)
        })
    }

    /// Stops the task, and all that it has set going.
    pub fn abandon(&mut self) {
        self.unwind(0);
        self.recall_all();
        self.abandon_meetings(0);
        self.task.state = State::Finished;
    }

    /// Calls off what the task is blocked on, and leaves all but the outermost `depth + 1` frames.
    pub fn unwind(&mut self, depth: usize) {
        match &self.task.state {
            State::Thinking(thinking) => self.effects.push(Effect::Cancel(thinking.ticket)),
            State::Asking(ticket, _)
            | State::Approving(ticket, _)
            | State::Consenting(ticket, _)
            | State::Watching(ticket)
            | State::Sleeping(ticket) => self.effects.push(Effect::Cancel(*ticket)),
            State::Waiting(_) => self.give_up(),
            State::Ready | State::Creating(_) | State::Failed | State::Finished => {}
        }
        self.abandon_meetings(depth + 1);
        while self.task.callers.len() > depth
            && let Some(caller) = self.task.callers.pop()
        {
            self.recall_all();
            self.task.frame = caller;
        }
        self.task.state = State::Ready;
    }

    /// Calls off the open asks and the branches of the frame in hand.
    fn recall_all(&mut self) {
        let frame = &self.task.frame;
        self.effects
            .extend(frame.asks.iter().filter(|ask| ask.answer.is_none()).map(|ask| ask.intent.recall(ask.ticket)));
        self.effects.extend(frame.progress.forked.iter().flat_map(|forked| forked.recalls()));
    }
}
