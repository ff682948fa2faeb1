//! How a run was asked for. It is stored with the run.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Refused;
use crate::program::{Caps, Value};
use crate::syntax::Diagnostic;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The current folder, which `files` may be relative to.
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    pub playbook: Option<String>,
    pub parameters: Vec<(String, Value)>,
    pub terms: Terms,
    /// The folder of playbooks that it was picked from.
    #[serde(default)]
    pub library: Option<PathBuf>,
    /// It was not started by the user of this machine.
    #[serde(default)]
    pub is_outside: bool,
}

impl Origin {
    pub fn new(files: Vec<PathBuf>, terms: Terms) -> Self {
        Self { folder: std::env::current_dir().unwrap_or_default(), files, terms, ..Self::default() }
    }

    pub fn read(stored: serde_json::Value) -> Result<Self, Refused> {
        serde_json::from_value(stored)
            .map_err(|error| Diagnostic::error(format!("the run's record is damaged: {error}")).into())
    }
}

/// What a run may use. A resumed run keeps those that are not given again.
#[derive(clap::Args, Clone, Default, Serialize, Deserialize)]
pub struct Terms {
    /// The model that judges prose steps [env: PLAYBOOKS_MODEL]
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub model: Option<String>,
    /// Let the model call this without approval: `tool`, `Agent.tool` or `Agent.*`
    #[arg(long, value_name = "TOOL")]
    pub allow: Vec<String>,
    /// Park the run after this many model requests with no word from a person [default: 200]
    #[arg(long, value_name = "N")]
    pub max_requests: Option<u32>,
    /// Park the run once it has used this many tokens in all
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<u64>,
    /// Park the run once it has cost this many dollars in all
    #[arg(long, value_name = "USD")]
    pub max_usd: Option<f64>,
}

impl Terms {
    /// With each of its caps no higher than the one in `caps`.
    pub fn within(&self, caps: Caps) -> Self {
        Self {
            max_requests: self.max_requests.map(|own| own.min(caps.requests.unwrap_or(own))),
            max_tokens: self.max_tokens.map(|own| own.min(caps.tokens.unwrap_or(own))),
            max_usd: self.max_usd.map(|own| own.min(caps.usd.unwrap_or(own))),
            ..self.clone()
        }
    }

    pub fn over(&self, old: Self) -> Self {
        Self {
            model: self.model.clone().or(old.model),
            allow: [old.allow, self.allow.clone()].concat(),
            max_requests: self.max_requests.or(old.max_requests),
            max_tokens: self.max_tokens.or(old.max_tokens),
            max_usd: self.max_usd.or(old.max_usd),
        }
    }
}
