//! The served runs, and which of them are due.

use rusqlite::{Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Ledger, Result};
use crate::adapters::store::now_ms;
use crate::machine::Told;

const SELECT: &str = "SELECT key, id, playbook, cause, performer, request, since, state, reason, due_ms, stirs, command, faults, created_ms FROM served";
const IS_OPEN: &str = "state IN ('queued', 'waiting', 'parked')";

pub struct New<'a, R> {
    pub id: &'a str,
    pub playbook: &'a str,
    pub cause: &'a str,
    pub entity: Option<&'a str>,
    pub performer: Option<&'a str>,
    pub request: &'a R,
    /// The event that starts it, if that is not the latest.
    pub since: Option<i64>,
}

/// A row of `served`. `request` and `command` are sealed.
#[derive(Clone)]
pub struct Served {
    pub key: i64,
    pub id: String,
    pub playbook: String,
    pub cause: String,
    pub performer: Option<String>,
    pub request: String,
    pub since: i64,
    pub state: String,
    pub reason: Option<String>,
    pub due_ms: Option<i64>,
    pub stirs: i64,
    pub command: Option<String>,
    pub faults: u32,
    pub created_ms: i64,
}

impl Served {
    /// Whether it has ended for good.
    pub fn is_over(&self) -> bool {
        ["done", "skipped", "cancelled"].contains(&&*self.state)
    }
}

impl TryFrom<&Row<'_>> for Served {
    type Error = rusqlite::Error;

    fn try_from(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            key: row.get(0)?,
            id: row.get(1)?,
            playbook: row.get(2)?,
            cause: row.get(3)?,
            performer: row.get(4)?,
            request: row.get(5)?,
            since: row.get(6)?,
            state: row.get(7)?,
            reason: row.get(8)?,
            due_ms: row.get(9)?,
            stirs: row.get(10)?,
            command: row.get(11)?,
            faults: row.get(12)?,
            created_ms: row.get(13)?,
        })
    }
}

/// How a run stands once the server has attended to it.
pub struct Settled {
    pub state: String,
    pub reason: Option<String>,
    pub due_ms: Option<i64>,
    pub faults: u32,
    pub is_over: bool,
}

/// Which runs to list, the latest first.
pub struct Listing<'a> {
    pub playbook: Option<&'a str>,
    pub state: Option<&'a str>,
    /// The id of the last that was listed.
    pub after: Option<&'a str>,
    pub limit: u32,
}

impl Ledger {
    pub fn enqueue<R: Serialize + DeserializeOwned>(&self, new: &New<R>) -> Result<()> {
        let insert = "INSERT INTO served (id, folder, playbook, cause, entity, performer, request, since, state, due_ms, created_ms) \
                      VALUES (?, ?, ?, ?, ?, ?, ?, ifnull(?, (SELECT ifnull(max(serial), 0) FROM signals)), 'queued', ?9, ?9)";
        let New { id, playbook, cause, entity, performer, request, since } = new;
        self.execute(
            insert,
            params![id, self.folder, playbook, cause, entity, performer, self.seal(*request)?, since, now_ms()],
        )
        .map(drop)
    }

    /// The runs of `playbook` about `entity` that have not ended.
    pub fn open_runs(&self, playbook: &str, entity: &str) -> Result<Vec<Served>> {
        let query =
            format!("{SELECT} INDEXED BY served_and_open WHERE (folder, playbook, entity) = (?, ?, ?) AND {IS_OPEN}");
        self.rows(&query, params![self.folder, playbook, entity])
    }

    /// A run of `playbook` that `cause` started, and that has not ended.
    pub fn open_run(&self, playbook: &str, cause: &str) -> Result<Option<Served>> {
        let query = format!(
            "{SELECT} INDEXED BY served_and_open WHERE (folder, playbook, cause) = (?, ?, ?) AND entity IS NULL AND {IS_OPEN} LIMIT 1"
        );
        Ok(self.rows(&query, params![self.folder, playbook, cause])?.pop())
    }

    pub fn served(&self, id: &str) -> Result<Option<Served>> {
        Ok(self.rows(&format!("{SELECT} WHERE id = ? AND +folder = ?"), params![id, self.folder])?.pop())
    }

    pub(super) fn served_at(&self, key: i64) -> Result<Option<Served>> {
        Ok(self.rows(&format!("{SELECT} WHERE key = ?"), [key])?.pop())
    }

    pub fn list(&self, Listing { playbook, state, after, limit }: &Listing) -> Result<Vec<Served>> {
        let test = |column, number, value: &Option<&str>| {
            format!("{} ?{number}", if value.is_some() { format!("{column} =") } else { "NULL IS".to_owned() })
        };
        let (tests, before) = (
            [test("playbook", 2, playbook), test("state", 3, state)].join(" AND "),
            "ifnull((SELECT key FROM served WHERE id = ?4), 1 << 62)",
        );
        let query = format!("{SELECT} WHERE folder = ?1 AND {tests} AND key < {before} ORDER BY key DESC LIMIT ?5");
        self.rows(&query, params![self.folder, playbook, state, after, limit])
    }

    /// Those that are to be attended to, the soonest first.
    pub fn upcoming(&self, limit: usize) -> Result<Vec<Served>> {
        self.rows(
            &format!("{SELECT} WHERE folder = ? AND due_ms IS NOT NULL ORDER BY due_ms LIMIT ?"),
            [self.folder, limit as i64],
        )
    }

    pub fn counts(&self) -> Result<Vec<(String, i64)>> {
        self.rows("SELECT state, count(*) FROM served WHERE folder = ? GROUP BY state", [self.folder])
    }

    /// Puts the run first in the queue, to have `command` done.
    pub fn command<C: Serialize + DeserializeOwned>(&self, run: &Served, command: &C) -> Result<()> {
        let update =
            "UPDATE served SET command = ?, state = 'queued', reason = NULL, due_ms = 0, faults = 0 WHERE key = ?";
        self.execute(update, params![self.seal(command)?, run.key]).map(drop)
    }

    pub fn tell(&self, run: &Served, told: &Told) -> Result<()> {
        self.execute("INSERT INTO mail (run, told) VALUES (?, ?)", params![run.key, self.seal(told)?])?;
        self.stir(run.key)
    }

    pub(super) fn stir(&self, run: i64) -> Result<()> {
        let update = "UPDATE served SET stirs = stirs + 1, due_ms = iif(state = 'waiting', min(due_ms, ?), due_ms) WHERE key = ?";
        self.execute(update, [now_ms(), run]).map(drop)
    }

    pub fn told(&self, run: &Served, after: i64) -> Result<Vec<(i64, Told)>> {
        let query = "SELECT number, told FROM mail WHERE run = ? AND signal IS NULL AND +number > ? ORDER BY +number";
        let rows: Vec<(i64, String)> = self.rows(query, [run.key, after])?;
        rows.into_iter().map(|(number, told)| Ok((number, self.unseal(&told)?))).collect()
    }

    /// `run` is as it was when the server took it up. Says whether this stands: it does not if a command has come since.
    pub fn settle(&self, run: &Served, Settled { state, reason, due_ms, faults, is_over }: &Settled) -> Result<bool> {
        let update = "UPDATE served SET state = ?1, reason = ?2, faults = ?3, command = iif(?1 = 'queued', command, NULL), \
                      due_ms = iif(?1 = 'waiting' AND stirs != ?5, min(?4, ?9), ?4) WHERE key = ?6 AND (?7 OR command IS ?8)";
        let values = params![state, reason, faults, due_ms, run.stirs, run.key, is_over, run.command, now_ms()];
        let stands = self.execute(update, values)? > 0;
        if *is_over {
            self.execute("DELETE FROM interests WHERE run = ?", [run.key])?;
            self.execute("DELETE FROM mail WHERE run = ?", [run.key])?;
        }
        Ok(stands)
    }
}
