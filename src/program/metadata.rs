//! The values of metadata keys.

use serde_json::Value as Json;

use super::{Expect, ModelName, Value};
use crate::syntax::{Diagnostic, Diagnostics, Entry, Type};

pub fn find<'a>(metadata: &'a [Entry], key: &str) -> Option<&'a Entry> {
    metadata.iter().find(|entry| entry.key == key)
}

pub fn flag(metadata: &[Entry], key: &str, diagnostics: &mut Diagnostics) -> bool {
    find(metadata, key).is_some_and(|entry| {
        let value = Expect::Declared(Type::Bool).read(&Value::from(&entry.value).to_string());
        if value.is_none() {
            let error = Diagnostic::error(format!("`{key}` must be true or false")).at(entry.span);
            diagnostics.push(error.hint(format!("write `{key}: true` on a line of its own")));
        }
        value == Some(Value::Bool(true))
    })
}

pub fn allowed(metadata: &[Entry], diagnostics: &mut Diagnostics) -> Vec<String> {
    let Some(entry) = find(metadata, "allow") else { return Vec::new() };
    let list = if entry.value.is_string() { Json::Array(vec![entry.value.clone()]) } else { entry.value.clone() };
    serde_json::from_value(list).unwrap_or_else(|_| {
        let error = Diagnostic::error("`allow` must list the names of tools").at(entry.span);
        diagnostics.push(error.hint("write it as in `allow: [Files.write, Tickets.*]`"));
        Vec::new()
    })
}

pub fn model(metadata: &[Entry], diagnostics: &mut Diagnostics) -> Option<ModelName> {
    let entry = find(metadata, "model")?;
    let name = entry.value.as_str().map(str::trim).filter(|name| !name.is_empty() && !name.contains(' '));
    if name.is_none() {
        let error = Diagnostic::error("`model` must name one model").at(entry.span);
        diagnostics.push(error.hint("write it as in `model: ollama/qwen3`, or reword this line if it is description"));
    }
    name.map(|name| ModelName { name: name.to_owned(), span: entry.span })
}

pub fn stands_by(metadata: &[Entry], diagnostics: &mut Diagnostics) -> bool {
    find(metadata, "startup_mode").is_some_and(|entry| {
        let mode = entry.value.as_str().unwrap_or_default().to_lowercase();
        if !["standby", "default"].contains(&mode.as_str()) {
            let error = Diagnostic::error("this is not a `startup_mode`").at(entry.span);
            diagnostics.push(error.hint("write `standby`, or remove the line"));
        }
        mode == "standby"
    })
}
