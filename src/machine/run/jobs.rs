//! A run's work in the outside world, and its budget.

use serde::{Deserialize, Serialize};

use super::{Order, Round};
use crate::machine::{Answer, Ending, Event, Failure, Given, Job, Millis, Outcome, Query, Status, Ticket, Usage, Work};
use crate::program::{Callee, Program};
use crate::syntax::Diagnostic;
use crate::syntax::text::count;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Started {
    pub job: Job,
    since: Millis,
    /// The run was already stopping, so the host has not been told of it.
    pub is_held: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Spent {
    pub requests: u32,
    /// Since a person last spoke.
    pub unheard_requests: u32,
    pub usage: Option<Usage>,
    /// A reply has not said what it took, so no cap on that can hold.
    lacks_tokens: bool,
    lacks_cost: bool,
}

impl Spent {
    /// A person has had their say, and may have changed the model.
    pub fn renew(&mut self) {
        (self.unheard_requests, self.lacks_tokens, self.lacks_cost) = (0, false, false);
    }
}

impl Job {
    /// Whether doing it a second time does no harm.
    pub fn is_repeatable(&self, program: &Program) -> bool {
        match self {
            Self::Model(_) | Self::Timer { .. } | Self::Lookout(_) | Self::Work(Work::Read { .. }) => true,
            // Sent twice is better than not sent, and an outbox takes it only once.
            Self::Notify(_) => true,
            Self::Tool(call) => {
                let tool = Callee::Tool { agent: call.agent, name: call.name.clone() };
                program.tool(&tool).is_some_and(|tool| tool.read_only || tool.idempotent)
            }
            Self::Work(Work::Command { .. } | Work::Python { .. }) => false,
        }
    }

    /// Whether it only paces or advises a wait, and so cannot end one.
    pub fn is_background(&self) -> bool {
        matches!(self, Self::Timer { background: true, .. })
            || matches!(self, Self::Model(request) if request.background)
    }

    /// Whether its agent is in the middle of a step, and not waiting.
    pub(super) fn is_brief(&self) -> bool {
        !self.is_background() && matches!(self, Self::Model(_) | Self::Work(Work::Python { .. } | Work::Read { .. }))
    }
}

impl Round<'_> {
    pub(super) fn start(&mut self, ticket: Ticket, mut job: Job) {
        let is_parking = self.run.closing.as_ref().is_some_and(|ending| ending.status == Status::Parked);
        let mut is_held =
            self.run.failure.is_some() || is_parking && !job.is_brief() && !job.is_repeatable(self.program);
        match &mut job {
            Job::Work(Work::Python { created, .. }) => *created = self.run.roster.handles(),
            Job::Model(request) if !is_held => match self.overspent() {
                Some(error) if request.background => {
                    return self.settle(ticket, Outcome::Replied(Err(Failure::new(error.message))));
                }
                Some(error) => {
                    self.run.closing =
                        self.run.closing.take().filter(|_| is_parking).or(Some(Ending::parked(error.at(request.span))));
                    is_held = true;
                }
                None => {
                    self.run.spent.requests += 1;
                    self.run.spent.unheard_requests += 1;
                    let line = ticket.site.step(self.program).line;
                    self.emit(Event::ModelCalled { agent: ticket.agent.name(self.program), line });
                }
            },
            _ => {}
        }
        self.orders.extend((!is_held).then(|| Order::Start(ticket, job.clone())));
        self.run.jobs.insert(ticket, Started { job, since: self.run.now, is_held });
    }

    /// Why no more requests may be made.
    fn overspent(&self) -> Option<Diagnostic> {
        let (spent, budget) = (&self.run.spent, self.settings.budget);
        let usage = spent.usage.unwrap_or_default();
        let over = |what: String, option| {
            Diagnostic::error(format!("the budget of {what} is spent")).hint(format!("raise it with `{option}`"))
        };
        let unkept = |what| {
            Diagnostic::error(format!("a reply did not give its {what}, so the cap on that cannot be kept"))
                .hint("resume with a model whose server reports it")
        };
        match (budget.tokens, budget.usd) {
            _ if spent.unheard_requests >= budget.requests => Some(over(
                format!("{} since a person last spoke", count(budget.requests, "model request")),
                "--max-requests",
            )),
            (Some(_), _) if spent.lacks_tokens => Some(unkept("tokens")),
            (_, Some(_)) if spent.lacks_cost => Some(unkept("cost")),
            (Some(cap), _) if usage.tokens() >= cap => Some(over(count(cap, "token"), "--max-tokens")),
            (_, Some(cap)) if usage.usd.unwrap_or(0.0) >= cap => Some(over(format!("${cap}"), "--max-usd")),
            _ => None,
        }
    }

    pub(super) fn finished(&mut self, ticket: Ticket, outcome: Outcome) {
        let Some(Started { job, since, .. }) = self.run.jobs.swap_remove(&ticket) else { return };
        self.run.unbroken_steps = 0;
        let agent = ticket.agent.name(self.program);
        match &outcome {
            // Its agent makes known each part of a reply that it accepts.
            Outcome::Replied(Ok(reply)) => {
                let spent = &mut self.run.spent;
                spent.lacks_tokens |= reply.usage.is_none();
                spent.lacks_cost |= reply.usage.and_then(|usage| usage.usd).is_none();
                reply.usage.into_iter().for_each(|usage| spent.usage.get_or_insert_default().add(usage));
                self.emit(Event::ModelReplied {
                    agent,
                    line: ticket.site.step(self.program).line,
                    pass: ticket.site.pass,
                    usage: reply.usage,
                });
            }
            Outcome::Replied(Err(failure)) => {
                self.emit(Event::ModelFailed {
                    agent,
                    reason: failure.message().to_owned(),
                    background: job.is_background(),
                });
            }
            Outcome::Returned(result) => {
                Query::of(ticket, &job, self.program)
                    .into_iter()
                    .for_each(|query| self.answered(query, result.into(), since));
            }
            _ => {}
        }
        self.settle(ticket, outcome);
    }

    /// Says whether `ticket` was a job's.
    pub(super) fn cancel(&mut self, ticket: Ticket) -> bool {
        let Some(started) = self.run.jobs.swap_remove(&ticket) else { return false };
        Query::of(ticket, &started.job, self.program).into_iter().for_each(|query| self.unanswered(query));
        self.orders.push(Order::Cancel(ticket));
        true
    }

    pub(super) fn answered(&mut self, query: Query, outcome: Given, since: Millis) {
        self.emit(Event::Answered(Answer { query, outcome, after_ms: self.run.now.saturating_sub(since) }.into()));
    }

    pub(super) fn unanswered(&mut self, query: Query) {
        self.answered(query, Given::Never, self.run.now);
    }
}
