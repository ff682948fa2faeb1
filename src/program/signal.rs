//! Events from outside, and which of them a filter means.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Value;
use crate::syntax::{Filter, Test};

/// The source of the events that tell of our own runs. They can wake a wait, and never start a run.
pub const OWN_SOURCE: &str = "playbooks";

/// A filter with its values filled in.
pub type Pattern = Filter<String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signal {
    /// Its place in the order of arrival. In a case, it may be left out.
    pub serial: i64,
    pub source: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub data: Value,
}

impl Value {
    /// What is at `field`, whose keys are joined by dots, as text. A list on the way stands for each of its items.
    pub fn texts_at(&self, field: &str) -> Vec<String> {
        let found = field.split('.').fold(vec![self], |found, key| {
            found.into_iter().flat_map(Self::items).filter_map(|value| value.field(key)).collect()
        });
        found.into_iter().flat_map(Self::items).filter(|value| **value != Self::Null).map(Self::to_string).collect()
    }
}

impl Signal {
    pub fn fits(&self, pattern: &Pattern) -> bool {
        let holds = |Test { field, is_negated, value }: &Test<String>| {
            let found = self.data.texts_at(field);
            value.as_ref().map_or(!found.is_empty(), |value| found.contains(value)) != *is_negated
        };
        pattern.source == self.source && ["*", &self.kind].contains(&&*pattern.kind) && pattern.tests.iter().all(holds)
    }

    /// As the model is shown it.
    pub fn to_value(&self) -> Value {
        Value::dict([
            ("source", self.source.as_str().into()),
            ("type", self.kind.as_str().into()),
            ("data", self.data.clone()),
        ])
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.source, self.kind)?;
        for (index, Test { field, is_negated, value }) in self.tests.iter().enumerate() {
            let (lead, not) = (if index == 0 { "where" } else { "and" }, if *is_negated { "not " } else { "" });
            write!(f, " {lead} {field} is {not}{}", value.as_deref().unwrap_or("set"))?;
        }
        Ok(())
    }
}
