//! Schedules. Times that were missed while the server was down fire once, and a playbook's scheduled runs never overlap.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Notify;

use super::intake::{Outcome, Request};
use super::{Service, Shelf, log, rest};
use crate::adapters::store::ledger::Ledger;
use crate::adapters::store::{Result, now_ms};
use crate::host::Entry;

const CAUSE: &str = "schedule";

fn schedules(entry: &Entry) -> String {
    serde_json::json!(Vec::from_iter(entry.playbook().charter.schedules())).to_string()
}

fn set_next(ledger: &Ledger, id: &str, entry: &Entry) -> Result<()> {
    let next = entry.playbook().charter.next_time(Timestamp::now());
    ledger.set_alarm(id, &schedules(entry), next.map(Timestamp::as_millisecond))
}

/// Brings the alarms into line with `shelf`. One whose schedules are the same keeps its time.
pub fn set(ledger: &Ledger, shelf: &Shelf) -> Result<()> {
    let mut old = BTreeMap::from_iter(ledger.alarms(i64::MAX)?);
    for (id, entry) in shelf.active().filter(|(_, entry)| entry.playbook().charter.schedules().next().is_some()) {
        if old.remove(id) != Some(schedules(entry)) {
            set_next(ledger, id, entry)?;
        }
    }
    old.keys().try_for_each(|id| ledger.set_alarm(id, "", None))
}

impl Service {
    pub(super) async fn keep_time(self: Arc<Self>) {
        loop {
            let until_next_second = || Duration::from_millis(1_000 - now_ms().unsigned_abs() % 1_000);
            rest(&Notify::new(), self.fire_alarms().map(|()| until_next_second())).await;
        }
    }

    fn fire_alarms(&self) -> Result<()> {
        let (shelf, ledger) = (self.shelf(), self.ledger());
        for (id, _) in ledger.alarms(now_ms())? {
            let Some(entry) = shelf.library.playbooks.get(&id) else { continue };
            ledger.atomically(false, |ledger| {
                match ledger.open_run(&id, CAUSE)? {
                    Some(open) => {
                        log(&format!("{id}: a scheduled run is left out, since {} is {}", open.id, open.state))
                    }
                    None => Outcome::default().enqueue(
                        ledger,
                        &id,
                        CAUSE,
                        &Request::new(entry, None),
                        Default::default(),
                    )?,
                }
                set_next(ledger, &id, entry)
            })?;
            self.ring();
        }
        Ok(())
    }
}
