//! A model behind any endpoint that speaks OpenAI's chat completions.

mod endpoint;
mod fault;
mod provider;
mod stream;

use std::sync::atomic::{AtomicBool, Ordering};

use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::middleware::HttpRequestFactory;
use async_trait::async_trait;
pub use endpoint::{Choice, Endpoint, Price};
use fault::Fault;
use futures::StreamExt;
pub use provider::{PROVIDERS, Provider, Shape};
use serde_json::{Value as Json, json};
use stream::Assembly;
use tokio::sync::OnceCell;

use super::http;
use crate::machine::{Rejected, Reply, Request};
use crate::runtime::{Model, ModelError};

const REPLY: &str = "reply";

pub struct OpenAi {
    endpoint: Endpoint,
    /// Made on first use, so that a run which asks nothing pays nothing.
    client: OnceCell<Client<OpenAIConfig>>,
    /// Some models refuse to be forced to call a tool, and say so only when asked.
    forcible: AtomicBool,
}

impl OpenAi {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, client: OnceCell::new(), forcible: AtomicBool::new(true) }
    }

    async fn connect(&self) -> Result<Client<OpenAIConfig>, Fault> {
        // Every field is set, since the defaults are OpenAI's credentials from the environment.
        let config = OpenAIConfig::new()
            .with_api_base(self.endpoint.url.as_str().trim_end_matches('/'))
            .with_api_key(self.endpoint.key.as_deref().unwrap_or("none"))
            .with_org_id("")
            .with_project_id("");
        let http = http::client(&self.endpoint.url).map_err(|error| Fault::Unreachable(http::cause(&error)))?;
        // This replaces the library's retries, which have no cap and lose the status.
        let sender = http.clone();
        Ok(Client::build(http, config).with_http_service(tower::service_fn(move |factory: HttpRequestFactory| {
            let sender = sender.clone();
            async move { fault::screen(sender.execute(factory.build().await?).await?).await }
        })))
    }

    fn body(&self, request: &Request) -> Json {
        let mut messages = vec![
            json!({ "role": "system", "content": request.instructions }),
            json!({ "role": "user", "content": request.prompt }),
        ];
        messages.retain(|message| message["content"] != "");
        messages.extend(request.rejected.iter().flat_map(correction));
        let (limit, tokens) = self.endpoint.limit;
        let mut body = json!({
            "model": self.endpoint.model,
            "messages": messages,
            "stream": true,
            "stream_options": { "include_usage": true },
            limit: tokens,
        });
        if let Some(temperature) = self.endpoint.temperature {
            body["temperature"] = temperature.into();
        }
        if request.schema.is_null() {
            return body;
        }
        if self.endpoint.shape == Shape::ResponseFormat {
            body["response_format"] =
                json!({ "type": "json_schema", "json_schema": { "name": REPLY, "schema": request.schema } });
        } else {
            let function = json!({ "name": REPLY, "description": "Give your reply.", "parameters": request.schema });
            body["tools"] = json!([{ "type": "function", "function": function }]);
            if self.forcible.load(Ordering::Relaxed) {
                body["tool_choice"] = json!({ "type": "function", "function": { "name": REPLY } });
            }
        }
        body
    }

    async fn attempt(&self, body: &Json, progress: &mut (dyn for<'a> FnMut(&'a str) + Send)) -> Result<Reply, Fault> {
        let client = self.client.get_or_try_init(|| self.connect()).await?;
        let mut chunks = client.chat().create_stream_byot::<_, Json>(body).await?;
        let mut assembly = Assembly::default();
        while let Some(chunk) = chunks.next().await {
            assembly.add(&chunk?)?;
            progress(assembly.so_far());
        }
        let mut reply = assembly.finish()?;
        if let Some(usage) = &mut reply.usage {
            usage.usd = usage.usd.or(self.endpoint.price.map(|price| price.of(*usage)));
        }
        Ok(reply)
    }
}

#[async_trait]
impl Model for OpenAi {
    async fn reply(
        &self,
        request: &Request,
        progress: &mut (dyn for<'a> FnMut(&'a str) + Send),
    ) -> Result<Reply, ModelError> {
        let body = self.body(request);
        let attempt = tokio::time::timeout(self.endpoint.timeout, self.attempt(&body, progress));
        match attempt.await.unwrap_or(Err(Fault::TimedOut)) {
            Err(Fault::Refused { status: 400, message, .. })
                if body.get("tool_choice").is_some() && message.contains("tool_choice") =>
            {
                self.forcible.store(false, Ordering::Relaxed);
                self.reply(request, progress).await
            }
            result => result.map_err(|fault| fault.explain(&self.endpoint)),
        }
    }
}

/// A reply as the server sent it, and the answer that turns it down.
fn correction(Rejected { reply, reason }: &Rejected) -> Vec<Json> {
    let content = format!("That reply was not accepted: {reason}. Reply again.");
    let answers: Vec<Json> = match reply.echo["tool_calls"].as_array() {
        Some(calls) => {
            calls.iter().map(|call| json!({ "role": "tool", "tool_call_id": call["id"], "content": content })).collect()
        }
        None => vec![json!({ "role": "user", "content": content })],
    };
    [reply.echo.clone()].into_iter().chain(answers).collect()
}
