//! Triggers. What may fire one is noted as it happens, and looked into before the task goes on.
//! A playbook that fires runs on top of the interrupted one, like a call that nobody wrote.

use super::call::{Arguments, checked};
use super::eval::Stop;
use super::turn::Turn;
use super::{Event, Failure};
use crate::program::{Callee, Invocation, Op, Place, PlaybookId, Term, Trigger, Value, When};

impl<'a> Turn<'a> {
    pub fn triggers(&self) -> &'a [Trigger] {
        &self.heading().triggers
    }

    /// Notes each trigger that `concerns` is true of, to be looked into.
    pub fn stir_triggers(&mut self, concerns: impl Fn(&When) -> bool) {
        for (index, trigger) in self.triggers().iter().enumerate() {
            let is_idle = || matches!(trigger.when, When::Assigned(_, Some(_))) || !self.is_running(trigger.playbook);
            if concerns(&trigger.when) && !self.task.stirred.contains(&index) && is_idle() {
                self.task.stirred.push(index);
            }
        }
    }

    /// Fires each trigger that `concerns` is true of, and says whether there was one.
    pub fn fire_triggers(&mut self, concerns: impl Fn(&When) -> bool, arguments: &Arguments) -> Result<bool, Failure> {
        for trigger in self.triggers().iter().filter(|trigger| concerns(&trigger.when)) {
            self.fire(trigger, arguments)?;
        }
        Ok(!self.task.frame.fired.is_empty())
    }

    pub fn queue(&mut self, invocation: Invocation) {
        if !self.is_fired(invocation.playbook) {
            self.task.frame.fired.push_back(invocation);
        }
    }

    fn is_fired(&self, playbook: PlaybookId) -> bool {
        self.task.frame.fired.iter().any(|fired| fired.playbook == playbook)
    }

    fn is_running(&self, playbook: PlaybookId) -> bool {
        let mut frames = self.agent.tasks.values().chain([&*self.task]).flat_map(|task| task.frames());
        frames.any(|frame| frame.playbook == playbook)
    }

    /// Each parameter is taken from `given`, or else from the agent's variable of its name.
    fn fire(&mut self, trigger: &Trigger, given: &Arguments) -> Result<(), Failure> {
        if self.is_running(trigger.playbook) || self.is_fired(trigger.playbook) {
            return Ok(());
        }
        let known = self.program[trigger.playbook].parameters.iter().filter_map(|parameter| {
            let place = Place { name: parameter.name.clone(), local: false };
            Some((place.name.clone(), given.get(&place.name).or_else(|| self.agent.read(self.task, &place))?.clone()))
        });
        let arguments =
            checked(self.program, &Callee::Playbook(trigger.playbook), known.collect()).map_err(|mut failure| {
                failure.pass(trigger.span);
                failure.hint("set a variable of that name before the trigger fires, or give the parameter a default")
            })?;
        self.task.frame.fired.push_back(Invocation { playbook: trigger.playbook, arguments });
        Ok(())
    }

    pub fn has_triggers_to_attend_to(&self) -> bool {
        !self.task.frame.fired.is_empty() || !self.task.stirred.is_empty()
    }

    /// Starts a playbook that has fired, or else finds out which fire.
    pub fn attend_to_triggers(&mut self) -> Result<(), Failure> {
        if let Some(invocation) = self.task.frame.fired.pop_front() {
            let playbook = self.program[invocation.playbook].name.clone();
            self.remember(|| format!("a trigger started {playbook}"));
            self.emit(Event::Triggered { agent: self.name(), playbook });
            self.enter_playbook(invocation);
            self.task.frame.is_triggered = true;
            return Ok(());
        }
        let mut judged = Vec::new();
        for index in std::mem::take(&mut self.task.stirred) {
            let trigger = &self.triggers()[index];
            match &trigger.when {
                When::Assigned(_, Some(term)) if !self.holds(term, trigger)? => _ = self.agent.holding.remove(&index),
                When::Assigned(_, Some(_)) if self.agent.holding.insert(index) => {
                    self.fire(trigger, &Arguments::new())?
                }
                When::Assigned(_, Some(_)) => {}
                _ => judged.push(index),
            }
        }
        if judged.is_empty() {
            return Ok(());
        }
        if self.summarise()? {
            self.task.stirred = judged;
            return Ok(());
        }
        self.judge_triggers(&judged.into_iter().map(|index| &self.triggers()[index]).collect::<Vec<_>>())
    }

    fn holds(&mut self, term: &Term, trigger: &Trigger) -> Result<bool, Failure> {
        let log = std::mem::take(&mut self.task.frame.progress.log);
        let value = self.value(term);
        self.task.frame.progress.log = log;
        match value {
            Err(Stop::Failed(mut failure)) => {
                failure.pass(trigger.span);
                Err(failure)
            }
            value => Ok(value.is_ok_and(|value| value.is_truthy())),
        }
    }

    /// The triggered playbook has returned `value` to the step that it interrupted.
    pub fn resume_after_trigger(&mut self, playbook: PlaybookId, value: Value) {
        let name = &self.program[playbook].name;
        self.remember_value(|| format!("{name} is over, and returned"), &value);
        let is_about_message =
            self.triggers().iter().any(|own| own.playbook == playbook && matches!(own.when, When::Heard));
        if is_about_message && matches!(self.op(), Some(Op::Listen)) {
            self.task.frame.listened = self.task.talk.heard;
        }
        if let Some(heard) =
            self.task.frame.progress.heard.as_mut().filter(|_| is_about_message && value != Value::Null)
        {
            *heard = value;
        }
    }
}
