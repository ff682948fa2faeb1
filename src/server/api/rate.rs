//! The limit on requests a second.

use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::Problem;

const MAX_PER_SECOND: u32 = 10_000;

/// The second, and the requests in it.
#[derive(Default)]
pub struct Rate(Mutex<(i64, u32)>);

impl Rate {
    /// The refusal of one more request, if there is to be one.
    pub fn exceeded(&self) -> Option<Response> {
        let (now, mut window) =
            (jiff::Timestamp::now().as_second(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        *window = (now, if window.0 == now { window.1.saturating_add(1) } else { 1 });
        let problem =
            || Problem::new(StatusCode::TOO_MANY_REQUESTS, format!("more than {MAX_PER_SECOND} requests in a second"));
        (window.1 > MAX_PER_SECOND).then(|| ([(header::RETRY_AFTER, "1")], problem()).into_response())
    }
}

pub async fn limit(State(rate): State<Arc<Rate>>, request: Request, next: Next) -> Response {
    match rate.exceeded() {
        Some(refusal) => refusal,
        None => next.run(request).await,
    }
}
