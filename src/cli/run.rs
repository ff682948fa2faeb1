//! `playbooks run` and `playbooks resume`. All that can be refused is refused before the first step.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;

use super::arguments::{self, View};
use super::launch::{Launch, Origin, real, scratch_folder};
use super::piped::Piped;
use super::remark::{DIM, Remarks};
use super::surroundings::Surroundings;
use super::terminal::Terminal;
use super::{Exit, Refused, block_on, file, note, refuse, report, runs, usage};
use crate::adapters::secrets;
use crate::adapters::store::{Lease, Setup};
use crate::machine::{Ending, Event, Millis, Remedy, Report, Resumption, Run, Settings, Status};
use crate::program::{Catalog, Program, compile};
use crate::runtime::{Journal, Person, Start, Unkept};
use crate::syntax::Diagnostic;
use crate::syntax::text::printable;

/// How often a stored run looks for a request to cancel it.
const CANCEL_POLL: Duration = Duration::from_millis(250);

pub fn run(arguments: &arguments::Run) -> Result<Exit, Refused> {
    let (program, mut warnings) = compile(file::program(&arguments.file, &arguments.others)?, &Catalog::new());
    if warnings.errors() > 0 {
        file::show(&warnings, &program.source)?;
    }
    if arguments.wants_usage {
        return usage::show(&program, arguments.playbook.as_deref());
    }
    let (view, id) = (&arguments.view, format!("{:012x}", fastrand::u64(..1 << 48)));
    let mut launch =
        Launch::prepare(program, Surroundings::of(&arguments.file)?, &arguments.terms, !view.non_interactive)?;
    let mut origin = Origin {
        folder: std::env::current_dir().unwrap_or_default(),
        files: [std::slice::from_ref(&arguments.file), &arguments.others].concat(),
        playbook: arguments.playbook.clone(),
        parameters: launch.program.spelt_out(arguments.playbook.as_deref(), &arguments.parameters)?,
        terms: arguments.terms.clone(),
    };
    launch.ask_for_parameters(&mut origin);
    let mut entry = launch.entry(&origin)?;
    let mut store = (!arguments.no_store).then(runs::open).transpose()?;
    let mut scratch = None;
    launch.supply(&id, arguments.message.as_deref(), || match &store {
        Some(store) => Ok(store.folder(&id)?),
        None => scratch_folder(&mut scratch),
    })?;
    if let Some(store) = &mut store {
        store.keep_out(launch.secrets.clone());
        if let Some(memory) = &mut launch.settings.memory {
            *memory = store.memory(&real(&arguments.file).to_string_lossy())?;
        }
    }
    with_servers(launch, &id, view, async |mut launch, catalog, stop| {
        // With remote agents, the warnings wait for the reading that knows their tools.
        if !catalog.is_empty() {
            (launch.program, warnings) = compile(launch.program.source, &catalog);
        }
        file::show(&warnings, &launch.program.source)?;
        if !catalog.is_empty() {
            entry = launch.entry(&origin)?;
        }
        launch.warn_of_idle_levels();
        if let Some(agent) = launch.listener(&entry) {
            let name = printable(&agent.name);
            note(&format!(
                "{DIM}Nothing has a start trigger, so {name} is listening. `--playbook NAME` starts a playbook.{DIM:#}"
            ));
        }
        let lease =
            store.map(|store| store.begin(&id, &launch.program, setup(&launch, &origin)?).map_err(Refused::from));
        let start = Start { run: Run::default(), report: Report::Started { run: id.clone(), entry }, elapsed: 0 };
        let lease = lease.transpose()?;
        Ok(drive(launch, &id, start, lease, view, stop).await)
    })
}

pub fn resume(arguments: &arguments::Resume) -> Result<Exit, Refused> {
    let (store, view) = (runs::open()?, &arguments.view);
    let record = store.find(&arguments.run)?;
    let mut lease = store.take_up(&record.id)?;
    let stored = lease.store().stored(&record)?;
    let origin = runs::origin(stored.origin)?;
    std::env::set_current_dir(&origin.folder).map_err(|error| {
        let error =
            Diagnostic::error(format!("cannot enter {}, where the run started: {error}", origin.folder.display()));
        refuse(&error.hint("make that folder again"), None)
    })?;
    let surroundings = Surroundings::of(Path::new(&record.file))?;
    lease.store().keep_out(secrets(&stored.program, &surroundings.environment));
    let (program, old, run) = lease.restore()?;
    let mut origin = runs::origin(lease.origin()?)?;
    origin.terms.model.clone_from(&record.model);
    origin.terms = arguments.terms.over(origin.terms);
    let mut launch = Launch::prepare(program, surroundings, &origin.terms, !view.non_interactive)?;
    launch.settings =
        Settings { variables: old.variables, started: old.started, memory: old.memory, ..launch.settings };
    lease.describe(Setup { file: record.file.clone(), ..setup(&launch, &origin)? });
    for (_, event) in if record.status == "crashed" { lease.last_events()? } else { Vec::new() } {
        if let Event::Said { text, .. } = event {
            note(&format!("{DIM}said just before the crash:{DIM:#} {}", printable(&text)));
        }
    }
    let remedy = arguments.retry.then_some(Remedy::Retry).or(arguments.skip.then_some(Remedy::Skip));
    let report = Report::Resumed(Resumption { text: arguments.answer.clone(), remedy });
    with_servers(launch, &record.id, view, async |launch, _, stop| {
        let elapsed = Millis::try_from(jiff::Timestamp::now().as_millisecond() - record.started_ms).unwrap_or(0);
        Ok(drive(launch, &record.id, Start { run, report, elapsed }, Some(lease), view, stop).await)
    })
}

fn setup(launch: &Launch, origin: &Origin) -> Result<Setup, Refused> {
    let file = real(&origin.files[0]).to_string_lossy().into_owned();
    let origin = serde_json::to_value(origin).map_err(|error| {
        refuse(
            &Diagnostic::error(format!("cannot store the run: {error}"))
                .hint("rename the folder, or pass `--no-store`"),
            None,
        )
    })?;
    Ok(Setup { file, model: launch.model(), origin })
}

type Stop = futures::future::LocalBoxFuture<'static, Ending>;

/// Connects to the program's servers for as long as `work` takes.
fn with_servers(
    launch: Launch,
    id: &str,
    view: &View,
    work: impl AsyncFnOnce(Launch, Catalog, Stop) -> Result<Exit, Refused>,
) -> Result<Exit, Refused> {
    let servers = launch.servers.clone();
    block_on(async {
        let mut stop = interruption().boxed_local();
        let connected = tokio::select! {
            biased;
            ending = &mut stop => Err(ending),
            catalog = servers.connect() => catalog.map_err(|error| Ending::failed(*error)),
        };
        let exit = match connected {
            Ok(catalog) => work(launch, catalog, stop).await,
            Err(ending) => {
                let mut person = Piped::new(Remarks::new(false, false), view.json);
                let events = [Event::RunStarted { run: id.to_owned() }, ending.event(&launch.program.source, 0, None)];
                events.iter().try_for_each(|event| person.observe(event)).and_then(|()| person.flush()).ok();
                Ok(conclude(&ending, &launch.program, None))
            }
        };
        servers.close().await;
        exit
    })
}

async fn drive(launch: Launch, id: &str, start: Start, mut lease: Option<Lease>, view: &View, stop: Stop) -> Exit {
    let request = lease.as_ref().map(Lease::cancellation);
    let cancelled = async {
        while !request.as_ref().is_some_and(|request| request.exists()) {
            tokio::time::sleep(CANCEL_POLL).await;
        }
        Ending::CANCELLED
    };
    let cancelled = std::pin::pin!(cancelled);
    let stop = futures::future::select(stop, cancelled).map(|first| first.factor_first().0);
    let (runtime, remarks) = (Arc::new(launch.runtime()), Remarks::new(!view.quiet, view.snoop));
    let journal: &mut dyn Journal = match &mut lease {
        Some(lease) => lease,
        None => &mut Unkept,
    };
    let is_capable = io::stdout().is_terminal() && std::env::var("TERM").as_deref() != Ok("dumb");
    let ending = if runtime.settings.attended && is_capable && !view.json {
        runtime.clone().run(start, journal, &mut Terminal::new(remarks, view.stream), stop).await
    } else {
        runtime.clone().run(start, journal, &mut Piped::new(remarks, view.json), stop).await
    };
    conclude(&ending, &runtime.program, lease.filter(Lease::is_stored).map(|_| id))
}

/// `stored` is the run's id, if it can be found again.
fn conclude(ending: &Ending, program: &Program, stored: Option<&str>) -> Exit {
    match (&ending.diagnostic, ending.status) {
        (Some(reason), Status::Skipped) => note(&format!("skipped: {}", printable(&reason.message))),
        (Some(diagnostic), _) => report(diagnostic, diagnostic.span.map(|_| &program.source)),
        (None, Status::Cancelled) => note("the run was cancelled"),
        (None, _) => {}
    }
    if let Some(id) = stored.filter(|_| ending.is_resumable) {
        note(&format!("to go on: playbooks resume {id}"));
    }
    ending.status.into()
}

/// Ends with Ctrl-C, or with a signal that asks the process to stop.
pub async fn interruption() -> Ending {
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
