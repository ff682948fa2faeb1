//! One process's turn with a run. All that can be refused is refused before the first step.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;

use super::{Audience, Launch, Origin, Refused, Surroundings, Terms, file, note, scratch_folder};
use crate::adapters::secrets;
use crate::adapters::store::{Lease, Record, Setup, Store};
use crate::machine::{Ending, Event, Millis, Report, Resumption, Run, Settings, Status};
use crate::program::Catalog;
use crate::runtime::{Journal, Person, Start, Unkept};
use crate::syntax::text::printable;
use crate::syntax::{Diagnostic, Source};

/// How often a stored run looks for a request to cancel it.
const CANCEL_POLL: Duration = Duration::from_millis(250);

pub struct Session {
    pub id: String,
    pub launch: Launch,
    origin: Origin,
    state: State,
}

enum State {
    /// With the folder of a run that is not stored.
    New(Option<Store>, Option<TempDir>),
    /// With the time at which the run first started.
    Resumed(Box<(Lease, Run)>, Resumption, i64),
}

pub struct Conclusion {
    pub id: String,
    pub ending: Ending,
    /// The text that the ending's diagnostic is about.
    pub source: Source,
    pub is_stored: bool,
}

pub fn new_id() -> String {
    format!("{:012x}", fastrand::u64(..1 << 48))
}

pub fn open_store() -> Result<Store, Refused> {
    let chosen = std::env::var_os("PLAYBOOKS_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let home = chosen
        .or_else(|| Some(dirs::data_local_dir()?.join("playbooks")))
        .and_then(|home| std::path::absolute(home).ok());
    let homeless =
        Diagnostic::error("there is no folder to store runs in").hint("set `PLAYBOOKS_HOME`, or pass `--no-store`");
    Ok(Store::open(&home.ok_or(homeless)?)?)
}

impl Session {
    /// `message` is the user's first.
    pub fn new(
        id: String,
        mut launch: Launch,
        origin: Origin,
        mut store: Option<Store>,
        message: Option<&str>,
    ) -> Result<Self, Refused> {
        launch.entry(&origin)?;
        let mut scratch = None;
        launch.supply(&id, message, || match &store {
            Some(store) => Ok(store.folder(&id)?),
            None => scratch_folder(&mut scratch),
        })?;
        if let Some(store) = &mut store {
            store.keep_out(launch.secrets.clone());
            if let Some(memory) = &mut launch.settings.memory {
                *memory = store.memory(&file::real(&origin.files[0]).to_string_lossy())?;
            }
        }
        Ok(Self { id, launch, origin, state: State::New(store, scratch) })
    }

    /// Enters the folder that the run started in. `terms` are laid over those that it had.
    pub fn resume(
        store: Store,
        record: &Record,
        terms: &Terms,
        audience: Audience,
        resumption: Resumption,
    ) -> Result<Self, Refused> {
        let mut lease = store.take_up(&record.id)?;
        let stored = lease.store().stored(record)?;
        let Origin { folder, library, .. } = Origin::read(stored.origin)?;
        std::env::set_current_dir(&folder).map_err(|error| {
            Diagnostic::error(format!("cannot enter {}, where the run started: {error}", folder.display()))
                .hint("make that folder again")
        })?;
        let mut surroundings = Surroundings::of(Path::new(&record.file), library.as_deref())?;
        if !stored.program.source.servers.is_empty() {
            surroundings.servers()?;
        }
        lease.store().keep_out(secrets(&stored.program, &surroundings.environment));
        let (program, old, run) = lease.restore()?;
        let mut origin = Origin::read(lease.origin()?)?;
        origin.terms.model.clone_from(&record.model);
        origin.terms = terms.over(origin.terms);
        let mut launch = Launch::around(program, surroundings, &origin, audience)?;
        launch.settings = Settings {
            variables: old.variables,
            started: old.started,
            memory: old.memory,
            is_served: old.is_served,
            ..launch.settings
        };
        lease.describe(Setup { file: record.file.clone(), ..setup(&launch, &origin)? });
        for (_, event) in if record.status == "crashed" { lease.last_events()? } else { Vec::new() } {
            if let Event::Said { text, .. } = event {
                note(&format!("said just before the crash: {}", printable(&text)));
            }
        }
        let state = State::Resumed(Box::new((lease, run)), resumption, record.started_ms);
        Ok(Self { id: record.id.clone(), launch, origin, state })
    }

    /// Drives the run, with its servers connected, until it ends or `stop` says how it ends.
    pub async fn run(
        self,
        person: &mut impl Person,
        stop: impl Future<Output = Ending>,
    ) -> Result<Conclusion, Refused> {
        let (servers, mut stop) = (self.launch.servers.clone(), std::pin::pin!(stop));
        let connected = tokio::select! {
            biased;
            ending = &mut stop => Err(ending),
            catalog = servers.connect() => catalog.map_err(|error| Ending::failed(*error)),
        };
        let conclusion = match connected {
            Ok(catalog) => self.drive(&catalog, person, stop).await,
            Err(ending) => {
                let Self { id, launch: Launch { program, .. }, .. } = self;
                let events = [Event::RunStarted { run: id.clone() }, ending.event(&program.source, 0, None)];
                events.iter().try_for_each(|event| person.observe(event)).and_then(|()| person.flush()).ok();
                Ok(Conclusion { id, ending, source: program.source, is_stored: false })
            }
        };
        servers.close().await;
        conclusion
    }

    async fn drive(
        self,
        catalog: &Catalog,
        person: &mut impl Person,
        stop: impl Future<Output = Ending>,
    ) -> Result<Conclusion, Refused> {
        let Self { id, mut launch, origin, state } = self;
        let (start, mut lease, _scratch) = match state {
            State::New(store, scratch) => {
                launch = launch.learn(catalog)?;
                let entry = launch.entry(&origin)?;
                launch.warn(&entry);
                let setup = store.as_ref().map(|_| setup(&launch, &origin)).transpose()?;
                let lease = store.zip(setup).map(|(store, setup)| store.begin(&id, &launch.program, setup));
                let report = Report::Started { run: id.clone(), entry };
                (Start { run: Run::default(), report, elapsed: 0 }, lease.transpose()?, scratch)
            }
            State::Resumed(held, resumption, started_ms) => {
                let elapsed = Millis::try_from(jiff::Timestamp::now().as_millisecond() - started_ms).unwrap_or(0);
                (Start { run: held.1, report: Report::Resumed(resumption), elapsed }, Some(held.0), None)
            }
        };
        let request = lease.as_ref().map(Lease::cancellation);
        let cancelled = async {
            while !request.as_ref().is_some_and(|request| request.exists()) {
                tokio::time::sleep(CANCEL_POLL).await;
            }
        };
        let stop = async {
            tokio::select! {
                biased;
                ending = stop => ending,
                () = cancelled => Ending::CANCELLED,
            }
        };
        let journal: &mut dyn Journal = match &mut lease {
            Some(lease) => lease,
            None => &mut Unkept,
        };
        let runtime = Arc::new(launch.runtime());
        let ending = runtime.clone().run(start, journal, person, stop).await;
        let is_stored = lease.is_some_and(|lease| lease.is_stored());
        Ok(Conclusion { id, ending, source: runtime.program.source.clone(), is_stored })
    }
}

impl Conclusion {
    /// What went wrong, with ANSI colours if `styled`.
    pub fn report(&self, styled: bool) -> Option<String> {
        let diagnostic = self.ending.diagnostic.as_ref()?;
        Some(diagnostic.render(diagnostic.span.map(|_| &self.source), styled))
    }

    pub fn way_on(&self) -> Option<String> {
        if self.ending.status == Status::Waiting {
            return Some("the run is waiting, and its server goes on with it".to_owned());
        }
        (self.is_stored && self.ending.is_resumable).then(|| format!("to go on: playbooks resume {}", self.id))
    }
}

fn setup(launch: &Launch, origin: &Origin) -> Result<Setup, Refused> {
    let file = file::real(&origin.files[0]).to_string_lossy().into_owned();
    let origin = serde_json::to_value(origin).map_err(|error| {
        Diagnostic::error(format!("cannot store the run: {error}")).hint("rename the folder, or pass `--no-store`")
    })?;
    Ok(Setup { file, model: launch.model(), origin })
}
