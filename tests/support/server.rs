//! An HTTP server on loopback that answers from a script, and keeps what it was sent.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, HeaderName, Method, StatusCode};
use serde_json::{Value as Json, json};

#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Response {
    pub fn json(status: u16, body: Json) -> Self {
        Self { status, headers: vec![("content-type", "application/json".to_owned())], body: body.to_string() }
    }

    pub fn events(chunks: impl IntoIterator<Item = Json>) -> Self {
        let body =
            chunks.into_iter().map(|chunk| format!("data: {chunk}\n\n")).collect::<String>() + "data: [DONE]\n\n";
        Self { status: 200, headers: vec![("content-type", "text/event-stream".to_owned())], body }
    }

    /// A model's stream: these deltas, the reason for its end, and a chunk with only the usage.
    pub fn deltas(deltas: impl IntoIterator<Item = Json>, finish_reason: &str) -> Self {
        let chunks = deltas.into_iter().map(|delta| json!({ "choices": [{ "delta": delta }] }));
        Self::events(chunks.chain([
            json!({ "choices": [{ "delta": {}, "finish_reason": finish_reason }] }),
            json!({ "choices": [], "usage": { "prompt_tokens": 100, "completion_tokens": 10 } }),
        ]))
    }

    /// A model's stream of `text`, a few characters at a time.
    pub fn text(text: impl ToString) -> Self {
        let characters: Vec<char> = text.to_string().chars().collect();
        Self::deltas(characters.chunks(7).map(|part| json!({ "content": String::from_iter(part) })), "stop")
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }
}

pub struct Server {
    pub url: String,
    received: Arc<Mutex<Vec<(HeaderMap, Json)>>>,
    _executor: tokio::runtime::Runtime,
}

impl Server {
    /// Gives `responses` in order.
    pub fn scripted(responses: impl IntoIterator<Item = Response>) -> Self {
        let mut script = VecDeque::from_iter(responses);
        Self::new(move |_, _| script.pop_front().unwrap_or(Response::json(400, json!({ "error": "off the script" }))))
    }

    /// Answers each POST with `answer`.
    pub fn new(answer: impl FnMut(&HeaderMap, &Json) -> Response + Send + 'static) -> Self {
        let executor = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = executor.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (received, answer) = (Arc::<Mutex<Vec<_>>>::default(), Arc::new(Mutex::new(answer)));
        let log = received.clone();
        let handler = async move |method: Method, headers: HeaderMap, body: String| {
            let response = match serde_json::from_str(&body) {
                Ok(body) if method == Method::POST => {
                    let response = answer.lock().unwrap()(&headers, &body);
                    log.lock().unwrap().push((headers, body));
                    response
                }
                _ => Response::json(405, Json::Null),
            };
            let headers =
                response.headers.iter().map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap()));
            (StatusCode::from_u16(response.status).unwrap(), HeaderMap::from_iter(headers), response.body)
        };
        executor.spawn(axum::serve(listener, axum::Router::new().fallback(handler)).into_future());
        Self { url, received, _executor: executor }
    }

    pub fn bodies(&self) -> Vec<Json> {
        self.received.lock().unwrap().iter().map(|(_, body)| body.clone()).collect()
    }

    pub fn headers(&self) -> Vec<HeaderMap> {
        self.received.lock().unwrap().iter().map(|(headers, _)| headers.clone()).collect()
    }
}
