//! Errors, which are all JSON of one shape.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::host::Refused;
use crate::server::door::refusal;
use crate::syntax::Diagnostic;
use crate::syntax::text::gist;

#[derive(Serialize, ToSchema)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    error: String,
}

impl Problem {
    pub fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into() }
    }

    pub fn missing(kind: &str, id: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no {kind} `{}`", gist(id)))
    }

    pub fn conflict(error: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, error)
    }

    pub fn invalid(error: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, error.to_string())
    }
}

/// A fault of the store.
impl From<Box<Diagnostic>> for Problem {
    fn from(error: Box<Diagnostic>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, error.message)
    }
}

/// A fault of the store, the folder or the settings.
impl From<Refused> for Problem {
    fn from(refused: Refused) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, refused.summary())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        refusal(self.status, &self.error)
    }
}

/// The framework's own refusals are plain text.
pub async fn as_json(response: Response) -> Response {
    let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if is_json || !response.status().is_client_error() {
        return response;
    }
    let (mut parts, body) = response.into_parts();
    let text = axum::body::to_bytes(body, usize::MAX)
        .await
        .map(|text| gist(&String::from_utf8_lossy(&text)))
        .unwrap_or_default();
    let text = if text.is_empty() { parts.status.canonical_reason().unwrap_or_default().to_lowercase() } else { text };
    parts.headers.remove(header::CONTENT_TYPE);
    parts.headers.remove(header::CONTENT_LENGTH);
    (parts.headers, refusal(parts.status, &text)).into_response()
}
