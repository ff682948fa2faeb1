//! What a run needs around its program: settings, models and servers. Nothing here starts a step.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::arguments::Terms;
use super::config::Config;
use super::models::{self, Endpoints};
use super::surroundings::Surroundings;
use super::{Refused, note, refuse, usage};
use crate::adapters::local::Local;
use crate::adapters::mcp::Servers;
use crate::adapters::openai::OpenAi;
use crate::adapters::secrets;
use crate::machine::{Budget, Settings, covers};
use crate::program::{Agent, Invocation, MEMORY, NOW, Program, RUN, STARTUP_MESSAGE, TODAY, Value};
use crate::runtime::Runtime;
use crate::syntax::Diagnostic;
use crate::syntax::text::{count, printable};

/// How many of the steps that need a model are shown.
const MAX_STEPS_SHOWN: usize = 10;

/// How a run was asked for. It is stored with the run.
#[derive(Serialize, Deserialize)]
pub struct Origin {
    /// The current folder, which `files` may be relative to.
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    pub playbook: Option<String>,
    pub parameters: Vec<(String, String)>,
    pub terms: Terms,
}

pub struct Launch {
    pub program: Program,
    pub settings: Settings,
    pub servers: Arc<Servers>,
    pub secrets: Vec<(String, String)>,
    endpoints: Endpoints,
    surroundings: Surroundings,
    command_timeout: Duration,
}

impl Launch {
    pub fn prepare(
        program: Program,
        surroundings: Surroundings,
        terms: &Terms,
        is_interactive: bool,
    ) -> Result<Self, Refused> {
        let mut launch = Self::offline(program, surroundings, terms)?;
        let (program, Surroundings { folder, environment, .. }) = (&launch.program, &launch.surroundings);
        let servers = Servers::new(program, folder, &|name| environment.get(name).cloned());
        launch.servers = Arc::new(servers.map_err(|error| refuse(&error, Some(&program.source)))?);
        launch.settings.interactive = is_interactive;
        launch.settings.attended = is_interactive && io::stdin().is_terminal() && io::stderr().is_terminal();
        Ok(launch)
    }

    /// With its models, but no servers and no person.
    pub fn offline(program: Program, surroundings: Surroundings, terms: &Terms) -> Result<Self, Refused> {
        let refuse = |error: Box<Diagnostic>| refuse(&error, Some(&program.source));
        let environment = |name: &str| surroundings.environment.get(name).cloned();
        let config = Config::find(&surroundings)?;
        let endpoints = models::endpoints(&program, terms.model.as_deref(), &config, &environment).map_err(refuse)?;
        let budget = Budget {
            requests: terms.max_requests.unwrap_or(config.max_requests()),
            tokens: terms.max_tokens.or(config.max_tokens),
            usd: terms.max_usd.or(config.max_usd),
        };
        budget.usd.map_or(Ok(()), |usd| models::check_cap(usd, &endpoints))?;
        let settings = Settings {
            has_model: !endpoints.is_empty(),
            habits: endpoints.get(&None).map_or(Settings::default().habits, |endpoint| endpoint.habits),
            other_habits: endpoints
                .iter()
                .filter_map(|(name, endpoint)| Some((name.clone()?, endpoint.habits)))
                .collect(),
            artifact_bytes: config.artifact_result_threshold,
            allow: [&config.allow[..], &terms.allow].concat(),
            autonomy: config.autonomy.clone(),
            budget,
            ..Settings::default()
        };
        let (secrets, command_timeout) = (secrets(&program, &surroundings.environment), config.command_timeout());
        Ok(Self { program, settings, servers: Arc::default(), secrets, endpoints, surroundings, command_timeout })
    }

    /// Gives a new run those of the runtime's variables that its program names. `folder` makes its own.
    pub fn supply(
        &mut self,
        id: &str,
        message: Option<&str>,
        folder: impl FnOnce() -> Result<PathBuf, Refused>,
    ) -> Result<(), Refused> {
        let (program, settings) = (&self.program, &mut self.settings);
        if program.takes_input {
            settings.variables.push((STARTUP_MESSAGE.to_owned(), startup_message(message)?));
        } else {
            settings.first_message = message.map(str::to_owned);
        }
        if program.mentions(RUN) {
            let folder = folder()?.to_string_lossy().into_owned();
            settings.variables.push((RUN.to_owned(), Value::dict([("id", id.into()), ("dir", folder.into())])));
        }
        settings.started = (program.mentions(NOW) || program.mentions(TODAY)).then(jiff::ZonedDateTime::now);
        settings.memory = program.mentions(MEMORY).then(Default::default);
        Ok(())
    }

    /// The run's own, as `provider/name`.
    pub fn model(&self) -> Option<String> {
        self.endpoints.get(&None).map(|endpoint| endpoint.name())
    }

    /// The agent that will listen to the user, if `entry` starts no playbook.
    pub fn listener(&self, entry: &[Invocation]) -> Option<&Agent> {
        self.program.agents.iter().find(|agent| agent.listen == entry[0].playbook)
    }

    /// What `origin` starts, unless that needs a model and there is none.
    pub fn entry(&self, origin: &Origin) -> Result<Vec<Invocation>, Refused> {
        let refuse = |error: &Diagnostic| refuse(error, Some(&self.program.source));
        let entry = self.program.entry(origin.playbook.as_deref(), &origin.parameters);
        let entry = entry.map_err(|error| refuse(&error))?;
        self.check_passwords(&entry).map_err(|error| refuse(&error))?;
        if self.endpoints.contains_key(&None) {
            return Ok(entry);
        }
        if self.listener(&entry).is_some_and(|agent| agent.model.is_none()) {
            let error = Diagnostic::error("no playbook has a start trigger, and there is no model to pick one");
            return Err(refuse(&error.hint(
                "give one the trigger `When program starts`, or pass `--playbook NAME` or `--model provider/name`",
            )));
        }
        let judged = self.program.judged_lines(&entry);
        let Some(first) = judged.first() else { return Ok(entry) };
        let steps = count(judged.len(), "line");
        let mut error = Diagnostic::error(format!("no model is set, and the program needs one for {steps}"))
            .at(first.0)
            .hint("set a provider's key, such as OPENAI_API_KEY, or pass a model, as in `--model ollama/qwen3`");
        for &(span, reason) in judged.iter().take(MAX_STEPS_SHOWN) {
            error = error.related(span, if reason.is_empty() { "prose" } else { reason });
        }
        Err(refuse(&error))
    }

    fn check_passwords(&self, entry: &[Invocation]) -> Result<(), Box<Diagnostic>> {
        let parameters = entry.iter().flat_map(|invocation| &self.program[invocation.playbook].parameters);
        for parameter in parameters.filter(|own| own.terms.is_secret) {
            let (name, variable) = (&parameter.name, parameter.variable());
            let problem = match self.surroundings.environment.get(&variable) {
                None if parameter.default.is_none() => "needs a value",
                Some(password) if parameter.objection(&password.as_str().into()).is_some() => {
                    "is not of the form that this allows"
                }
                _ => continue,
            };
            let error = Diagnostic::error(format!("the password `${name}` {problem}")).at(parameter.terms.span);
            return Err(error.hint(format!("set `{variable}` in the environment")).into());
        }
        Ok(())
    }

    /// A misspelt pattern would leave its tool freer than was meant.
    pub fn warn_of_idle_levels(&self) {
        let program = &self.program;
        let is_idle = |pattern: &&String| !program.tools().any(|tool| covers(pattern, program, &tool));
        let idle = self.settings.autonomy.keys().filter(|_| program.tools().next().is_some()).filter(is_idle);
        idle.for_each(|pattern| {
            note(&format!("warning: `{}`, under `autonomy`, is no tool of this program", printable(pattern)))
        });
    }

    /// At a terminal, asks for each parameter that needs a value and has none.
    pub fn ask_for_parameters(&self, origin: &mut Origin) {
        let lacking = self.program.lacking(origin.playbook.as_deref(), &origin.parameters);
        for parameter in lacking.into_iter().filter(|_| self.settings.attended) {
            note(&printable(&format!("{}? {}", parameter.name, usage::terms(parameter).trim_start_matches(". "))));
            let line = io::stdin().lines().next().and_then(Result::ok).filter(|line| !line.trim().is_empty());
            origin.parameters.extend(line.map(|line| (parameter.name.clone(), line.trim().to_owned())));
        }
    }

    pub fn runtime(self) -> Runtime {
        let Self { program, settings, servers, endpoints, surroundings, command_timeout, .. } = self;
        let models =
            endpoints.into_iter().map(|(name, endpoint)| (name, Box::new(OpenAi::new(endpoint)) as _)).collect();
        let run = settings.variables.iter().find(|(name, _)| name == RUN);
        let run_folder = run.and_then(|(_, run)| run.field("dir")).map(|folder| folder.to_string().into());
        let system =
            Box::new(Local::new(&program, &surroundings.folder, run_folder, surroundings.environment, command_timeout));
        Runtime { program, settings, models, tools: servers, system }
    }
}

/// A folder for a run that is not stored. It goes when this is dropped.
pub fn scratch_folder(kept: &mut Option<tempfile::TempDir>) -> Result<PathBuf, Refused> {
    let made = tempfile::tempdir()
        .map_err(|error| refuse(&Diagnostic::error(format!("cannot make the run's folder: {error}")), None))?;
    Ok(kept.insert(made).path().to_owned())
}

/// Where a file really is, which is what identifies a program.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// All of the piped input and `--message`, or null if there is neither.
fn startup_message(message: Option<&str>) -> Result<Value, Box<Diagnostic>> {
    let mut piped = String::new();
    if !io::stdin().is_terminal() {
        let read = io::stdin().take(Value::MAX_BYTES as u64 + 1).read_to_string(&mut piped);
        read.map_err(|error| Diagnostic::error(format!("cannot read the input: {error}")).hint("give it UTF-8 text"))?;
    }
    let parts = [piped.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']), message.unwrap_or_default()];
    let parts: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { Ok(Value::Null) } else { Value::from(parts.join("\n\n")).bounded() }
}
