//! The post of a served run, which is the ledger.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Service, surroundings};
use crate::adapters::notify::{Channel, Channels};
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
    surroundings(file).map_err(|refused| Diagnostic::error(refused.summary()))?.channels(via)
}

/// The channel and the text of each message that `text` makes.
fn split(channels: Channels, text: &str) -> Vec<(String, String)> {
    let to = |(name, channel): (String, Channel)| channel.parts(text).into_iter().map(move |part| (name.clone(), part));
    channels.0.into_iter().flat_map(to).collect()
}

/// As [`split`], but a channel that cannot be used gets a message too, in case it is mended.
pub fn messages(file: &str, via: &[String], text: &str) -> Vec<(String, String)> {
    let own = surroundings(file).ok();
    let declared = own.iter().flat_map(|own| own.config.notify.keys()).filter(|_| via.is_empty());
    let to = |name: &String| match own.as_ref().map(|own| own.channels(std::slice::from_ref(name))) {
        Some(Ok(channels)) => split(channels, text),
        _ => vec![(name.clone(), text.to_owned())],
    };
    via.iter().chain(declared).flat_map(to).collect()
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
        let messages = split(channels(&self.file, via)?, text);
        self.service.ledger().atomically(false, |ledger| enqueue(ledger, &self.run, &self.file, key, &messages))?;
        self.service.due.parcels.notify_one();
        Ok(())
    }
}
