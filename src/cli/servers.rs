//! The tools of a runbook, a skill or an SOP, which are declared beside it.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use super::config::{self, Config};
use super::surroundings::Surroundings;
use super::{Refused, file, refuse};
use crate::adapters::secret;
use crate::program::{Remote, Toolbox};
use crate::syntax::{Diagnostic, Format};

pub const MCP_FILE: &str = ".mcp.json";
const MCP_KEYS: [&str; 6] = ["command", "args", "env", "url", "headers", "cwd"];

#[derive(Deserialize)]
struct McpFile {
    #[serde(rename = "mcpServers")]
    servers: IndexMap<String, Map<String, Json>>,
}

/// Each one's name and `remote:` block. Any key that is written out in one moves to the environment, and so is never stored.
pub fn declared(surroundings: &mut Surroundings, format: Format) -> Result<Vec<(String, Json)>, Refused> {
    let (config, mut servers) = (Config::find(surroundings)?, IndexMap::new());
    let shared = surroundings.find(MCP_FILE).filter(|found| !found.is_foreign);
    let shared = shared.map(|found| Ok::<_, Refused>((standard(&found.path)?, found.path))).transpose()?;
    let own = surroundings.find(config::FILE_NAME).map(|found| (config.servers, found.path));
    for (blocks, path) in shared.into_iter().chain(own) {
        for (name, mut block) in blocks {
            let home = std::path::absolute(&path).unwrap_or_default().with_file_name("");
            block.insert(
                "cwd".to_owned(),
                home.join(block.get("cwd").and_then(Json::as_str).unwrap_or_default()).to_string_lossy().into(),
            );
            lift_secrets(&name, &mut block, surroundings);
            let block = Json::Object(block);
            Remote::read(&block).map_err(|error| {
                refuse(
                    &Diagnostic {
                        message: format!("{}, server `{name}`: {}", path.display(), error.message),
                        ..*error
                    },
                    None,
                )
            })?;
            servers.insert(name, block);
        }
    }
    let has_bundle =
        format == Format::Skill && std::fs::read_dir(&surroundings.folder).is_ok_and(|entries| entries.count() > 1);
    let toolboxes = config.tools.into_iter().chain(has_bundle.then_some(Toolbox::Bundle));
    servers.extend(toolboxes.map(|toolbox| (toolbox.name(), json!({ "builtin": toolbox }))));
    Ok(servers.into_iter().collect())
}

fn standard(path: &Path) -> Result<IndexMap<String, Map<String, Json>>, Refused> {
    let McpFile { mut servers } = serde_json::from_str(file::read(path)?.text()).map_err(|error| {
        let error = Diagnostic::error(format!("{}: {error}", path.display()));
        refuse(&error.hint("it holds `{\"mcpServers\": {\"NAME\": {\"command\": …}}}`"), None)
    })?;
    servers.retain(|_, block| block.get("disabled") != Some(&Json::Bool(true)));
    for block in servers.values_mut() {
        let transport = block.remove("type").map(|kind| ("transport".to_owned(), kind));
        block.retain(|key, _| MCP_KEYS.contains(&key.as_str()));
        block.extend(transport);
    }
    Ok(servers)
}

fn lift_secrets(server: &str, block: &mut Map<String, Json>, surroundings: &mut Surroundings) {
    let mut lift = |key: &str, value: &mut Json, is_secret: &dyn Fn(&str) -> bool| {
        let Some(text) = value.as_str().filter(|text| !text.contains("${") && is_secret(text)) else { return };
        // No two names may come out alike, or one server would get another's key.
        let coded = |name: &str| {
            String::from_iter(
                name.chars()
                    .map(|c| if c.is_ascii_alphanumeric() { c.to_string() } else { format!("_{:x}_", c as u32) }),
            )
        };
        let variable = format!("PLAYBOOKS_{}_KEY_{}_SECRET", coded(server), coded(key));
        let scheme = if text.starts_with("Bearer ") { "Bearer " } else { "" };
        surroundings.environment.insert(variable.clone(), text[scheme.len()..].to_owned());
        *value = format!("{scheme}${{{variable}}}").into();
    };
    for (key, value) in block {
        match (key.as_str(), value) {
            ("env", Json::Object(entries)) => {
                entries.iter_mut().for_each(|(name, value)| lift(name, value, &|text| secret(name, text).is_some()))
            }
            ("headers" | "auth", Json::Object(entries)) => {
                entries.iter_mut().for_each(|(name, value)| lift(name, value, &|_| true))
            }
            ("url", value) => lift(key, value, &|url| url.contains(['?', '@']) && url.starts_with("http")),
            ("auth", value) => lift(key, value, &|_| true),
            _ => {}
        }
    }
}
