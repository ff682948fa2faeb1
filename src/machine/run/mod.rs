//! A run as a whole: its agents, the order in which they act, and what they want from outside.

mod desk;
mod jobs;
mod resume;
mod review;
mod roster;

use std::collections::{BTreeMap, VecDeque};

use desk::Desk;
pub use desk::Prompt;
use indexmap::IndexMap;
use jobs::{Spent, Started};
use review::Reading;
use roster::Roster;
use serde::{Deserialize, Serialize};

use super::effect::Watch;
use super::{
    Agent, Effect, Ending, Event, Input, Job, Millis, Outcome, Query, Resumption, Settings, Status, Ticket, Told,
};
use crate::program::{Address, AgentId, Invocation, Program, Value, When};
use crate::syntax::Diagnostic;

/// A run that takes this many steps without a word from outside is in an endless loop.
const MAX_UNBROKEN_STEPS: u32 = 5_000_000;
/// How many inputs the agents take in, and how many orders they cause, before the host gets a turn.
const SLICE_INPUTS: usize = 256;
const SLICE_ORDERS: usize = 1_000;

/// What the host tells the run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Report {
    Started {
        run: String,
        entry: Vec<Invocation>,
    },
    /// No job is under way any more, and nobody is reading.
    Resumed(Resumption),
    Finished(Ticket, Outcome),
    /// `None` at the end of input.
    Typed(Option<String>),
    /// With a number that is greater than the last one's.
    Told(i64, Told),
    /// The answer to [`Run::is_busy`].
    Continue,
    /// The host ends the run, as on Ctrl-C.
    Stopped(Ending),
}

/// What the run tells the host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    Emit(Event),
    Start(Ticket, Job),
    Cancel(Ticket),
    /// Read one line, or stop reading. It replaces any earlier such order.
    Read(Option<Prompt>),
    Finish(Ending),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    id: String,
    now: Millis,
    #[serde(with = "indexmap::map::serde_seq")]
    agents: IndexMap<Address, Agent>,
    /// The inputs that agents have yet to take in, oldest first.
    mail: VecDeque<(Address, Input)>,
    #[serde(with = "indexmap::map::serde_seq")]
    jobs: IndexMap<Ticket, Started>,
    #[serde(with = "indexmap::map::serde_seq")]
    watches: IndexMap<Ticket, Watch>,
    desk: Desk,
    roster: Roster,
    reading: Option<Reading>,
    input_ended: bool,
    typed_ahead: Option<String>,
    /// How the run will end once no agent is in the middle of a step.
    closing: Option<Ending>,
    /// How it has failed, until it has ended so. No agent acts any more.
    failure: Option<Ending>,
    /// The playbooks that are for the end have been started.
    is_winding_up: bool,
    /// The last resumption got no further than naming the steps in doubt.
    has_named_doubts: bool,
    #[serde(default)]
    result: Value,
    /// The number of the last [`Report::Told`].
    #[serde(default)]
    told: i64,
    spent: Spent,
    unbroken_steps: u32,
}

/// The run during one report.
struct Round<'a> {
    run: &'a mut Run,
    program: &'a Program,
    settings: &'a Settings,
    orders: Vec<Order>,
}

impl Run {
    /// Takes in `report`. After an [`Order::Finish`], only [`Report::Resumed`] may follow.
    pub fn handle(&mut self, program: &Program, settings: &Settings, now: Millis, report: Report) -> Vec<Order> {
        self.now = self.now.max(now);
        let mut round = Round { run: self, program, settings, orders: Vec::new() };
        if let Err(ending) = round.take(report).and_then(|()| round.work()) {
            round.finish(ending);
        }
        round.orders
    }

    /// Whether it has more to do that needs nothing from outside.
    pub fn is_busy(&self) -> bool {
        !self.mail.is_empty() && self.failure.is_none()
    }

    pub fn now(&self) -> Millis {
        self.now
    }

    pub fn told(&self) -> i64 {
        self.told
    }

    /// When its first timer or check is due, if it does nothing but wait for those and would lose nothing by stopping.
    /// `is_quiet` says whether a lookout has looked, and found nothing.
    pub fn idle_until(&self, program: &Program, is_quiet: impl Fn(&Ticket) -> bool) -> Option<Millis> {
        let mut first = None::<Millis>;
        for (ticket, started) in &self.jobs {
            let until = match &started.job {
                Job::Timer { background: true, .. } => continue,
                Job::Timer { until, .. } => *until,
                Job::Lookout(lookout) if is_quiet(ticket) => lookout.until,
                _ => return None,
            };
            first = Some(first.map_or(until, |first| first.min(until)));
        }
        let is_in_python = || self.agents.values().any(|agent| agent.lost_functions(program).next().is_some());
        first.filter(|_| self.mail.is_empty() && self.closing.is_none() && self.failure.is_none() && !is_in_python())
    }

    /// What the line being read is for.
    pub fn reading(&self, program: &Program) -> Option<(Ticket, Query)> {
        self.reading.map(|reading| (reading.ticket, reading.query(program)))
    }

    /// The words for the user in a reply that is still arriving.
    pub fn preview(&self, program: &Program, ticket: Ticket, partial: &str) -> Option<Vec<String>> {
        self.agents.get(&ticket.agent)?.preview(program, ticket, partial)
    }

    /// Its last event, if it ends so.
    pub fn ended(&self, program: &Program, ending: &Ending) -> Event {
        ending.event(&program.source, self.spent.requests, self.spent.usage)
    }
}

impl Round<'_> {
    fn emit(&mut self, event: Event) {
        self.orders.push(Order::Emit(event));
    }

    fn deliver(&mut self, agent: Address, input: Input) {
        self.run.mail.push_back((agent, input));
    }

    fn settle(&mut self, ticket: Ticket, outcome: Outcome) {
        self.deliver(ticket.agent, Input::Settled(ticket, outcome));
    }

    fn take(&mut self, report: Report) -> Result<(), Ending> {
        match report {
            Report::Started { run, entry } => {
                self.run.id.clone_from(&run);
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
            Report::Resumed(resumption) => self.resume(resumption)?,
            Report::Finished(ticket, outcome) => self.finished(ticket, outcome),
            Report::Typed(line) => self.typed(line),
            Report::Told(number, told) => {
                self.run.told = number;
                self.tell(told);
            }
            Report::Continue => {}
            Report::Stopped(ending) => return Err(ending),
        }
        Ok(())
    }

    /// The ticket of a long wait, if one is under way.
    fn lookout(&self) -> Option<Ticket> {
        self.run
            .jobs
            .iter()
            .filter(|(_, started)| matches!(started.job, Job::Lookout(_)))
            .map(|(ticket, _)| *ticket)
            .min()
    }

    /// It goes to an agent that is in a long wait, and else to the first.
    fn tell(&mut self, told: Told) {
        if let Told::Message(_) = told {
            self.run.spent.unheard_requests = 0;
        }
        self.emit(Event::Told { told: told.clone() });
        if let Some(agent) = self.lookout().map(|ticket| ticket.agent).or(self.run.agents.keys().next().copied()) {
            self.deliver(agent, Input::Told(told));
        }
    }

    fn work(&mut self) -> Result<(), Ending> {
        for taken in 0.. {
            match self.review() {
                Err(ending) if ending.status == Status::Done && self.has_work_for_the_end() => self.wind_up(),
                reviewed => reviewed?,
            }
            let has_room = taken < SLICE_INPUTS && self.orders.len() < SLICE_ORDERS && self.run.failure.is_none();
            let Some((agent, input)) = self.run.mail.pop_front_if(|_| has_room) else { break };
            self.hand(agent, input)?;
        }
        Ok(())
    }

    fn hand(&mut self, address: Address, input: Input) -> Result<(), Ending> {
        let agent = self.run.agents.entry(address).or_insert_with(|| Agent::new(address));
        let effects = agent.handle(self.program, self.settings, self.run.now, input);
        effects.into_iter().try_for_each(|effect| self.route(effect))
    }

    /// An error ends the run for good, since the effects after this one are lost.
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
            Effect::Start(ticket, job) => self.start(ticket, job),
            Effect::Ask(ticket, question) => self.run.desk.push(ticket, question),
            Effect::Watch(ticket, watch) => drop(self.run.watches.insert(ticket, watch)),
            Effect::Cancel(ticket) => {
                if !self.cancel(ticket) && self.run.watches.swap_remove(&ticket).is_none() {
                    self.withdraw(ticket);
                }
            }
            Effect::Return(value) => self.run.result = value,
            Effect::End => self.run.closing = Some(Ending::DONE),
            Effect::Skip(reason) => self.run.closing = Some(Ending::skipped(reason)),
            Effect::Halt(failure) => _ = self.run.failure.get_or_insert(Ending::failed(*failure.diagnostic)),
            Effect::Fail(failure) => return Err(Ending::broken(*failure.diagnostic)),
        }
        Ok(())
    }

    fn count_step(&mut self, playbook: &str, line: usize) -> Result<(), Ending> {
        self.run.unbroken_steps += 1;
        if self.run.unbroken_steps <= MAX_UNBROKEN_STEPS {
            return Ok(());
        }
        let error = Diagnostic::error(format!("the run took {MAX_UNBROKEN_STEPS} steps without waiting for anything"));
        let span = self.program.span_of_step(playbook, line);
        Err(Ending::broken(Diagnostic { span, ..error }.hint("check that the loop around this step can end")))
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

    fn finish(&mut self, mut ending: Ending) {
        if ending.status == Status::Done {
            ending.result = self.run.result.clone();
        }
        let jobs = self.run.jobs.iter().filter_map(|(ticket, started)| Query::of(*ticket, &started.job, self.program));
        let open: Vec<Query> = jobs.chain(self.run.desk.queries(self.program)).collect();
        open.into_iter().for_each(|query| self.unanswered(query));
        self.run.failure.take_if(|_| ending.status == Status::Failed);
        self.emit(self.run.ended(self.program, &ending));
        self.orders.push(Order::Finish(ending));
    }
}
