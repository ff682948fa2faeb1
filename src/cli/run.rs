//! `playbooks run` and `playbooks resume`.

use std::io::{self, IsTerminal, Read};

use super::arguments::{self, View};
use super::{Exit, block_on, usage};
use crate::host::{Conclusion, Launch, Origin, Refused, Session, file, interruption, new_id, note, open_store};
use crate::machine::{Remedy, Resumption, Status};
use crate::program::{Catalog, EVENT, Program, Value, compile};
use crate::syntax::Diagnostic;
use crate::syntax::text::printable;

pub fn run(arguments: &arguments::Run) -> Result<Exit, Refused> {
    let (view, playbook) = (&arguments.view, arguments.playbook.as_deref());
    if arguments.wants_usage {
        let (program, diagnostics) = compile(file::program(&arguments.file, &arguments.others)?, &Catalog::new());
        return file::accept(&diagnostics, &program.source).and_then(|()| usage::show(&program, playbook));
    }
    let (source, surroundings) = file::open(&arguments.file, &arguments.others)?;
    let files = [std::slice::from_ref(&arguments.file), &arguments.others].concat();
    let mut origin = Origin { playbook: arguments.playbook.clone(), ..Origin::new(files, arguments.terms.clone()) };
    let mut launch = Launch::prepare(source, surroundings, &origin, view.audience())?;
    arguments.event.iter().try_for_each(|_| launch.program.takes_event())?;
    launch.settings.variables.extend(arguments.event.clone().map(|event| (EVENT.to_owned(), event)));
    origin.parameters = launch.program.spelt_out(playbook, &arguments.parameters)?;
    block_on(async {
        if let Err(ending) = view.ask_for_parameters(&launch, &mut origin).await {
            return Ok(ending.status.into());
        }
        launch.entry(&origin)?;
        let store = (!arguments.no_store).then(open_store).transpose()?;
        let message = first_message(&launch.program, arguments.message.as_deref())?;
        drive(Session::new(new_id(), launch, origin, store, message.as_deref())?, view).await
    })
}

pub fn resume(arguments: &arguments::Resume) -> Result<Exit, Refused> {
    let (store, view) = (open_store()?, &arguments.view);
    let record = store.find(&arguments.run)?;
    let remedy = arguments.retry.then_some(Remedy::Retry).or(arguments.skip.then_some(Remedy::Skip));
    let resumption = Resumption { text: arguments.answer.clone(), remedy, is_automatic: false };
    block_on(drive(Session::resume(store, &record, &arguments.terms, view.audience(), resumption)?, view))
}

async fn drive(session: Session, view: &View) -> Result<Exit, Refused> {
    Ok(conclude(&session.run(&mut view.console(None), interruption()).await?))
}

/// `message`, after all of the piped input if the program takes that.
pub fn first_message(program: &Program, message: Option<&str>) -> Result<Option<String>, Refused> {
    if !program.takes_input {
        return Ok(message.map(str::to_owned));
    }
    let mut piped = String::new();
    if !io::stdin().is_terminal() {
        let read = io::stdin().take(Value::MAX_BYTES as u64 + 1).read_to_string(&mut piped);
        read.map_err(|error| Diagnostic::error(format!("cannot read the input: {error}")).hint("give it UTF-8 text"))?;
    }
    let parts = [piped.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']), message.unwrap_or_default()];
    let parts: Vec<&str> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
}

pub fn conclude(conclusion: &Conclusion) -> Exit {
    let ending = &conclusion.ending;
    let report = match (&ending.diagnostic, ending.status) {
        (Some(reason), Status::Skipped) => Some(format!("skipped: {}", printable(&reason.message))),
        (None, Status::Cancelled) => Some("the run was cancelled".to_owned()),
        _ => conclusion.report(true),
    };
    report.into_iter().chain(conclusion.way_on()).for_each(|line| note(&line));
    ending.status.into()
}
