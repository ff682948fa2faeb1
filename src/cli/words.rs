//! Reading the command line, on which a program's own parameters stand among our options.

use std::ffi::OsString;
use std::iter::Peekable;
use std::path::Path;

use clap::{Args, CommandFactory, Parser};

use super::arguments::{Command, Run};

/// Exits with a message if the command line is bad, or asks for help.
pub fn parse() -> Command {
    let mut words = std::env::args_os().peekable();
    let mut ours: Vec<OsString> = words.next().into_iter().collect();
    // A shebang passes the file with no command before it.
    let is_file = |word: &OsString| {
        Path::new(word).is_file() && word != "help" && Command::command().find_subcommand(word).is_none()
    };
    if words.next_if(|word| word == "run").is_none() && !words.peek().is_some_and(is_file) {
        return Command::parse_from(ours.into_iter().chain(words));
    }
    ours.push("run".into());
    let parameters = sift(&mut words, &mut ours);
    let others = ours.iter().filter(|word| *word != "--help" && *word != "-h");
    let (wants_usage, command) = (others.clone().count() < ours.len(), Command::try_parse_from(others));
    match command.unwrap_or_else(|_| Command::parse_from(ours)) {
        Command::Run(run) => {
            // A tool that is installed as a link has its imports and settings beside the real file.
            let file = run.file.canonicalize().ok().filter(|_| run.file.is_symlink()).unwrap_or(run.file.clone());
            Command::Run(Run { file, parameters, wants_usage, ..run })
        }
        other => other,
    }
}

/// Moves the words of `run` to `ours`, but for the program's own `--name value` pairs.
fn sift(
    words: &mut Peekable<impl Iterator<Item = OsString>>,
    ours: &mut Vec<OsString>,
) -> Vec<(String, Option<String>)> {
    let options = Run::augment_args(clap::Command::default());
    let is_option =
        |name: &str| name == "help" || options.get_arguments().any(|option| option.get_long() == Some(name));
    let (mut parameters, mut past_options) = (Vec::new(), false);
    while let Some(word) = words.next() {
        let flag = word.to_str().and_then(|word| word.strip_prefix("--"));
        match flag.map(|flag| flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)))) {
            Some(("", None)) => past_options = true,
            Some((name, value)) if past_options || !is_option(name) => {
                let next = || {
                    words
                        .next_if(|word| word.to_str().is_some_and(|value| !value.starts_with("--")))?
                        .into_string()
                        .ok()
                };
                parameters.push((name.to_owned(), value.map(str::to_owned).or_else(next)));
            }
            _ => ours.push(word),
        }
    }
    parameters
}
