//! Which values of the environment are secrets.

use std::collections::BTreeMap;
use std::path::Path;

use crate::program::{Program, SECRET_PREFIX};

/// Each with the name of its variable: those that look like secrets, and those that a `remote:` block names.
pub fn secrets(program: &Program, environment: &BTreeMap<String, String>) -> Vec<(String, String)> {
    let remotes: Vec<_> = program.agents.iter().filter_map(|agent| agent.remote.as_ref()).collect();
    let remotes = serde_json::json!(remotes).to_string();
    let found = environment.iter().filter_map(|(name, value)| {
        let is_named = remotes.contains(&format!("${{{name}}}")) && !is_place(value);
        Some((name.clone(), secret(name, value).or(is_named.then_some(value))?.trim().to_owned()))
    });
    found.collect()
}

/// Were `${HOME}` masked, no path that a file server gave could be passed back to it.
pub(super) fn is_place(value: &str) -> bool {
    Path::new(value).is_absolute() && Path::new(value).exists()
}

/// The secret in a variable of the environment, if it has one.
pub fn secret<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    const ENDINGS: [&str; 10] =
        ["API_KEY", "APIKEY", "SECRET_KEY", "PRIVATE_KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "_PAT"];
    let name = name.to_uppercase();
    // `CACHE_KEY=production` is no secret, and masking it would spoil other text.
    let is_random_key = name.contains("KEY")
        && value.len() >= 16
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.starts_with('/');
    let in_url = || Some(value.split_once("://")?.1.split('/').next()?.rsplit_once('@')?.0.split_once(':')?.1);
    if is_random_key || name.starts_with(SECRET_PREFIX) || ENDINGS.iter().any(|ending| name.ends_with(ending)) {
        Some(value)
    } else {
        in_url()
    }
}
