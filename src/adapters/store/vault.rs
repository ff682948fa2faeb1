//! JSON on its way in and out of the store, with a reference in place of each secret.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::Fault;
use crate::runtime::{MASK, MIN_IN_DATA};

const CLOSE: &str = "}}";

pub struct Vault {
    /// What a reference starts with.
    open: String,
    /// By the names of their references, longest first so that nothing is left of one within another.
    secrets: Vec<(String, String)>,
}

impl Vault {
    pub fn new(nonce: &str) -> Self {
        Self { open: format!("{{{{secret {nonce} "), secrets: Vec::new() }
    }

    pub fn hold(&mut self, secrets: Vec<(String, String)>) {
        for (name, secret) in secrets.into_iter().filter(|(_, secret)| secret.len() >= MIN_IN_DATA) {
            // A prompt has its values as JSON.
            self.secrets.extend([(name.clone(), secret.clone()), (format!("{name} quoted"), escaped(&secret))]);
        }
        self.secrets.sort_by_key(|(_, secret)| std::cmp::Reverse(secret.len()));
    }

    pub fn seal(&self, value: &impl Serialize) -> Result<String, Fault> {
        let text = serde_json::to_string(value)?;
        if !self.secrets.iter().any(|(_, secret)| text.contains(&escaped(secret))) {
            return Ok(text);
        }
        Ok(self.conceal(serde_json::to_value(value)?).to_string())
    }

    fn conceal(&self, json: Json) -> Json {
        let hide = |text: String| {
            self.secrets
                .iter()
                .fold(text, |text, (name, secret)| text.replace(secret, &format!("{}{name}{CLOSE}", self.open)))
        };
        match json {
            Json::String(text) => hide(text).into(),
            Json::Array(items) => items.into_iter().map(|item| self.conceal(item)).collect(),
            Json::Object(entries) => entries.into_iter().map(|(key, item)| (hide(key), self.conceal(item))).collect(),
            other => other,
        }
    }

    /// For a run that is to go on, which needs each secret.
    pub fn unseal<T: DeserializeOwned>(&self, text: &str) -> Result<T, Fault> {
        self.read(text, |wanted| {
            self.secrets.iter().find(|(name, _)| name == wanted).map(|(_, secret)| escaped(secret)).ok_or_else(|| {
                let name = wanted.split(' ').next().unwrap_or_default();
                Fault::refused(
                    format!("the run holds the secret `{name}`, which is not set"),
                    "set it in the environment",
                )
            })
        })
    }

    /// For a person to look at.
    pub fn masked<T: DeserializeOwned>(&self, text: &str) -> Result<T, Fault> {
        self.read(text, |_| Ok(MASK.to_owned()))
    }

    fn read<T: DeserializeOwned>(&self, text: &str, fill: impl Fn(&str) -> Result<String, Fault>) -> Result<T, Fault> {
        let mut pieces = text.split(&self.open);
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for (name, rest) in pieces.filter_map(|piece| piece.split_once(CLOSE)) {
            filled.extend([&fill(name)?, rest]);
        }
        // Our own limits on nesting bound the depth, though above the library's.
        let mut reader = serde_json::Deserializer::from_str(&filled);
        reader.disable_recursion_limit();
        Ok(T::deserialize(&mut reader)?)
    }
}

fn escaped(text: &str) -> String {
    let quoted = Json::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
