//! What is kept about the playbooks themselves: their ids and versions, their webhooks' secrets and their next scheduled times.

use rusqlite::params;

use super::{Ledger, Result};
use crate::adapters::store::{now_ms, sha256};
use crate::syntax::Source;

/// `source` is sealed.
pub struct Version {
    pub version: String,
    pub source: String,
    pub at_ms: i64,
}

impl Ledger {
    /// The file, the name and the id of each playbook.
    pub fn ids(&self) -> Result<Vec<(String, String, String)>> {
        self.rows("SELECT file, name, id FROM ids WHERE folder = ?", [self.folder])
    }

    /// `ids` has the name and the id of each playbook in `file`.
    pub fn set_ids(&self, file: &str, ids: &[(String, String)]) -> Result<()> {
        self.execute("DELETE FROM ids WHERE (folder, file) = (?, ?)", params![self.folder, file])?;
        let insert = "INSERT OR REPLACE INTO ids VALUES (?, ?, ?, ?)";
        ids.iter().try_for_each(|(name, id)| self.execute(insert, params![self.folder, file, name, id]).map(drop))
    }

    /// Of the program in `file`, the latest first.
    pub fn versions(&self, file: &str, limit: u32) -> Result<Vec<Version>> {
        let query =
            "SELECT version, source, at_ms FROM versions WHERE (folder, file) = (?, ?) ORDER BY key DESC LIMIT ?";
        let rows = self.rows(query, params![self.folder, file, limit])?;
        Ok(rows.into_iter().map(|(version, source, at_ms)| Version { version, source, at_ms }).collect())
    }

    pub fn add_version(&self, source: &Source) -> Result<()> {
        let version = sha256(source.text());
        if self.versions(source.name(), 1)?.first().is_some_and(|last| last.version == version) {
            return Ok(());
        }
        let insert = "INSERT INTO versions (folder, file, version, source, at_ms) VALUES (?, ?, ?, ?, ?)";
        self.execute(insert, params![self.folder, source.name(), version, self.seal(source)?, now_ms()]).map(drop)
    }

    /// The secret of its webhook, which is `new` if it has had none.
    pub fn hook(&self, playbook: &str, new: &str) -> Result<String> {
        self.execute("INSERT OR IGNORE INTO hooks VALUES (?, ?, ?)", params![self.folder, playbook, new])?;
        let query = "SELECT secret FROM hooks WHERE (folder, playbook) = (?, ?)";
        Ok(self.rows::<(String,)>(query, params![self.folder, playbook])?.remove(0).0)
    }

    pub fn forget_hook(&self, playbook: &str) -> Result<()> {
        self.execute("DELETE FROM hooks WHERE (folder, playbook) = (?, ?)", params![self.folder, playbook]).map(drop)
    }

    /// Each playbook whose time comes by `until_ms`, with what its schedules were when that was worked out.
    pub fn alarms(&self, until_ms: i64) -> Result<Vec<(String, String)>> {
        self.rows("SELECT playbook, schedules FROM alarms WHERE folder = ? AND next_ms <= ?", [self.folder, until_ms])
    }

    /// With no time, it has none.
    pub fn set_alarm(&self, playbook: &str, schedules: &str, next_ms: Option<i64>) -> Result<()> {
        match next_ms {
            Some(next_ms) => self.execute(
                "INSERT OR REPLACE INTO alarms VALUES (?, ?, ?, ?)",
                params![self.folder, playbook, schedules, next_ms],
            ),
            None => {
                self.execute("DELETE FROM alarms WHERE (folder, playbook) = (?, ?)", params![self.folder, playbook])
            }
        }
        .map(drop)
    }
}
