//! Large values, which the model sees the start of and loads when it needs them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Failure;
use super::turn::Turn;
use crate::program::{Place, Value};
use crate::syntax::name;
use crate::syntax::text::{clip, count};

/// Of those that nobody saved by name, only the latest are kept.
const MAX_UNNAMED: usize = 32;
const START_BYTES: usize = 200;
const MAX_SUMMARY_BYTES: usize = 300;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Artifacts {
    /// Each with its summary.
    saved: IndexMap<String, (String, Value)>,
    unnamed: IndexMap<String, Value>,
    count: u64,
}

impl Artifacts {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.saved.get(name).map(|(_, value)| value).or_else(|| self.unnamed.get(name))
    }

    /// A line for each that was saved by name, the latest first.
    pub fn listing(&self) -> impl Iterator<Item = String> {
        let quoted = |text: &str| Value::from(text).json();
        self.saved
            .iter()
            .rev()
            .map(move |(name, (summary, _))| format!("artifact {}: {}", quoted(name), quoted(summary)))
    }

    /// The saved ones that `text` refers to as `Artifact["name"]`.
    pub fn cited<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a Value> {
        let names = text.split("Artifact[").skip(1).filter_map(|rest| Some(bare(rest.split_once(']')?.0)));
        names.filter_map(|name| self.saved.get(name)).map(|(_, value)| value)
    }
}

fn bare(name: &str) -> &str {
    name.trim().trim_start_matches("Artifact[").trim_end_matches(']').trim_matches(['"', '\'', '$'])
}

/// The start of `json`, and how to get at the rest.
pub fn abridged(name: &str, json: &str, bytes: usize) -> String {
    let start = clip(json, bytes);
    if start.len() == json.len() {
        return json.to_owned();
    }
    format!("{start}… (the start of artifact {}, of {} bytes)", Value::from(name).json(), json.len())
}

impl Turn<'_> {
    /// How the history shows `value`, and its name if it has become an artifact.
    pub fn abridge(&mut self, value: &Value) -> (String, Option<String>) {
        let json = value.json();
        if json.len() <= self.settings.artifact_bytes.unwrap_or(self.room() / 8).max(START_BYTES) {
            return (json, None);
        }
        let artifacts = &mut self.agent.artifacts;
        artifacts.count += 1;
        let name = format!("value_{}", artifacts.count);
        artifacts.unnamed.insert(name.clone(), value.clone());
        artifacts.unnamed.drain(..artifacts.unnamed.len().saturating_sub(MAX_UNNAMED));
        (abridged(&name, &json, START_BYTES), Some(name))
    }

    /// Gives what stands for the artifact in text.
    pub fn save_artifact(&mut self, name: &str, summary: &str, value: Value) -> Value {
        let (name, summary) = (bare(name).to_owned(), clip(summary, MAX_SUMMARY_BYTES).to_owned());
        let reference = format!("Artifact[\"{name}\"]");
        self.agent.artifacts.saved.insert(name, (summary, value));
        reference.into()
    }

    /// The artifact, or else the variable, of that name.
    pub fn artifact(&self, name: &str) -> Result<Value, Failure> {
        let (name, artifacts) = (bare(name), &self.agent.artifacts);
        let variable = |local| self.agent.read(self.task, &Place { name: name.to_owned(), local });
        artifacts.get(name).or_else(|| variable(true)).or_else(|| variable(false)).cloned().ok_or_else(|| {
            let failure = Failure::new(format!("this agent has no artifact named `{name}`"));
            match name::nearest(name, artifacts.saved.keys().map(String::as_str)) {
                Some(near) => failure.hint(format!("did you mean `{near}`?")),
                None => failure.hint("save it with `SaveArtifact`; to share it with another agent, pass its value"),
            }
        })
    }

    /// Shows the model one part of an artifact, until the step in hand is done. Says how that went.
    pub fn show_artifact(&mut self, name: &str, part: &Value) -> String {
        let json = match self.artifact(name) {
            Ok(value) => value.json(),
            Err(failure) => return failure.message().to_owned(),
        };
        let (room, part) = (self.room(), part.as_number().unwrap_or(1.0) as usize);
        let parts = json.len().div_ceil(room);
        if !(1..=parts).contains(&part) {
            return format!("it has only {}", count(parts, "part"));
        }
        let [start, end] = [part - 1, part].map(|index| json.floor_char_boundary(index * room));
        let (name, loaded) = (bare(name), &mut self.task.frame.progress.loaded);
        loaded.push_back(format!(
            "artifact {}, part {part} of {parts} = {}",
            Value::from(name).json(),
            &json[start..end]
        ));
        while loaded.len() > 1 && loaded.iter().map(String::len).sum::<usize>() > room {
            loaded.pop_front();
        }
        format!("part {part} of {parts} is shown below, for as long as there is room")
    }
}
