//! The `remote:` block of an agent. `${NAME}` stays as written, so a program holds no secret.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Toolbox;
use crate::syntax::{Diagnostic, fault, name};

const KEYS: [&str; 11] =
    ["builtin", "cwd", "type", "transport", "url", "command", "args", "env", "timeout", "headers", "auth"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remote {
    pub transport: Transport,
    /// For connecting, and for each call.
    pub timeout_s: Option<f64>,
    /// Where its process starts, if not in the program's folder.
    #[serde(default)]
    pub cwd: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Transport {
    Builtin(Toolbox),
    Http {
        url: String,
        headers: BTreeMap<String, String>,
    },
    Stdio {
        command: String,
        args: Vec<String>,
        env: BTreeMap<String, String>,
    },
    /// `memory://server.py?var=mcp`: the server that a Python file keeps in a variable, over stdio.
    Script {
        path: String,
        variable: String,
        args: Vec<String>,
        env: BTreeMap<String, String>,
    },
}

type Read<T> = Result<T, Box<Diagnostic>>;

impl Remote {
    pub fn toolbox(&self) -> Option<Toolbox> {
        if let Transport::Builtin(toolbox) = self.transport { Some(toolbox) } else { None }
    }

    pub fn read(block: &Json) -> Read<Self> {
        let Some(entries) = block.as_object() else {
            return fault("`remote` has nothing under it", "indent `type: mcp` and a `url` or a `command` under it");
        };
        let block: &Json = &entries.iter().map(|(key, value)| (key.to_lowercase(), value.clone())).collect();
        if let Some(key) = entries.keys().find(|key| !KEYS.contains(&key.to_lowercase().as_str())) {
            let error = Diagnostic::error(format!("`remote` has no key `{key}`"));
            return Err(error
                .hint(format!("its keys are {}", KEYS.join(", ")))
                .suggest(name::nearest(key, KEYS))
                .into());
        }
        if let Some(kind) = text(block, "type")?.filter(|kind| !kind.eq_ignore_ascii_case("mcp")) {
            return fault(format!("`{kind}` is not a type of remote agent"), "write `type: mcp`");
        }
        let timeout_s = match &block["timeout"] {
            Json::Null => None,
            seconds => match seconds.as_f64().filter(|seconds| *seconds > 0.0 && *seconds < 1e9) {
                None => return fault("`timeout` must be a number of seconds above 0", "write it as in `timeout: 30`"),
                seconds => seconds,
            },
        };
        Ok(Self { transport: transport(block)?, timeout_s, cwd: text(block, "cwd")? })
    }
}

fn transport(block: &Json) -> Read<Transport> {
    if let Some(name) = block.get("builtin") {
        let unknown = |_| fault(format!("{name} is not built in"), "write `files`, `shell`, `notify` or `bundle`");
        return Toolbox::deserialize(name).map(Transport::Builtin).or_else(unknown);
    }
    let kind = text(block, "transport")?.map(|kind| name::key(&kind));
    let url = text(block, "url")?;
    let args = || match &block["args"] {
        Json::Null => Ok(Vec::new()),
        Json::Array(items) => items.iter().map(|item| scalar(item, "args")).collect(),
        _ => fault("`args` must be a list", "write it as in `args: [server.py, --quiet]`"),
    };
    if let Some(script) = url.as_ref().and_then(|url| url.strip_prefix("memory://")) {
        let (path, variable) = script.split_once("?var=").unwrap_or((script, "mcp"));
        let (path, variable) = (path.to_owned(), variable.to_owned());
        return Ok(Transport::Script { path, variable, args: args()?, env: table(block, "env")? });
    }
    match (kind.as_deref(), url, text(block, "command")?) {
        (Some("sse" | "websocket" | "ws"), ..) => fault(
            "the SSE and WebSocket transports are not supported",
            "use `transport: streamable-http` with the server's `/mcp` URL, or `transport: stdio`",
        ),
        (None | Some("stdio"), None, Some(command)) => {
            Ok(Transport::Stdio { command, args: args()?, env: table(block, "env")? })
        }
        (None | Some("streamablehttp" | "http"), Some(url), None) => {
            if !["http://", "https://", "${"].iter().any(|start| url.starts_with(start)) {
                return fault(format!("`{url}` is not an HTTP URL"), "write it as in `url: http://localhost:8088/mcp`");
            }
            let mut headers = table(block, "headers")?;
            headers.extend(authorization(&block["auth"])?);
            Ok(Transport::Http { url, headers })
        }
        _ => fault(
            "this does not say how to reach the server",
            "give either `transport: streamable-http` with a `url`, or `transport: stdio` with a `command`",
        ),
    }
}

/// The header that `auth` stands for.
fn authorization(auth: &Json) -> Read<Option<(String, String)>> {
    let bearer =
        |token: &str| Ok(Some(("Authorization".to_owned(), format!("Bearer {}", token.trim_start_matches("Bearer ")))));
    match (auth, text(auth, "token")?, text(auth, "key")?) {
        (Json::Null, ..) => Ok(None),
        (Json::String(token), ..) => bearer(token),
        (_, Some(token), None) => bearer(&token),
        (_, None, Some(key)) => Ok(Some((text(auth, "header")?.unwrap_or_else(|| "X-API-Key".to_owned()), key))),
        _ => fault(
            "`auth` needs a `token` or a `key`",
            "write `auth: ${TOKEN}`, or put any other scheme under `headers`",
        ),
    }
}

fn scalar(value: &Json, key: &str) -> Read<String> {
    match value {
        Json::String(text) => Ok(text.clone()),
        Json::Number(_) | Json::Bool(_) => Ok(value.to_string()),
        _ => fault(format!("`{key}` must hold text"), "put the value in quotes"),
    }
}

fn text(block: &Json, key: &str) -> Read<Option<String>> {
    Some(&block[key]).filter(|value| !value.is_null()).map(|value| scalar(value, key)).transpose()
}

fn table(block: &Json, key: &str) -> Read<BTreeMap<String, String>> {
    match &block[key] {
        Json::Null => Ok(BTreeMap::new()),
        Json::Object(entries) => entries.iter().map(|(name, value)| Ok((name.clone(), scalar(value, name)?))).collect(),
        _ => fault(format!("`{key}` must be a table"), "indent `NAME: value` lines under it"),
    }
}
