//! One agent's state, and which of its tasks gets the next turn.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::artifact::Artifacts;
use super::contacts::Contacts;
use super::effect::TaskId;
use super::history::History;
use super::mail::Inbox;
use super::task::{Origin, State, Task};
use super::turn::Turn;
use super::variables::Variable;
use super::{Effect, Input, Millis, Outcome, Settings, Ticket, Told};
use crate::program::{Address, Invocation, Program, Value, When};
use crate::syntax::Span;

/// How much effort an agent spends before it lets the others, and Ctrl-C, have a turn.
const SLICE: usize = 1_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agent {
    pub(super) address: Address,
    pub(super) contacts: Contacts,
    pub(super) variables: IndexMap<String, Variable>,
    /// `$memory` as the store last got it.
    pub(super) memorised: Value,
    pub(super) history: History,
    pub(super) artifacts: Artifacts,
    pub(super) inbox: Inbox,
    /// All but the one whose turn it is.
    pub(super) tasks: BTreeMap<TaskId, Task>,
    pub(super) to_start: VecDeque<Invocation>,
    /// Open asks whose playbook has ended, and the step at which it did.
    pub(super) uncollected: Vec<(Ticket, Span)>,
    /// The exact triggers that were true when last tested.
    pub(super) holding: BTreeSet<usize>,
    /// What it has been told since its last step began.
    #[serde(default)]
    pub(super) told: Vec<Told>,
    /// The outside events that its waits have used.
    #[serde(default)]
    pub(super) used_signals: Vec<i64>,
    /// The filters of the waits that events have come for, each with when the agent has last gone back since.
    /// An event from before then is about the earlier attempt.
    #[serde(default)]
    pub(super) awaited: BTreeMap<String, Millis>,
    ready: VecDeque<TaskId>,
    /// The task that has the agent until it waits: an agent does one thing at a time.
    active: Option<TaskId>,
    serial: u64,
}

/// What every turn in one transition shares.
pub struct Transition<'a> {
    pub program: &'a Program,
    pub settings: &'a Settings,
    pub now: Millis,
    pub effects: Vec<Effect>,
}

impl Agent {
    pub fn new(address: Address) -> Self {
        Self {
            address,
            contacts: Contacts::default(),
            variables: IndexMap::new(),
            memorised: Value::Null,
            history: History::default(),
            artifacts: Artifacts::default(),
            inbox: Inbox::default(),
            tasks: BTreeMap::new(),
            to_start: VecDeque::new(),
            uncollected: Vec::new(),
            holding: BTreeSet::new(),
            told: Vec::new(),
            used_signals: Vec::new(),
            awaited: BTreeMap::new(),
            ready: VecDeque::new(),
            active: None,
            serial: 0,
        }
    }

    /// Takes in `input`, and goes on as far as it can without another.
    pub fn handle(&mut self, program: &Program, settings: &Settings, now: Millis, input: Input) -> Vec<Effect> {
        let mut transition = Transition { program, settings, now, effects: Vec::new() };
        if self.serial == 0 {
            self.next_serial();
            self.recollect(&transition);
        }
        self.tell_time(&transition);
        match input {
            Input::Start(invocations) => {
                self.to_start.extend(invocations);
                self.start_next();
            }
            Input::Created { creator, variables } => {
                self.contacts.add(creator.into());
                self.endow(variables);
            }
            Input::Call { caller, invocation } => _ = self.spawn(Origin::Call(caller), invocation),
            Input::Branch(caller, seed) => {
                let (frame, branch) = *seed;
                let task = self
                    .spawn(Origin::Call(caller), Invocation { playbook: frame.playbook, arguments: IndexMap::new() });
                (task.frame, task.branch) = (frame, Some(branch.into()));
            }
            Input::Letter(letter) => self.receive(letter, &mut transition),
            Input::Floor(meeting) => self.take_floor(*meeting, &mut transition),
            Input::Abandoned(ticket) => {
                self.inbox.forget(ticket);
                let serves =
                    |task: &&Task| task.caller().is_some_and(|caller| caller.ticket == ticket) || task.attends(ticket);
                if let Some(id) = self.tasks.values().find(serves).map(|task| task.id) {
                    self.turn(id, &mut transition, |turn| turn.abandon());
                }
            }
            Input::Settled(ticket, outcome) => {
                let uncollected = self.uncollected.extract_if(.., |(open, _)| *open == ticket).next();
                match (uncollected, outcome) {
                    (Some((_, span)), Outcome::Returned(Err(mut failure))) => {
                        failure.pass(span);
                        transition.effects.push(Effect::Fail(failure));
                    }
                    (_, outcome) => self.turn(ticket.task, &mut transition, |turn| turn.settle(ticket, outcome)),
                }
            }
            Input::Finish => {
                (self.to_start, self.inbox) = Default::default();
                for id in self.tasks.keys().copied().collect::<Vec<_>>() {
                    self.turn(id, &mut transition, |turn| turn.abandon());
                }
                // With no steps to do, this task only attends to the triggers.
                let id = self
                    .spawn(
                        Origin::Letter,
                        Invocation { playbook: program[self.address.agent].listen, arguments: IndexMap::new() },
                    )
                    .id;
                self.turn(id, &mut transition, |turn| {
                    turn.task.frame.go_to(usize::MAX);
                    if let Err(failure) = turn.fire_triggers(|when| matches!(when, When::End), &IndexMap::new()) {
                        turn.leave(Err(failure));
                    }
                });
            }
            Input::Revive { resumption, skips, waiting } => self.revive(&resumption, skips, waiting, &mut transition),
            Input::Told(told) => self.be_told(told, &mut transition),
            Input::Continue => {}
        }
        self.work(&mut transition);
        self.memorise(&mut transition);
        transition.effects
    }

    fn work(&mut self, transition: &mut Transition) {
        let mut fuel = SLICE;
        loop {
            if self.active.is_none() && self.ready.is_empty() {
                self.sort_mail(transition);
            }
            self.active = self.active.or_else(|| self.ready.pop_front());
            let Some(id) = self.active.filter(|id| matches!(self.tasks[id].state, State::Ready)) else { return };
            if fuel == 0 {
                return transition.effects.push(Effect::Send(self.address, Input::Continue));
            }
            self.turn(id, transition, |turn| {
                while turn.effort < fuel && matches!(turn.task.state, State::Ready) {
                    turn.effort += 1;
                    turn.step();
                }
                fuel = fuel.saturating_sub(turn.effort);
            });
        }
    }

    /// Lends task `id`, if it still exists, to `act`, and files it by the state that it is left in.
    pub(super) fn turn(&mut self, id: TaskId, transition: &mut Transition, act: impl FnOnce(&mut Turn)) {
        let Some(mut task) = self.tasks.remove(&id) else { return };
        let was_ready = matches!(task.state, State::Ready);
        let Transition { program, settings, now, effects } = transition;
        act(&mut Turn { agent: self, task: &mut task, program, settings, now: *now, effects, effort: 0 });
        match task.state {
            State::Ready if !was_ready && self.active != Some(id) => self.ready.push_back(id),
            State::Ready | State::Creating(_) => {}
            State::Thinking(_) if !task.is_parallel() => {}
            _ if self.active == Some(id) => self.active = None,
            _ if was_ready => self.ready.retain(|other| *other != id),
            _ => {}
        }
        match (&task.state, task.origin) {
            (State::Finished, Origin::Start) => self.start_next(),
            (State::Finished, _) => {}
            _ => drop(self.tasks.insert(id, task)),
        }
    }

    fn start_next(&mut self) {
        if let Some(invocation) = self.to_start.pop_front() {
            self.spawn(Origin::Start, invocation);
        }
    }

    pub(super) fn spawn(&mut self, origin: Origin, invocation: Invocation) -> &mut Task {
        let id = TaskId(self.next_serial());
        self.ready.push_back(id);
        self.tasks.entry(id).or_insert(Task::new(id, origin, invocation))
    }

    pub(super) fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }
}
