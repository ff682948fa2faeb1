//! Going on with a run whose process has ended.

use super::Round;
use crate::machine::effect::TaskId;
use crate::machine::{Agent, Ending, Event, Input, Job, Outcome, Remedy, Resumption, Status, Ticket, Told, Work};
use crate::program::{Address, Value};
use crate::syntax::{Diagnostic, Span};

const MAX_DOUBTS_SHOWN: usize = 10;

impl Round<'_> {
    pub(super) fn resume(&mut self, resumption: Resumption) -> Result<(), Ending> {
        self.emit(Event::RunResumed { run: self.run.id.clone(), resumption: resumption.clone() });
        let doubts = self.doubts();
        // Beside a failure, a remedy could be meant for either. It is for the doubts once they have been named.
        let is_unclear =
            self.run.agents.values().any(Agent::has_failed) && self.run.failure.is_none() && !self.run.has_named_doubts;
        self.run.has_named_doubts = !doubts.is_empty() && (resumption.remedy.is_none() || is_unclear);
        if self.run.has_named_doubts {
            return Err(parked_for(&doubts));
        }
        let run = &mut *self.run;
        run.closing.take_if(|ending| ending.status == Status::Parked);
        (run.reading, run.input_ended) = (None, !self.settings.interactive);
        if !resumption.is_automatic {
            run.spent.renew();
        }
        run.unbroken_steps = 0;
        run.desk.hide();
        let (held, begun): (Vec<Ticket>, Vec<Ticket>) = run.jobs.keys().partition(|ticket| run.jobs[*ticket].is_held);
        // Nobody has seen a failure that the run had yet to end with, so its step must not be tried again.
        let failure = run.failure.take();
        if failure.is_none() {
            self.revive(&resumption, doubts.is_empty() && resumption.remedy == Some(Remedy::Skip))?;
        }
        for ticket in begun {
            match self.run.jobs.get_mut(&ticket) {
                // Its function is lost, and is dealt with when the failure is.
                Some(started) if matches!(started.job, Job::Work(Work::Python { .. })) => started.is_held = true,
                Some(started)
                    if resumption.remedy == Some(Remedy::Skip) && !started.job.is_repeatable(self.program) =>
                {
                    self.finished(ticket, Outcome::Returned(Ok(Value::Null)));
                }
                _ => self.restart(ticket),
            }
        }
        self.run.failure = self.run.failure.take().or(failure);
        // If the run is only going to stop again, these stay held.
        self.next_question();
        held.into_iter().for_each(|ticket| self.restart(ticket));
        Ok(())
    }

    fn restart(&mut self, ticket: Ticket) {
        self.run.jobs.swap_remove(&ticket).into_iter().for_each(|started| self.start(ticket, started.job));
    }

    /// Hands `resumption` to the agents that have failed, lost a Python function, or are taken over in a wait.
    fn revive(&mut self, resumption: &Resumption, skips: bool) -> Result<(), Ending> {
        let has_failed = self.run.agents.values().any(Agent::has_failed);
        let waiting = resumption
            .text
            .as_ref()
            .filter(|_| !has_failed)
            .and_then(|text| self.place(text.clone(), resumption.remedy));
        let pauses =
            self.run.jobs.iter().filter(|(_, started)| matches!(started.job, Job::Timer { background: false, .. }));
        let passed = self.lookout().or(pauses.map(|(ticket, _)| *ticket).min());
        let passed = passed.filter(|_| skips && !has_failed).map(|ticket| (ticket.agent, ticket.task));
        let waiting = passed.or(waiting);
        let needs_it = |(address, agent): &(&Address, &Agent)| {
            agent.has_failed()
                || agent.lost_functions(self.program).next().is_some()
                || waiting.is_some_and(|(own, _)| own == **address)
        };
        for address in self.run.agents.iter().filter(needs_it).map(|(address, _)| *address).collect::<Vec<_>>() {
            let waiting = waiting.filter(|(own, _)| *own == address).map(|(_, task)| task);
            self.hand(address, Input::Revive { resumption: resumption.clone(), skips, waiting })?;
        }
        Ok(())
    }

    /// Where each side effect is that may or may not have happened.
    fn doubts(&self) -> Vec<Span> {
        let program = self.program;
        let jobs = self.run.jobs.iter().filter(|(_, started)| {
            !started.is_held
                && !started.job.is_repeatable(program)
                && !matches!(started.job, Job::Work(Work::Python { .. }))
        });
        let functions = self.run.agents.values().flat_map(|agent| agent.lost_functions(program));
        jobs.map(|(ticket, _)| ticket.site.step(program).span).chain(functions).collect()
    }

    /// Gives `text` to whatever waits for the user, or else returns the task whose wait it takes over.
    fn place(&mut self, text: String, remedy: Option<Remedy>) -> Option<(Address, TaskId)> {
        if self.answer_first_question(&text) {
            return None;
        }
        // Only a model can make anything of guidance.
        let is_guidance = self.settings.has_model && remedy.is_none();
        // Whoever waits for the agent of a long wait is not who the words are for.
        let is_guidance = is_guidance && self.lookout().is_none();
        let timed =
            self.run.watches.iter().filter(|(_, watch)| watch.is_timed && (is_guidance || watch.user_may_answer));
        match timed
            .min_by_key(|(ticket, watch)| (watch.depth, **ticket))
            .map(|(ticket, watch)| (*ticket, watch.user_may_answer))
        {
            Some((ticket, false)) => return Some((ticket.agent, ticket.task)),
            Some((ticket, true)) => self.type_for(ticket, text),
            None if self.lookout().is_some() => self.tell(Told::Message(text)),
            None => self.run.typed_ahead = Some(text),
        }
        None
    }
}

fn parked_for(doubts: &[Span]) -> Ending {
    let error = Diagnostic::error("this step was under way when the run stopped, so it may or may not have happened");
    let others = doubts.iter().skip(1).take(MAX_DOUBTS_SHOWN);
    let error = others.fold(error.at(doubts[0]), |error, span| error.related(*span, "so was this one"));
    Ending::parked(error.hint("find out, and then resume with `--retry` to do it again or `--skip` to go on"))
}
