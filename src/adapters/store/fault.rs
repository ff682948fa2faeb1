//! What can go wrong with the store, and what to do about each.

use std::io;
use std::path::Path;

use rusqlite::ErrorCode;

use super::{FILE_NAME, MIGRATIONS, PATIENCE};
use crate::syntax::Diagnostic;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Migration(rusqlite_migration::Error),
    #[error("has version {0}, and this release reads up to {latest}", latest = MIGRATIONS.len())]
    Newer(u32),
    /// Nothing is wrong with the store itself.
    #[error("{}", .0.message)]
    Refused(Box<Diagnostic>),
}

impl From<rusqlite_migration::Error> for Fault {
    fn from(error: rusqlite_migration::Error) -> Self {
        match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => Self::Sqlite(err),
            error => Self::Migration(error),
        }
    }
}

impl Fault {
    pub fn refused(message: String, hint: impl Into<String>) -> Self {
        Self::Refused(Diagnostic::error(message).hint(hint).into())
    }

    pub fn explain(self, home: &Path) -> Box<Diagnostic> {
        let code = if let Self::Sqlite(error) = &self { error.sqlite_error_code() } else { None };
        let is_full = matches!(&self, Self::Io(error) if error.kind() == io::ErrorKind::StorageFull);
        let (problem, hint) = match (self, code) {
            (Self::Refused(diagnostic), _) => return diagnostic,
            (newer @ Self::Newer(_), _) => {
                (newer.to_string(), "upgrade playbooks, or point `PLAYBOOKS_HOME` elsewhere")
            }
            (_, Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)) => {
                (format!("has been locked for {PATIENCE:?}"), "close the program that holds it, and try again")
            }
            (fault, _) if is_full || code == Some(ErrorCode::DiskFull) => {
                (format!("cannot be written: {fault}"), "free some space; what was stored is unharmed")
            }
            (fault @ Self::Json(_), _) | (fault, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) => {
                (format!("is damaged: {fault}"), "restore it from a backup, or move it aside to start a new one")
            }
            (fault, _) => (
                format!("cannot be used: {fault}"),
                "check its disk and permissions, point `PLAYBOOKS_HOME` elsewhere, or run with `--no-store`",
            ),
        };
        Diagnostic::error(format!("the store {} {problem}", home.join(FILE_NAME).display())).hint(hint).into()
    }
}
