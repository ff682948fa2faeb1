//! Generated programs, with a crash at each entry of the journal, must come out as they do with none.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use playbooks::machine::{
    Ending, Event, Job, Millis, Order, Prompt, Remedy, Report, Resumption, Run, Settings, Status, Ticket,
};
use playbooks::program::Program;
use playbooks::runtime::{Entry, restore};

use crate::support::generated::{outcome, program, restored, settings};

/// A longer run is left out, to keep the test quick.
const MAX_ENTRIES: usize = 60;
const MAX_EVENTS: usize = 500;
const CHECKPOINT_EVERY: usize = 7;

/// A process, and the world around it. Each answer and its time depend on the ticket alone, and so not on any crash.
#[derive(Clone)]
struct Host<'a> {
    program: &'a Program,
    settings: &'a Settings,
    run: Run,
    checkpoint: Run,
    journal: Vec<Entry>,
    now: Millis,
    /// A line to be typed has no job.
    open: BTreeMap<(Ticket, bool), Option<Job>>,
    due: BTreeMap<(Ticket, bool), Millis>,
    finished: HashSet<Ticket>,
    seen: Vec<Event>,
    ending: Option<Ending>,
}

fn dice(ticket: Ticket) -> Rng {
    let mut hasher = DefaultHasher::new();
    ticket.hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

impl<'a> Host<'a> {
    fn start(program: &'a Program, settings: &'a Settings) -> Self {
        let (run, checkpoint, journal, now, open, due, finished, seen, ending) = Default::default();
        let mut host = Self { program, settings, run, checkpoint, journal, now, open, due, finished, seen, ending };
        host.report(Report::Started { run: String::new(), entry: program.entry(None, &[]).unwrap() });
        host
    }

    fn report(&mut self, report: Report) {
        let orders = self.run.handle(self.program, self.settings, self.now, report.clone());
        self.journal.push(Entry { at: self.now, report, orders: orders.len() });
        if self.journal.len() == CHECKPOINT_EVERY {
            (self.checkpoint, self.journal) = (self.run.clone(), Vec::new());
        }
        for order in orders {
            match order {
                Order::Start(ticket, job) => {
                    assert!(!self.finished.contains(&ticket), "a finished job was started again");
                    self.expect(ticket, Some(job));
                }
                Order::Cancel(ticket) => drop(self.open.remove(&(ticket, true))),
                Order::Read(prompt) => {
                    self.open.retain(|_, job| job.is_some());
                    let reading = self
                        .run
                        .reading(self.program)
                        .filter(|_| prompt.is_some_and(|prompt| prompt != Prompt::Interruption));
                    reading.into_iter().for_each(|(ticket, _)| self.expect(ticket, None));
                }
                Order::Emit(event) if is_deed(&event) => self.seen.push(event),
                Order::Finish(ending) => self.ending = Some(ending),
                Order::Emit(_) => {}
            }
        }
    }

    fn expect(&mut self, ticket: Ticket, job: Option<Job>) {
        let time = if let Some(Job::Timer { until, .. }) = job { until } else { self.now + dice(ticket).u64(1..8_000) };
        self.due.entry((ticket, job.is_some())).or_insert(time);
        self.open.insert((ticket, job.is_some()), job);
    }

    fn advance(&mut self) {
        if self.run.is_busy() {
            return self.report(Report::Continue);
        }
        let key = *self.open.keys().min_by_key(|key| self.due[key]).expect("the run hangs");
        self.now = self.now.max(self.due.remove(&key).unwrap());
        let report = self.open.remove(&key).unwrap().map_or(Report::Typed(Some("yes".to_owned())), |job| {
            self.finished.insert(key.0);
            Report::Finished(key.0, outcome(&job, &mut dice(key.0)))
        });
        self.report(report);
    }

    /// Says whether a side effect was under way, for which the run must park.
    fn crash_and_resume(&mut self) -> bool {
        let is_in_doubt = std::mem::take(&mut self.open).values().flatten().any(|job| !job.is_repeatable(self.program));
        self.run = restore(restored(&self.checkpoint), self.program, self.settings, restored(&self.journal)).unwrap();
        self.report(Report::Resumed(Resumption::default()));
        if is_in_doubt {
            assert_eq!(self.ending.take().map(|ending| ending.status), Some(Status::Parked));
            assert!(self.open.is_empty());
            self.report(Report::Resumed(Resumption { remedy: Some(Remedy::Retry), ..Resumption::default() }));
        }
        is_in_doubt
    }

    fn finish(mut self) -> Option<(Vec<Event>, Status)> {
        for _ in 0..MAX_ENTRIES {
            match self.ending {
                Some(ending) => return Some((self.seen, ending.status)),
                None if self.seen.len() > MAX_EVENTS => break,
                None => self.advance(),
            }
        }
        None
    }
}

/// A resumed run puts its open question and its open requests again, and says that it does.
fn is_deed(event: &Event) -> bool {
    use Event::{Answered, ApprovalRequested, Asked, ModelCalled, RunEnded, RunResumed};
    !matches!(
        event,
        RunResumed { .. }
            | RunEnded { .. }
            | ModelCalled { .. }
            | Answered(_)
            | Asked { .. }
            | ApprovalRequested { .. }
    )
}

#[test]
fn a_crash_at_any_entry_changes_nothing() {
    let (mut crashes, mut doubts) = (0, 0);
    for seed in 0..140 {
        let mut rng = Rng::with_seed(seed);
        let (program, settings) = (program(&mut rng), settings(&mut rng));
        let mut host = Host::start(&program, &settings);
        let Some(expected) = host.clone().finish() else { continue };
        while host.ending.is_none() {
            let mut crashed = host.clone();
            doubts += usize::from(crashed.crash_and_resume());
            crashes += 1;
            let (events, status) = crashed.finish().unwrap_or_else(|| panic!("seed {seed} goes on too long"));
            let difference = events.iter().zip(&expected.0).find(|(event, wanted)| event != wanted);
            assert_eq!(
                (difference, events.len(), status),
                (None, expected.0.len(), expected.1),
                "seed {seed}, at {} ms",
                host.now
            );
            host.advance();
        }
    }
    assert!(crashes > 500 && doubts > 50, "{crashes} crashes, {doubts} in doubt");
}
