//! Passwords, which a run knows only by reference.

use std::collections::BTreeMap;

use super::Environment;
use crate::machine::Failure;
use crate::program::{Parameter, Program, Value};
use crate::runtime::Secrets;

/// By reference, each one's variable and its value. An optional one that is not set is empty.
#[derive(Clone, Default)]
pub struct Passwords(BTreeMap<String, (String, Option<String>)>);

impl Passwords {
    pub fn new(program: &Program, environment: Environment) -> Self {
        let secret =
            program.playbooks.iter().flat_map(|playbook| &playbook.parameters).filter(|own| own.terms.is_secret);
        let entry = |own: &Parameter| {
            let value = environment(&own.variable()).or(own.default.as_ref().map(|_| String::new()));
            (own.reference().to_string(), (own.variable(), value))
        };
        Self(secret.map(entry).collect())
    }

    pub fn mask_in(&self, secrets: &mut Secrets) {
        for password in self.0.values().filter_map(|(_, value)| value.as_deref()) {
            secrets.add_password(password);
            // As a shell gives it if it is not quoted.
            secrets.add_password(&password.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }

    pub fn text(&self, text: &str) -> Result<String, Failure> {
        let mut named = self.0.iter().filter(|(reference, _)| text.contains(*reference));
        named.try_fold(text.to_owned(), |text, (reference, (variable, value))| {
            let unset = || {
                Failure::new(format!("the password `{variable}` is not set")).hint("set it in the environment").fatal()
            };
            Ok(text.replace(reference, value.as_ref().ok_or_else(unset)?))
        })
    }

    pub fn fill(&self, value: &Value) -> Result<Value, Failure> {
        match value {
            _ if self.0.is_empty() => Ok(value.clone()),
            Value::Text(text) => self.text(text).map(Value::from),
            Value::List(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Dict(entries) => entries.iter().map(|(key, item)| Ok((key.clone(), self.fill(item)?))).collect(),
            other => Ok(other.clone()),
        }
    }
}
