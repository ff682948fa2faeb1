//! The model's decisions during a wait.
//!
//! A decision is a plan: actions at times. The runtime keeps that clock, so a long wait costs
//! few requests, and a model that would always "keep waiting" at each tick still acts on time.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::call::{Intent, Target};
use super::effect::QuestionKind;
use super::judge::{Action, Planned, Thinking};
use super::turn::Turn;
use super::wait::{Awaited, NOTIFY_EVERY_S};
use super::{Effect, Event, Failure, Outcome, Reply, Ticket};
use crate::program::Value;

/// The least time between two reviews, without a plan and with one.
const REVIEW_GAP_S: [u64; 2] = [10, 55];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Planner {
    pub plan: VecDeque<Planned>,
    /// The result of the latest call made from this wait.
    #[serde(with = "crate::program::optional")]
    pub result: Option<Value>,
    /// A question to the person, and the call that it would approve.
    pub question: Option<(Ticket, Option<Intent>)>,
    /// Input has ended, so an offer would reach nobody.
    pub unattended: bool,
    /// The user or another agent has spoken during this wait.
    pub addressed: bool,
    /// The calls made from this wait that have no result yet.
    pub errands: Vec<(Ticket, Intent)>,
    /// The calls made since the user last spoke, each with its latest time.
    made: Vec<(Target, u64)>,
    deciding: Option<Thinking>,
    /// News came during the decision in progress.
    stirred: bool,
    reviewed_s: Option<u64>,
    /// What the user has been told since they last spoke.
    told: Vec<String>,
}

impl Planner {
    /// A plan stands still while its replacement is being made.
    pub fn next_due_s(&self) -> Option<u64> {
        self.plan.front().filter(|_| self.deciding.is_none()).map(|planned| planned.at_s)
    }

    pub fn tickets(&self) -> impl Iterator<Item = Ticket> {
        self.deciding.iter().map(|thinking| thinking.ticket).chain(self.question.iter().map(|(ticket, _)| *ticket))
    }

    /// `action`, if it should be done now. Each result brings a new plan, which must not say
    /// the same words again, repeat a side effect, or poll in a tight loop.
    fn unless_repeated(&mut self, action: Action, now_s: u64, may_repeat: impl Fn(&Target) -> bool) -> Option<Action> {
        match &action {
            Action::Say(text, _) | Action::Ask(text) if self.told.contains(text) => return None,
            Action::Say(text, _) | Action::Ask(text) => self.told.push(text.clone()),
            Action::Call(target, _) => match self.made.iter_mut().find(|(made, _)| made == target) {
                None => self.made.push((target.clone(), now_s)),
                Some(_) if !may_repeat(target) => return None,
                Some((_, last_s)) if *last_s + NOTIFY_EVERY_S <= now_s => *last_s = now_s,
                Some((_, last_s)) => {
                    let at_s = *last_s + NOTIFY_EVERY_S;
                    self.plan.insert(self.plan.partition_point(|other| other.at_s <= at_s), Planned { at_s, action });
                    return None;
                }
            },
            _ => {}
        }
        Some(action)
    }

    /// Each gap is as long as the wait so far, so a quiet hour takes about ten reviews.
    fn next_review_s(&self) -> u64 {
        self.reviewed_s.map_or(NOTIFY_EVERY_S, |last| last + last.max(REVIEW_GAP_S[usize::from(!self.plan.is_empty())]))
    }
}

impl Turn<'_> {
    fn planner(&mut self) -> Option<(&mut Planner, u64)> {
        let now = self.now;
        self.waiting().map(|wait| {
            let elapsed_s = wait.elapsed_s(now);
            (&mut wait.planner, elapsed_s)
        })
    }

    pub fn review_if_due(&mut self) {
        // An agent that serves a call leaves the user to its caller, unless its Notes say more.
        // So does one that waits for its own code or a person, which is no cause for alarm.
        let pending = self.task.frame.progress.pending.as_ref();
        let is_own = pending.is_some_and(|intent| self.program[intent.agent().agent].is_human)
            || matches!(self.waiting(), Some(wait) if matches!(wait.on, Awaited::Work(_)));
        let advised =
            self.task.caller().is_none() && !is_own || !self.program[self.task.frame.playbook].notes.is_empty();
        if let Some((planner, elapsed_s)) = self.planner()
            && advised
            && planner.deciding.is_none()
            && elapsed_s >= planner.next_review_s()
        {
            self.review();
        }
    }

    /// Puts news to the model. What comes during a decision is gathered for the next.
    pub fn stir(&mut self) {
        match self.planner() {
            Some((planner, _)) if planner.deciding.is_some() => planner.stirred = true,
            _ => self.review(),
        }
    }

    fn review(&mut self) {
        let Some(thinking) = self.ask_for_plan() else { return };
        let Some((planner, elapsed_s)) = self.planner() else { return };
        (planner.reviewed_s, planner.stirred) = (Some(elapsed_s), false);
        let superseded = planner.deciding.replace(thinking);
        self.effects.extend(superseded.map(|thinking| Effect::Cancel(thinking.ticket)));
    }

    pub fn plan_settled(&mut self, ticket: Ticket, outcome: Outcome) -> Result<(), Failure> {
        let Some((planner, _)) = self.planner() else { return Ok(()) };
        let question = planner.question.take_if(|(asked, _)| *asked == ticket);
        match (outcome, question) {
            (Outcome::Replied(reply), _) => {
                if let Some(thinking) = planner.deciding.take_if(|thinking| thinking.ticket == ticket) {
                    return self.decided(thinking, reply);
                }
            }
            (Outcome::Typed(Some(text)), _) => self.interrupt(&text),
            (Outcome::Typed(None), _) => {
                planner.unattended = true;
                self.remember(|| "nobody is there to answer".to_owned());
            }
            (Outcome::Approved(true), Some((_, Some(intent)))) => self.run_errand(intent),
            (Outcome::Amended(changes), Some((_, Some(intent)))) => match self.amended(intent.clone(), &changes) {
                Ok(intent) => self.run_errand(intent),
                Err(failure) => self.errand_ended(&intent, Err(failure)),
            },
            (Outcome::Approved(false), Some((_, Some(intent)))) => {
                self.errand_ended(&intent, Err(Failure::new("the user denied the call")))
            }
            (Outcome::Returned(result), _) => {
                if let Some(index) = planner.errands.iter().position(|(errand, _)| *errand == ticket) {
                    let (_, intent) = planner.errands.remove(index);
                    self.errand_ended(&intent, result);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The user has spoken during the wait.
    pub fn interrupt(&mut self, text: &str) {
        let Some((planner, _)) = self.planner() else { return };
        planner.told.clear();
        planner.made.clear();
        planner.addressed = true;
        self.hear(None, text);
        self.review();
    }

    /// A decision that fails leaves the wait as it was, since the answer may still come.
    fn decided(&mut self, thinking: Thinking, reply: Result<Reply, Failure>) -> Result<(), Failure> {
        let plan = match reply.map(|reply| (self.read_plan(&thinking, &reply), reply)) {
            Ok((Ok(plan), _)) => Some(plan),
            Ok((Err(reason), reply)) => {
                let again = self.repair(thinking, reply, reason).ok();
                if let Some((planner, _)) = self.planner() {
                    planner.deciding = again;
                }
                None
            }
            Err(_) => None,
        };
        if let Some(plan) = &plan {
            self.emit(Event::WaitPlanned {
                agent: self.name(),
                plan: plan.iter().map(|planned| planned.describe(self.program)).collect(),
            });
        }
        if let (Some(plan), Some((planner, _))) = (plan, self.planner()) {
            planner.plan = plan.into();
        }
        self.follow_plan()?;
        if self.planner().is_some_and(|(planner, _)| planner.stirred && planner.deciding.is_none()) {
            self.review();
        }
        self.wind_clock();
        Ok(())
    }

    /// Does each action whose time has come.
    pub fn follow_plan(&mut self) -> Result<(), Failure> {
        let program = self.program;
        let advised = program[self.task.frame.playbook].body.advice.may_repeat;
        let may_repeat = |target: &Target| {
            let tool = if let Target::Callee(_, callee, _) = target { program.tool(callee) } else { None };
            advised || tool.is_some_and(|tool| tool.read_only)
        };
        while let Some((planner, elapsed_s)) = self.planner()
            && planner.next_due_s().is_some_and(|due_s| due_s <= elapsed_s)
            && let Some(Planned { at_s, action }) = planner.plan.pop_front()
        {
            // A review right after an action would have nothing new to go on.
            planner.reviewed_s = Some(elapsed_s);
            let Some(action) = planner.unless_repeated(action, elapsed_s, may_repeat) else { continue };
            // What was planned for the same moment as a question or a call depends on its answer.
            if matches!(action, Action::Ask(_) | Action::Call(..)) {
                planner.plan.retain(|later| later.at_s > at_s.max(elapsed_s));
            }
            let (busy, result) = (planner.question.is_some(), planner.result.clone());
            match action {
                Action::Say(text, _) => self.say_to(None, text),
                Action::Ask(text) if !busy => {
                    let ticket = self.question(None, QuestionKind::Offer(text));
                    self.hold_question(ticket, None);
                }
                Action::Call(target, _) => self.try_errand(target),
                Action::Tell(agent, text) => self.tell(agent, text),
                Action::UseResult => self.make_do(result.unwrap_or_default())?,
                Action::Fail(reason) => {
                    let name = self.waiting().map(|wait| wait.waiting_for.clone()).unwrap_or_default();
                    self.give_up();
                    let failure = Failure::new(format!("gave up waiting for {name} after {elapsed_s} s: {reason}"));
                    return Err(failure.hint("to go on from here, put `If that failed` after this step"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn hold_question(&mut self, ticket: Ticket, intent: Option<Intent>) {
        let replaced = self.planner().and_then(|(planner, _)| planner.question.replace((ticket, intent)));
        self.effects.extend(replaced.map(|(ticket, _)| Effect::Cancel(ticket)));
    }

    fn try_errand(&mut self, target: Target) {
        let intent = Intent { target, chosen: true };
        // The Notes are the author's instructions for a wait, as a step's text is for the step.
        match self.gate(&intent, Some(&self.program[self.task.frame.playbook].body.advice.names)) {
            Some(ticket) => self.hold_question(ticket, Some(intent)),
            None => self.run_errand(intent),
        }
    }

    fn run_errand(&mut self, intent: Intent) {
        // The level may have been raised while the run was parked.
        if let Err(failure) = self.refuse_manual(&intent) {
            return self.errand_ended(&intent, Err(failure));
        }
        let ticket = self.dispatch(&intent);
        if let Some((planner, _)) = self.planner() {
            planner.errands.push((ticket, intent));
        }
    }

    fn errand_ended(&mut self, intent: &Intent, result: Result<Value, Failure>) {
        let result = self.note_result(intent, &result).and(result);
        if let Some((planner, _)) = self.planner() {
            planner.result = result.ok();
        }
        self.stir();
    }
}
