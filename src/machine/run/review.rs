//! After each report: whether the run is over, and what to read from the person.

use super::{Bearing, Order, Prompt, Round};
use crate::machine::effect::QuestionKind;
use crate::machine::{Ending, Event, Outcome, Ticket};
use crate::syntax::Diagnostic;

impl Round<'_> {
    pub(super) fn typed(&mut self, line: Option<String>) {
        let (Some(text), Some((_, ticket))) = (line, self.run.reading.take()) else {
            self.run.input_ended = true;
            return;
        };
        (self.run.unheard_requests, self.run.unbroken_steps) = (0, 0);
        let (ticket, outcome, event) = self
            .run
            .desk
            .answer(self.program, &text)
            .unwrap_or_else(|| (ticket, Outcome::Typed(Some(text.clone())), Event::Heard { text }));
        self.emit(event);
        self.settle(ticket, outcome);
    }

    pub(super) fn review(&mut self) -> Result<(), Ending> {
        let question = self.next_question();
        if let Some(ending) = self.run.closing.as_ref().filter(|_| !self.is_anyone_mid_step()) {
            return Err(ending.clone());
        }
        let quiet = self.run.undelivered == 0;
        let stalled = quiet && question.is_none() && self.run.jobs.values().all(|job| *job == Bearing::Background);
        let reading = if self.run.closing.is_some() {
            None
        } else if stalled {
            Some((Prompt::Answer, self.last_resort()?))
        } else {
            question.or_else(|| self.interruptible())
        };
        // A wait that replaces another takes over the read, and so what is typed so far.
        let prompt = |reading: Option<(Prompt, Ticket)>| {
            reading.map(|(prompt, ticket)| (prompt, (prompt == Prompt::Approval).then_some(ticket)))
        };
        if prompt(std::mem::replace(&mut self.run.reading, reading)) != prompt(reading) {
            self.orders.push(Order::Read(reading.map(|(prompt, _)| prompt)));
        }
        Ok(())
    }

    fn is_anyone_mid_step(&self) -> bool {
        self.run.undelivered > 0 || self.run.jobs.values().any(|job| *job == Bearing::Busy)
    }

    /// Puts the first question that can be answered, and disposes of those that cannot.
    fn next_question(&mut self) -> Option<(Prompt, Ticket)> {
        while self.run.closing.is_none() {
            let (ticket, question) = self.run.desk.first()?.clone();
            self.orders.extend(self.run.desk.show(self.program).map(Order::Emit));
            let park = |message: String, hint: String| {
                Some(Ending::parked(Diagnostic::error(message).at(question.span).hint(hint)))
            };
            self.run.closing = match &question.kind {
                QuestionKind::Approval { tool, .. } if self.run.input_ended || !self.settings.attended => park(
                    format!("the call of `{tool}` needs approval"),
                    format!("run this on a terminal, or pass `--allow '{tool}'`"),
                ),
                QuestionKind::Approval { .. } => return Some((Prompt::Approval, ticket)),
                // An agent that is in the middle of a step may be about to ask for this line.
                QuestionKind::Listening if self.is_anyone_mid_step() => {
                    return None;
                }
                _ if self.run.typed_ahead.is_some() => {
                    let line = self.run.typed_ahead.take();
                    self.run.reading = Some((Prompt::Answer, ticket));
                    self.typed(line);
                    None
                }
                _ if !self.run.input_ended => return Some((Prompt::Answer, ticket)),
                QuestionKind::Needed(_) => park(
                    "input ended before this step had its answer".to_owned(),
                    "give a line of input for each question".to_owned(),
                ),
                QuestionKind::Listening => Some(Ending::DONE),
                QuestionKind::Offer(_) => {
                    self.run.desk.withdraw(ticket);
                    self.settle(ticket, Outcome::Typed(None));
                    None
                }
            };
        }
        None
    }

    /// The wait that the person's unprompted words would go to.
    fn interruptible(&self) -> Option<(Prompt, Ticket)> {
        if !self.settings.attended || self.run.input_ended {
            return None;
        }
        let hearing = self.run.watches.iter().filter(|(_, watch)| watch.user_may_answer || self.settings.has_model);
        hearing.min_by_key(|(ticket, watch)| (watch.depth, **ticket)).map(|(ticket, _)| (Prompt::Interruption, *ticket))
    }

    /// Nothing is under way, so the run is over unless the user can end a wait.
    fn last_resort(&self) -> Result<Ticket, Ending> {
        let mut watches: Vec<_> = self.run.watches.iter().collect();
        watches.sort_by_key(|(ticket, _)| **ticket);
        if let Some((ticket, _)) = watches.iter().find(|(_, watch)| watch.user_may_answer && !self.run.input_ended) {
            return Ok(**ticket);
        }
        let (_, first) = watches.first().ok_or(Ending::DONE)?;
        let waits: Vec<String> = watches
            .iter()
            .take(5)
            .map(|(ticket, watch)| format!("`{}` waits for {}", ticket.agent.name(self.program), watch.waiting_for))
            .collect();
        let error =
            Diagnostic::error(format!("nothing can ever end this wait: {}", waits.join(", and "))).at(first.span);
        Err(Ending::failed(error.hint("have an agent send what it waits for, or finish with `End program`")))
    }
}
