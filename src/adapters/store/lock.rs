//! The right to drive one run. The system gives it up for a process that is killed.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Fault, private_file};

const RETRY_GAP: Duration = Duration::from_millis(10);

pub struct Lock {
    _file: File,
    path: PathBuf,
}

fn path(home: &Path, id: &str) -> PathBuf {
    home.join("locks").join(id)
}

/// While this file exists, the run's driver is asked to cancel it.
pub fn cancellation(home: &Path, id: &str) -> PathBuf {
    path(home, id).with_extension("cancel")
}

/// A shared lock shows this without getting in the way of another who looks.
pub fn is_held(home: &Path, id: &str) -> bool {
    File::open(path(home, id)).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

impl Lock {
    /// `id` is a run's, or else a served folder's.
    pub fn take(home: &Path, id: &str, patience: Duration) -> Result<Self, Fault> {
        let (path, deadline) = (path(home, id), Instant::now() + patience);
        let file = private_file().open(&path)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file, path }),
                Err(TryLockError::Error(error)) => return Err(error.into()),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(RETRY_GAP),
                Err(TryLockError::WouldBlock) => {
                    let hint = format!("wait for it, or stop it with `playbooks cancel {id}`");
                    return Err(Fault::refused(format!("another process is driving run {id}"), hint));
                }
            }
        }
    }

    /// Only for a run that can never go on: with the file gone, two could each lock one of that name.
    pub fn retire(&self) {
        std::fs::remove_file(&self.path).ok();
    }
}
