//! Where a program's settings come from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Refused, file, note};
use crate::syntax::Source;

pub struct Surroundings {
    /// The program's own folder, as an absolute path.
    pub folder: PathBuf,
    /// The environment, over whatever `.env` sets. An empty variable counts as unset.
    pub environment: BTreeMap<String, String>,
    searched: Vec<PathBuf>,
}

impl Surroundings {
    /// Files are looked for beside the program, and in the current folder only if the program is
    /// within it. Otherwise a tool that is run in someone else's checkout would take their word
    /// for where to send its key.
    pub fn of(program: &Path) -> Result<Self, Refused> {
        let beside = program.parent().unwrap_or(Path::new(""));
        let here = std::env::current_dir().unwrap_or_default();
        let is_within = program.canonicalize().is_ok_and(|program| program.starts_with(&here));
        let searched = [beside.to_owned()].into_iter().chain(is_within.then(PathBuf::new)).collect();
        let mut surroundings = Self { folder: here.join(beside), environment: BTreeMap::new(), searched };
        let file = surroundings.find(".env")?;
        let entries = file.iter().flat_map(|file| dotenvy::from_read_iter(file.text().as_bytes()));
        // The error quotes its line, which may hold a key.
        let warn = |_| note("warning: a line of .env is not `NAME=value`; put a value with spaces in quotes");
        let own = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let variables = entries.filter_map(|entry| entry.map_err(warn).ok()).chain(own);
        surroundings.environment = variables.filter(|(_, value)| !value.trim().is_empty()).collect();
        Ok(surroundings)
    }

    pub fn find(&self, name: &str) -> Result<Option<Source>, Refused> {
        self.searched
            .iter()
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
            .map(|path| file::read(&path))
            .transpose()
    }
}
