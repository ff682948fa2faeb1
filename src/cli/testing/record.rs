//! `playbooks test --record`.

use std::path::{Path, PathBuf};

use super::subject::{self, Subject};
use crate::cases::{Case, Mode, Stage, obstacle, recorded, topped_up, transcript};
use crate::cli::arguments::Test;
use crate::cli::piped::Piped;
use crate::cli::{Exit, report, run};
use crate::host::file::{self, real};
use crate::host::remark::Remarks;
use crate::host::{Audience, Launch, Origin, Refused, interruption, note, open_store, refuse, scratch_folder};
use crate::machine::{Event, Millis, Status};
use crate::program::{Program, RUN, Value};
use crate::runtime::Secrets;
use crate::syntax::text::printable;
use crate::syntax::{Diagnostic, Severity, Source};

pub async fn record(arguments: &Test) -> Result<Exit, Refused> {
    let is_single = arguments.case.is_some()
        || arguments.from.is_some()
        || arguments.playbook.is_some()
        || !arguments.arg.is_empty();
    let program = Some(&arguments.paths[..]).filter(|paths| paths.len() == 1).map(|paths| &paths[0]);
    let program = program.filter(|path| !path.is_dir() && !subject::is_case(path));
    let name = arguments.case.as_deref();
    if name.is_some_and(|name| name.is_empty() || name.contains(['.', '/', '\\'])) || is_single && program.is_none() {
        let error = Diagnostic::error("a new case needs one program, and a name with no `.` or `/`");
        return Err(refuse(&error.hint("write it as in `playbooks test shop.md --record --case refund`"), None));
    }
    let mut paths = arguments.paths.iter().map(|path| subject::cases(path)).collect::<Result<Vec<_>, _>>()?.concat();
    if let Some(program) = program.filter(|_| is_single || paths.is_empty()) {
        let path = subject::case_path(program, name);
        if !path.exists() {
            return new_case(&path, program, arguments).await;
        }
        if arguments.from.is_some() || arguments.playbook.is_some() || !arguments.arg.is_empty() {
            let error = Diagnostic::error(format!("{} exists", path.display()));
            return Err(refuse(&error.hint("name another case with `--case`, or delete that one"), None));
        }
        paths = vec![path];
    }
    if paths.is_empty() {
        return Err(refuse(&Diagnostic::error("found no case").hint("name the program to record a first one"), None));
    }
    for path in paths {
        let exit = live(&path, Subject::load(&path)?, false, arguments).await?;
        if exit != Exit::Done {
            return Ok(exit);
        }
    }
    Ok(Exit::Done)
}

async fn new_case(path: &Path, program: &Path, arguments: &Test) -> Result<Exit, Refused> {
    let asked = |case, playbook, parameters: &[(String, Value)]| Case {
        playbook,
        args: parameters.iter().cloned().collect(),
        ..case
    };
    let Some(run) = &arguments.from else {
        let case = asked(Case::default(), arguments.playbook.clone(), &arguments.arg);
        return live(path, Subject::new(program.to_owned(), case)?, true, arguments).await;
    };
    let (store, mut events) = (open_store()?, Vec::new());
    let record = store.find(run)?;
    let stored = store.stored(&record)?;
    store.events(&record, |at, event| events.push((at, event)))?;
    let is_other = Path::new(&record.file).file_name() != real(program).file_name();
    if let Some(problem) = obstacle(&events).or(is_other.then_some("is of another program")) {
        let error = Diagnostic::error(format!("run {} {problem}, so it cannot be this case", record.id));
        return Err(refuse(&error.hint("name another run, or record a live one by leaving out `--from`"), None));
    }
    let origin = Origin::read(stored.origin)?;
    let folder = real(program).with_file_name("");
    let relative = |other: &PathBuf| {
        let other = real(&origin.folder.join(other));
        other.strip_prefix(&folder).unwrap_or(&other).to_string_lossy().into_owned()
    };
    let case = Case {
        files: origin.files[1..].iter().map(relative).collect(),
        ..Case::begin(&stored.program, &stored.settings)
    };
    let subject = Subject::new(program.to_owned(), asked(case, origin.playbook, &origin.parameters))?;
    // The run is replayed as it was, so that an incident can be recorded after its fix.
    save(path, &stored.program, &subject.case, &events, &Secrets::default()).await
}

/// Plays the case, with the real world behind it.
async fn live(path: &Path, subject: Subject, is_new: bool, arguments: &Test) -> Result<Exit, Refused> {
    let Subject { mut case, files, program } = subject;
    let (_, surroundings) = file::open(&files[0], &files[1..])?;
    let mut launch =
        Launch::around(program, surroundings, &Origin::new(files, arguments.terms.clone()), Audience::Input)?;
    let (servers, mut scratch, mut secrets) = (launch.servers.clone(), None, Secrets::default());
    launch.secrets.iter().for_each(|(_, secret)| secrets.add(secret));
    let work = async {
        let mut stop = std::pin::pin!(interruption());
        let connected = tokio::select! {
            _ = &mut stop => return Ok(Exit::Interrupted),
            connected = servers.connect() => connected,
        };
        match connected {
            Ok(catalog) => launch = launch.learn(&catalog)?,
            // The case may have every answer that the server would give.
            Err(error) if !is_new => {
                report(&Diagnostic { severity: Severity::Warning, ..*error }, Some(&launch.program.source))
            }
            Err(error) => return Err(refuse(&error, Some(&launch.program.source))),
        }
        if is_new {
            let message = run::first_message(&launch.program, None)?;
            launch.supply("test", message.as_deref(), || scratch_folder(&mut scratch))?;
        }
        let begun = Case::begin(&launch.program, &launch.settings);
        if is_new {
            case = Case { playbook: case.playbook, args: case.args, ..begun };
        } else {
            case.tools = begun.tools;
            if launch.program.mentions(RUN) {
                case = case.moved(Some(&scratch_folder(&mut scratch)?.to_string_lossy()));
            }
        }
        let runtime = launch.runtime();
        let mut stage =
            Stage::new(&runtime.program, &case).map_err(|error| refuse(&error, Some(&runtime.program.source)))?;
        (stage.settings.budget, stage.settings.artifact_bytes) =
            (runtime.settings.budget, runtime.settings.artifact_bytes);
        let mut person = Piped::new(Remarks::new(false, false), false);
        let played = stage.play_until(&case, Mode::Fill(&runtime), &mut person, stop).await;
        let is_expected =
            |event| transcript::line(event).is_some_and(|line| case.transcript.iter().any(|old| old.contains(&line)));
        let (problem, exit) = match (played.gap, played.events.last()) {
            (Some(gap), _) => (*gap, Exit::Failed),
            (_, Some((_, last @ Event::RunEnded { status: Status::Parked, reason, .. }))) if !is_expected(last) => {
                (Diagnostic::error(reason.clone().unwrap_or_default()), Exit::Parked)
            }
            _ => return save(path, &runtime.program, &case, &played.events, &secrets).await,
        };
        report(&problem, problem.span.map(|_| &runtime.program.source));
        note("the case keeps the answers so far, and `--record` goes on from there");
        keep(path, topped_up(case, &played.events), &secrets).map(|()| exit)
    };
    let exit = work.await;
    servers.close().await;
    exit
}

async fn save(
    path: &Path,
    program: &Program,
    blank: &Case,
    events: &[(Millis, Event)],
    secrets: &Secrets,
) -> Result<Exit, Refused> {
    let (case, is_faithful) =
        recorded(program, blank, events).await.map_err(|gap| refuse(&gap, Some(&program.source)))?;
    if !is_faithful {
        note("warning: the replay does not do quite what the run did, so read the case's transcript");
    }
    if let Some((_, Event::RunEnded { status: status @ (Status::Failed | Status::Parked), reason: Some(reason), .. })) =
        events.last()
    {
        note(&format!(
            "warning: the case expects the run to end as {}: {}",
            status.name(),
            printable(&secrets.text(reason))
        ));
    }
    keep(path, case, secrets).map(|()| Exit::Done)
}

/// A file that says the same already is left as it is, with its comments.
fn keep(path: &Path, case: Case, secrets: &Secrets) -> Result<(), Refused> {
    let text = secrets.text(&case.moved(None).to_string());
    let read = |text: &str| Case::parse(&Source::new(path.display().to_string(), text));
    read(&text).map_err(|error| Box::new(Diagnostic { span: None, ..*error }))?;
    if std::fs::read_to_string(path).is_ok_and(|old| read(&old).is_ok_and(|old| old.to_string() == text)) {
        note(&format!("{} is unchanged", path.display()));
    } else {
        file::write(path, &text)?;
        note(&format!("wrote {}", path.display()));
    }
    Ok(())
}
