//! Runs in SQLite. Many processes may share it; a lock on a file says which one drives a run.

mod catalog;
mod fault;
mod lease;
pub mod ledger;
mod lock;
mod vault;

use std::fs::{DirBuilder, OpenOptions};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use catalog::{Record, Stored};
use fault::Fault;
pub use lease::{Lease, Setup};
use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};
use sha2::{Digest, Sha256};
use vault::Vault;

use crate::syntax::Diagnostic;

const FILE_NAME: &str = "playbooks.db";
/// The store's version is the number of these that it has had. The JSON in it is part of its format.
const MIGRATIONS: [&str; 2] = [include_str!("v1.sql"), include_str!("v2.sql")];
/// How long a write waits for another process's.
const PATIENCE: Duration = Duration::from_secs(10);

pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

pub struct Store {
    home: PathBuf,
    connection: Connection,
    vault: Vault,
}

impl Store {
    /// Makes the store if there is none, and brings an older one up to date.
    pub fn open(home: &Path) -> Result<Self> {
        Self::connect(home).map_err(|fault| fault.explain(home))
    }

    fn connect(home: &Path) -> std::result::Result<Self, Fault> {
        private_folder(&home.join("locks"))?;
        let path = home.join(FILE_NAME);
        if !path.exists() {
            private_file().open(&path)?;
        }
        let mut connection = Connection::open(path)?;
        connection.busy_timeout(PATIENCE)?;
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if version as usize > MIGRATIONS.len() {
            return Err(Fault::Newer(version));
        }
        connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")?;
        if (version as usize) < MIGRATIONS.len() {
            let turn = private_file().open(home.join("locks/store"))?;
            turn.lock()?;
            connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")?;
            Migrations::new(MIGRATIONS.map(M::up).into()).to_latest(&mut connection)?;
        }
        let vault = Vault::new(&connection.query_one("SELECT nonce FROM store", [], |row| row.get::<_, String>(0))?);
        Ok(Self { home: home.to_owned(), connection, vault })
    }

    /// From now on each of `secrets` is stored as its name, and filled in again when read.
    pub fn keep_out(&mut self, secrets: Vec<(String, String)>) {
        self.vault.hold(secrets);
    }

    /// Makes the folder that is the run's own.
    pub fn folder(&self, id: &str) -> Result<PathBuf> {
        let folder = self.home.join("runs").join(id);
        self.attempt(|| Ok(private_folder(&folder)?)).map(|()| folder)
    }

    fn attempt<T>(&self, work: impl FnOnce() -> std::result::Result<T, Fault>) -> Result<T> {
        work().map_err(|fault| fault.explain(&self.home))
    }
}

/// This process's turn to write. SQLite alone would have the others sleep, and for longer each time.
fn turn_to_write() -> MutexGuard<'static, ()> {
    static WRITER: Mutex<()> = Mutex::new(());
    WRITER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn private_folder(path: &Path) -> std::io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).truncate(false).write(true);
    options
}

pub fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
