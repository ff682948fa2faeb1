//! `playbooks run`. All that can be refused is refused before the first step.

use std::io::{self, IsTerminal, Read};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;

use super::arguments::Run;
use super::config::Config;
use super::models::{self, Endpoints};
use super::piped::Piped;
use super::remark::{DIM, Remarks};
use super::surroundings::Surroundings;
use super::terminal::Terminal;
use super::{Exit, Refused, file, note, refuse, report, usage};
use crate::adapters::local::Local;
use crate::adapters::mcp::Servers;
use crate::adapters::openai::OpenAi;
use crate::machine::{Ending, Event, Settings};
use crate::program::{Agent, Catalog, Invocation, Program, STARTUP_MESSAGE, Value, compile};
use crate::runtime::{Person, Runtime};
use crate::syntax::text::{count, printable};
use crate::syntax::{Diagnostic, Diagnostics};

/// How many of the steps that need a model are shown.
const MAX_STEPS_SHOWN: usize = 10;

/// A run that is ready to start, but for its servers.
struct Launch<'a> {
    arguments: &'a Run,
    program: Program,
    warnings: Diagnostics,
    settings: Settings,
    endpoints: Endpoints,
    servers: Arc<Servers>,
    surroundings: Surroundings,
    command_timeout: Duration,
}

pub fn run(arguments: &Run) -> Result<Exit, Refused> {
    let (program, warnings) = compile(file::program(&arguments.file, &arguments.others)?, &Catalog::new());
    if warnings.errors() > 0 {
        file::show(&warnings, &program.source)?;
    }
    if arguments.wants_usage {
        return usage::show(&program, arguments.playbook.as_deref());
    }
    let launch = Launch::prepare(arguments, program, warnings)?;
    let remarks = Remarks::new(!arguments.quiet, arguments.snoop);
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let executor = executor.map_err(|error| refuse(&Diagnostic::error(format!("cannot start: {error}")), None))?;
    let is_capable = io::stdout().is_terminal() && std::env::var("TERM").as_deref() != Ok("dumb");
    let exit = executor.block_on(async {
        let servers = launch.servers.clone();
        let exit = if launch.settings.attended && is_capable && !arguments.json {
            launch.start(Terminal::new(remarks, arguments.stream)).await
        } else {
            launch.start(Piped::new(remarks, arguments.json)).await
        };
        servers.close().await;
        exit
    });
    // A lookup of a host's name cannot be called off, and is not worth waiting for.
    executor.shutdown_background();
    exit
}

impl<'a> Launch<'a> {
    fn prepare(arguments: &'a Run, program: Program, warnings: Diagnostics) -> Result<Self, Refused> {
        let refuse = |error: Box<Diagnostic>| refuse(&error, Some(&program.source));
        let surroundings = Surroundings::of(&arguments.file)?;
        let environment = |name: &str| surroundings.environment.get(name).cloned();
        let config = Config::find(&surroundings)?;
        let endpoints =
            models::endpoints(&program, arguments.model.as_deref(), &config.model, &environment).map_err(refuse)?;
        let takes_input = program.takes_input;
        let startup = takes_input.then(|| startup_message(arguments)).transpose().map_err(refuse)?;
        let settings = Settings {
            variables: startup.map(|message| (STARTUP_MESSAGE.to_owned(), message)).into_iter().collect(),
            first_message: arguments.message.clone().filter(|_| !takes_input),
            interactive: !arguments.non_interactive,
            has_model: !endpoints.is_empty(),
            habits: endpoints.get(&None).map_or(Settings::default().habits, |endpoint| endpoint.habits),
            other_habits: endpoints
                .iter()
                .filter_map(|(name, endpoint)| Some((name.clone()?, endpoint.habits)))
                .collect(),
            artifact_bytes: config.artifact_result_threshold,
            attended: !arguments.non_interactive && io::stdin().is_terminal() && io::stderr().is_terminal(),
            allow: [&config.allow[..], &arguments.allow].concat(),
            max_requests: arguments.max_requests.unwrap_or(config.max_requests()),
        };
        let servers = Arc::new(Servers::new(&program, &surroundings.folder, &environment).map_err(refuse)?);
        let command_timeout = config.command_timeout();
        Ok(Self { arguments, program, warnings, settings, endpoints, servers, surroundings, command_timeout })
    }

    async fn start(mut self, mut person: impl Person) -> Result<Exit, Refused> {
        let id = format!("{:012x}", fastrand::u64(..1 << 48));
        let mut stop = std::pin::pin!(interruption());
        // With remote agents, the warnings wait for the reading that knows their tools.
        if self.program.has_remote_agent() {
            self.entry()?;
            let connected = tokio::select! {
                ending = &mut stop => Err(ending),
                catalog = self.servers.connect() => catalog.map_err(|error| Ending::failed(*error)),
            };
            match connected {
                Ok(catalog) => (self.program, self.warnings) = compile(self.program.source, &catalog),
                Err(ending) => {
                    let events = [Event::RunStarted { run: id }, ending.event(&self.program.source, 0, None)];
                    events.iter().try_for_each(|event| person.observe(event)).and_then(|()| person.flush()).ok();
                    return Ok(conclude(&ending, &self.program));
                }
            }
        }
        file::show(&self.warnings, &self.program.source)?;
        let entry = self.entry()?;
        if let Some(agent) = self.listener(&entry) {
            note(&format!(
                "{DIM}Nothing has a start trigger, so {} is listening. `--playbook NAME` starts a playbook.{DIM:#}",
                printable(&agent.name)
            ));
        }
        let models =
            self.endpoints.into_iter().map(|(name, endpoint)| (name, Box::new(OpenAi::new(endpoint)) as _)).collect();
        let system = Box::new(Local::new(
            &self.program,
            &self.surroundings.folder,
            self.surroundings.environment,
            self.command_timeout,
        ));
        let runtime =
            Arc::new(Runtime { program: self.program, settings: self.settings, models, tools: self.servers, system });
        let ending = runtime.clone().run(id, entry, &mut person, stop).await;
        Ok(conclude(&ending, &runtime.program))
    }

    /// The agent that will listen to the user, if `entry` starts no playbook.
    fn listener(&self, entry: &[Invocation]) -> Option<&Agent> {
        self.program.agents.iter().find(|agent| agent.listen == entry[0].playbook)
    }

    fn entry(&self) -> Result<Vec<Invocation>, Refused> {
        let refuse = |error: &Diagnostic| refuse(error, Some(&self.program.source));
        let entry = self.program.entry(self.arguments.playbook.as_deref(), &self.arguments.parameters);
        let entry = entry.map_err(|error| refuse(&error))?;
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
}

/// All of the piped input and `--message`, or null if there is neither.
fn startup_message(arguments: &Run) -> Result<Value, Box<Diagnostic>> {
    let mut piped = String::new();
    if !io::stdin().is_terminal() {
        let read = io::stdin().take(Value::MAX_BYTES as u64 + 1).read_to_string(&mut piped);
        read.map_err(|error| Diagnostic::error(format!("cannot read the input: {error}")).hint("give it UTF-8 text"))?;
    }
    let parts = [
        piped.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']),
        arguments.message.as_deref().unwrap_or_default(),
    ];
    let parts: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { Ok(Value::Null) } else { Value::from(parts.join("\n\n")).bounded() }
}

fn conclude(ending: &Ending, program: &Program) -> Exit {
    if let Some(diagnostic) = &ending.diagnostic {
        report(diagnostic, diagnostic.span.map(|_| &program.source));
    }
    ending.status.into()
}

/// Ends with Ctrl-C, or with a signal that asks the process to stop.
async fn interruption() -> Ending {
    let mut signals = vec![tokio::signal::ctrl_c().map(|result| result.is_ok()).boxed()];
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let listeners =
            [SignalKind::terminate(), SignalKind::hangup()].into_iter().filter_map(|kind| signal(kind).ok());
        signals.extend(listeners.map(|mut listener| async move { listener.recv().await.is_some() }.boxed()));
    }
    if !futures::future::select_all(signals).await.0 {
        std::future::pending::<()>().await;
    }
    Ending::INTERRUPTED
}
