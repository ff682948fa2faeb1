//! The post of a served run, which is the ledger.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;

use super::Service;
use crate::adapters::notify::Channels;
use crate::adapters::store::Result;
use crate::adapters::store::ledger::{Ledger, Served};
use crate::host::Surroundings;
use crate::machine::{Failure, Lookout, Notification, Told};
use crate::program::Signal;
use crate::runtime::Post;
use crate::syntax::Diagnostic;

pub struct Mailbox {
    pub service: Arc<Service>,
    pub run: Served,
    pub file: String,
}

/// Those that `via` names, as the settings of the program in `file` declare them.
pub fn channels(file: &str, via: &[String]) -> Result<Channels> {
    let surroundings = Surroundings::of(Path::new(file), Some(Path::new("")))
        .map_err(|refused| Diagnostic::error(refused.summary()))?;
    Channels::open(&surroundings.config.notify, via, &|name| surroundings.variable(name))
}

pub fn enqueue(ledger: &Ledger, run: &Served, file: &str, key: &str, channels: &Channels, text: &str) -> Result<()> {
    for (name, channel) in &channels.0 {
        for (number, part) in channel.parts(text).into_iter().enumerate() {
            ledger.post(run, &format!("{key} {name} {number}"), file, name, part)?;
        }
    }
    Ok(())
}

#[async_trait]
impl Post for Mailbox {
    fn signals(&self, lookout: &Lookout) -> std::result::Result<Vec<Signal>, Failure> {
        self.service.ledger().look_out(&self.run, lookout).map_err(|error| Failure::from(error).fatal())
    }

    /// What cannot be read now is read at the next look.
    fn told(&self, after: i64) -> Vec<(i64, Told)> {
        self.service.ledger().told(&self.run, after).unwrap_or_default()
    }

    async fn notify(&self, key: &str, Notification { via, text }: &Notification) -> std::result::Result<(), Failure> {
        let channels = channels(&self.file, via)?;
        self.service
            .ledger()
            .atomically(false, |ledger| enqueue(ledger, &self.run, &self.file, key, &channels, text))?;
        self.service.due.parcels.notify_one();
        Ok(())
    }
}
