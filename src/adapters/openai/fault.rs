//! What can go wrong with a request, whether to try again, and what to tell the user.

use std::time::Duration;

use async_openai::error::OpenAIError;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value as Json;

use super::Endpoint;
use crate::adapters::http;
use crate::machine::Failure;
use crate::runtime::{ModelError, Secrets};
use crate::syntax::text::gist;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("cannot be reached: {0}")]
    Unreachable(String),
    #[error("answered {status}: {message}")]
    Refused { status: u16, message: String, retry_after: Option<Duration>, unpaid: bool },
    #[error("did not finish its reply in time")]
    TimedOut,
    #[error("broke off its stream: {0}")]
    Broken(String),
    #[error("sent a reply that cannot be read: {0}")]
    Garbled(String),
    #[error("declined: {0}")]
    Declined(String),
}

/// Lets a stream through, and turns any other response into a [`Fault`].
pub async fn screen(response: Response) -> Result<Response, OpenAIError> {
    let header = |name: &str| response.headers().get(name)?.to_str().ok();
    let fault = if response.status().is_success() {
        match header(CONTENT_TYPE.as_str()).filter(|of| of.contains("/json") || of.contains("/html")) {
            Some(of) => Fault::Garbled(format!("it is {of}, not a stream of events")),
            None => return Ok(response),
        }
    } else {
        let (status, retry_after, body) = http::refusal(response).await;
        Fault::refused(status, &body, retry_after)
    };
    Err(OpenAIError::Boxed(Box::new(fault)))
}

impl From<OpenAIError> for Fault {
    fn from(error: OpenAIError) -> Self {
        match error {
            OpenAIError::Boxed(error) => {
                error.downcast().map_or_else(|error| Self::Broken(error.to_string()), |own| *own)
            }
            OpenAIError::Reqwest(error) => Self::Unreachable(http::cause(&error.without_url())),
            OpenAIError::JSONDeserialize(error, _) => Self::Broken(format!("an event is not JSON: {error}")),
            error => Self::Broken(error.to_string()),
        }
    }
}

impl Fault {
    /// An error that came after the status line had said that all was well.
    pub fn in_stream(chunk: &Json) -> Self {
        let status = chunk["error"]["code"].as_u64().and_then(|code| code.try_into().ok());
        Self::refused(status.unwrap_or(500), &chunk.to_string(), None)
    }

    fn refused(status: u16, body: &str, retry_after: Option<Duration>) -> Self {
        let json: Json = serde_json::from_str(body).unwrap_or_default();
        let places = ["/error/message", "/0/error/message", "/error", "/message"];
        let message = places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body);
        let message = if message.trim().is_empty() { "no reason given" } else { message }.to_owned();
        Self::Refused { status, message, retry_after, unpaid: status == 402 || body.contains("insufficient_quota") }
    }

    pub fn explain(self, endpoint: &Endpoint) -> ModelError {
        let (provider, model) = (endpoint.provider, &endpoint.model);
        let address = format!(
            "check that `{}` or `base_url` names a running server's API, which often ends in `/v1`",
            provider.url_variable()
        );
        let later = "try again later, or name another model with `--model`".to_owned();
        let (hint, transient) = match &self {
            Self::Refused { unpaid: true, .. } => ("check the account's credit with the provider".to_owned(), false),
            Self::Refused { status: 408 | 409 | 429 | 500.., .. } | Self::Broken(_) => (later, true),
            Self::Refused { status, message, .. }
                if matches!(status, 401 | 403) || message.to_lowercase().contains("api key") =>
            {
                (format!("check the key in `{}`", provider.key_variable()), false)
            }
            Self::Refused { status: 300..400 | 404 | 405, .. } => {
                (format!("check the name `{model}`, and {address}"), false)
            }
            Self::Refused { status, message, .. } if *status == 413 || message.contains("context") => {
                ("give the model a larger context, or the step less data".to_owned(), false)
            }
            Self::Refused { .. } => (format!("check the name `{model}`, and `[model]` in playbooks.toml"), false),
            Self::Unreachable(_) => (address, true),
            Self::Garbled(_) => (address, false),
            Self::TimedOut => {
                (format!("raise `timeout` under `[model]` in playbooks.toml from {}", endpoint.timeout.as_secs()), true)
            }
            Self::Declined(_) => ("reword the step".to_owned(), false),
        };
        let mut secrets = Secrets::default();
        endpoint.key.as_deref().into_iter().chain(endpoint.url.password()).for_each(|secret| secrets.add(secret));
        let origin = endpoint.url.origin().ascii_serialization();
        let failure = Failure::new(gist(&secrets.message(&format!("the model at {origin} {self}")))).hint(hint);
        match self {
            // The step's own doing, so an `If` about its failure may deal with it.
            Self::Declined(_) => ModelError::Permanent(failure),
            Self::Refused { retry_after, .. } if transient => ModelError::Transient(failure.fatal(), retry_after),
            _ if transient => ModelError::Transient(failure.fatal(), None),
            _ => ModelError::Permanent(failure.fatal()),
        }
    }
}
