//! Adaptive waiting: the clock of a wait, and what ends or interrupts it.

use serde::{Deserialize, Serialize};

use super::effect::Watch;
use super::plan::Planner;
use super::task::State;
use super::turn::Turn;
use super::{Effect, Event, Failure, Job, Millis, Outcome, Ticket, Work};
use crate::program::{Op, Sender, Toolbox, Value};

pub const NOTIFY_EVERY_S: u64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Awaited {
    /// The call that the instruction in hand made.
    Call(Ticket),
    /// Work whose result goes to the instruction in hand.
    Work(Ticket),
    /// An open ask that an earlier step made.
    Ask(Ticket),
    Message(Sender),
    /// Its own parallel steps.
    Branches,
    /// A step that another agent performs.
    Performer,
    /// Its turn in a meeting.
    Floor,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    pub on: Awaited,
    pub waiting_for: String,
    pub planner: Planner,
    watch: Ticket,
    timer: Option<Ticket>,
    since: Millis,
    notified_s: u64,
}

impl Awaited {
    /// Whoever has the floor, and each parallel step, minds its own waits. More remarks on them would be noise.
    pub fn is_timed(self) -> bool {
        !matches!(self, Self::Floor | Self::Branches)
    }
}

impl Wait {
    pub fn elapsed_s(&self, now: Millis) -> u64 {
        now.saturating_sub(self.since) / 1_000
    }
}

impl Turn<'_> {
    pub fn wait(&mut self, on: Awaited, waiting_for: String) {
        let watch = self.ticket();
        let user_may_answer = on == Awaited::Message(Sender::Anyone);
        self.effects.push(Effect::Watch(
            watch,
            Watch {
                span: self.current().span,
                waiting_for: waiting_for.clone(),
                user_may_answer,
                is_timed: on.is_timed(),
                depth: self.task.depth(),
            },
        ));
        let wait =
            Wait { on, waiting_for, planner: Planner::default(), watch, timer: None, since: self.now, notified_s: 0 };
        self.task.state = State::Waiting(Box::new(wait));
        self.wind_clock();
    }

    pub fn work(&mut self, work: Work, name: &str) {
        let ticket = self.start(Job::Work(work));
        self.wait(Awaited::Work(ticket), name.to_owned());
    }

    pub fn waiting(&mut self) -> Option<&mut Wait> {
        if let State::Waiting(wait) = &mut self.task.state { Some(wait) } else { None }
    }

    /// Sets the timer for the next notification or planned action.
    pub fn wind_clock(&mut self) {
        // While a chat's host runs a playbook, the user has that to watch.
        let callee = self.task.frame.progress.pending.as_ref().map(|intent| intent.agent().agent);
        let is_handed_over = callee.and_then(|agent| self.program.toolbox(agent)) == Some(Toolbox::Library);
        let Some(wait) = self.waiting().filter(|wait| wait.on.is_timed() && !is_handed_over) else { return };
        let due_s = wait.planner.next_due_s().unwrap_or(u64::MAX).min(wait.notified_s + NOTIFY_EVERY_S);
        let (until, old) = (wait.since + due_s * 1_000, wait.timer.take());
        self.effects.extend(old.map(Effect::Cancel));
        let timer = self.start(Job::Timer { until, background: true });
        if let Some(wait) = self.waiting() {
            wait.timer = Some(timer);
        }
    }

    /// Takes an outcome that the task is not blocked on alone: one for its wait, or for an open ask.
    pub fn meanwhile(&mut self, ticket: Ticket, outcome: Outcome) -> Result<(), Failure> {
        let on = self.waiting().map(|wait| wait.on);
        if let Outcome::Returned(result) = &outcome {
            if on == Some(Awaited::Call(ticket)) {
                self.end_wait();
                return self.returned(result.clone());
            }
            if on == Some(Awaited::Work(ticket)) {
                self.end_wait();
                return result.clone().map(|value| self.task.frame.progress.log.push(value));
            }
            let frames = self.task.callers.iter_mut().chain([&mut self.task.frame]);
            let ask = frames.flat_map(|frame| &mut frame.asks).find(|ask| ask.ticket == ticket);
            if let Some(ask) = ask {
                ask.answer = Some(result.clone());
                if on == Some(Awaited::Ask(ticket)) {
                    self.end_wait();
                }
                return Ok(());
            }
        }
        if let Outcome::Joined(harvest) = outcome {
            self.reap(ticket, *harvest);
            return Ok(());
        }
        match (self.waiting(), outcome) {
            (Some(wait), Outcome::Elapsed) if wait.timer == Some(ticket) => {
                wait.timer = None;
                self.tick()
            }
            (Some(wait), Outcome::Typed(Some(text)))
                if wait.watch == ticket && wait.on == Awaited::Message(Sender::Anyone) =>
            {
                self.end_wait();
                self.answered(None, &text);
                Ok(())
            }
            (Some(wait), Outcome::Typed(line)) if wait.on == Awaited::Floor => {
                self.typed_in_meeting(ticket, line);
                Ok(())
            }
            (Some(_), outcome) => self.plan_settled(ticket, outcome),
            // The wait ended while these words were on their way. Later steps should know of them.
            (None, Outcome::Typed(Some(text))) => {
                self.remember_value(|| "the user said".to_owned(), &Value::from(text));
                Ok(())
            }
            (None, _) => Ok(()),
        }
    }

    fn tick(&mut self) -> Result<(), Failure> {
        let (agent, now) = (self.name(), self.now);
        let Some(wait) = self.waiting() else { return Ok(()) };
        let elapsed_s = wait.elapsed_s(now) / NOTIFY_EVERY_S * NOTIFY_EVERY_S;
        if elapsed_s > wait.notified_s {
            wait.notified_s = elapsed_s;
            let waiting_for = wait.waiting_for.clone();
            self.emit(Event::WaitNotified { agent, waiting_for, elapsed_s });
        }
        self.follow_plan()?;
        self.review_if_due();
        self.wind_clock();
        Ok(())
    }

    /// Makes the task ready, and withdraws whatever its wait has set going but a call.
    pub fn end_wait(&mut self) -> Option<Awaited> {
        self.waiting()?;
        let State::Waiting(wait) = std::mem::replace(&mut self.task.state, State::Ready) else { return None };
        self.effects
            .extend([wait.watch].into_iter().chain(wait.timer).chain(wait.planner.tickets()).map(Effect::Cancel));
        if wait.notified_s > 0 {
            let elapsed_s = wait.elapsed_s(self.now);
            if wait.planner.question.is_some() {
                self.remember(|| "the wait has ended, so your question from it is withdrawn".to_owned());
            }
            self.emit(Event::WaitEnded { agent: self.name(), waiting_for: wait.waiting_for, elapsed_s });
        }
        Some(wait.on)
    }

    /// Ends the wait, and calls off what it was for.
    pub fn give_up(&mut self) {
        let ended = self.end_wait();
        let frame = &mut self.task.frame;
        let recall = match ended {
            Some(Awaited::Call(ticket)) => frame.progress.pending.as_ref().map(|intent| intent.recall(ticket)),
            Some(Awaited::Ask(ticket)) => {
                frame.asks.extract_if(.., |ask| ask.ticket == ticket).next().map(|ask| ask.intent.recall(ticket))
            }
            Some(Awaited::Branches | Awaited::Performer) => {
                self.effects.extend(frame.progress.forked.take().iter().flat_map(|forked| forked.recalls()));
                None
            }
            Some(Awaited::Work(ticket)) => Some(Effect::Cancel(ticket)),
            Some(Awaited::Message(_) | Awaited::Floor) | None => None,
        };
        self.effects.extend(recall);
    }

    /// Whether the wait in hand is for an answer, which another could stand in for.
    pub fn takes_stand_in(&self) -> bool {
        self.task.frame.progress.pending.is_some() || matches!(self.op(), Some(Op::Await(_)))
    }

    /// Ends the wait with `value` in place of the answer.
    pub fn make_do(&mut self, value: Value) -> Result<(), Failure> {
        self.give_up();
        match self.op() {
            Some(Op::Await(wanted)) if self.task.frame.progress.pending.is_none() => {
                self.conclude(wanted.into.as_ref(), value)
            }
            _ => self.returned(Ok(value)),
        }
    }
}
