//! The command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::ArgAction::Set;
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};

/// Runs Markdown procedures for AI agents. The runtime keeps the place; the model only judges.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0 done, 1 failed, 2 bad usage or program, 3 parked, 130 interrupted")]
pub enum Command {
    /// Run a program
    #[command(
        override_usage = "playbooks run <FILE>... [--PARAMETER <VALUE>]... [OPTIONS]",
        after_help = "Any other option gives a value to a parameter of the playbook that starts. \
                      If a parameter has the name of an option above, put it after `--`."
    )]
    Run(Run),
    /// Report what is wrong with programs, and run nothing
    Check(Check),
    /// Look at the settings
    #[command(subcommand)]
    Config(Config),
}

#[derive(Subcommand)]
pub enum Config {
    /// Show each setting, and where it comes from
    Show {
        /// The program that they would apply to
        file: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Run {
    /// The program, a .md or .pb file
    pub file: PathBuf,
    /// More files, whose agents join the program
    #[arg(value_name = "MORE")]
    pub others: Vec<PathBuf>,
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
    /// The user's first message, and the program's $startup_message
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// Read no input: park the run if it needs any
    #[arg(long)]
    pub non_interactive: bool,
    /// Leave out progress
    #[arg(long)]
    pub quiet: bool,
    /// Show what agents send each other
    #[arg(long, value_name = "BOOL", action = Set, default_value_t = false, hide_possible_values = true)]
    pub snoop: bool,
    /// On a terminal, show text as it arrives
    #[arg(long, value_name = "BOOL", action = Set, default_value_t = true, hide_possible_values = true)]
    pub stream: bool,
    /// Log prompts and replies
    #[arg(short, long)]
    pub verbose: bool,
    /// Whether the program's own help was asked for.
    #[arg(skip)]
    pub wants_usage: bool,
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
    /// Read the files as one program, as `run` would
    #[arg(long)]
    pub together: bool,
}

/// Exits with a message if the command line is bad, or asks for help.
pub fn parse() -> Command {
    let mut words = std::env::args_os().peekable();
    let mut ours: Vec<OsString> = words.next().into_iter().collect();
    // A shebang passes the file with no command before it.
    let is_file = |word: &OsString| {
        !["check", "config", "help"].iter().any(|command| word == command) && Path::new(word).is_file()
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
                    let message = format!(
                        "`--{name}` is not an option of `run`, and as a parameter it needs a value, such as `true`"
                    );
                    Command::command().error(ErrorKind::UnknownArgument, message).exit()
                };
                parameters.push((name.to_owned(), value));
            }
            _ => ours.push(word),
        }
    }
    parameters
}
