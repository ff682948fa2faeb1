//! JSON on its way in and out of the store, with a reference in place of each secret.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::{Fault, sha256};
use crate::runtime::{MASK, MIN_IN_DATA, escaped};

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
            // Enough of a hash to notice another value under that name, and too little to find this one by.
            let name = format!("{name} {}", &sha256(&format!("{}{secret}", self.open))[..4]);
            if self.secrets.iter().all(|(own, _)| *own != name) {
                // A prompt has its values as JSON.
                self.secrets.extend([(name.clone(), secret.clone()), (format!("{name} quoted"), escaped(&secret))]);
            }
        }
        self.secrets.sort_by_key(|(_, secret)| std::cmp::Reverse(secret.len()));
    }

    pub fn seal<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<String, Fault> {
        let text = serde_json::to_string(value)?;
        let mut present = self.secrets.iter().filter(|(_, secret)| text.contains(&escaped(secret))).peekable();
        if present.peek().is_none() {
            return Ok(text);
        }
        let mut json = serde_json::to_value(value)?;
        for (name, secret) in present {
            let concealed = conceal(&json, secret, &format!("{}{name}{CLOSE}", self.open));
            // A password such as `playbooks` is one of the format's own words, and so is in every store.
            let is_word = secret.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
            if !is_word || self.masked::<T>(&concealed.to_string()).is_ok() {
                json = concealed;
            }
        }
        Ok(json.to_string())
    }

    /// For a run that is to go on, which needs each secret.
    pub fn unseal<T: DeserializeOwned>(&self, text: &str) -> Result<T, Fault> {
        self.read(text, |wanted| {
            self.secrets.iter().find(|(name, _)| name == wanted).map(|(_, secret)| escaped(secret)).ok_or_else(|| {
                let name = wanted.split(' ').next().unwrap_or_default();
                Fault::refused(
                    format!("the run holds the secret `{name}`, which is not set or has changed"),
                    "set it as it was when the run started",
                )
            })
        })
    }

    /// For `$memory`, which must not stop new runs for ever once a secret has been replaced.
    pub fn best_effort<T: DeserializeOwned>(&self, text: &str) -> Result<T, Fault> {
        self.unseal(text).or_else(|_| self.masked(text))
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

fn conceal(json: &Json, secret: &str, reference: &str) -> Json {
    match json {
        Json::String(text) => text.replace(secret, reference).into(),
        Json::Array(items) => items.iter().map(|item| conceal(item, secret, reference)).collect(),
        Json::Object(entries) => entries
            .iter()
            .map(|(key, item)| (key.replace(secret, reference), conceal(item, secret, reference)))
            .collect(),
        other => other.clone(),
    }
}
