//! Where a program's settings come from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::launch::real;
use super::{Refused, file, note};
use crate::syntax::Format;

pub struct Surroundings {
    /// The program's own folder, as an absolute path.
    pub folder: PathBuf,
    /// The environment, over whatever `.env` sets. An empty variable counts as unset.
    pub environment: BTreeMap<String, String>,
    /// The program's folder as it was typed.
    beside: PathBuf,
    is_within_current: bool,
    /// As [`Source::servers`](crate::syntax::Source::servers).
    pub servers: Vec<(String, serde_json::Value)>,
}

pub struct Found {
    pub path: PathBuf,
    /// It is in a folder that the program is merely run in, which may be someone else's checkout.
    /// Such a file has no say over where a key goes, or over what may run.
    pub is_foreign: bool,
}

impl Surroundings {
    pub fn of(program: &Path) -> Result<Self, Refused> {
        let beside = program.parent().unwrap_or(Path::new("")).to_owned();
        let here = std::env::current_dir().unwrap_or_default();
        let is_within_current =
            real(&here.join(program)).starts_with(&here) && (program.exists() || program.is_absolute());
        let mut surroundings = Self {
            folder: here.join(&beside),
            environment: BTreeMap::new(),
            beside,
            is_within_current,
            servers: Vec::new(),
        };
        let file = surroundings.find(".env").filter(|found| !found.is_foreign);
        let file = file.map(|found| file::read(&found.path)).transpose()?;
        let entries = file.iter().flat_map(|source| dotenvy::from_read_iter(source.text().as_bytes()));
        // The error quotes its line, which may hold a key.
        let warn = |_| note("warning: a line of .env is not `NAME=value`; put a value with spaces in quotes");
        let own = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let variables = entries.filter_map(|entry| entry.map_err(warn).ok()).chain(own);
        surroundings.environment = variables.filter(|(_, value)| !value.trim().is_empty()).collect();
        if let Some(format) = Format::of(program) {
            surroundings.servers = super::servers::declared(&mut surroundings, format)?;
        }
        Ok(surroundings)
    }

    /// The file beside the program, or else the one in the current folder.
    pub fn find(&self, name: &str) -> Option<Found> {
        let places = [(self.beside.join(name), false), (name.into(), !self.is_within_current)];
        places.into_iter().map(|(path, is_foreign)| Found { path, is_foreign }).find(|found| found.path.is_file())
    }
}
