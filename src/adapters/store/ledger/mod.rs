//! What the server of one folder keeps: its queue of runs, the events that have come, and what is to go out.

mod outbox;
mod queue;
mod shelf;
mod signals;

use std::time::Duration;

pub use outbox::Parcel;
pub use queue::{Listing, New, Served, Settled};
use rusqlite::{Params, Row, Transaction, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use shelf::Version;
pub use signals::Received;

use super::lock::Lock;
use super::{Fault, Result, Store, sha256, turn_to_write};

pub struct Ledger {
    store: Store,
    folder: i64,
    pub nonce: String,
    _lock: Lock,
}

impl Store {
    /// Only one process may hold the ledger of the folder at the real path `folder`.
    pub fn ledger(self, folder: &str) -> Result<Ledger> {
        let (lock, (key, nonce)) = self.attempt(|| {
            let lock =
                Lock::take(&self.home, &sha256(folder), Duration::from_millis(200)).map_err(|fault| match fault {
                    Fault::Refused(_) => {
                        Fault::refused(format!("another process is serving {folder}"), "stop that one first")
                    }
                    fault => fault,
                })?;
            self.connection.set_prepared_statement_cache_capacity(64);
            self.connection.execute("INSERT OR IGNORE INTO folders (path) VALUES (?)", [folder])?;
            Ok((
                lock,
                self.connection
                    .query_one("SELECT key, nonce FROM folders WHERE path = ?", [folder], |row| row.try_into())?,
            ))
        })?;
        Ok(Ledger { store: self, folder: key, nonce, _lock: lock })
    }
}

impl Ledger {
    /// Keeps all of `work` or none. If `must_sync`, that outlasts a power cut, and not just the process.
    pub fn atomically<T>(&self, must_sync: bool, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let (connection, _turn) = (&self.store.connection, turn_to_write());
        let transaction = self.store.attempt(|| {
            connection.pragma_update(None, "synchronous", if must_sync { "FULL" } else { "NORMAL" })?;
            Ok(Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?)
        })?;
        let value = work(self)?;
        self.store.attempt(|| Ok(transaction.commit()?)).map(|()| value)
    }

    pub fn keep_out(&mut self, secrets: Vec<(String, String)>) {
        self.store.keep_out(secrets);
    }

    /// Says how many rows changed.
    fn execute(&self, sql: &str, values: impl Params) -> Result<usize> {
        self.store.attempt(|| Ok(self.store.connection.prepare_cached(sql)?.execute(values)?))
    }

    fn rows<T>(&self, sql: &str, values: impl Params) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        self.store.attempt(|| {
            let mut query = self.store.connection.prepare_cached(sql)?;
            Ok(query.query_map(values, |row| row.try_into())?.collect::<rusqlite::Result<_>>()?)
        })
    }

    fn seal<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<String> {
        self.store.attempt(|| self.store.vault.seal(value))
    }

    /// A secret that has since been changed reads as a mask.
    pub fn unseal<T: DeserializeOwned>(&self, text: &str) -> Result<T> {
        self.store.attempt(|| self.store.vault.best_effort(text))
    }

    /// For a person to look at.
    pub fn masked<T: DeserializeOwned>(&self, text: &str) -> Result<T> {
        self.store.attempt(|| self.store.vault.masked(text))
    }
}
