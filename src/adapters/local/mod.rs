//! This machine: its files, its shell and its Python.

mod command;
mod files;
mod process;
mod python;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use python::Interpreter;

use super::passwords::Passwords;
use crate::machine::{Failure, ToolCall, Work};
use crate::program::{AgentId, Program, Toolbox, Value};
use crate::runtime::{Secrets, System, Tools};

pub struct Local {
    /// The program's own.
    folder: PathBuf,
    environment: BTreeMap<String, String>,
    secrets: Secrets,
    passwords: Passwords,
    /// The current folder, and the run's if it has one.
    open_folders: Vec<PathBuf>,
    command_timeout: Duration,
    interpreters: BTreeMap<AgentId, Interpreter>,
    library: Option<Arc<dyn Tools>>,
}

impl Local {
    /// Commands and Python get `environment`. Nothing is started until it is needed.
    pub fn new(
        program: &Program,
        folder: &Path,
        run_folder: Option<PathBuf>,
        environment: BTreeMap<String, String>,
        command_timeout: Duration,
        library: Option<Arc<dyn Tools>>,
    ) -> Self {
        let mut secrets = Secrets::default();
        super::secrets(program, &environment).iter().for_each(|(_, secret)| secrets.add(secret));
        let coded = program.coded().into_iter();
        let interpreters = coded.map(|agent| (agent, Interpreter::new(program, agent, folder))).collect();
        let passwords = Passwords::new(program, &|name| environment.get(name).cloned());
        passwords.mask_in(&mut secrets);
        let open_folders = [std::env::current_dir().unwrap_or_default()].into_iter().chain(run_folder).collect();
        Self {
            folder: folder.to_owned(),
            passwords,
            open_folders,
            environment,
            secrets,
            command_timeout,
            interpreters,
            library,
        }
    }

    /// A relative path is looked for in the current folder, and then in the program's.
    fn read(&self, path: &str) -> Result<Value, Failure> {
        let found = if Path::new(path).exists() { path.into() } else { self.folder.join(path) };
        std::fs::File::open(found).and_then(files::text).map_err(|error| {
            Failure::new(format!("cannot read `{path}`: {error}"))
                .hint("name a UTF-8 text file, relative to the current folder or the program's")
        })
    }
}

#[async_trait]
impl System for Local {
    async fn perform(&self, work: Work) -> Result<Value, Failure> {
        let value = match work {
            Work::Read { path } => self.read(&path),
            Work::Command { script, values } => {
                let values: Vec<String> =
                    values.iter().map(|value| self.passwords.text(value)).collect::<Result<_, _>>()?;
                self.command(&script, &values).await
            }
            Work::Python { agent, id, message, variables, created } => {
                self.interpreters[&agent.agent]
                    .exchange((agent.number, id), &message, variables, created, &self.environment)
                    .await
            }
        };
        Ok(self.secrets.data(value?.bounded()?))
    }

    async fn use_tool(&self, toolbox: Toolbox, call: ToolCall) -> Result<Value, Failure> {
        let ToolCall { name, arguments, .. } = &call;
        let argument = |key| arguments.field(key).map(Value::to_string).unwrap_or_default();
        let (path, filled) = (PathBuf::from(argument("path")), self.passwords.fill(arguments)?);
        let filed = |result: std::io::Result<Value>| {
            result.map_err(|error| Failure::new(format!("cannot {name} `{}`: {error}", path.display())))
        };
        let value = match (toolbox, name.as_str()) {
            (Toolbox::Library, _) => match &self.library {
                Some(library) => library.call(call.clone()).await,
                None => Err(Failure::new("this tool works only within `playbooks chat`")),
            },
            (Toolbox::Notify, _) => Err(Failure::new("notifications go by post")),
            (Toolbox::Bundle, _) => filed(files::read(std::slice::from_ref(&self.folder), &path)),
            (Toolbox::Files, "write") => filed(files::write(
                &self.open_folders,
                &path,
                &filled.field("text").unwrap_or(&Value::Null).to_string(),
            )),
            (Toolbox::Files, _) => filed(files::read(&self.open_folders, &path)),
            // The shell fills a password in by itself. A command that exits with 1 has still answered.
            (Toolbox::Shell, _) => {
                match self.command(&format!("set +e; exec 2>&1\n{}", argument("command")), &[]).await {
                    Ok(output) => Ok(Value::dict([("exit_code", Value::Int(0)), ("output", output)])),
                    Err(failure) if failure.details.is_empty() => Err(failure),
                    Err(failure) => Ok(failure.details.into_iter().collect()),
                }
            }
        };
        Ok(self.secrets.data(value?.bounded()?))
    }
}
