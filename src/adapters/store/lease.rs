//! One process's hold on one run, through which it writes the journal.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::{OptionalExtension, Transaction, TransactionBehavior, params};
use serde_json::Value as Json;

use super::lock::{self, Lock};
use super::{Fault, Record, Result, Store, now_ms, sha256};
use crate::machine::{Ending, Event, Millis, Run, Settings};
use crate::program::Program;
use crate::runtime::{Batch, Entry, Journal, restore};
use crate::syntax::Source;

/// A checkpoint is due once as much has been written as the last one took, and at least this.
/// So its cost is spread over the steps, and a resumption replays little.
const MIN_BYTES_BETWEEN_CHECKPOINTS: usize = 256 * 1024;
/// Enough for one that only looks at the lock to let go of it.
const GLANCE: Duration = Duration::from_millis(200);

/// What a process says of the run as it takes it up.
pub struct Setup {
    /// The program's real path.
    pub file: String,
    pub model: Option<String>,
    /// The host's own record of how it was asked for the run.
    pub origin: Json,
}

pub struct Lease {
    store: Store,
    lock: Lock,
    id: String,
    /// Absent until a new run's first commit, which `program` waits for.
    key: Option<i64>,
    program: Option<(String, String)>,
    setup: Option<Setup>,
    file: String,
    batch: i64,
    /// The bytes written since the last checkpoint, and the bytes of that.
    written: usize,
    checkpoint: usize,
    is_syncing: bool,
    /// When the run was last marked as changed.
    touched_ms: i64,
}

impl Store {
    pub fn begin(self, id: &str, program: &Program, setup: Setup) -> Result<Lease> {
        let sealed = self.attempt(|| self.vault.seal(program))?;
        let mut lease = Lease { program: Some((sha256(program.source.text()), sealed)), ..self.lease(id, GLANCE)? };
        lease.describe(setup);
        Ok(lease)
    }

    /// The hold on a run that can go on.
    pub fn take_up(self, id: &str) -> Result<Lease> {
        let mut lease = self.lease(id, GLANCE)?;
        lease.find_place()?;
        Ok(lease)
    }

    /// Ends a run for good, asking the process that drives it if one does.
    pub fn cancel(self, id: &str) -> Result<()> {
        let request = lock::cancellation(&self.home, id);
        self.attempt(|| Ok(std::fs::write(&request, "")?))?;
        let was_driven = lock::is_held(&self.home, id);
        let lease = self.lease(id, super::PATIENCE);
        std::fs::remove_file(request).ok();
        let mut lease = lease?;
        if was_driven && lease.store.find(id)?.status == "cancelled" {
            return Ok(());
        }
        lease.end(Ending::CANCELLED)
    }

    /// Ends for good a run that no process drives.
    pub fn end(self, id: &str, ending: Ending) -> Result<()> {
        self.lease(id, GLANCE)?.end(ending)
    }

    fn lease(self, id: &str, patience: Duration) -> Result<Lease> {
        let lock = self.attempt(|| Lock::take(&self.home, id, patience))?;
        let (key, program, setup, file, batch, written, checkpoint, is_syncing, touched_ms) = Default::default();
        Ok(Lease {
            store: self,
            lock,
            id: id.to_owned(),
            key,
            program,
            setup,
            file,
            batch,
            written,
            checkpoint,
            is_syncing,
            touched_ms,
        })
    }
}

impl Lease {
    pub fn store(&mut self) -> &mut Store {
        &mut self.store
    }

    /// The run is to be cancelled once this file exists.
    pub fn cancellation(&self) -> PathBuf {
        lock::cancellation(&self.store.home, &self.id)
    }

    /// Whether anything of the run is in the store.
    pub fn is_stored(&self) -> bool {
        self.key.is_some()
    }

    /// `setup` is written with the next commit.
    pub fn describe(&mut self, setup: Setup) {
        self.file.clone_from(&setup.file);
        self.setup = Some(setup);
    }

    fn end(&mut self, ending: Ending) -> Result<()> {
        let record = self.find_place()?;
        let (requests, usage) = self.store.totals(&record)?;
        let event = ending.event(&Source::new("", ""), requests, usage);
        let events = vec![(now_ms().saturating_sub(record.started_ms).max(0) as u64, event)];
        let mut batch = Batch::default();
        (batch.events, batch.ending) = (events, Some(ending));
        self.commit(&batch, &Run::default(), &Settings::default())
    }

    fn find_place(&mut self) -> Result<Record> {
        let (store, record) = (&self.store, self.store.find(&self.id)?);
        if !record.resumable {
            self.lock.retire();
            let problem = format!("run {} has ended for good, as {}", self.id, record.status);
            return Err(Fault::refused(problem, "start another with `playbooks run`").explain(&store.home));
        }
        self.batch = store.position(&record)?;
        self.key = Some(record.key);
        Ok(record)
    }

    /// As [`Setup::origin`], with its secrets filled in.
    pub fn origin(&self) -> Result<Json> {
        self.store.attempt(|| self.store.vault.unseal(&self.store.sealed(self.key.unwrap_or_default())?.1))
    }

    /// The events of the last commit. A crash may have come before they were shown.
    pub fn last_events(&self) -> Result<Vec<(Millis, Event)>> {
        let query = "SELECT events FROM events WHERE (run, batch) = (?, ?)";
        self.store.attempt(|| {
            let events = self.store.connection.query_one(query, (self.key, self.batch), |row| row.get::<_, String>(0));
            events.optional()?.map_or(Ok(Vec::new()), |events| self.store.vault.masked(&events))
        })
    }

    /// The program, the settings and the state, as they were at the last commit.
    pub fn restore(&self) -> Result<(Program, Settings, Run)> {
        let (Store { connection, vault, .. }, key) = (&self.store, self.key);
        self.store.attempt(|| {
            let (program, _, settings) = self.store.sealed(key.unwrap_or_default())?;
            let (program, settings): (Program, Settings) = (vault.unseal(&program)?, vault.unseal(&settings)?);
            let state = connection
                .query_one("SELECT state FROM checkpoints WHERE run = ?", [key], |row| row.get::<_, String>(0));
            let checkpoint = state.optional()?.map(|state| vault.unseal(&state)).transpose()?.unwrap_or_default();
            let mut entries = Vec::new();
            let mut query = connection.prepare("SELECT entries FROM journal WHERE run = ? ORDER BY batch")?;
            for batch in query.query_map([key], |row| row.get::<_, String>(0))? {
                entries.extend(vault.unseal::<Vec<Entry>>(&batch?)?);
            }
            let run = restore(checkpoint, &program, &settings, entries).map_err(|entry| {
                let problem =
                    format!("run {} goes another way than it did, at entry {entry} after its checkpoint", self.id);
                Fault::refused(problem, "resume it with the release of playbooks that it crashed under")
            })?;
            Ok((program, settings, run))
        })
    }

    fn write(&mut self, batch: &Batch, run: &Run, settings: &Settings) -> std::result::Result<(), Fault> {
        let (Store { connection, vault, .. }, number, now) = (&self.store, self.batch + 1, now_ms());
        if std::mem::replace(&mut self.is_syncing, batch.must_sync) != batch.must_sync {
            connection.pragma_update(None, "synchronous", if batch.must_sync { "FULL" } else { "NORMAL" })?;
        }
        let (events, entries) = (vault.seal(&batch.events)?, vault.seal(&batch.entries)?);
        let is_over = batch.ending.as_ref().is_some_and(|ending| !ending.is_resumable);
        // Entries replay only under the settings that they were made under.
        let is_due = batch.ending.is_some()
            || self.setup.is_some() && self.key.is_some()
            || self.written + events.len() + entries.len() > self.checkpoint.max(MIN_BYTES_BETWEEN_CHECKPOINTS);
        let state = (is_due && !is_over).then(|| vault.seal(run)).transpose()?;
        let _turn = super::turn_to_write();
        let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
        let execute = |sql, values: &[&dyn rusqlite::ToSql]| transaction.prepare_cached(sql)?.execute(values);
        let key = self.introduce(&transaction, settings)?;
        if !batch.events.is_empty() {
            execute("INSERT INTO events VALUES (?, ?, ?)", params![key, number, events])?;
        }
        if is_due {
            execute("DELETE FROM journal WHERE run = ?", params![key])?;
            execute("DELETE FROM checkpoints WHERE run = ?", params![key])?;
            state
                .as_ref()
                .map(|state| execute("INSERT INTO checkpoints VALUES (?, ?)", params![key, state]))
                .transpose()?;
            let status = batch.ending.as_ref().map(|ending| ending.status.name());
            execute(
                "UPDATE runs SET status = ?, resumable = ?, updated_ms = ? WHERE key = ?",
                params![status, !is_over, now, key],
            )?;
        } else {
            execute("INSERT INTO journal VALUES (?, ?, ?)", params![key, number, entries])?;
            if now / 1_000 != self.touched_ms / 1_000 {
                execute("UPDATE runs SET updated_ms = ? WHERE key = ?", params![now, key])?;
            }
        }
        for (_, event) in &batch.events {
            let Event::Remembered { agent, key: name, value } = event else { continue };
            let (name, value) = (vault.seal(name)?, value.as_ref().map(|value| vault.seal(value)).transpose()?);
            let keep = "INSERT INTO memory VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value";
            match value {
                Some(value) => execute(keep, params![self.file, &**agent, name, value])?,
                None => execute(
                    "DELETE FROM memory WHERE (file, agent, key) = (?, ?, ?)",
                    params![self.file, &**agent, name],
                )?,
            };
        }
        transaction.commit()?;
        (self.key, self.batch, self.program, self.setup) = (Some(key), number, None, None);
        self.touched_ms = now;
        self.written = if is_due { 0 } else { self.written + events.len() + entries.len() };
        self.checkpoint = state.map_or(self.checkpoint, |state| state.len());
        if is_over {
            self.lock.retire();
        }
        Ok(())
    }

    /// Writes what a first commit must, and returns the run's key.
    fn introduce(&self, transaction: &Transaction, settings: &Settings) -> std::result::Result<i64, Fault> {
        let mut key = self.key.unwrap_or_default();
        if let Some((version, program)) = &self.program {
            let hash = sha256(program);
            transaction.execute("INSERT OR IGNORE INTO programs VALUES (?, ?)", params![hash, program])?;
            let insert = "INSERT INTO runs (id, file, version, program, resumable, started_ms, updated_ms) VALUES (?, ?, ?, ?, 1, ?5, ?5)";
            transaction.execute(insert, params![self.id, self.file, version, hash, now_ms()])?;
            key = transaction.last_insert_rowid();
        }
        if let Some(Setup { model, origin, .. }) = &self.setup {
            let (origin, settings) = (self.store.vault.seal(origin)?, self.store.vault.seal(settings)?);
            transaction.execute("INSERT OR REPLACE INTO setups VALUES (?, ?, ?)", params![key, origin, settings])?;
            transaction.execute("UPDATE runs SET model = ? WHERE key = ?", params![model, key])?;
        }
        Ok(key)
    }
}

impl Journal for Lease {
    fn commit(&mut self, batch: &Batch, run: &Run, settings: &Settings) -> Result<()> {
        self.write(batch, run, settings).map_err(|fault| fault.explain(&self.store.home))
    }
}
