//! The connection to one server.

use std::error::Error;
use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, CallToolResult, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{RoleClient, ServiceError};
use serde_json::Value as Json;
use tokio::sync::RwLock;
use tokio::time::timeout;

use super::address::{Address, Route};
use super::log::Log;
use crate::adapters::http;
use crate::machine::Failure;
use crate::program::{Agent, Tool, Value};
use crate::syntax::text::gist;
use crate::syntax::{Diagnostic, Span};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Longer than the library takes to go from closing a child's stdin to killing it.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(8);
const MAX_TOOL_PAGES: usize = 1_000;

type Session = RunningService<RoleClient, ClientConfig>;

pub struct Server {
    name: Arc<str>,
    span: Span,
    address: Address,
    session: RwLock<Option<Session>>,
    log: OnceLock<Log>,
}

impl Server {
    pub fn new(agent: &Agent, address: Address) -> Self {
        Self { name: agent.name.clone(), span: agent.span, address, session: RwLock::default(), log: OnceLock::new() }
    }

    pub async fn connect(&self) -> Result<Vec<Tool>, Box<Diagnostic>> {
        let listing = async {
            let mut slot = self.session.write().await;
            let session = slot.insert(self.open().await?);
            session.list_all_tools_with_max_pages(MAX_TOOL_PAGES).await.map_err(|error| match error {
                ServiceError::ListPaginationExceeded { .. } => "its list of tools never ends".to_owned(),
                error => reason(&error),
            })
        };
        let patience = self.address.timeout.unwrap_or(CONNECT_TIMEOUT);
        match timeout(patience, listing).await.unwrap_or_else(|_| Err(format!("no answer in {patience:?}"))) {
            Ok(listed) => Ok(listed.items.into_iter().map(|tool| self.tool(tool)).collect()),
            Err(reason) => {
                let message = format!("cannot connect to `{}`: {reason}", self.name);
                Err(self.lost(&message).await.diagnostic.at(self.span).into())
            }
        }
    }

    async fn open(&self) -> Result<Session, String> {
        let client = ClientConfig::new(Default::default(), Implementation::new("playbooks", env!("CARGO_PKG_VERSION")));
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let session = match &self.address.route {
            Route::Http { url, headers } => {
                let config =
                    StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers.clone());
                let http = http::client(url).map_err(|error| http::cause(&error))?;
                client.serve_with_lifecycle(StreamableHttpClientTransport::with_client(http, config), lifecycle).await
            }
            Route::Stdio { program, args, env, folder } => {
                let mut command = tokio::process::Command::new(program);
                command.args(args).env_clear().envs(env.iter().cloned()).current_dir(folder).kill_on_drop(true);
                let (child, stderr) = (TokioChildProcess::builder(command).stderr(Stdio::piped()).spawn())
                    .map_err(|error| format!("its command does not start: {error}"))?;
                if let Some(stderr) = stderr {
                    self.log.get_or_init(|| Log::follow(stderr, self.address.secrets.clone()));
                }
                client.serve_with_lifecycle(child, lifecycle).await
            }
        };
        session.map_err(|error| handshake_reason(&error))
    }

    fn tool(&self, tool: rmcp::model::Tool) -> Tool {
        let hints = tool.annotations.unwrap_or_default();
        let read_only = hints.read_only_hint == Some(true);
        let clean = |value: Value| self.address.secrets.data(value);
        Tool {
            name: tool.name.into_owned(),
            description: clean(tool.description.unwrap_or_default().as_ref().into()).to_string(),
            schema: serde_json::json!(clean((&Json::Object((*tool.input_schema).clone())).into())),
            read_only,
            idempotent: hints.idempotent_hint == Some(true),
            // The protocol gives this hint no meaning for a tool that only reads.
            destructive: hints.destructive_hint == Some(true) && !read_only,
        }
    }

    pub async fn call(&self, tool: String, arguments: &Value) -> Result<Value, Failure> {
        let name = format!("{}.{tool}", self.name);
        let failed = |reason: &str| {
            Failure::new(format!("`{name}` failed: {}", gist(&self.address.secrets.message(reason))))
                .hint("to go on after a failure, put `If that failed` after this step")
        };
        let mut request = CallToolRequestParams::new(tool);
        request.arguments = serde_json::json!(arguments).as_object().cloned();
        let session = self.session.read().await;
        let session = session.as_ref().ok_or_else(|| failed("its server is not connected"))?;
        let patience = self.address.timeout.unwrap_or(Duration::MAX);
        match timeout(patience, session.call_tool(request)).await {
            Ok(Ok(result)) if result.is_error == Some(true) => Err(failed(&content(&result).to_string())),
            Ok(Ok(result)) => {
                let value = result.structured_content.as_ref().map_or_else(|| content(&result), Value::from);
                Ok(self.address.secrets.data(value.bounded()?))
            }
            Ok(Err(ServiceError::McpError(error))) => Err(failed(&error.message)),
            Ok(Err(ServiceError::ResponseTooLarge { .. })) => Err(Value::too_large().into()),
            Ok(Err(error)) => Err(self.lost(&format!("`{name}` got no answer: {}", reason(&error))).await),
            Err(_) => Err(Failure::new(format!("`{name}` got no answer in {patience:?}"))
                .hint("raise `timeout` under `remote`, or remove it to wait as long as it takes")),
        }
    }

    /// A failure of the connection itself.
    async fn lost(&self, message: &str) -> Failure {
        let written = &self.address.written;
        let last_words = if let Some(log) = self.log.get() { log.last_words().await } else { None };
        let hint = match (&self.address.route, last_words) {
            (Route::Http { .. }, _) => {
                format!("check that an MCP server runs at {written}, and any `auth` that it needs")
            }
            (Route::Stdio { .. }, None) => {
                format!("check that `{written}`, run in the program's folder, serves MCP on stdio")
            }
            (Route::Stdio { .. }, Some(words)) => format!("`{written}` last wrote:\n{words}"),
        };
        Failure::new(gist(&self.address.secrets.message(message))).hint(hint)
    }

    pub async fn close(&self) {
        if let Some(mut session) = self.session.write().await.take() {
            session.close_with_timeout(CLOSE_TIMEOUT).await.ok();
        }
    }
}

/// A result's text, read as JSON if it is an object or a list. Several blocks that are all
/// JSON make a list, which is how servers send one.
fn content(result: &CallToolResult) -> Value {
    let text =
        |block: Json| match block["text"].as_str().or(block["resource"]["text"].as_str()).or(block["uri"].as_str()) {
            Some(text) => text.to_owned(),
            None => format!("[{}]", block["type"].as_str().unwrap_or_default()),
        };
    let texts: Vec<String> = result.content.iter().map(|block| text(serde_json::json!(block))).collect();
    let parsed =
        |text: &String| serde_json::from_str(text).ok().filter(|json: &Json| json.is_object() || json.is_array());
    match texts.iter().map(parsed).collect::<Option<Vec<Json>>>().as_deref() {
        Some([]) => Value::Null,
        Some([only]) => only.into(),
        Some(several) => several.iter().map(Value::from).collect(),
        None => texts.join("\n").into(),
    }
}

fn handshake_reason(error: &ClientInitializeError) -> String {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => handshake_reason(fallback),
        ClientInitializeError::TransportError { error, .. } => transport_reason(error),
        ClientInitializeError::ConnectionClosed(_) => reason(&ServiceError::TransportClosed),
        error => error.to_string(),
    }
}

fn reason(error: &ServiceError) -> String {
    match error {
        ServiceError::TransportSend(error) => transport_reason(error),
        ServiceError::TransportClosed => "the server closed the connection".to_owned(),
        error => error.to_string(),
    }
}

fn transport_reason(error: &DynamicTransportError) -> String {
    let inner: &(dyn Error + 'static) = &*error.error;
    match inner.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(error)) => http::cause(error),
        _ => http::cause(inner),
    }
}
