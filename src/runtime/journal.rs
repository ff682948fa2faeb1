//! What is kept of a run. The same reports give the same run, so a checkpoint and the reports
//! since then are all of it, and a step costs nothing for the variables that it leaves alone.

use serde::{Deserialize, Serialize};

use crate::machine::{Ending, Event, Millis, Order, Report, Run, Settings};
use crate::program::Program;
use crate::syntax::Diagnostic;

/// Reports that nothing outside has seen the outcome of can wait, but not without bound.
const MAX_UNWRITTEN: usize = 256;

pub trait Journal: Send {
    /// Keeps all of `batch` or none. `run` is the state after it, for a checkpoint if one is due.
    fn commit(&mut self, batch: &Batch, run: &Run, settings: &Settings) -> Result<(), Box<Diagnostic>>;
}

/// The journal of a run that is not stored.
pub struct Unkept;

impl Journal for Unkept {
    fn commit(&mut self, _: &Batch, _: &Run, _: &Settings) -> Result<(), Box<Diagnostic>> {
        Ok(())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub at: Millis,
    pub report: Report,
    /// How many orders it gave rise to, which a replay of it must match.
    pub orders: usize,
}

/// What has happened since the last commit.
#[derive(Default)]
pub struct Batch {
    pub entries: Vec<Entry>,
    pub events: Vec<(Millis, Event)>,
    pub ending: Option<Ending>,
    /// A side effect follows, so this must outlast a power cut, and not just the process.
    pub must_sync: bool,
    starts_work: bool,
}

impl Batch {
    pub(super) fn add(&mut self, at: Millis, report: Report, orders: &[Order], program: &Program) {
        self.entries.push(Entry { at, report, orders: orders.len() });
        for order in orders {
            match order {
                Order::Emit(Event::WaitNotified { .. }) | Order::Cancel(_) | Order::Read(_) => {}
                Order::Emit(event) => self.events.push((at, event.clone())),
                Order::Start(_, job) => {
                    self.starts_work |= !job.is_background();
                    self.must_sync |= !job.is_repeatable(program);
                }
                Order::Finish(ending) => self.ending = Some(ending.clone()),
            }
        }
    }

    pub(super) fn is_due(&self) -> bool {
        self.starts_work || !self.events.is_empty() || self.entries.len() >= MAX_UNWRITTEN
    }
}

/// The run that `entries` make of `checkpoint`, or else the number of the entry at which it went another way.
pub fn restore(mut checkpoint: Run, program: &Program, settings: &Settings, entries: Vec<Entry>) -> Result<Run, usize> {
    for (Entry { at, report, orders }, number) in entries.into_iter().zip(1..) {
        if checkpoint.handle(program, settings, at, report).len() != orders {
            return Err(number);
        }
    }
    Ok(checkpoint)
}
