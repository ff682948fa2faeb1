//! What a case holds.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::machine::{Autonomy, Given, Millis, Query, Settings, Source};
use crate::program::{
    Catalog, EVENT, Invocation, MEMORY, NOW, PERFORMER, Program, RUN, STARTUP_MESSAGE, TODAY, Tool, Value,
};
use crate::syntax::text::clip;
use crate::syntax::{self, Diagnostic};

/// What stands for the run's folder in a case.
const FOLDER: &str = "<run.dir>";
const MAX_KEY_BYTES: usize = 100;

/// By agent, playbook and step, and then in the order in which they are used.
pub type Answers = IndexMap<String, IndexMap<String, IndexMap<String, Vec<Entry>>>>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    pub version: Option<u32>,
    /// The program's further files, relative to the case.
    pub files: Vec<String>,
    pub playbook: Option<String>,
    pub args: IndexMap<String, Value>,
    pub allow: Vec<String>,
    pub autonomy: BTreeMap<String, Autonomy>,
    /// Whether the run is one that is started from outside.
    pub outside: bool,
    pub now: Option<ZonedDateTime>,
    /// `$run`, `$startup_message`, `$event` and `$performer`.
    pub variables: IndexMap<String, Value>,
    pub memory: BTreeMap<String, Value>,
    pub tools: IndexMap<String, Vec<Tool>>,
    pub answers: Answers,
    pub transcript: Option<String>,
}

/// One answer.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "IndexMap<String, Value>")]
pub struct Entry {
    pub source: Source,
    pub given: Given,
    /// If present, the answer is only for a call that passes this.
    pub with: Option<Value>,
    pub pass: u64,
    pub after_ms: Millis,
}

impl Case {
    /// One with no answers yet, for a run of `program` that starts as `settings` say.
    pub fn begin(program: &Program, settings: &Settings) -> Self {
        let servers = program
            .agents
            .iter()
            .filter(|agent| agent.remote.as_ref().is_some_and(|remote| remote.toolbox().is_none()));
        Self {
            allow: settings.allow.clone(),
            autonomy: settings.autonomy.clone(),
            outside: settings.is_outside,
            now: settings.started.clone(),
            variables: settings.variables.iter().cloned().collect(),
            memory: settings.memory.clone().unwrap_or_default(),
            tools: servers.map(|agent| (agent.name.to_string(), agent.tools.clone())).collect(),
            ..Self::default()
        }
    }

    /// The same case with `$run.dir` at `folder`, or else at no real place.
    pub fn moved(mut self, folder: Option<&str>) -> Self {
        let old = self.variables.get(RUN).and_then(|run| run.field("dir")).map_or(FOLDER.to_owned(), Value::to_string);
        let new = folder.unwrap_or(FOLDER);
        if folder.is_some() {
            self.variables
                .entry(RUN.to_owned())
                .or_insert(Value::dict([("id", "test".into()), ("dir", FOLDER.into())]));
        }
        // A short path, written by hand, could be part of any word.
        let text = if old.len() < FOLDER.len() { self.to_string() } else { self.to_string().replace(&old, new) };
        Self::parse(&syntax::Source::new("", &text)).unwrap_or(self)
    }

    pub fn catalog(&self, program: &Program) -> Catalog {
        program.agent_ids().filter_map(|agent| Some((agent, self.tools.get(&*program[agent].name)?.clone()))).collect()
    }

    pub fn entry(&self, program: &Program) -> Result<Vec<Invocation>, Box<Diagnostic>> {
        let typed: Vec<_> = self.args.clone().into_iter().collect();
        program.entry(self.playbook.as_deref(), &typed)
    }

    /// Those of a replay. Each step is asked about alone, so that each has its own answers.
    pub fn settings(&self, program: &Program, entry: &[Invocation]) -> Settings {
        let mut settings = Settings {
            attended: true,
            is_outside: self.outside,
            allow: self.allow.clone(),
            autonomy: self.autonomy.clone(),
            ..Settings::default()
        };
        (settings.habits.fuse, settings.budget.requests) = (false, u32::MAX);
        let mut entries = self.answers.values().flat_map(IndexMap::values).flat_map(IndexMap::values).flatten();
        settings.has_model = entries
            .any(|entry| [Source::Model, Source::Plan, Source::Triggers].contains(&entry.source))
            || !program.judged_lines(entry).is_empty()
            || program.models().next().is_some();
        let run = Value::dict([("id", "test".into()), ("dir", FOLDER.into())]);
        for (name, default) in
            [(RUN, run), (STARTUP_MESSAGE, Value::Null)].into_iter().filter(|(name, _)| program.mentions(name))
        {
            settings.variables.push((name.to_owned(), self.variables.get(name).cloned().unwrap_or(default)));
        }
        let given = [EVENT, PERFORMER].into_iter().filter_map(|name| self.variables.get_key_value(name));
        settings.variables.extend(given.map(|(name, value)| (name.clone(), value.clone())));
        let epoch = || jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);
        settings.started =
            (program.mentions(NOW) || program.mentions(TODAY)).then(|| self.now.clone().unwrap_or_else(epoch));
        settings.memory = program.mentions(MEMORY).then(|| self.memory.clone());
        settings
    }
}

/// The answers for the step that `query` is about.
pub fn answers_for<'a>(answers: &'a mut Answers, query: &Query) -> &'a mut Vec<Entry> {
    let playbooks = answers.entry(query.agent.to_string()).or_default();
    playbooks.entry(query.playbook.to_string()).or_default().entry(key(&query.text)).or_default()
}

/// Each step that has answers which a run should use, as `Agent.Playbook: step`. Whether a plan, a
/// verdict on triggers or an aside is wanted can turn on timing alone.
pub fn needed(answers: &Answers) -> impl Iterator<Item = String> {
    let is_needed = |entry: &Entry| {
        entry.given != Given::Never && ![Source::Plan, Source::Triggers, Source::Aside].contains(&entry.source)
    };
    let playbooks =
        answers.iter().flat_map(|(agent, playbooks)| playbooks.iter().map(move |(name, steps)| (agent, name, steps)));
    playbooks.flat_map(move |(agent, playbook, steps)| {
        let steps = steps.iter().filter(move |(_, entries)| entries.iter().any(is_needed));
        steps.map(move |(step, _)| format!("{agent}.{playbook}: {step}"))
    })
}

/// A step goes by its words, so that moving it, or editing another, keeps its answers.
fn key(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() <= MAX_KEY_BYTES {
        return line;
    }
    let hash = Sha256::digest(&line);
    format!("{}… {:02x}{:02x}{:02x}", clip(&line, MAX_KEY_BYTES), hash[0], hash[1], hash[2])
}
