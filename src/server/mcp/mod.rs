//! `playbooks mcp`: public playbooks as the tools of an MCP server.

mod call;
mod caller;
mod tools;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use call::{Call, QUESTION, failure};
use caller::Question;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{Address, door};
use crate::host::{Audience, Entry, Library, Refused, Terms, interruption, note};
use crate::syntax::Diagnostic;
use crate::syntax::text::count;

struct Service {
    library: Library,
    tools: BTreeMap<String, Entry>,
    terms: Terms,
    /// The calls whose question is with a client, by the state that it will send back.
    open: Mutex<HashMap<String, (Call, Question)>>,
    runs: TaskTracker,
    closing: CancellationToken,
}

/// Serves over HTTP if given where, and else over stdio. Runs that are under way when it stops can be resumed.
pub async fn serve(library: Library, terms: Terms, http: Option<(&Address, u16)>) -> Result<(), Refused> {
    let (tools, (open, runs, closing)) = (tools::public(&library)?, Default::default());
    let service = Arc::new(Service { library, tools, terms, open, runs, closing });
    let served = async {
        match http {
            Some((address, port)) => over_http(&service, address, port).await,
            None => over_stdio(&service).await,
        }
    };
    let mut served = std::pin::pin!(served);
    let result = tokio::select! {
        result = &mut served => result,
        _ = interruption() => Ok(()),
    };
    service.closing.cancel();
    service.runs.close();
    service.runs.wait().await;
    result
}

async fn over_stdio(service: &Arc<Service>) -> Result<(), Refused> {
    let failed = |error: &dyn ToString| {
        Diagnostic::error(format!("cannot speak MCP on stdio: {}", error.to_string()))
            .hint("give this command to an MCP client, or pass `--port` to serve HTTP")
    };
    let running = service.clone().serve(rmcp::transport::stdio()).await.map_err(|error| failed(&error))?;
    running.waiting().await.map(drop).map_err(|error| failed(&error).into())
}

async fn over_http(service: &Arc<Service>, address: &Address, port: u16) -> Result<(), Refused> {
    let ((listener, door), shared) = (address.open(port).await?, service.clone());
    // The door has checked the host.
    let config = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let transport =
        StreamableHttpService::new(move || Ok(shared.clone()), Arc::new(LocalSessionManager::default()), config);
    let router = Router::new()
        .route_service("/mcp", transport)
        .layer(from_fn_with_state(door.clone(), door::require_token))
        .layer(from_fn_with_state(door.clone(), door::refuse_other_sites));
    let token = door.made_token().map(|token| format!(", with the bearer token {token}")).unwrap_or_default();
    note(&format!("serving {} at {}/mcp{token}", count(service.tools.len(), "tool"), door.url));
    axum::serve(listener, router).await.map_err(|error| Diagnostic::error(error.to_string()).into())
}

impl ServerHandler for Service {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("playbooks", env!("CARGO_PKG_VERSION")))
            .with_instructions(
                "Each tool runs a whole procedure, step by step. It asks the user itself for answers and approvals.",
            )
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.tools.get(name).map(|entry| tools::describe(name, entry))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.tools.iter().map(|(name, entry)| tools::describe(name, entry)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let invalid = |message: String| ErrorData::invalid_params(message, None);
        if let Some(state) = &request.request_state {
            let answer =
                request.input_responses.and_then(|mut answers| serde_json::from_value(answers.remove(QUESTION)?).ok());
            let answer = answer.ok_or_else(|| invalid(format!("the request has no answer under `{QUESTION}`")))?;
            let Some((call, question)) = self.open.lock().await.remove(state) else {
                return Ok(failure("that question is no longer open; `playbooks runs` shows how its run stands").into());
            };
            question.settle(answer);
            return self.follow(call, &context).await;
        }
        let entry =
            self.tools.get(&*request.name).ok_or_else(|| invalid(format!("there is no tool `{}`", request.name)))?;
        let elicitation = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        let has_forms = elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
        let audience = if has_forms { Audience::Person } else { Audience::Nobody };
        match self.start(entry, request.arguments.unwrap_or_default().into(), audience) {
            Ok(call) => self.follow(call, &context).await,
            Err(refused) => Ok(failure(refused).into()),
        }
    }
}
