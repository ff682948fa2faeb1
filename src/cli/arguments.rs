//! The commands and their options.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::ArgAction::Set;
use clap::{Args, Parser, Subcommand};

use crate::host::Terms;
use crate::program::Value;
use crate::server::Address;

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
    /// Replay recorded cases, with no model and no side effects
    Test(Test),
    /// Write a wiki of a folder's playbooks, to read offline
    Docs {
        /// A folder, or one program
        #[arg(value_name = "DIR")]
        path: PathBuf,
        /// Where the pages go
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Find, run and save a folder's playbooks by talking
    Chat(Chat),
    /// Serve public playbooks as MCP tools, over stdio or HTTP
    Mcp(Mcp),
    /// Run a folder's playbooks on schedules and events, with an API and a web page
    Serve(Serve),
    /// List the stored runs, the latest first
    Runs {
        /// Print each as a line of JSON
        #[arg(long)]
        json: bool,
    },
    /// Show what a run did, step by step
    Show(Show),
    /// Go on with a run that parked, failed or crashed
    Resume(Resume),
    /// End a run for good, even one that is running
    Cancel {
        /// An id, the start of one, or `last`
        run: String,
    },
    /// Delete old runs and their folders
    Prune {
        /// Such as 30d or 12h
        #[arg(long, value_name = "AGE", default_value = "30d", value_parser = age)]
        older_than: Duration,
        /// Also those that could be resumed
        #[arg(long)]
        unfinished: bool,
    },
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
    /// The user's first message, and the program's $startup_message
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// What $event is to hold, as JSON or text
    #[arg(long, value_name = "JSON", value_parser = event)]
    pub event: Option<Value>,
    /// Keep no record, so that the run cannot be resumed
    #[arg(long)]
    pub no_store: bool,
    #[command(flatten)]
    pub terms: Terms,
    #[command(flatten)]
    pub view: View,
    /// Whether the program's own help was asked for.
    #[arg(skip)]
    pub wants_usage: bool,
    #[arg(skip)]
    pub parameters: Vec<(String, Option<String>)>,
}

#[derive(Args, Clone, Default)]
pub struct View {
    /// Print each event as a line of JSON
    #[arg(long)]
    pub json: bool,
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
}

#[derive(Args)]
pub struct Chat {
    /// The folder of playbooks
    #[arg(value_name = "DIR", default_value = ".")]
    pub path: PathBuf,
    #[command(flatten)]
    pub terms: Terms,
    #[command(flatten)]
    pub view: View,
}

#[derive(Args)]
pub struct Mcp {
    /// A program, or a folder of them
    #[arg(value_name = "FILE|DIR")]
    pub path: PathBuf,
    /// Serve streamable HTTP at /mcp on this port, and not stdio
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    #[command(flatten)]
    pub address: Address,
    #[command(flatten)]
    pub terms: Terms,
}

#[derive(Args)]
pub struct Serve {
    /// The folder of playbooks
    #[arg(value_name = "DIR")]
    pub path: PathBuf,
    #[arg(long, value_name = "N", default_value = "8765")]
    pub port: u16,
    #[command(flatten)]
    pub address: Address,
    /// How many runs may be under way at once. The rest queue
    #[arg(long, value_name = "N", default_value = "16")]
    pub max_runs: NonZero<u16>,
    #[command(flatten)]
    pub terms: Terms,
}

#[derive(Args)]
pub struct Resume {
    /// An id, the start of one, or `last`
    pub run: String,
    /// The answer to its question, or guidance for the step that failed or waits
    #[arg(allow_negative_numbers = true)]
    pub answer: Option<String>,
    /// Do again each step that may or may not have happened
    #[arg(long, conflicts_with = "skip")]
    pub retry: bool,
    /// Go on past each such step, or past the one that failed
    #[arg(long)]
    pub skip: bool,
    #[command(flatten)]
    pub terms: Terms,
    #[command(flatten)]
    pub view: View,
}

#[derive(Args)]
pub struct Show {
    /// An id, the start of one, or `last`
    pub run: String,
    /// Print the audit record
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
    /// Print each event as a line of JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Test {
    /// Cases, programs, or folders to search for cases
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Get what the cases lack from the real model, tools and you, and rewrite them
    #[arg(long, conflicts_with_all = ["live", "coverage", "junit"])]
    pub record: bool,
    /// Record the program's case of this name
    #[arg(long, value_name = "NAME", requires = "record")]
    pub case: Option<String>,
    /// Make the case from this stored run
    #[arg(long, value_name = "RUN", requires = "record", conflicts_with_all = ["playbook", "arg"])]
    pub from: Option<String>,
    /// The playbook that a new case starts
    #[arg(long, value_name = "NAME", requires = "record")]
    pub playbook: Option<String>,
    /// A parameter of a new case
    #[arg(long, value_name = "NAME=VALUE", requires = "record", value_parser = pair)]
    pub arg: Vec<(String, Value)>,
    /// Name the steps and branches that no case reaches
    #[arg(long, conflicts_with = "live")]
    pub coverage: bool,
    /// Write a JUnit report
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Ask a real model, and report how often it takes each case's path
    #[arg(long)]
    pub live: bool,
    /// How often to run each case
    #[arg(long, value_name = "N", requires = "live", default_value = "1")]
    pub repeat: NonZero<u32>,
    #[command(flatten)]
    pub terms: Terms,
}

fn pair(text: &str) -> Result<(String, Value), &'static str> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.into())).ok_or("write it as `name=value`")
}

fn event(text: &str) -> Result<Value, String> {
    Value::sniff(text).bounded().map_err(|error| error.message)
}

fn age(text: &str) -> Result<Duration, &'static str> {
    let read = || text.parse::<jiff::Span>()?.to_duration(jiff::SpanRelativeTo::days_are_24_hours())?.try_into();
    read().map_err(|_: jiff::Error| "give a number and a unit, as in 30d, 12h or 0s")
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
