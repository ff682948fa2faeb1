//! A failure that nothing deals with stops its task where it is, so that a person can take over there.

use super::agent::Transition;
use super::effect::{Caller, TaskId};
use super::task::{Frame, Progress, State, Task};
use super::turn::Turn;
use super::wait::Awaited;
use super::{Agent, Effect, Failure, Remedy, Resumption};
use crate::program::{Liberty, Program, Value};
use crate::syntax::Span;

impl Frame {
    /// Whether the step in hand goes on if what it has called fails.
    fn is_guarded(&self, program: &Program) -> bool {
        let prose = self.instruction(program).and_then(|instruction| instruction.op.prose());
        self.step(program).rescue.is_some()
            || self.progress.coroutine.is_some()
            || prose.is_some_and(|prose| prose.liberties.contains(&Liberty::Tolerate))
    }
}

impl Task {
    pub fn has_failed(&self) -> bool {
        matches!(self.state, State::Failed)
    }

    /// How many frames lie under the outermost Python function that ended with its process, and is not yet to start again.
    fn lost_function(&self) -> Option<usize> {
        let depth =
            self.frames().position(|frame| frame.progress.coroutine.as_ref().is_some_and(|own| !own.is_lost))?;
        (depth < self.callers.len() || !self.has_failed()).then_some(depth)
    }
}

impl Agent {
    pub(super) fn has_failed(&self) -> bool {
        self.tasks.values().any(Task::has_failed)
    }

    /// Where each Python function is that a resumed run cannot go on with.
    pub(super) fn lost_functions(&self, program: &Program) -> impl Iterator<Item = Span> {
        self.tasks.values().filter_map(|task| Some(task.frames().nth(task.lost_function()?)?.step(program).span))
    }

    pub(super) fn revive(
        &mut self,
        resumption: &Resumption,
        skips: bool,
        waiting: Option<TaskId>,
        transition: &mut Transition,
    ) {
        for id in self.tasks.keys().copied().collect::<Vec<_>>() {
            self.turn(id, transition, |turn| turn.revive(resumption, skips, waiting == Some(id)));
        }
    }
}

impl Turn<'_> {
    /// Whether a failure that leaves the playbook in hand will be dealt with.
    fn is_guarded(&self) -> bool {
        let task = &self.task;
        let is_guest =
            task.invitation.is_some() || task.seats.iter().any(|seat| seat.meeting.host() != self.agent.address);
        let mut calls = task.callers.iter().zip(task.frames().skip(1));
        is_guest
            || task.frame.playbook == self.heading().evaluate
            || task.caller().is_some_and(|caller| caller.is_guarded)
            || calls.any(|(outer, inner)| {
                (!inner.is_triggered || outer.progress.held.is_some()) && outer.is_guarded(self.program)
            })
    }

    /// Stands for this task in a call that it makes elsewhere.
    pub fn caller(&mut self) -> Caller {
        // The failure of an open ask, or of a call from a plan, is not the step's own.
        let is_aside = self.prose().is_some_and(|prose| prose.deferred) || self.waiting().is_some();
        let is_guarded = is_aside || self.task.frame.is_guarded(self.program) || self.is_guarded();
        Caller { ticket: self.ticket(), depth: self.task.depth(), is_guarded }
    }

    /// Stops the task, unless some step will deal with `failure`. Says whether it did.
    pub fn halt(&mut self, failure: &Failure) -> bool {
        if !failure.fatal && self.is_guarded() {
            return false;
        }
        let (mut failure, program) = (failure.clone(), self.program);
        let callers = self.task.callers.iter().rev().map(|frame| frame.step(program));
        let callers = callers.chain(self.task.caller().map(|caller| caller.ticket.site.step(program)));
        callers.for_each(|step| failure.pass(step.span));
        self.task.state = State::Failed;
        self.effects.push(Effect::Halt(failure));
        true
    }

    fn revive(&mut self, Resumption { text, remedy, .. }: &Resumption, skips: bool, is_taken_over: bool) {
        if let Some(depth) = self.task.lost_function().filter(|_| *remedy == Some(Remedy::Skip)) {
            self.unwind(depth);
            return self.leave(Ok(Value::Null));
        }
        let (has_failed, task) = (self.task.has_failed(), &mut *self.task);
        let frames = task.callers.iter_mut().chain([&mut task.frame]);
        frames.filter_map(|frame| frame.progress.coroutine.as_mut()).for_each(|coroutine| coroutine.is_lost = true);
        if let Some(coroutine) = &mut task.frame.progress.coroutine {
            if has_failed {
                coroutine.forget_failures();
            }
            if has_failed || coroutine.is_running() {
                self.unwind(self.task.callers.len());
                self.task.frame.failed_at = None;
                return if has_failed && skips {
                    self.leave(Ok(Value::Null))
                } else {
                    self.task.frame.progress.log.clear()
                };
            }
        }
        if self.task.has_failed() {
            self.task.state = State::Ready;
        } else if is_taken_over
            && (matches!(self.task.state, State::Watching(_)) || skips && matches!(self.task.state, State::Sleeping(_)))
        {
            self.unwind(self.task.callers.len());
        } else if is_taken_over
            && self.prose().is_some()
            && self.waiting().is_some_and(|wait| !matches!(wait.on, Awaited::Ask(_) | Awaited::Message(_)))
        {
            self.give_up();
        } else {
            // An exact step or a `Wait for …` would only do the same again, so the plan of its wait gets the words.
            return text.iter().filter(|_| is_taken_over).for_each(|text| self.interrupt(text));
        }
        if skips {
            return self.skip_step();
        }
        let frame = &mut self.task.frame;
        if let Some(position) = frame.failed_at.take() {
            frame.go_to(position);
        }
        // What the step's calls have returned is kept, so that none is made twice.
        let Progress { log, reached, result, .. } = std::mem::take(&mut frame.progress);
        frame.progress = Progress { log, reached, result, guidance: text.clone(), ..Progress::default() };
        frame.returns.clear();
        text.iter()
            .for_each(|text| self.remember_value(|| "the user took over, and said".to_owned(), &text.as_str().into()));
    }

    /// Goes on after the step in hand and its sub-steps. What it would have assigned is null, and not left as it was.
    fn skip_step(&mut self) {
        let body = &self.program[self.task.frame.playbook].body;
        let frame = &mut self.task.frame;
        let position = frame.failed_at.take().unwrap_or(frame.position);
        let Some(step) = body.code.get(position).map(|instruction| &body.steps[instruction.step]) else { return };
        frame.loops.truncate(step.loops);
        frame.go_to(step.end);
        let own = body.code[position..].iter().filter(|instruction| instruction.step == body.code[position].step);
        own.flat_map(|instruction| instruction.op.targets()).for_each(|place| self.store(place, Value::Null));
    }
}
