//! A remote agent's tool, as its server describes it.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Json,
    pub read_only: bool,
    /// A second call with the same arguments changes nothing more.
    pub idempotent: bool,
    /// Only if the server says so outright.
    pub destructive: bool,
}

impl Tool {
    /// Each parameter's name and schema, in the server's order.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.schema["properties"].as_object().into_iter().flatten().map(|(name, schema)| (name.as_str(), schema))
    }

    pub fn required(&self) -> impl Iterator<Item = &str> {
        self.schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str)
    }

    /// What is wrong with `arguments`, if anything.
    pub fn objection(&self, arguments: &Json) -> Option<String> {
        objection(&self.schema, arguments)
    }
}

/// A schema that is itself faulty leaves the checking to its server.
pub fn objection(schema: &Json, value: &Json) -> Option<String> {
    let validator = jsonschema::validator_for(schema).ok()?;
    let faults = validator.iter_errors(value).take(5).map(|error| match error.instance_path().as_str() {
        "" => error.to_string(),
        path => format!("`{}`: {error}", &path[1..]),
    });
    Some(faults.collect::<Vec<_>>().join("; ")).filter(|faults| !faults.is_empty())
}
