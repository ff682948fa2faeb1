//! Which values of the environment are secrets.

use std::collections::BTreeMap;
use std::path::Path;

use super::Environment;
use crate::program::{Program, SECRET_PREFIX};
use crate::runtime::Secrets;
use crate::syntax::Diagnostic;
use crate::syntax::text::is_word_character;

/// Each with the name of its variable: those that look like secrets, and those that a `remote:` block names.
pub fn secrets(program: &Program, environment: &BTreeMap<String, String>) -> Vec<(String, String)> {
    let remotes: Vec<_> = program.agents.iter().filter_map(|agent| agent.remote.as_ref()).collect();
    secrets_beside(&serde_json::json!(remotes).to_string(), environment)
}

/// Those that look like secrets, and those that `remotes` names.
pub fn secrets_beside(remotes: &str, environment: &BTreeMap<String, String>) -> Vec<(String, String)> {
    let found = environment.iter().filter_map(|(name, value)| {
        let is_named = remotes.contains(&format!("${{{name}}}")) && !is_place(value);
        Some((name.clone(), secret(name, value).or(is_named.then_some(value))?.trim().to_owned()))
    });
    found.collect()
}

/// Were `${HOME}` masked, no path that a file server gave could be passed back to it.
fn is_place(value: &str) -> bool {
    Path::new(value).is_absolute() && Path::new(value).exists()
}

/// The secret in a variable of the environment, if it has one.
pub fn secret<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    const ENDINGS: [&str; 11] = [
        "API_KEY",
        "APIKEY",
        "SECRET_KEY",
        "PRIVATE_KEY",
        "TOKEN",
        "SECRET",
        "PASSWORD",
        "PASSWD",
        "_PASS",
        "_PAT",
        "WEBHOOK_URL",
    ];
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

/// `text` with each `${NAME}` filled in, and added to `secrets`.
pub(super) fn fill(text: &str, environment: Environment, secrets: &mut Secrets) -> Result<String, Box<Diagnostic>> {
    let mut pieces = text.split("${");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let read = piece.split_once('}').map(|(inside, rest)| {
            (inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default))), rest)
        });
        let Some(((name, default), rest)) = read.filter(|((name, _), _)| name.chars().all(is_word_character)) else {
            filled.extend(["${", piece]);
            continue;
        };
        if let Some(default) = default.filter(|_| environment(name).is_none()) {
            filled.extend([default, rest]);
            continue;
        }
        let value = environment(name).ok_or_else(|| {
            Diagnostic::error(format!("this needs `{name}`, which is not set")).hint("set it in the environment")
        })?;
        if !is_place(&value) {
            secrets.add(&value);
        }
        filled.extend([&value, rest]);
    }
    Ok(filled)
}
