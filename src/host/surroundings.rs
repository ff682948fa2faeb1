//! Where a program's settings come from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::config::Config;
use super::{Refused, file, note};
use crate::adapters::notify::Channels;
use crate::syntax::Diagnostic;

pub struct Surroundings {
    /// The program's own folder, as an absolute path.
    pub folder: PathBuf,
    /// The environment, over whatever `.env` sets. An empty variable counts as unset.
    pub environment: BTreeMap<String, String>,
    pub config: Config,
    /// The folders to look in, nearest first and as they were typed.
    places: Vec<Found>,
}

pub struct Found {
    pub path: PathBuf,
    /// It is in a folder that the program is merely run in, which may be someone else's checkout.
    /// Such a file has no say over where a key goes, or over what may run.
    pub is_foreign: bool,
}

impl Surroundings {
    /// `library` is the folder of playbooks that `program` was picked from.
    pub fn of(program: &Path, library: Option<&Path>) -> Result<Self, Refused> {
        let (beside, here) = (program.parent().unwrap_or(Path::new("")), std::env::current_dir().unwrap_or_default());
        let real = here.join(program).canonicalize().or_else(|_| here.join(beside).canonicalize());
        let is_within_current = real.is_ok_and(|real| real.starts_with(&here));
        let own = [beside].into_iter().chain(library).map(|path| Found { path: path.to_owned(), is_foreign: false });
        let mut surroundings = Self {
            folder: here.join(beside),
            environment: BTreeMap::new(),
            config: Config::default(),
            places: own.chain([Found { path: PathBuf::new(), is_foreign: !is_within_current }]).collect(),
        };
        let file = surroundings.find(".env").filter(|found| !found.is_foreign);
        let file = file.map(|found| file::read(&found.path)).transpose()?;
        let entries = file.iter().flat_map(|source| dotenvy::from_read_iter(source.text().as_bytes()));
        // The error quotes its line, which may hold a key.
        let warn = |_| note("warning: a line of .env is not `NAME=value`; put a value with spaces in quotes");
        let own = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let variables = entries.filter_map(|entry| entry.map_err(warn).ok()).chain(own);
        surroundings.environment = variables.filter(|(_, value)| !value.trim().is_empty()).collect();
        surroundings.config = Config::find(&surroundings)?;
        Ok(surroundings)
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.environment.get(name).cloned()
    }

    /// Those that `via` names, or all of them if it is empty.
    pub fn channels(&self, via: &[String]) -> Result<Channels, Box<Diagnostic>> {
        Channels::open(&self.config.notify, via, &|name| self.variable(name))
    }

    /// The nearest file of that name.
    pub fn find(&self, name: &str) -> Option<Found> {
        self.find_all(name).next()
    }

    pub(super) fn find_all(&self, name: &str) -> impl Iterator<Item = Found> {
        let places = self.places.iter().map(move |place| Found { path: place.path.join(name), ..*place });
        places.filter(|found| found.path.is_file())
    }
}
