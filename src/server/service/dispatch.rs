//! Attending to the runs that are due, a bounded number at a time. What to do with one follows from what is stored of it,
//! so it is the same after a crash.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::post::Mailbox;
use super::settling::Turnout;
use super::{Request, Service, TICK, lock, log, rest};
use crate::adapters::store::ledger::{Ledger, Served};
use crate::adapters::store::{Result, Store, now_ms};
use crate::host::{Audience, Origin, Refused, Session, Terms, open_store};
use crate::machine::{Ending, Resumption};
use crate::program::{EVENT, PERFORMER};
use crate::syntax::Diagnostic;

#[derive(Serialize, Deserialize)]
pub enum Command {
    /// It holds only while the run is at `position`, so that an answer never goes to another question.
    Resume {
        position: i64,
        resumption: Resumption,
        terms: Terms,
    },
    End(Ending),
}

impl Command {
    /// Whether `run` is only waiting to be ended.
    pub fn ends(ledger: &Ledger, run: &Served) -> bool {
        run.command.as_ref().is_some_and(|command| matches!(ledger.unseal(command), Ok(Self::End(_))))
    }
}

impl Service {
    pub(super) async fn dispatch(self: Arc<Self>, interrupt: CancellationToken) {
        loop {
            rest(&self.due.runs, self.take_up_due(&interrupt)).await;
        }
    }

    /// Says how long it is until the next is due.
    fn take_up_due(self: &Arc<Self>, interrupt: &CancellationToken) -> Result<Duration> {
        // A run is let go only while this is held, so none is taken up again as it was before it settled.
        let ledger = self.ledger();
        for run in ledger.upcoming(self.max_runs + 1)? {
            let (wait_ms, mut active) = (run.due_ms.unwrap_or(0) - now_ms(), lock(&self.active));
            if wait_ms > 0 {
                return Ok(Duration::from_millis(wait_ms.unsigned_abs()));
            } else if !active.contains_key(&run.id) && (active.len() < self.max_runs || Command::ends(&ledger, &run)) {
                let (sender, stopped) = oneshot::channel();
                active.insert(run.id.clone(), Some(sender));
                self.runs.spawn(self.clone().attend(run, stopped, interrupt.clone()));
            }
        }
        Ok(TICK)
    }

    /// Ends the run if it is under way. Its command must be stored first, in case it is not.
    pub fn stop(&self, run: &str, ending: Ending) {
        lock(&self.active).get_mut(run).and_then(Option::take).map(|stop| stop.send(ending));
    }

    async fn attend(self: Arc<Self>, run: Served, stopped: oneshot::Receiver<Ending>, interrupt: CancellationToken) {
        let stop = async {
            tokio::select! {
                Ok(ending) = stopped => ending,
                () = interrupt.cancelled() => Ending::INTERRUPTED,
            }
        };
        let turnout = self.advance(&run, stop).await.unwrap_or_else(|refused| Turnout::Fault(refused.summary()));
        if let Err(refused) = self.settle(&run, turnout) {
            log(&refused.to_string());
            interrupt.run_until_cancelled(tokio::time::sleep(5 * TICK)).await;
        }
        let _ledger = self.ledger();
        lock(&self.active).remove(&run.id);
        self.ring();
    }

    async fn advance(
        self: &Arc<Self>,
        run: &Served,
        stop: impl Future<Output = Ending>,
    ) -> std::result::Result<Turnout, Refused> {
        let (store, request): (_, Request) = (open_store()?, self.ledger().unseal(&run.request)?);
        let command = run.command.as_ref().map(|command| self.ledger().unseal(command)).transpose()?;
        let mut session = match (store.record(&run.id)?, command) {
            (None, Some(Command::End(ending))) => return Ok(Turnout::Unbegun(ending)),
            (None, _) => match self.begin(run, &request, store) {
                Ok(session) => session,
                Err(refused) => return Ok(Turnout::Unbegun(Ending::failed(Diagnostic::error(refused.summary())))),
            },
            (Some(record), Some(Command::End(_))) if record.status == "running" => {
                return Ok(store.cancel(&run.id).map(|()| Turnout::Stored(0))?);
            }
            (Some(record), _) if record.status == "running" => return Ok(Turnout::Elsewhere),
            (Some(record), Some(Command::End(ending))) if record.resumable => {
                return Ok(store.end(&run.id, ending).map(|()| Turnout::Stored(0))?);
            }
            (Some(record), Some(Command::Resume { position, resumption, terms }))
                if store.position(&record)? == position =>
            {
                Session::resume(store, &record, &terms, Audience::Nobody, resumption)?
            }
            (Some(record), _) if ["waiting", "interrupted", "crashed"].contains(&&*record.status) => {
                let resumption = Resumption { is_automatic: true, ..Resumption::default() };
                Session::resume(store, &record, &Terms::default(), Audience::Nobody, resumption)?
            }
            _ => return Ok(Turnout::Stored(0)),
        };
        self.ledger().keep_out(session.launch.secrets.clone());
        session.launch.post = Some(Arc::new(Mailbox { service: self.clone(), run: run.clone(), file: request.file }));
        let conclusion = session.run(&mut self.traces.of(run), stop).await?;
        Ok(match conclusion.ending {
            ending if conclusion.is_stored => Turnout::Stored(ending.until),
            ending => Turnout::Fault(ending.diagnostic.map_or("it was stopped".to_owned(), |fault| fault.message)),
        })
    }

    fn begin(&self, run: &Served, request: &Request, store: Store) -> std::result::Result<Session, Refused> {
        let shelf = self.shelf();
        let entry = shelf.library.playbooks.get(&run.playbook).filter(|entry| !entry.playbook().charter.is_archived);
        let entry =
            entry.ok_or_else(|| Diagnostic::error(format!("`{}` has been deleted or archived", run.playbook)))?;
        let terms = self.terms.within(entry.playbook().charter.budget);
        let origin = Origin { is_outside: true, ..shelf.library.origin(entry, request.arguments.clone(), &terms) };
        let mut launch = entry.launch(&origin, Audience::Nobody)?;
        let event = request.event.clone().or(entry.program.expects_event().then(Default::default));
        let (playbook, variables) = (entry.playbook(), &mut launch.settings.variables);
        let owner = playbook.charter.performs_as.as_ref().map(|_| &*entry.program[playbook.agent].name);
        variables.extend(event.map(|event| (EVENT.to_owned(), event)));
        variables.extend(run.performer.as_deref().or(owner).map(|name| (PERFORMER.to_owned(), name.into())));
        launch.settings.is_served = true;
        Session::new(run.id.clone(), launch, origin, Some(store), None)
    }
}
