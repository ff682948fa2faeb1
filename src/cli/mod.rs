//! The command. It shows the events, and holds no rule of the language.

mod arguments;
mod chat;
mod check;
mod console;
mod editor;
mod explain;
mod overview;
mod piped;
mod run;
mod runs;
mod terminal;
mod testing;
mod usage;
mod wiki;
mod words;

use std::io::Write;
use std::process::ExitCode;

use arguments::{Chat, Command, Mcp, Resume, Run, Serve};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::host::{Library, Refused, note};
use crate::machine::Status;
use crate::server::{mcp, serve};
use crate::syntax::{Diagnostic, Source};

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Done = 0,
    Failed = 1,
    /// Bad usage or a bad program: nothing ran.
    Refused = 2,
    Parked = 3,
    Interrupted = 130,
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Done | Status::Skipped => Self::Done,
            Status::Failed => Self::Failed,
            Status::Parked | Status::Waiting => Self::Parked,
            Status::Interrupted | Status::Cancelled => Self::Interrupted,
        }
    }
}

pub fn main() -> ExitCode {
    let command = words::parse();
    let verbose =
        matches!(&command, Command::Run(Run { view, .. }) | Command::Resume(Resume { view, .. }) | Command::Chat(Chat { view, .. }) if view.verbose)
            .then_some(tracing::Level::DEBUG);
    if let Some(level) = std::env::var("PLAYBOOKS_LOG").ok().and_then(|level| level.parse().ok()).or(verbose) {
        // Only our own messages, since a library's may hold a secret.
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
        let lines = tracing_subscriber::fmt::layer().without_time().with_target(false).with_writer(std::io::stderr);
        tracing_subscriber::registry().with(lines).with(ours).init();
    }
    let exit = match command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Config(arguments::Config::Show { file }) => overview::show(file.as_deref()),
        Command::Resume(arguments) => run::resume(&arguments),
        Command::Runs { json } => runs::list(json),
        Command::Show(arguments) => runs::show(&arguments),
        Command::Cancel { run } => runs::cancel(&run),
        Command::Prune { older_than, unfinished } => runs::prune(older_than, unfinished),
        Command::Docs { path, out } => wiki::write(&path, &out),
        Command::Chat(arguments) => chat::chat(&arguments),
        Command::Mcp(Mcp { path, port, address, terms }) => Library::read(&path).and_then(|library| {
            block_on(mcp::serve(library, terms, port.map(|port| (&address, port)))).map(|()| Exit::Done)
        }),
        Command::Serve(Serve { path, port, address, max_runs, terms }) => {
            serve(&path, &address, port, terms, max_runs.get().into()).map(|()| Exit::Done)
        }
        Command::Test(arguments) => testing::test(&arguments),
        Command::Check(arguments) => check::check(&arguments),
    };
    ExitCode::from(exit.inspect_err(|refused| note(refused.styled())).unwrap_or(Exit::Refused) as u8)
}

/// Drives `work` to its end.
fn block_on<T>(work: impl Future<Output = Result<T, Refused>>) -> Result<T, Refused> {
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let executor = executor.map_err(|error| Diagnostic::error(format!("cannot start: {error}")))?;
    let result = executor.block_on(work);
    // A lookup of a host's name cannot be called off, and is not worth waiting for.
    executor.shutdown_background();
    result
}

/// Writes a line to stdout. Nobody may be reading any more, as under `head`.
fn print(line: &str) {
    writeln!(anstream::stdout(), "{line}").ok();
}

fn report(diagnostic: &Diagnostic, source: Option<&Source>) {
    note(&diagnostic.render(source, true));
}
