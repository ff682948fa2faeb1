//! What a run needs around its program: settings, models and servers. Nothing here starts a step.

use std::path::PathBuf;
use std::sync::Arc;

use super::models::{self, Endpoints};
use super::{Origin, Refused, Surroundings, Terms, file, note, refuse};
use crate::adapters::local::Local;
use crate::adapters::mcp::Servers;
use crate::adapters::notify::Direct;
use crate::adapters::openai::OpenAi;
use crate::adapters::secrets;
use crate::machine::{Budget, Settings, covers};
use crate::program::{
    Agent, Caps, Catalog, Invocation, MEMORY, NOW, Program, RUN, STARTUP_MESSAGE, TODAY, Value, compile,
};
use crate::runtime::{Post, Runtime, Tools};
use crate::syntax::text::{count, printable};
use crate::syntax::{Diagnostic, Diagnostics, Source};

/// How many of the steps that need a model are shown.
const MAX_STEPS_SHOWN: usize = 10;

/// Who is at the other end of a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Nobody,
    /// Lines that answer questions, but that cannot approve anything.
    Input,
    Person,
}

pub struct Launch {
    pub program: Program,
    pub settings: Settings,
    pub servers: Arc<Servers>,
    pub secrets: Vec<(String, String)>,
    /// What does the calls of the toolbox `library`.
    pub library: Option<Arc<dyn Tools>>,
    /// That of a served run.
    pub post: Option<Arc<dyn Post>>,
    warnings: Diagnostics,
    endpoints: Endpoints,
    surroundings: Surroundings,
}

impl Launch {
    pub fn prepare(
        source: Source,
        surroundings: Surroundings,
        origin: &Origin,
        audience: Audience,
    ) -> Result<Self, Refused> {
        let (program, warnings) = compile(source, &Catalog::new());
        file::accept(&warnings, &program.source)?;
        Ok(Self { warnings, ..Self::around(program, surroundings, origin, audience)? })
    }

    pub fn around(
        program: Program,
        surroundings: Surroundings,
        origin: &Origin,
        audience: Audience,
    ) -> Result<Self, Refused> {
        // A playbook may ask for less than playbooks.toml allows, and only its user for more.
        let (config, starting) =
            (&surroundings.config, program.starting(origin.playbook.as_deref()).unwrap_or_default());
        let caps = starting.first().map(|playbook| program[*playbook].charter.budget).unwrap_or_default();
        let allowed =
            Caps { requests: config.max_requests, tokens: config.max_tokens, usd: config.max_usd, ..Caps::default() };
        let asked =
            Terms { max_requests: caps.requests, max_tokens: caps.tokens, max_usd: caps.usd, ..Terms::default() };
        let terms = origin.terms.over(asked.within(allowed));
        let mut launch = Self::offline(program, surroundings, &terms)?;
        let (program, surroundings) = (&launch.program, &launch.surroundings);
        let servers = Servers::new(program, &surroundings.folder, &|name| surroundings.variable(name));
        launch.servers = Arc::new(servers.map_err(|error| refuse(&error, Some(&program.source)))?);
        for (via, span) in program.notifications() {
            surroundings.channels(via).map_err(|error| refuse(&error.at(span), Some(&program.source)))?;
        }
        launch.settings.interactive = audience != Audience::Nobody;
        launch.settings.attended = audience == Audience::Person;
        launch.settings.is_outside = origin.is_outside;
        Ok(launch)
    }

    /// Reads the program again, now that its servers have listed their tools.
    pub fn learn(mut self, catalog: &Catalog) -> Result<Self, Refused> {
        if !catalog.is_empty() {
            (self.program, self.warnings) = compile(self.program.source, catalog);
        }
        // Whoever serves a program has shown its warnings once, and need not at each run.
        let check = if self.settings.is_outside { file::accept } else { file::show };
        check(&self.warnings, &self.program.source).map(|()| self)
    }

    /// With its models, but no servers and no person.
    pub fn offline(program: Program, surroundings: Surroundings, terms: &Terms) -> Result<Self, Refused> {
        let refuse = |error: Box<Diagnostic>| refuse(&error, Some(&program.source));
        let (config, environment) = (&surroundings.config, |name: &str| surroundings.variable(name));
        let endpoints = models::endpoints(&program, terms.model.as_deref(), config, &environment).map_err(refuse)?;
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
        let (secrets, (servers, library, post, warnings)) =
            (secrets(&program, &surroundings.environment), Default::default());
        Ok(Self { program, settings, servers, secrets, library, post, warnings, endpoints, surroundings })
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
            settings.variables.push((STARTUP_MESSAGE.to_owned(), message.map_or(Value::Null, Value::from).bounded()?));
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
    fn listener(&self, entry: &[Invocation]) -> Option<&Agent> {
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

    pub(super) fn warn(&self, entry: &[Invocation]) {
        if let Some(agent) = self.listener(entry) {
            let name = printable(&agent.name);
            note(&format!("Nothing has a start trigger, so {name} is listening. `--playbook NAME` starts a playbook."));
        }
        // A misspelt pattern would leave its tool freer than was meant.
        let program = &self.program;
        let is_idle = |pattern: &&String| !program.tools().any(|tool| covers(pattern, program, &tool));
        let idle = self
            .settings
            .autonomy
            .keys()
            .filter(|_| !self.settings.is_outside && program.tools().next().is_some())
            .filter(is_idle);
        idle.for_each(|pattern| {
            note(&format!("warning: `{}`, under `autonomy`, is no tool of this program", printable(pattern)))
        });
    }

    pub fn runtime(self) -> Runtime {
        let Self { program, settings, servers, endpoints, surroundings, library, post, .. } = self;
        let models =
            endpoints.into_iter().map(|(name, endpoint)| (name, Box::new(OpenAi::new(endpoint)) as _)).collect();
        let run = settings.variables.iter().find(|(name, _)| name == RUN);
        let run_folder = run.and_then(|(_, run)| run.field("dir")).map(|folder| folder.to_string().into());
        let Surroundings { folder, environment, config, .. } = surroundings;
        let post = post
            .unwrap_or_else(|| Arc::new(Direct { declared: config.notify.clone(), environment: environment.clone() }));
        let system =
            Box::new(Local::new(&program, &folder, run_folder, environment, config.command_timeout(), library));
        Runtime { program, settings, models, tools: servers, system, post }
    }
}

/// A folder for a run that is not stored. It goes when this is dropped.
pub fn scratch_folder(kept: &mut Option<tempfile::TempDir>) -> Result<PathBuf, Refused> {
    let made = tempfile::tempdir()
        .map_err(|error| refuse(&Diagnostic::error(format!("cannot make the run's folder: {error}")), None))?;
    Ok(kept.insert(made).path().to_owned())
}
