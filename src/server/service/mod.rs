//! `playbooks serve`, but for its HTTP. All that it must not forget is in the [`Ledger`], and each worker here does what that says is due.

mod alarms;
mod dispatch;
mod intake;
mod judging;
mod outbox;
mod post;
mod question;
mod settling;
mod shelf;
mod sorting;
mod traces;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use dispatch::Command;
pub use intake::{Intake, Outcome, Request};
pub use post::channels;
pub use question::{Question, question};
pub use shelf::Shelf;
use tokio::sync::{Notify, oneshot, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
pub use traces::Traces;

use crate::adapters::store::ledger::Ledger;
use crate::host::{Refused, Surroundings, Terms, note, open_store};
use crate::machine::Ending;
use crate::syntax::Diagnostic;
use crate::syntax::text::printable;

/// How often each worker looks, though nothing in this process has told it to.
const TICK: Duration = Duration::from_secs(1);
/// How long the runs that are under way get to finish when the server stops.
const GRACE: Duration = Duration::from_secs(10);

pub struct Service {
    ledger: Mutex<Ledger>,
    shelf: watch::Sender<Arc<Shelf>>,
    /// Held while the folder is read or written.
    editing: Mutex<()>,
    terms: Terms,
    max_runs: usize,
    /// The runs that are being attended to, and the way to end each.
    active: Mutex<HashMap<String, Option<oneshot::Sender<Ending>>>>,
    due: Bells,
    traces: Traces,
    pub closing: CancellationToken,
    runs: TaskTracker,
}

/// Each rings when its worker may have something new to do.
#[derive(Default)]
struct Bells {
    runs: Notify,
    signals: Notify,
    verdicts: Notify,
    parcels: Notify,
}

/// No invariant spans a panic here, so one is no reason to stop the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn log(line: &str) {
    note(&format!("{} {}", jiff::Timestamp::now().strftime("%FT%TZ"), printable(line)));
}

/// Those of the program in `file`. With no name, they are those of the folder itself, which is the current one.
pub fn surroundings(file: &str) -> Result<Surroundings, Refused> {
    Surroundings::of(Path::new(file), Some(Path::new("")).filter(|_| !file.is_empty()))
}

impl Service {
    /// For the current folder.
    pub fn open(terms: Terms, max_runs: usize, traces: Traces) -> Result<Arc<Self>, Refused> {
        let folder =
            std::env::current_dir().map_err(|error| Diagnostic::error(format!("cannot find the folder: {error}")))?;
        let ledger = Mutex::new(open_store()?.ledger(&folder.to_string_lossy())?);
        let (shelf, editing, active, due, closing, runs) = Default::default();
        let service = Self { ledger, shelf, editing, terms, max_runs, active, due, traces, closing, runs };
        service.model(None)?;
        service.read_folder()?;
        Ok(Arc::new(service))
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.ledger)
    }

    pub fn shelf(&self) -> Arc<Shelf> {
        self.shelf.borrow().clone()
    }

    pub fn is_active(&self, run: &str) -> bool {
        lock(&self.active).contains_key(run)
    }

    pub fn active(&self) -> Vec<String> {
        lock(&self.active).keys().cloned().collect()
    }

    /// Tells the workers that the ledger has changed.
    pub fn ring(&self) {
        [&self.due.runs, &self.due.signals, &self.due.parcels].into_iter().for_each(Notify::notify_one);
    }

    /// Works until `closing` is cancelled, and then lets the runs that are under way come to rest.
    pub async fn work(self: Arc<Self>) {
        let interrupt = CancellationToken::new();
        let workers = [
            tokio::spawn(self.clone().dispatch(interrupt.clone())),
            tokio::spawn(self.clone().sort(sorting::Lane::Exact)),
            tokio::spawn(self.clone().sort(sorting::Lane::Judged)),
            tokio::spawn(self.clone().send()),
            tokio::spawn(self.clone().keep_time()),
            tokio::spawn(self.clone().follow_folder()),
        ];
        self.closing.cancelled().await;
        workers.iter().for_each(|worker| worker.abort());
        self.runs.close();
        if tokio::time::timeout(GRACE, self.runs.wait()).await.is_err() {
            interrupt.cancel();
            self.runs.wait().await;
        }
    }
}

/// Waits for `bell`, or for `longest`. An error is logged, and then waited out.
async fn rest(bell: &Notify, longest: Result<Duration, Box<Diagnostic>>) {
    match longest {
        Ok(longest) => drop(tokio::time::timeout(longest.min(TICK), bell.notified()).await),
        Err(error) => {
            log(&format!("error: {}", error.message));
            tokio::time::sleep(5 * TICK).await;
        }
    }
}
