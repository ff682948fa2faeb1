//! Taking in what starts runs. Whatever arrives together is synced to disk together, and only then acknowledged.

use std::sync::{Arc, mpsc};

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use utoipa::ToSchema;

use super::{Command, Service};
use crate::adapters::store::Result;
use crate::adapters::store::ledger::{Ledger, New};
use crate::host::{Entry, new_id};
use crate::machine::Told;
use crate::program::{Notify, Signal, Value};
use crate::syntax::Diagnostic;

const MAX_BATCH: usize = 1_000;

/// What a served run starts with, and what its playbook then said of its end.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub name: String,
    pub file: String,
    pub arguments: Vec<(String, Value)>,
    pub event: Option<Value>,
    pub notify: Notify,
    pub objective: Option<String>,
    pub abandon_if: Option<String>,
}

/// What came of an event or a webhook.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Outcome {
    /// The runs that it started.
    pub started: Vec<String>,
    /// The open runs that it was folded into, in place of starting another.
    pub folded: Vec<String>,
    /// The runs that it ended, by their objective or their reason to abandon.
    pub ended: Vec<String>,
    /// How many runs' waits it went to.
    pub woke: usize,
    /// Why it did no more.
    pub notes: Vec<String>,
}

/// The entity, the performer and the starting event of a run.
type Route<'a> = (Option<&'a str>, Option<&'a str>, Option<i64>);

impl Request {
    /// Each parameter takes the event's field of its name.
    pub fn new(entry: &Entry, event: Option<&Value>) -> Self {
        let (playbook, charter) = (entry.playbook(), &entry.playbook().charter);
        let parameters = playbook.parameters.iter().filter(|own| !own.terms.is_secret);
        Self {
            name: playbook.name.to_string(),
            file: entry.program.source.name().to_owned(),
            arguments: parameters
                .filter_map(|own| Some((own.name.clone(), event?.field(&own.name)?.clone())))
                .collect(),
            event: event.cloned(),
            notify: charter.notify.clone(),
            objective: charter.objective.clone(),
            abandon_if: charter.abandon_if.clone(),
        }
    }
}

impl Outcome {
    pub fn enqueue(
        &mut self,
        ledger: &Ledger,
        playbook: &str,
        cause: &str,
        request: &Request,
        (entity, performer, since): Route,
    ) -> Result<()> {
        let id = new_id();
        ledger
            .enqueue(&New { id: &id, playbook, cause, entity, performer, request, since })
            .map(|()| self.started.push(id))
    }

    /// Starts the playbook `id` for each agent that `signal` routes it to, unless that one has a run open for the same entity.
    /// The runs in `woken` have `signal` already.
    pub fn start(
        &mut self,
        ledger: &Ledger,
        id: &str,
        entry: &Entry,
        cause: &str,
        signal: &Signal,
        woken: &[String],
    ) -> Result<()> {
        let (charter, data) = (&entry.playbook().charter, &signal.data);
        let entity = charter.entity(data);
        let mut open = entity.as_ref().map(|entity| ledger.open_runs(id, entity)).transpose()?.unwrap_or_default();
        open.retain(|run| self.ended.contains(&run.id) || !Command::ends(ledger, run));
        let mut performers = vec![None];
        if let Some(field) = &charter.performs_as {
            let texts = data.texts_at(field);
            let named = texts.iter().flat_map(|text| entry.program.addressed_in(text));
            performers = named.map(|agent| Some(&*agent.name)).collect();
            if performers.is_empty() {
                performers.extend(open.iter().map(|run| run.performer.as_deref()));
            }
            performers.sort_unstable();
            performers.dedup();
            self.notes.extend(performers.is_empty().then(|| format!("{id}: `event.{field}` names none of its agents")));
        }
        for performer in performers {
            let Some(run) = open.iter().find(|run| run.performer.as_deref() == performer) else {
                let since = Some(signal.serial).filter(|serial| *serial > 0);
                self.enqueue(
                    ledger,
                    id,
                    cause,
                    &Request::new(entry, Some(data)),
                    (entity.as_deref(), performer, since),
                )?;
                continue;
            };
            if !woken.contains(&run.id) && !self.ended.contains(&run.id) {
                ledger.tell(run, &Told::Event(signal.to_value()))?;
            }
            self.folded.push(run.id.clone());
        }
        Ok(())
    }
}

/// What is left to do once the batch is on disk, or has failed.
type Acknowledge = Box<dyn FnOnce() + Send>;
type Work = Box<dyn FnOnce(&Ledger) -> Result<Acknowledge> + Send>;

#[derive(Clone)]
pub struct Intake(mpsc::Sender<Work>);

impl Intake {
    pub fn start(service: Arc<Service>) -> Self {
        let (sender, queue) = mpsc::channel::<Work>();
        std::thread::spawn(move || {
            while let Ok(first) = queue.recv() {
                let batch = [first].into_iter().chain(queue.try_iter()).take(MAX_BATCH);
                let done = service
                    .ledger()
                    .atomically(true, |ledger| batch.map(|work| work(ledger)).collect::<Result<Vec<_>>>());
                match done {
                    Ok(done) => done.into_iter().for_each(|acknowledge| acknowledge()),
                    Err(error) => super::log(&format!("error: {}", error.message)),
                }
                service.ring();
            }
        });
        Self(sender)
    }

    pub async fn store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Ledger) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, stored) = oneshot::channel();
        let work: Work =
            Box::new(|ledger| work(ledger).map(|value| Box::new(|| drop(sender.send(value))) as Acknowledge));
        self.0.send(work).ok();
        stored.await.map_err(|_| {
            Diagnostic::error("this could not be stored, so send it again; the server's log says why").into()
        })
    }
}
