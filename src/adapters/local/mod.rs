//! This machine: its files, its shell and its Python.

mod command;
mod process;
mod python;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use python::Interpreter;

use crate::machine::{Failure, Work};
use crate::program::{AgentId, Program, Value};
use crate::runtime::{Secrets, System};

pub struct Local {
    /// The program's own.
    folder: PathBuf,
    environment: BTreeMap<String, String>,
    secrets: Secrets,
    command_timeout: Duration,
    interpreters: BTreeMap<AgentId, Interpreter>,
}

impl Local {
    /// Commands and Python get `environment`. Nothing is started until it is needed.
    pub fn new(
        program: &Program,
        folder: &Path,
        environment: BTreeMap<String, String>,
        command_timeout: Duration,
    ) -> Self {
        let mut secrets = Secrets::default();
        super::secrets(program, &environment).iter().for_each(|(_, secret)| secrets.add(secret));
        let coded = program.coded().into_iter();
        let interpreters = coded.map(|agent| (agent, Interpreter::new(program, agent, folder))).collect();
        Self { folder: folder.to_owned(), environment, secrets, command_timeout, interpreters }
    }

    /// A relative path is looked for in the current folder, and then in the program's.
    fn read(&self, path: &str) -> Result<Value, Failure> {
        let found = if Path::new(path).exists() { path.into() } else { self.folder.join(path) };
        let mut text = String::new();
        let file = std::fs::File::open(found);
        file.and_then(|file| file.take(Value::MAX_BYTES as u64 + 1).read_to_string(&mut text)).map_err(|error| {
            Failure::new(format!("cannot read `{path}`: {error}"))
                .hint("name a UTF-8 text file, relative to the current folder or the program's")
        })?;
        Ok(text.trim_start_matches('\u{feff}').into())
    }
}

#[async_trait]
impl System for Local {
    async fn perform(&self, work: Work) -> Result<Value, Failure> {
        let value = match work {
            Work::Read { path } => self.read(&path),
            Work::Command { script, values } => self.command(&script, &values).await,
            Work::Python { agent, id, message, variables, created } => {
                self.interpreters[&agent.agent]
                    .exchange((agent.number, id), &message, variables, created, &self.environment)
                    .await
            }
        };
        Ok(self.secrets.data(value?.bounded()?))
    }
}
