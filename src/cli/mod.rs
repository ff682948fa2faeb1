//! The command. It chooses the adapters and shows the events, and holds no rule of the language.

mod arguments;
mod check;
mod config;
mod editor;
mod explain;
mod file;
mod models;
mod overview;
mod piped;
mod remark;
mod run;
mod surroundings;
mod terminal;
mod usage;

use std::io::Write;
use std::process::ExitCode;

use arguments::Command;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::machine::Status;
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
            Status::Done => Self::Done,
            Status::Failed => Self::Failed,
            Status::Parked => Self::Parked,
            Status::Interrupted => Self::Interrupted,
        }
    }
}

/// Proof that the user has been told why the command will not go on.
struct Refused;

pub fn main() -> ExitCode {
    let command = arguments::parse();
    let verbose = matches!(&command, Command::Run(run) if run.verbose).then_some(tracing::Level::DEBUG);
    if let Some(level) = std::env::var("PLAYBOOKS_LOG").ok().and_then(|level| level.parse().ok()).or(verbose) {
        // Only our own messages, since a library's may hold a secret.
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
        let lines = tracing_subscriber::fmt::layer().without_time().with_target(false).with_writer(std::io::stderr);
        tracing_subscriber::registry().with(lines).with(ours).init();
    }
    let exit = match command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Config(arguments::Config::Show { file }) => overview::show(file.as_deref()),
        Command::Check(arguments) => check::check(&arguments),
    };
    ExitCode::from(exit.unwrap_or(Exit::Refused) as u8)
}

/// Writes a line to stderr, in colour if that is a terminal. A failure has nowhere to be reported.
fn note(line: &str) {
    writeln!(anstream::stderr(), "{line}").ok();
}

fn report(diagnostic: &Diagnostic, source: Option<&Source>) {
    note(&diagnostic.render(source, true));
}

fn refuse(diagnostic: &Diagnostic, source: Option<&Source>) -> Refused {
    report(diagnostic, source.filter(|_| diagnostic.span.is_some()));
    Refused
}
