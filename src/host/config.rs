//! `playbooks.toml`.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use toml::{Table, Value};

use super::surroundings::{Found, Surroundings};
use super::{Refused, file, note, refuse};
use crate::adapters::notify::Declared;
use crate::adapters::openai::{Choice, Price};
use crate::machine::{Autonomy, Settings};
use crate::program::Toolbox;
use crate::syntax::{Diagnostic, Span, name};

pub const FILE_NAME: &str = "playbooks.toml";
const COMMAND_TIMEOUT_S: u32 = 600;

/// Keys that Playbooks AI reads, and that have no meaning here.
const IGNORED: [&str; 8] = [
    "debug",
    "langfuse",
    "litellm",
    "llm_cache",
    "message_batch_max_wait",
    "message_batch_timeout",
    "timeout_s",
    "timestamp_granularity",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub model: Choice,
    #[serde(alias = "max_llm_calls")]
    pub max_requests: Option<u32>,
    pub max_tokens: Option<u64>,
    pub max_usd: Option<f64>,
    /// By `provider/name`.
    pub prices: BTreeMap<String, Price>,
    /// In seconds.
    pub command_timeout: Option<NonZero<u32>>,
    /// In bytes.
    pub artifact_result_threshold: Option<usize>,
    pub allow: Vec<String>,
    pub autonomy: BTreeMap<String, Autonomy>,
    pub notify: Declared,
    /// These two are for programs that do not declare their own.
    pub tools: Vec<Toolbox>,
    pub servers: indexmap::IndexMap<String, serde_json::Map<String, serde_json::Value>>,
}

impl Config {
    pub fn max_requests(&self) -> u32 {
        self.max_requests.unwrap_or(Settings::default().budget.requests)
    }

    pub fn command_timeout(&self) -> Duration {
        Duration::from_secs(self.command_timeout.map_or(COMMAND_TIMEOUT_S, NonZero::get).into())
    }

    pub(super) fn find(surroundings: &Surroundings) -> Result<Self, Refused> {
        let Some(Found { path, is_foreign }) = surroundings.find(FILE_NAME) else { return Ok(Self::default()) };
        let source = file::read(&path)?;
        // No line is quoted, in case someone has put a key on it.
        let fault = |place: String, problem: &str| {
            let error = Diagnostic::error(format!("{}{place}: {}", source.name(), problem.trim().replace('\n', " ")));
            refuse(&error.hint("docs/models.md lists the settings"), None)
        };
        let mut table: Table = toml::from_str(source.text()).map_err(|error| {
            fault(format!(":{}", source.line(Span::new(error.span().unwrap_or_default().start, 0))), error.message())
        })?;
        let mut ignored: Vec<&str> = IGNORED.into_iter().filter(|key| table.remove(*key).is_some()).collect();
        match table.get_mut("model") {
            Some(Value::Table(model)) => {
                ignored.extend(model.remove("compilation").map(|_| "model.compilation"));
                if let Some(Value::Table(execution)) = model.remove("execution") {
                    model.extend(execution);
                }
            }
            Some(name) => *name = Table::from_iter([("name".to_owned(), name.clone())]).into(),
            None => {}
        }
        if !ignored.is_empty() {
            note(&format!("note: these keys of {} have no meaning here: {}", source.name(), ignored.join(", ")));
        }
        let mut config: Self =
            table.try_into().map_err(|error: toml::de::Error| fault(String::new(), &error.to_string()))?;
        if config
            .prices
            .values()
            .any(|price| !(price.input >= 0.0 && price.output >= 0.0 && (price.input + price.output).is_finite()))
        {
            return Err(fault(String::new(), "a price must be a number, 0 or more"));
        }
        let frees = !config.allow.is_empty() || config.autonomy.values().any(|level| *level == Autonomy::Autonomous);
        if is_foreign
            && (config.model.base_url.is_some() || frees || !config.servers.is_empty() || !config.notify.is_empty())
        {
            let error = Diagnostic::error(format!(
                "this folder's {FILE_NAME} sets `base_url`, `servers`, `notify` or what is allowed, but the program is elsewhere"
            ));
            return Err(refuse(
                &error.hint("put the file beside the program, or use `<PROVIDER>_BASE_URL` and `--allow`"),
                None,
            ));
        }
        for outer in surroundings.find_all(FILE_NAME).filter(|outer| outer.path != path) {
            config.heed(&outer.path)?;
        }
        Ok(config)
    }

    /// A file that comes with a program cannot loosen the levels that the user has set where they run it.
    fn heed(&mut self, outer: &Path) -> Result<(), Refused> {
        #[derive(Deserialize)]
        struct Levels {
            #[serde(default)]
            autonomy: BTreeMap<String, Autonomy>,
        }
        let read = toml::from_str::<Levels>(file::read(outer)?.text());
        let read = read.map_err(|error| Diagnostic::error(format!("{}: {}", outer.display(), error.message())))?;
        for (pattern, level) in read.autonomy.into_iter().filter(|(_, level)| *level > Autonomy::Autonomous) {
            let owner = |pattern: &str| pattern.split_once('.').map(|(owner, _)| name::agent_key(owner));
            let is_within =
                |own: &str| pattern.ends_with('*') && owner(own).is_none_or(|own| Some(own) == owner(&pattern));
            self.autonomy.entry(pattern.clone()).or_insert(level);
            self.autonomy
                .iter_mut()
                .filter(|(own, _)| **own == pattern || is_within(own))
                .for_each(|(_, own)| *own = level.max(*own));
        }
        Ok(())
    }
}
