//! The tools that are declared beside a program: all of them for a runbook, a skill or an SOP, and else those that it lists.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::config;
use super::surroundings::Surroundings;
use super::{Refused, file, note, refuse};
use crate::adapters::secret;
use crate::program::{Remote, Toolbox};
use crate::syntax::{Diagnostic, Format, Source, listed_tools, name};

const MCP_FILE: &str = ".mcp.json";
const MCP_KEYS: [&str; 6] = ["command", "args", "env", "url", "headers", "cwd"];

#[derive(Deserialize)]
struct McpFile {
    #[serde(rename = "mcpServers")]
    servers: IndexMap<String, Map<String, Json>>,
}

pub fn are_wanted(source: &Source) -> bool {
    Format::of(source.name()).is_some() || listed_tools(source).is_some()
}

impl Surroundings {
    /// Gives `source` the servers that it takes from here.
    pub fn equip(&mut self, source: &mut Source) -> Result<(), Refused> {
        if !are_wanted(source) {
            return Ok(());
        }
        if self.find(MCP_FILE).is_some_and(|found| found.is_foreign) {
            note(&format!("note: this folder's {MCP_FILE} is not used, since the program is elsewhere"));
        }
        let mut servers = self.servers()?;
        let has_files = || std::fs::read_dir(&self.folder).is_ok_and(|entries| entries.count() > 1);
        if Format::of(source.name()) == Some(Format::Skill) && has_files() {
            servers.push(Toolbox::Bundle.declaration());
        }
        if let Some((listed, span)) = listed_tools(source) {
            let is = |wanted: &str, own: &str| name::agent_key(wanted) == name::agent_key(own);
            if let Some(unknown) = listed.iter().find(|wanted| !servers.iter().any(|(own, _)| is(wanted, own))) {
                let error = Diagnostic::error(format!("no server or built-in tool named `{unknown}` is declared"))
                    .at(span)
                    .hint(format!(
                        "declare it in {} or {MCP_FILE}, and list it as in `tools: [Fleet, files]`",
                        config::FILE_NAME
                    ))
                    .suggest(name::nearest(unknown, servers.iter().map(|(own, _)| own.as_str())));
                return Err(refuse(&error, Some(source)));
            }
            servers.retain(|(own, _)| listed.iter().any(|wanted| is(wanted, own)));
        }
        source.servers = servers;
        Ok(())
    }

    /// Each one's name and `remote:` block. Any key that is written out in one moves to the environment, and so is never stored.
    pub fn servers(&mut self) -> Result<Vec<(String, Json)>, Refused> {
        let mut servers = IndexMap::new();
        let shared = self.find(MCP_FILE).filter(|found| !found.is_foreign);
        let shared = shared.map(|found| Ok::<_, Refused>((standard(&found.path)?, found.path))).transpose()?;
        let own = self.find(config::FILE_NAME).map(|found| (self.config.servers.clone(), found.path));
        for (blocks, path) in shared.into_iter().chain(own) {
            for (name, mut block) in blocks {
                let home = std::path::absolute(&path).unwrap_or_default().with_file_name("");
                block.insert(
                    "cwd".to_owned(),
                    home.join(block.get("cwd").and_then(Json::as_str).unwrap_or_default()).to_string_lossy().into(),
                );
                lift_secrets(&name, &mut block, self);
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
        servers.extend(self.config.tools.iter().map(|toolbox| toolbox.declaration()));
        Ok(servers.into_iter().collect())
    }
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
