//! After each report: whether the run is over, and what to read from the person.

use serde::{Deserialize, Serialize};

use super::{Order, Prompt, Round};
use crate::machine::effect::QuestionKind;
use crate::machine::{Autonomy, Ending, Event, Given, Millis, Outcome, Query, Source, Status, Ticket};
use crate::program::{Program, Value};
use crate::syntax::Diagnostic;

/// The line being read.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Reading {
    prompt: Prompt,
    /// Of the question, or the wait, that it is for.
    pub ticket: Ticket,
    source: Source,
    since: Millis,
}

impl Reading {
    pub fn query(self, program: &Program) -> Query {
        Query::new(self.ticket.agent, self.ticket.site, self.source, program)
    }
}

impl Round<'_> {
    fn reading_for(&self, prompt: Prompt, ticket: Ticket) -> Reading {
        let source = self.run.desk.source(ticket).unwrap_or(Source::Aside);
        let same = self.run.reading.filter(|reading| reading.ticket == ticket);
        Reading { prompt, ticket, source, since: same.map_or(self.run.now, |reading| reading.since) }
    }

    pub(super) fn typed(&mut self, line: Option<String>) {
        let reading = self.run.reading.take();
        if let Some(reading) = reading {
            let given = Given::Value(line.as_deref().map_or(Value::Null, Value::from));
            self.answered(reading.query(self.program), given, reading.since);
        }
        let (Some(text), Some(Reading { ticket, .. })) = (line, reading) else {
            self.run.input_ended = true;
            return;
        };
        (self.run.spent.unheard_requests, self.run.unbroken_steps) = (0, 0);
        if let Some(event) = self.run.desk.query_slip(self.program, &text) {
            return self.emit(event);
        }
        let answer = self.run.desk.answer(self.program, &text);
        let (ticket, outcome, event) =
            answer.unwrap_or_else(|| (ticket, Outcome::Typed(Some(text.clone())), Event::Heard { text }));
        self.emit(event);
        self.settle(ticket, outcome);
    }

    /// Takes `text` as the line for `ticket`, with no need to read one.
    pub(super) fn type_for(&mut self, ticket: Ticket, text: String) {
        self.run.reading = Some(self.reading_for(Prompt::Answer, ticket));
        self.typed(Some(text));
    }

    /// Says whether there was one.
    pub(super) fn answer_first_question(&mut self, text: &str) -> bool {
        let first = self.run.desk.first().map(|(ticket, _)| *ticket);
        first.inspect(|ticket| self.type_for(*ticket, text.to_owned())).is_some()
    }

    pub(super) fn withdraw(&mut self, ticket: Ticket) {
        if self.run.desk.source(ticket) == Some(Source::User) {
            self.unanswered(Query::new(ticket.agent, ticket.site, Source::User, self.program));
        }
        if self.run.desk.withdraw(ticket) {
            self.emit(Event::QuestionWithdrawn { agent: ticket.agent.name(self.program) });
        }
    }

    pub(super) fn review(&mut self) -> Result<(), Ending> {
        let question = self.next_question();
        if let Some(ending) = self.ending() {
            return Err(ending.clone());
        }
        let is_stalled =
            || self.run.mail.is_empty() && self.run.jobs.values().all(|started| started.job.is_background());
        let wanted = match question {
            _ if self.run.closing.is_some() || self.run.failure.is_some() => None,
            None if is_stalled() => Some((Prompt::Answer, self.last_resort()?)),
            question => question.or_else(|| self.interruptible()),
        };
        let reading = wanted.map(|(prompt, ticket)| self.reading_for(prompt, ticket));
        // A wait that replaces another takes over the read, and so what is typed so far.
        let prompt = |reading: Option<Reading>| {
            reading.map(|Reading { prompt, ticket, .. }| (prompt, (prompt == Prompt::Approval).then_some(ticket)))
        };
        if prompt(std::mem::replace(&mut self.run.reading, reading)) != prompt(reading) {
            self.orders.push(Order::Read(reading.map(|reading| reading.prompt)));
        }
        Ok(())
    }

    /// How the run ends, if it is time. One that may be resumed lets side effects finish, or they would be in doubt.
    fn ending(&self) -> Option<&Ending> {
        let mut effects =
            self.run.jobs.iter().filter(|(_, started)| !started.is_held && !started.job.is_repeatable(self.program));
        match (&self.run.failure, &self.run.closing) {
            // Another agent's tool may never answer, and a failure must not wait for that.
            (Some(failure), _) => (!effects.any(|(ticket, _)| ticket.site.pass > 0)).then_some(failure),
            (_, Some(ending))
                if self.is_anyone_mid_step() || ending.status == Status::Parked && effects.next().is_some() =>
            {
                None
            }
            (_, closing) => closing.as_ref(),
        }
    }

    fn is_anyone_mid_step(&self) -> bool {
        !self.run.mail.is_empty() || self.run.jobs.values().any(|started| !started.is_held && started.job.is_brief())
    }

    /// Puts the first question that can be answered, and disposes of those that cannot.
    pub(super) fn next_question(&mut self) -> Option<(Prompt, Ticket)> {
        while self.run.closing.is_none() && self.run.failure.is_none() {
            let (ticket, question) = self.run.desk.first()?.clone();
            self.orders.extend(self.run.desk.show(self.program).map(Order::Emit));
            let park = |message: String, hint: String| {
                Some(Ending::parked(Diagnostic::error(message).at(question.span).hint(hint)))
            };
            self.run.closing = match &question.kind {
                // It was parked for this, and has been resumed with more allowed.
                QuestionKind::Approval { tool: Some(tool), .. } if self.settings.allows(self.program, tool) => {
                    self.type_for(ticket, "yes".to_owned());
                    None
                }
                QuestionKind::Approval { tool, .. } if self.run.input_ended || !self.settings.attended => {
                    let name = tool.as_ref().map(|tool| self.program.name_of(tool));
                    let is_allowable =
                        tool.iter().any(|tool| self.settings.autonomy(self.program, tool) < Some(Autonomy::Supervised));
                    let option =
                        name.as_ref().filter(|_| is_allowable).map(|name| format!(", or pass `--allow '{name}'`"));
                    park(
                        format!(
                            "{} needs approval",
                            name.map_or("this step".to_owned(), |name| format!("the call of `{name}`"))
                        ),
                        format!("resume with the answer `yes` or `no`{}", option.unwrap_or_default()),
                    )
                }
                QuestionKind::Approval { .. } => return Some((Prompt::Approval, ticket)),
                // An agent that is in the middle of a step may be about to ask for this line.
                QuestionKind::Listening if self.is_anyone_mid_step() => {
                    return None;
                }
                _ if self.run.typed_ahead.is_some() => {
                    let line = self.run.typed_ahead.take().unwrap_or_default();
                    self.type_for(ticket, line);
                    None
                }
                _ if !self.run.input_ended => return Some((Prompt::Answer, ticket)),
                QuestionKind::Needed(_) => park(
                    "input ended before this step had its answer".to_owned(),
                    "give a line of input for each question, or put the answer after the command that resumes the run"
                        .to_owned(),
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
