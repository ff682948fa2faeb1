//! Sending what is in the outbox. Each channel gets its messages in order, and at the pace that its service allows.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;

use super::post::channels;
use super::{Service, TICK, log, rest};
use crate::adapters::notify::Undelivered;
use crate::adapters::store::ledger::Parcel;
use crate::adapters::store::{Result, now_ms};

/// How long a passing fault is tried again for.
const PATIENCE_MS: i64 = 24 * 3_600_000;

impl Service {
    pub(super) async fn send(self: Arc<Self>) {
        let (mut sending, mut busy) = (JoinSet::new(), HashSet::new());
        loop {
            let parcels = self.ledger().next_parcels();
            let looked = parcels.map(|parcels| {
                let due = parcels.into_iter().filter(|parcel| parcel.due_ms <= Some(now_ms()));
                due.filter(|parcel| busy.insert(parcel.lane.clone()))
                    .for_each(|parcel| _ = sending.spawn(self.clone().deliver(parcel)));
                TICK
            });
            tokio::select! {
                Some(Ok(lane)) = sending.join_next() => drop(busy.take(&lane)),
                () = rest(&self.due.parcels, looked) => {}
            }
        }
    }

    /// Returns its lane once that may have another.
    async fn deliver(self: Arc<Self>, parcel: Parcel) -> String {
        let pause = self.attempt(&parcel).await.unwrap_or_else(|error| {
            log(&format!("error: {}", error.message));
            60 * TICK
        });
        tokio::time::sleep(pause).await;
        parcel.lane
    }

    async fn attempt(&self, parcel: &Parcel) -> Result<Duration> {
        let text: String = self.ledger().masked(&parcel.text)?;
        let key = format!("{}-{}", self.ledger().nonce, parcel.key);
        let (sent, gap) = match channels(&parcel.file, std::slice::from_ref(&parcel.channel)) {
            Ok(channels) => (channels.0[0].1.send(&key, &text).await, channels.0[0].1.gap()),
            // The settings may yet be mended.
            Err(error) => {
                (Err(Undelivered { reason: error.message, is_passing: true, retry_after: None }), Duration::ZERO)
            }
        };
        let fault = sent.err();
        let again = fault.as_ref().filter(|fault| fault.is_passing && now_ms() < parcel.created_ms + PATIENCE_MS);
        let due_ms = again.map(|fault| now_ms() + fault.delay(parcel.attempts + 1).as_millis() as i64);
        if let Some(fault) = &fault {
            let next = if due_ms.is_some() { "it will be tried again" } else { "it is given up" };
            log(&format!("a notification to `{}` has failed, and {next}: {}", parcel.channel, fault.reason));
        }
        let reason = fault.as_ref().map(|fault| fault.reason.as_str());
        self.ledger().atomically(false, |ledger| ledger.attempted(parcel, reason, due_ms)).map(|()| gap)
    }
}
