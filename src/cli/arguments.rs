//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser};

/// Runs Markdown procedures for AI agents. The runtime keeps the place; the model only judges.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0 done, 1 failed, 2 bad usage or program, 3 parked, 130 interrupted")]
pub enum Command {
    /// Run a program
    #[command(
        override_usage = "playbooks run <FILE> [--PARAMETER <VALUE>]... [OPTIONS]",
        after_help = "Any other option gives a value to a parameter of the playbook that starts. \
                      If a parameter has the name of an option above, put it after `--`."
    )]
    Run(Run),
    /// Report what is wrong with programs, and run nothing
    Check(Check),
}

#[derive(Args)]
pub struct Run {
    /// The program, a .md or .pb file
    pub file: PathBuf,
    /// Start this playbook, and not those with a start trigger
    #[arg(long, value_name = "NAME")]
    pub playbook: Option<String>,
    /// The model that judges prose steps [env: PLAYBOOKS_MODEL]
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
    /// Print each event as a line of JSON
    #[arg(long)]
    pub json: bool,
    /// Let the model call this without approval: `tool`, `Agent.tool` or `Agent.*`
    #[arg(long, value_name = "TOOL")]
    pub allow: Vec<String>,
    /// Park the run after this many model requests with no word from a person [default: 200]
    #[arg(long, value_name = "N")]
    pub max_requests: Option<u32>,
    #[arg(skip)]
    pub parameters: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Check {
    /// Programs, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Show whether each step is exact or prose, and what it calls
    #[arg(long)]
    pub explain: bool,
}

/// Exits with a message if the command line is bad, or asks for help.
pub fn parse() -> Command {
    let mut words = std::env::args_os();
    let mut ours: Vec<OsString> = words.by_ref().take(2).collect();
    let parameters =
        if ours.get(1).is_some_and(|word| word == "run") { sift(&mut words, &mut ours) } else { Vec::new() };
    match Command::parse_from(ours.into_iter().chain(words)) {
        Command::Run(run) => Command::Run(Run { parameters, ..run }),
        other => other,
    }
}

/// Moves the words of `run` to `ours`, but for the program's own `--name value` pairs.
fn sift(words: &mut impl Iterator<Item = OsString>, ours: &mut Vec<OsString>) -> Vec<(String, String)> {
    let options = Run::augment_args(clap::Command::default());
    let is_option =
        |name: &str| name == "help" || options.get_arguments().any(|option| option.get_long() == Some(name));
    let (mut parameters, mut past_options) = (Vec::new(), false);
    while let Some(word) = words.next() {
        let flag = word.to_str().and_then(|word| word.strip_prefix("--"));
        match flag.map(|flag| flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)))) {
            Some(("", None)) => past_options = true,
            Some((name, value)) if past_options || !is_option(name) => {
                let next = || words.next()?.into_string().ok().filter(|value| !value.starts_with("--"));
                let Some(value) = value.map(str::to_owned).or_else(next) else {
                    let message = format!("`--{name}` is not an option of `run`, and as a parameter it has no value");
                    Command::command().error(ErrorKind::UnknownArgument, message).exit()
                };
                parameters.push((name.to_owned(), value));
            }
            _ => ours.push(word),
        }
    }
    parameters
}
