//! `playbooks config show`. It shows no key.

use std::path::Path;

use super::{Exit, print};
use crate::host::config::FILE_NAME;
use crate::host::{Refused, Surroundings, file, models, refuse};
use crate::program::{Catalog, compile};
use crate::syntax::Source;
use crate::syntax::text::printable;

pub fn show(path: Option<&Path>) -> Result<Exit, Refused> {
    let (source, surroundings) = match path {
        Some(path) => file::open(path, &[])?,
        None => (Source::new("", ""), Surroundings::of(Path::new(""), None)?),
    };
    let (program, _) = compile(source, &Catalog::new());
    let (config, environment) = (&surroundings.config, |name: &str| surroundings.variable(name));
    let file = surroundings.find(FILE_NAME).map(|found| found.path.display().to_string()).unwrap_or_default();
    let origin = |is_set: bool| if is_set { file.clone() } else { "default".to_owned() };
    let variable = |name: &str| {
        let place =
            if std::env::var(name).is_ok_and(|value| !value.trim().is_empty()) { "the environment" } else { ".env" };
        environment(name).map(|_| format!("{name}, in {place}"))
    };
    let endpoints = models::endpoints(&program, None, config, &environment);
    let endpoints = endpoints.map_err(|error| refuse(&error, Some(&program.source)))?;
    let (mut rows, cap) = (Vec::new(), |cap: Option<String>| cap.unwrap_or_else(|| "none".to_owned()));
    if let Some(endpoint) = endpoints.get(&None) {
        let (choice, provider) = (&config.model, endpoint.provider);
        let (key, url) = (variable(&provider.key_variable()), variable(&provider.url_variable()));
        let chooser = (variable("PLAYBOOKS_MODEL").or(program.model.as_ref().map(|_| "the front matter".to_owned())))
            .or((choice.name.is_some() || choice.provider.is_some()).then(|| file.clone()))
            .or(key.clone().or(url.clone()));
        let address = endpoint.url.origin().ascii_serialization();
        rows.extend([
            ("model", endpoint.name(), chooser.unwrap_or_default()),
            ("server", address, url.unwrap_or_else(|| origin(choice.base_url.is_some()))),
            ("key", if key.is_some() { "set" } else { "none" }.to_owned(), key.unwrap_or_default()),
            ("fuse", endpoint.habits.fuse.to_string(), origin(choice.fuse.is_some())),
            ("context_bytes", endpoint.habits.context_bytes.to_string(), origin(choice.context_bytes.is_some())),
        ]);
    } else {
        rows.push(("model", "none".to_owned(), origin(false)));
    }
    rows.extend(
        program
            .models()
            .map(|model| ("model", model.name.clone(), format!("line {}", program.source.line(model.span)))),
    );
    rows.extend([
        ("max_requests", config.max_requests().to_string(), origin(config.max_requests.is_some())),
        ("max_tokens", cap(config.max_tokens.map(|cap| cap.to_string())), origin(config.max_tokens.is_some())),
        ("max_usd", cap(config.max_usd.map(|cap| cap.to_string())), origin(config.max_usd.is_some())),
        ("command_timeout", config.command_timeout().as_secs().to_string(), origin(config.command_timeout.is_some())),
        ("allow", format!("{:?}", config.allow), origin(!config.allow.is_empty())),
    ]);
    let width = rows.iter().map(|(_, value, _)| value.len()).max().unwrap_or(0);
    for (name, value, origin) in rows {
        print(&printable(format!("{name:15}  {value:width$}  {origin}").trim_end()));
    }
    Ok(Exit::Done)
}
