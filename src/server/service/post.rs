//! The post of a served run, which is the ledger.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Service, surroundings};
use crate::adapters::notify::Channels;
use crate::adapters::store::Result;
use crate::adapters::store::ledger::{Ledger, Served};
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
    let surroundings = surroundings(file).map_err(|refused| Diagnostic::error(refused.summary()))?;
    Channels::open(&surroundings.config.notify, via, &|name| surroundings.variable(name))
}

/// The channel and the text of each message that `text` makes. A channel that cannot be used gets one too, in case it is mended.
pub fn messages(file: &str, via: &[String], text: &str) -> Vec<(String, String)> {
    let declared = || surroundings(file).into_iter().flat_map(|own| own.config.notify.into_keys()).collect();
    let names: Vec<String> = if via.is_empty() { declared() } else { via.to_vec() };
    let to = |name: String| match channels(file, std::slice::from_ref(&name)).map(|mut own| own.0.remove(0)) {
        Ok((name, channel)) => channel.parts(text).into_iter().map(|part| (name.clone(), part)).collect(),
        Err(_) => vec![(name, text.to_owned())],
    };
    names.into_iter().flat_map(to).collect()
}

pub fn enqueue(ledger: &Ledger, run: &Served, file: &str, key: &str, messages: &[(String, String)]) -> Result<()> {
    let mut numbered = messages.iter().enumerate();
    numbered.try_for_each(|(number, (channel, text))| ledger.post(run, &format!("{key} {number}"), file, channel, text))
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
        let messages = channels(&self.file, via).map(|_| messages(&self.file, via, text))?;
        self.service.ledger().atomically(false, |ledger| enqueue(ledger, &self.run, &self.file, key, &messages))?;
        self.service.due.parcels.notify_one();
        Ok(())
    }
}
