//! What each event does: it is tested against objectives, then waits, then triggers. Events go in order through two lanes.
//! The second is for the runs and playbooks that have prose to judge, so that no other waits for a model.

use std::sync::Arc;

use super::intake::{Outcome, Request};
use super::{Command, Service, Shelf, TICK, log, rest};
use crate::adapters::store::Result;
use crate::adapters::store::ledger::{Ledger, Received, Served};
use crate::host::Entry;
use crate::machine::{Ending, Status};
use crate::program::{Cue, OWN_SOURCE, On, Signal};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lane {
    Exact,
    Judged,
}

/// A run that the event may end, the claim that would, and how.
type Aim = (Served, String, Ending);

fn claims(entry: &Entry) -> impl Iterator<Item = &(String, bool)> {
    entry
        .playbook()
        .charter
        .cues
        .iter()
        .flat_map(|cue| if let On::Judged(claims) = &cue.on { &claims[..] } else { &[] })
}

impl Lane {
    fn of(is_judged: bool) -> Self {
        if is_judged { Self::Judged } else { Self::Exact }
    }

    fn of_playbook(entry: &Entry) -> Self {
        let charter = &entry.playbook().charter;
        Self::of(claims(entry).next().is_some() || charter.objective.is_some() || charter.abandon_if.is_some())
    }
}

impl Service {
    pub(super) async fn sort(self: Arc<Self>, lane: Lane) {
        let (first, bell): (fn(&Ledger) -> _, _) = match lane {
            Lane::Exact => (Ledger::first_unsorted, &self.due.signals),
            Lane::Judged => (Ledger::first_unjudged, &self.due.verdicts),
        };
        loop {
            let next = first(&self.ledger());
            match next {
                Ok(Some(received)) => match self.sort_one(&received, lane).await {
                    Ok(()) => tokio::task::yield_now().await,
                    Err(error) => rest(bell, Err(error)).await,
                },
                next => rest(bell, next.map(|_| TICK)).await,
            }
        }
    }

    async fn sort_one(&self, Received { signal, outcome }: &Received, lane: Lane) -> Result<()> {
        let earlier = outcome.as_ref().map(|outcome| self.ledger().unseal(outcome)).transpose()?;
        let (shelf, mut outcome): (_, Outcome) = (self.shelf(), earlier.unwrap_or_default());
        let playbooks = |lane| {
            shelf.active().filter(move |(_, entry)| signal.source != OWN_SOURCE && Lane::of_playbook(entry) == lane)
        };
        let (aims, mut holding) = (aims(&self.ledger(), &shelf, signal)?, Vec::new());
        if lane == Lane::Judged {
            let of_runs = aims.iter().map(|(run, claim, _)| (shelf.library.playbooks.get(&run.playbook), claim));
            let of_triggers =
                playbooks(lane).flat_map(|(_, entry)| claims(entry).map(move |(claim, _)| (Some(entry), claim)));
            holding = self.judge(signal, of_runs.chain(of_triggers).collect(), &mut outcome.notes).await;
        }
        let holds = |claim: &str| holding.contains(&claim);
        let fires = |cue: &Cue| match &cue.on {
            On::Event(pattern) => signal.fits(pattern),
            On::Judged(claims) => claims.iter().all(|(claim, truth)| holds(claim) == *truth),
            On::Schedule(_) | On::Webhook => false,
        };
        let mut endings = Vec::new();
        self.ledger().atomically(false, |ledger| {
            for (run, _, ending) in aims.iter().filter(|(_, claim, _)| holds(claim)) {
                if ledger.served(&run.id)?.is_some_and(|run| !run.is_over()) && !outcome.ended.contains(&run.id) {
                    ledger.command(run, &Command::End(ending.clone()))?;
                    outcome.ended.push(run.id.clone());
                    endings.push((&run.id, ending));
                }
            }
            let mut woken = Vec::new();
            for run in ledger.interested(signal)?.into_iter().filter(|run| !outcome.ended.contains(&run.id)) {
                if Lane::of(aims.iter().any(|(own, ..)| own.key == run.key)) == lane {
                    ledger.deliver(&run, signal)?;
                    outcome.woke += 1;
                }
                woken.push(run.id);
            }
            for (id, entry) in playbooks(lane).filter(|(_, entry)| entry.playbook().charter.cues.iter().any(fires)) {
                outcome.start(ledger, id, entry, &format!("{} {}", signal.source, signal.kind), signal, &woken)?;
            }
            let is_unjudged = lane == Lane::Exact && (!aims.is_empty() || playbooks(Lane::Judged).next().is_some());
            outcome
                .notes
                .iter()
                .filter(|_| !is_unjudged)
                .for_each(|note| log(&format!("event {}: {note}", signal.serial)));
            ledger.sorted(signal.serial, &outcome, is_unjudged)
        })?;
        endings.into_iter().for_each(|(run, ending)| self.stop(run, ending.clone()));
        [&self.due.runs, &self.due.verdicts].into_iter().for_each(|bell| bell.notify_one());
        Ok(())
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
