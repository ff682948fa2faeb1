//! Steps that run in tasks of their own: parallel ones, and those that another agent performs.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::branch::{Branch, Harvest, Kind};
use super::history::History;
use super::task::Frame;
use super::turn::Turn;
use super::wait::Awaited;
use super::{Effect, Failure, Input, Ticket};
use crate::program::{Address, Fork, Invocation, Label, Value};

const MAX_SIDE_BY_SIDE: usize = 8;
/// Pass 2 within pass 3 is 30002.
const PASSES_IN_A_KEY: u64 = 10_000;
const MAX_TASKS: usize = 10_000;

/// How far the branches of the instruction in hand have come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Forked {
    /// What a loop goes over.
    items: Value,
    started: usize,
    running: Vec<(Ticket, Address, usize)>,
    ended: BTreeMap<usize, Harvest>,
    has_failed: bool,
    history: History,
}

impl Forked {
    pub fn recalls(&self) -> impl Iterator<Item = Effect> {
        self.running.iter().map(|&(ticket, agent, _)| Effect::Send(agent, Input::Abandoned(ticket)))
    }
}

/// The failure, if one branch has changed a variable that another has assigned too.
fn clash(harvests: &BTreeMap<usize, Harvest>) -> Option<Failure> {
    let writers =
        |place| harvests.values().filter(|harvest| harvest.writes.iter().any(|(own, _)| own == place)).count();
    let (place, span) = harvests.values().flat_map(|harvest| &harvest.updates).find(|(place, _)| writers(place) > 1)?;
    let mut failure = Failure::new(format!("two parallel steps change `${}`", place.name));
    failure.pass(*span);
    Some(failure.hint("have each set a variable of its own, and combine them afterwards"))
}

impl Turn<'_> {
    /// Starts as many branches as may run, or else gathers what they did. After a failure none is
    /// started, but those that are running may finish, so that no side effect is left half done.
    pub fn fork(&mut self, fork: &Fork, past: Label) -> Result<(), Failure> {
        if self.agent.tasks.len() > MAX_TASKS {
            let failure = Failure::new(format!("an agent has more than {MAX_TASKS} things under way at once"));
            return Err(failure.hint("look for a parallel step that calls its own playbook").fatal());
        }
        let mut forked = self.task.frame.progress.forked.take().unwrap_or_else(|| {
            let items = self.task.frame.loops.pop_if(|_| matches!(fork, Fork::Loop { .. })).and_then(|each| each.items);
            Box::new(Forked { items: items.unwrap_or_default(), ..Forked::default() })
        });
        let count = match fork {
            Fork::Block(starts) => starts.len(),
            Fork::Loop { .. } => forked.items.items().len(),
            Fork::Performed { .. } => 1,
        };
        while forked.started < count && forked.running.len() < MAX_SIDE_BY_SIDE && !forked.has_failed {
            let (ticket, agent) = self.start_branch(fork, forked.started, &forked.items);
            forked.running.push((ticket, agent, forked.started));
            forked.started += 1;
        }
        let Some(&(_, agent, _)) = forked.running.first() else {
            self.gather(fork, *forked)?;
            self.jump(past);
            return Ok(());
        };
        self.task.frame.progress.forked = Some(forked);
        match fork {
            Fork::Performed { .. } => self.wait(Awaited::Performer, agent.name(self.program).to_string()),
            _ => self.wait(Awaited::Branches, "its parallel steps".to_owned()),
        }
        Ok(())
    }

    /// Takes in what the branch that ran under `ticket` did.
    pub fn reap(&mut self, ticket: Ticket, mut harvest: Harvest) {
        let room = self.room();
        let frames = self.task.callers.iter_mut().chain([&mut self.task.frame]);
        let found = frames.filter_map(|frame| frame.progress.forked.as_mut()).find_map(|forked| {
            let (.., index) = forked.running.extract_if(.., |(own, ..)| *own == ticket).next()?;
            Some((forked, index))
        });
        let Some((forked, index)) = found else { return };
        forked.history.append(std::mem::take(&mut harvest.history), room);
        forked.has_failed |= harvest.result.is_err();
        forked.ended.insert(index, harvest);
        if self.waiting().is_some_and(|wait| matches!(wait.on, Awaited::Branches | Awaited::Performer)) {
            self.end_wait();
        }
    }

    fn start_branch(&mut self, fork: &Fork, index: usize, items: &Value) -> (Ticket, Address) {
        let mut locals = self.task.frame.locals.clone();
        let (start, agent, mut branch) = match fork {
            Fork::Block(starts) => (starts[index], self.agent.address, self.offshoot(Kind::Block)),
            Fork::Loop { start, .. } => (*start, self.agent.address, self.offshoot(Kind::Pass)),
            Fork::Performed { start, agent, names } => {
                locals.retain(|name, _| names.contains(name));
                let lent = self.agent.shared(self.task).filter(|(name, _)| names.contains(*name));
                let lent: IndexMap<_, _> = lent.map(|(name, value)| (name.to_owned(), value.clone())).collect();
                (*start, self.correspondent(*agent), Branch::performed(lent, names.clone()))
            }
        };
        if let Fork::Loop { item, .. } = fork {
            locals.insert(item.name.clone(), items.items()[index].clone());
            branch.written.insert(item.clone());
        }
        let playbook = self.task.frame.playbook;
        let mut frame = Frame::new(Invocation { playbook, arguments: locals }, 0);
        frame.position = self.program[playbook].body.labels[start.0];
        let mut caller = self.caller();
        if !matches!(fork, Fork::Performed { .. }) {
            caller.ticket.site.pass = self.task.pass.wrapping_mul(PASSES_IN_A_KEY).wrapping_add(index as u64 + 1);
        }
        self.effects.push(Effect::Send(agent, Input::Branch(caller, Box::new((frame, branch)))));
        (caller.ticket, agent)
    }

    /// Takes in what the branches did, in the order in which they are written.
    fn gather(&mut self, fork: &Fork, forked: Forked) -> Result<(), Failure> {
        let room = self.room();
        self.history().append(forked.history, room);
        let failure = forked.ended.values().find_map(|harvest| harvest.result.clone().err());
        let failure = failure.or_else(|| clash(&forked.ended));
        let mut values = Vec::new();
        for Harvest { result, writes, updates, words, .. } in forked.ended.into_values() {
            for (to, text) in words {
                match to {
                    Some(member) => self.tell(member, text),
                    None => self.say(text),
                }
            }
            updates.iter().for_each(|(place, _)| self.borrow(place));
            writes.into_iter().for_each(|(place, value)| self.store(&place, value));
            values.extend(result.iter().flat_map(Value::items).cloned());
        }
        failure.map_or(Ok(()), Err)?;
        match fork {
            Fork::Loop { into: Some(place), .. } => {
                self.task.frame.last = Value::from_iter(values).bounded()?;
                self.assign(place, self.task.frame.last.clone())?;
            }
            Fork::Performed { agent, .. } => {
                let (name, value) = (&self.program[*agent].name, values.pop().unwrap_or_default());
                self.remember_value(|| format!("{name} did this step, and its result is"), &value);
                self.task.frame.last = value;
            }
            _ => {}
        }
        Ok(())
    }
}
