//! Looking runs up, and clearing old ones out.

use std::collections::BTreeMap;
use std::time::Duration;

use indexmap::IndexMap;
use rusqlite::{Params, Row};
use serde_json::Value as Json;

use super::lock::{self, Lock};
use super::{Fault, Result, Store, now_ms};
use crate::machine::{Event, Millis, Settings, Usage};
use crate::program::{Program, Value};

const COLUMNS: &str = "key, id, file, version, model, status, resumable, started_ms";

pub struct Record {
    pub(super) key: i64,
    pub id: String,
    pub file: String,
    /// SHA-256 of the program's text.
    pub version: String,
    pub model: Option<String>,
    /// How it ended, or else `running` or `crashed`.
    pub status: String,
    pub resumable: bool,
    pub started_ms: i64,
}

impl Record {
    pub fn started(&self) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.started_ms).unwrap_or_default()
    }
}

/// A run as a person may see it, with its secrets masked.
pub struct Stored {
    pub program: Program,
    pub origin: Json,
    pub settings: Settings,
}

impl Store {
    /// The latest first.
    pub fn runs(&self) -> Result<Vec<Record>> {
        self.select("ORDER BY key DESC", [])
    }

    /// The run that `name` means: an id, the start of one, or `last`.
    pub fn find(&self, name: &str) -> Result<Record> {
        let mut found = match name {
            "last" => self.select("ORDER BY key DESC LIMIT 1", [])?,
            _ => self.select(
                "WHERE id >= ?1 AND id < ?1 || 'g' AND substr(id, 1, length(?1)) = ?1 AND ?1 != '' LIMIT 2",
                [name],
            )?,
        };
        let (problem, hint) = match (found.pop(), found.is_empty()) {
            (Some(record), true) => return Ok(record),
            (Some(_), false) => (format!("several runs start with `{name}`"), "give more of the id"),
            (None, _) => (format!("there is no run `{name}`"), "`playbooks runs` lists them"),
        };
        Err(Fault::refused(problem, hint).explain(&self.home))
    }

    /// The run with just that id, if it has begun.
    pub fn record(&self, id: &str) -> Result<Option<Record>> {
        Ok(self.select("WHERE id = ?", [id])?.pop())
    }

    /// A number that grows with each commit of the run.
    pub fn position(&self, record: &Record) -> Result<i64> {
        let query = "SELECT max((SELECT ifnull(max(batch), 0) FROM events WHERE run = ?1), \
                     (SELECT ifnull(max(batch), 0) FROM journal WHERE run = ?1))";
        self.attempt(|| Ok(self.connection.query_one(query, [record.key], |row| row.get(0))?))
    }

    fn select(&self, clause: &str, values: impl Params) -> Result<Vec<Record>> {
        let record = |row: &Row| {
            let (key, id, file, version, model, status, resumable, started_ms): (
                _,
                String,
                _,
                _,
                _,
                Option<String>,
                _,
                _,
            ) = row.try_into()?;
            let status =
                status.unwrap_or_else(|| if lock::is_held(&self.home, &id) { "running" } else { "crashed" }.to_owned());
            Ok(Record { key, id, file, version, model, status, resumable, started_ms })
        };
        self.attempt(|| {
            let mut query = self.connection.prepare(&format!("SELECT {COLUMNS} FROM runs {clause}"))?;
            Ok(query.query_map(values, record)?.collect::<rusqlite::Result<_>>()?)
        })
    }

    /// The run's program, origin and settings, as they are stored.
    pub(super) fn sealed(&self, key: i64) -> rusqlite::Result<(String, String, String)> {
        let query = "SELECT programs.program, origin, settings FROM runs JOIN programs ON hash = runs.program \
                     JOIN setups ON run = key WHERE key = ?";
        self.connection.query_one(query, [key], |row| row.try_into())
    }

    pub fn stored(&self, record: &Record) -> Result<Stored> {
        self.attempt(|| {
            let (program, origin, settings) = self.sealed(record.key)?;
            let vault = &self.vault;
            Ok(Stored {
                program: vault.masked(&program)?,
                origin: vault.masked(&origin)?,
                settings: vault.masked(&settings)?,
            })
        })
    }

    /// Hands each of the run's events to `take`, in order, with its time.
    pub fn events(&self, record: &Record, mut take: impl FnMut(Millis, Event)) -> Result<()> {
        self.events_after(record, 0, -1, |_, at, event| take(at, event))
    }

    /// As [`Self::events`], for at most `limit` commits past `position`, and with the position of each.
    pub fn events_after(
        &self,
        record: &Record,
        position: i64,
        limit: i64,
        mut take: impl FnMut(i64, Millis, Event),
    ) -> Result<()> {
        self.attempt(|| {
            let mut query = self
                .connection
                .prepare("SELECT batch, events FROM events WHERE run = ? AND batch > ? ORDER BY batch LIMIT ?")?;
            for batch in query.query_map([record.key, position, limit], |row| row.try_into())? {
                let (position, events): (i64, String) = batch?;
                self.vault
                    .masked::<Vec<(Millis, Event)>>(&events)?
                    .into_iter()
                    .for_each(|(at, event)| take(position, at, event));
            }
            Ok(())
        })
    }

    /// What `pick` makes of the latest event that it makes anything of.
    pub fn latest<T>(&self, record: &Record, pick: impl Fn(Event) -> Option<T>) -> Result<Option<T>> {
        self.attempt(|| {
            let mut query = self.connection.prepare("SELECT events FROM events WHERE run = ? ORDER BY batch DESC")?;
            for batch in query.query_map([record.key], |row| row.get::<_, String>(0))? {
                let events: Vec<(Millis, Event)> = self.vault.masked(&batch?)?;
                if let Some(found) = events.into_iter().rev().find_map(|(_, event)| pick(event)) {
                    return Ok(Some(found));
                }
            }
            Ok(None)
        })
    }

    /// The run's requests, and what they took.
    pub(super) fn totals(&self, record: &Record) -> Result<(u32, Option<Usage>)> {
        let (mut requests, mut total) = (0, None::<Usage>);
        self.events(record, |_, event| match event {
            Event::ModelCalled { .. } => requests += 1,
            Event::ModelReplied { usage: Some(usage), .. } => total.get_or_insert_default().add(usage),
            _ => {}
        })?;
        Ok((requests, total))
    }

    /// Each agent's `$memory`, for the program at the real path `file`.
    pub fn memory(&self, file: &str) -> Result<BTreeMap<String, Value>> {
        self.attempt(|| {
            let mut query =
                self.connection.prepare("SELECT agent, key, value FROM memory WHERE file = ? ORDER BY rowid")?;
            let mut agents: BTreeMap<String, IndexMap<String, Value>> = BTreeMap::new();
            for row in query.query_map([file], |row| row.try_into())? {
                let (agent, key, value): (String, String, String) = row?;
                agents.entry(agent).or_default().insert(self.vault.best_effort(&key)?, self.vault.best_effort(&value)?);
            }
            Ok(agents.into_iter().map(|(agent, entries)| (agent, Value::Dict(entries.into()))).collect())
        })
    }

    /// Deletes the runs that have not changed for `age`, with their folders, and says how many there were.
    /// One that could be resumed goes only if `unfinished` too, and one that is running never does.
    pub fn prune(&self, age: Duration, unfinished: bool) -> Result<usize> {
        let before = now_ms().saturating_sub(i64::try_from(age.as_millis()).unwrap_or(i64::MAX));
        let old = self.select(
            "WHERE updated_ms <= ? AND (NOT resumable OR ?) AND id NOT IN \
 (SELECT id FROM served WHERE key IN (SELECT run FROM outbox WHERE due_ms IS NOT NULL))",
            (before, unfinished),
        )?;
        self.attempt(|| {
            let mut pruned = 0;
            for record in old {
                let lock = match Lock::take(&self.home, &record.id, Duration::ZERO) {
                    Err(Fault::Refused(_)) => continue,
                    lock => lock?,
                };
                // It may have been resumed since it was chosen.
                if self
                    .connection
                    .execute("DELETE FROM runs WHERE key = ? AND updated_ms <= ?", [record.key, before])?
                    == 0
                {
                    continue;
                }
                let folder = self.home.join("runs").join(&record.id);
                folder.exists().then(|| std::fs::remove_dir_all(folder)).transpose()?;
                pruned += 1;
                lock.retire();
            }
            self.connection.execute("DELETE FROM programs WHERE hash NOT IN (SELECT program FROM runs)", [])?;
            let never_begun = "DELETE FROM served WHERE created_ms <= ? AND due_ms IS NULL AND id NOT IN (SELECT id FROM runs)";
            // A wait may yet ask for any event since its run began.
            let unwanted = "DELETE FROM signals WHERE at_ms <= ? AND outcome IS NOT NULL AND NOT is_unjudged AND serial <= \
                            (SELECT ifnull(min(since), 1 << 62) FROM served WHERE state NOT IN ('done', 'skipped', 'cancelled'))";
            [never_begun, unwanted].into_iter().try_for_each(|query| self.connection.execute(query, [before]).map(drop))?;
            self.connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
            Ok(pruned)
        })
    }
}
