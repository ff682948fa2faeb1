//! What each event does, in the order of arrival: it is tested against objectives, then waits, then triggers.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;

use super::intake::{Outcome, Request};
use super::{Command, Service, Shelf, TICK, log, rest, surroundings};
use crate::adapters::openai::OpenAi;
use crate::adapters::store::Result;
use crate::adapters::store::ledger::{Ledger, Served};
use crate::host::{Refused, models};
use crate::machine::{Ending, Rejected, Status, intake};
use crate::program::{Cue, OWN_SOURCE, On, Signal};
use crate::runtime::ask;

const MAX_REPAIRS: usize = 2;

/// A run that the event may end, the claim that would, and how.
type Aim = (Served, String, Ending);

impl Service {
    pub(super) async fn sort(self: Arc<Self>) {
        loop {
            let next = self.ledger().first_unsorted();
            match next {
                Ok(Some(signal)) => match self.sort_one(&signal).await {
                    Ok(()) => tokio::task::yield_now().await,
                    Err(error) => rest(&self.due.signals, Err(error)).await,
                },
                next => rest(&self.due.signals, next.map(|_| TICK)).await,
            }
        }
    }

    async fn sort_one(&self, signal: &Signal) -> Result<()> {
        let (shelf, mut outcome) = (self.shelf(), Outcome::default());
        let playbooks = || shelf.active().filter(|_| signal.source != OWN_SOURCE);
        let aims = aims(&self.ledger(), &shelf, signal)?;
        let cues = playbooks().flat_map(|(_, entry)| &entry.playbook().charter.cues);
        let judged = cues.flat_map(|cue| if let On::Judged(claims) = &cue.on { &claims[..] } else { &[] });
        let claims: IndexSet<&str> =
            aims.iter().map(|(_, claim, _)| claim.as_str()).chain(judged.map(|(claim, _)| claim.as_str())).collect();
        let holding = self.judge(signal, &Vec::from_iter(claims)).await.unwrap_or_else(|reason| {
            outcome.notes.push(format!("there was no verdict, so no trigger in prose has fired: {reason}"));
            Vec::new()
        });
        let holds = |claim: &str| holding.contains(&claim);
        let fires = |cue: &Cue| match &cue.on {
            On::Event(pattern) => signal.fits(pattern),
            On::Judged(claims) => claims.iter().all(|(claim, truth)| holds(claim) == *truth),
            On::Schedule(_) | On::Webhook => false,
        };
        let mut endings = Vec::new();
        self.ledger().atomically(false, |ledger| {
            for (run, _, ending) in aims.iter().filter(|(_, claim, _)| holds(claim)) {
                let is_open =
                    ledger.served(&run.id)?.is_some_and(|run| !["done", "skipped", "cancelled"].contains(&&*run.state));
                if is_open && !outcome.ended.contains(&run.id) {
                    ledger.command(run, &Command::End(ending.clone()))?;
                    outcome.ended.push(run.id.clone());
                    endings.push((&run.id, ending));
                }
            }
            let mut woken = Vec::new();
            for run in ledger.interested(signal)?.into_iter().filter(|run| !outcome.ended.contains(&run.id)) {
                ledger.deliver(&run, signal)?;
                woken.push(run.id);
            }
            outcome.woke = woken.len();
            for (id, entry) in playbooks().filter(|(_, entry)| entry.playbook().charter.cues.iter().any(fires)) {
                outcome.start(ledger, id, entry, &format!("{} {}", signal.source, signal.kind), signal, &woken)?;
            }
            ledger.sorted(signal.serial, &outcome)
        })?;
        endings.into_iter().for_each(|(run, ending)| self.stop(run, ending.clone()));
        outcome.notes.iter().for_each(|note| log(&format!("event {}: {note}", signal.serial)));
        self.due.runs.notify_one();
        Ok(())
    }

    /// The folder's own.
    pub(super) fn model(&self) -> std::result::Result<Option<OpenAi>, Refused> {
        let surroundings = surroundings()?;
        let chosen = self.terms.model.clone().or_else(|| surroundings.variable("PLAYBOOKS_MODEL"));
        Ok(models::named(chosen.as_deref(), &surroundings.config, &|name| surroundings.variable(name))?
            .map(OpenAi::new))
    }

    async fn judge<'c>(&self, signal: &Signal, claims: &[&'c str]) -> std::result::Result<Vec<&'c str>, String> {
        if claims.is_empty() {
            return Ok(Vec::new());
        }
        let model = self.model().map_err(|refused| refused.summary())?.ok_or("no model is set")?;
        let mut request = intake::request(signal, claims);
        loop {
            let reply = ask(&model, &request, Duration::ZERO, &mut |_| {}, |_, _| {}).await;
            let reply = reply.map_err(|failure| failure.message().to_owned())?;
            match intake::holding(&reply, claims) {
                Err(reason) if request.rejected.len() < MAX_REPAIRS => {
                    request.rejected.push(Rejected { reply, reason })
                }
                holding => return holding,
            }
        }
    }
}

/// An event concerns a run that is about the same entity, or whose waits look out for it.
fn aims(ledger: &Ledger, shelf: &Shelf, signal: &Signal) -> Result<Vec<Aim>> {
    let (mut runs, mut aims) = (ledger.interested(signal)?, Vec::new());
    for (id, entry) in &shelf.library.playbooks {
        let entity = entry.playbook().charter.entity(&signal.data);
        runs.extend(entity.map(|entity| ledger.open_runs(id, &entity)).transpose()?.into_iter().flatten());
    }
    for run in runs {
        let Request { objective, abandon_if, .. } = ledger.unseal(&run.request)?;
        for (claim, status, lead) in
            [(objective, Status::Done, "its objective is met"), (abandon_if, Status::Cancelled, "it is abandoned")]
        {
            aims.extend(
                claim.map(|claim| (run.clone(), claim.clone(), Ending::because(status, format!("{lead}: {claim}")))),
            );
        }
    }
    Ok(aims)
}
