//! A run as a whole: routing between agents, jobs and the budget.

mod desk;
mod review;
mod roster;

use std::collections::BTreeMap;
use std::sync::Arc;

use desk::Desk;
pub use desk::Prompt;
use indexmap::IndexMap;
use roster::Roster;
use serde::{Deserialize, Serialize};

use super::effect::Watch;
use super::{Effect, Ending, Event, Failure, Input, Job, Outcome, Settings, Status, Ticket, Usage, Work};
use crate::program::{Address, AgentId, Invocation, Program, When};
use crate::syntax::Diagnostic;
use crate::syntax::text::count;

/// A run that takes this many steps without a word from outside is in an endless loop.
const MAX_UNBROKEN_STEPS: u32 = 5_000_000;

/// What the host tells the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Report {
    Started {
        run: String,
        entry: Vec<Invocation>,
    },
    /// An agent has handled one delivery.
    Handled(Vec<Effect>),
    Finished(Ticket, Outcome),
    /// `None` at the end of input.
    Typed(Option<String>),
    /// The host ends the run, as on Ctrl-C.
    Stopped(Ending),
}

/// What the run tells the host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    Emit(Event),
    Deliver(Address, Input),
    Start(Ticket, Job),
    Cancel(Ticket),
    /// Read one line, or stop reading. It replaces any earlier such order.
    Read(Option<Prompt>),
    Finish(Ending),
}

/// How a job bears on the end of the run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Bearing {
    /// An agent is in the middle of a step.
    Busy,
    /// An agent waits for it.
    Awaited,
    Background,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    /// Deliveries that no agent has handled yet.
    undelivered: usize,
    #[serde(with = "indexmap::map::serde_seq")]
    jobs: IndexMap<Ticket, Bearing>,
    #[serde(with = "indexmap::map::serde_seq")]
    watches: IndexMap<Ticket, Watch>,
    desk: Desk,
    roster: Roster,
    /// What the line being read is for.
    reading: Option<(Prompt, Ticket)>,
    input_ended: bool,
    typed_ahead: Option<String>,
    /// How the run will end once no agent is in the middle of a step.
    closing: Option<Ending>,
    /// The playbooks that are for the end have been started.
    is_winding_up: bool,
    requests: u32,
    unheard_requests: u32,
    unbroken_steps: u32,
    usage: Option<Usage>,
}

/// The run during one report.
struct Round<'a> {
    run: &'a mut Run,
    program: &'a Program,
    settings: &'a Settings,
    orders: Vec<Order>,
}

impl Run {
    /// Takes in `report`. Nothing may be reported after an [`Order::Finish`].
    pub fn handle(&mut self, program: &Program, settings: &Settings, report: Report) -> Vec<Order> {
        let mut round = Round { run: self, program, settings, orders: Vec::new() };
        match round.take(report).and_then(|()| round.review()) {
            Err(ending) if ending.status == Status::Done && round.has_work_for_the_end() => round.wind_up(),
            Err(ending) => round.finish(ending),
            Ok(()) => {}
        }
        round.orders
    }
}

impl Round<'_> {
    fn emit(&mut self, event: Event) {
        self.orders.push(Order::Emit(event));
    }

    fn deliver(&mut self, agent: Address, input: Input) {
        self.run.undelivered += 1;
        self.orders.push(Order::Deliver(agent, input));
    }

    fn settle(&mut self, ticket: Ticket, outcome: Outcome) {
        self.deliver(ticket.agent, Input::Settled(ticket, outcome));
    }

    fn take(&mut self, report: Report) -> Result<(), Ending> {
        match report {
            Report::Started { run, entry } => {
                self.emit(Event::RunStarted { run });
                self.run.typed_ahead.clone_from(&self.settings.first_message);
                self.run.input_ended = !self.settings.interactive;
                let mut starts: BTreeMap<AgentId, Vec<Invocation>> = BTreeMap::new();
                for invocation in entry {
                    starts.entry(self.program[invocation.playbook].agent).or_default().push(invocation);
                }
                starts
                    .into_iter()
                    .for_each(|(agent, invocations)| self.deliver(agent.into(), Input::Start(invocations)));
            }
            Report::Handled(effects) => {
                self.run.undelivered -= 1;
                effects.into_iter().try_for_each(|effect| self.route(effect))?;
            }
            Report::Finished(ticket, outcome) => {
                if let Some(bearing) = self.run.jobs.swap_remove(&ticket) {
                    self.run.unbroken_steps = 0;
                    self.account(ticket, bearing, &outcome);
                    self.settle(ticket, outcome);
                }
            }
            Report::Typed(line) => self.typed(line),
            Report::Stopped(ending) => return Err(ending),
        }
        Ok(())
    }

    fn route(&mut self, effect: Effect) -> Result<(), Ending> {
        match effect {
            Effect::Emit(event) => {
                if let Event::StepStarted { playbook, line, .. } = &event {
                    self.count_step(playbook, *line)?;
                }
                self.emit(event);
            }
            Effect::Send(agent, input) => self.deliver(agent, input),
            Effect::Create(ticket, creation) => self.create(ticket, *creation)?,
            Effect::Presume(address, span) => self.confirm(address, span)?,
            Effect::Start(ticket, job) => self.start(ticket, job)?,
            Effect::Ask(ticket, question) => self.run.desk.push(ticket, question),
            Effect::Watch(ticket, watch) => drop(self.run.watches.insert(ticket, watch)),
            Effect::Cancel(ticket) => {
                if self.run.jobs.swap_remove(&ticket).is_some() {
                    self.orders.push(Order::Cancel(ticket));
                } else if self.run.watches.swap_remove(&ticket).is_none() && self.run.desk.withdraw(ticket) {
                    self.emit(Event::QuestionWithdrawn { agent: ticket.agent.name(self.program) });
                }
            }
            Effect::End => self.run.closing = Some(Ending::DONE),
            Effect::Fail(failure) => return Err(Ending::failed(*failure.diagnostic)),
        }
        Ok(())
    }

    fn count_step(&mut self, playbook: &Arc<str>, line: usize) -> Result<(), Ending> {
        self.run.unbroken_steps += 1;
        if self.run.unbroken_steps <= MAX_UNBROKEN_STEPS {
            return Ok(());
        }
        let error = Diagnostic::error(format!("the run took {MAX_UNBROKEN_STEPS} steps without waiting for anything"));
        let mut steps =
            self.program.playbooks.iter().filter(|own| own.name == *playbook).flat_map(|own| &own.body.steps);
        let span = steps.find(|step| step.line == line).map(|step| step.span);
        Err(Ending::failed(Diagnostic { span, ..error }.hint("check that the loop around this step can end")))
    }

    fn start(&mut self, ticket: Ticket, mut job: Job) -> Result<(), Ending> {
        if let Job::Work(Work::Python { created, .. }) = &mut job {
            *created = self.run.roster.handles();
        }
        let bearing = match &job {
            Job::Model(request) if request.background => Bearing::Background,
            Job::Model(_) => Bearing::Busy,
            Job::Timer { background: true, .. } => Bearing::Background,
            Job::Work(Work::Python { .. } | Work::Read { .. }) => Bearing::Busy,
            Job::Timer { .. } | Job::Tool(_) | Job::Work(_) => Bearing::Awaited,
        };
        if let Job::Model(request) = &job {
            if self.run.unheard_requests >= self.settings.max_requests {
                let spent = format!(
                    "the budget of {} since a person last spoke is spent",
                    count(self.settings.max_requests, "model request")
                );
                if request.background {
                    self.settle(ticket, Outcome::Replied(Err(Failure::new(spent))));
                    return Ok(());
                }
                return Err(Ending::parked(
                    Diagnostic::error(spent).at(request.span).hint("raise it with `--max-requests`"),
                ));
            }
            self.run.requests += 1;
            self.run.unheard_requests += 1;
            self.emit(Event::ModelCalled {
                agent: ticket.agent.name(self.program),
                line: self.program.source.line(request.span),
            });
        }
        self.run.jobs.insert(ticket, bearing);
        self.orders.push(Order::Start(ticket, job));
        Ok(())
    }

    fn account(&mut self, ticket: Ticket, bearing: Bearing, outcome: &Outcome) {
        let agent = ticket.agent.name(self.program);
        match outcome {
            Outcome::Replied(Ok(reply)) => {
                if let Some(usage) = reply.usage {
                    let total = self.run.usage.get_or_insert_default();
                    total.input_tokens = total.input_tokens.saturating_add(usage.input_tokens);
                    total.output_tokens = total.output_tokens.saturating_add(usage.output_tokens);
                }
                self.emit(Event::ModelReplied { agent, usage: reply.usage });
            }
            Outcome::Replied(Err(failure)) => {
                let background = bearing == Bearing::Background;
                self.emit(Event::ModelFailed { agent, reason: failure.message().to_owned(), background });
            }
            _ => {}
        }
    }

    fn has_work_for_the_end(&self) -> bool {
        let mut triggers = self.program.agents.iter().flat_map(|agent| &agent.triggers);
        !self.run.is_winding_up && triggers.any(|trigger| matches!(trigger.when, When::End))
    }

    fn wind_up(&mut self) {
        (self.run.is_winding_up, self.run.closing, self.run.desk, self.run.reading) =
            (true, None, Desk::default(), None);
        self.orders.push(Order::Read(None));
        self.run.roster.addresses(self.program).into_iter().for_each(|agent| self.deliver(agent, Input::Finish));
    }

    fn finish(&mut self, ending: Ending) {
        self.emit(ending.event(&self.program.source, self.run.requests, self.run.usage));
        self.orders.push(Order::Finish(ending));
    }
}
