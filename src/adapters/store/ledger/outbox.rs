//! Notifications that are yet to be sent, and what became of the others.

use std::path::Path;

use rusqlite::params;

use super::{Ledger, Result, Served};
use crate::adapters::store::now_ms;

const SELECT: &str = "SELECT key, file, channel, lane, text, created_ms, due_ms, attempts, fault FROM outbox";

/// `text` is sealed.
pub struct Parcel {
    pub key: i64,
    pub file: String,
    pub channel: String,
    pub lane: String,
    pub text: String,
    pub created_ms: i64,
    pub due_ms: Option<i64>,
    pub attempts: u32,
    pub fault: Option<String>,
}

impl Ledger {
    fn parcels(&self, clause: &str, values: impl rusqlite::Params) -> Result<Vec<Parcel>> {
        let read = |(key, file, channel, lane, text, created_ms, due_ms, attempts, fault)| Parcel {
            key,
            file,
            channel,
            lane,
            text,
            created_ms,
            due_ms,
            attempts,
            fault,
        };
        Ok(self.rows(&format!("{SELECT} {clause}"), values)?.into_iter().map(read).collect())
    }

    /// One that the run has posted under `name` already is not posted again.
    pub fn post(&self, run: &Served, name: &str, file: &str, channel: &str, text: &String) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO outbox (run, name, folder, file, channel, lane, text, created_ms, due_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?8, ?8)";
        let lane = format!("{channel} {}", Path::new(file).with_file_name("").display());
        self.execute(insert, params![run.key, name, self.folder, file, channel, lane, self.seal(text)?, now_ms()])
            .map(drop)
    }

    /// The oldest unsent one of each lane.
    pub fn next_parcels(&self) -> Result<Vec<Parcel>> {
        let (mut parcels, next) =
            (Vec::<Parcel>::new(), "WHERE folder = ? AND due_ms IS NOT NULL AND lane > ? ORDER BY lane, key LIMIT 1");
        while let Some(parcel) =
            self.parcels(next, params![self.folder, parcels.last().map_or("", |last| &last.lane)])?.pop()
        {
            parcels.push(parcel);
        }
        Ok(parcels)
    }

    pub fn parcels_of(&self, run: &Served) -> Result<Vec<Parcel>> {
        self.parcels("WHERE run = ? ORDER BY +key", [run.key])
    }

    pub fn unsent(&self) -> Result<i64> {
        Ok(self.rows::<(i64,)>("SELECT count(*) FROM outbox WHERE folder = ? AND due_ms IS NOT NULL", [self.folder])?
            [0]
        .0)
    }

    /// With no `due_ms`, there will be no other attempt.
    pub fn attempted(&self, parcel: &Parcel, fault: Option<&str>, due_ms: Option<i64>) -> Result<()> {
        self.execute(
            "UPDATE outbox SET attempts = attempts + 1, fault = ?, due_ms = ? WHERE key = ?",
            params![fault, due_ms, parcel.key],
        )
        .map(drop)
    }
}
