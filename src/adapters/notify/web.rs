//! Slack's incoming webhooks, Telegram's Bot API, and a webhook of the user's own.

use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use reqwest::Url;
use serde_json::{Value as Json, json};
use sha2::Sha256;

use super::Undelivered;
use crate::adapters::http;
use crate::program::OWN_SOURCE;

pub async fn slack(url: &Url, text: &str) -> Result<(), Undelivered> {
    // `<` would start a link or a mention such as `<!channel>`.
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    post(url, &json!({ "text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false }).to_string(), &[])
        .await
}

/// With no `parse_mode`, nothing in the text is markup.
pub async fn telegram(url: &Url, chat: &str, text: &str) -> Result<(), Undelivered> {
    post(
        url,
        &json!({ "chat_id": chat, "text": text, "link_preview_options": { "is_disabled": true } }).to_string(),
        &[],
    )
    .await
}

pub async fn webhook(url: &Url, secret: Option<&str>, key: &str, text: &str) -> Result<(), Undelivered> {
    let body = json!({ "source": OWN_SOURCE, "type": "notification", "data": { "text": text } }).to_string();
    let signed = secret.map(|secret| ("x-playbooks-signature-256", signature(secret, body.as_bytes())));
    post(url, &body, &Vec::from_iter([("idempotency-key", key.to_owned())].into_iter().chain(signed))).await
}

/// As GitHub signs its deliveries.
pub fn signature(secret: &str, body: &[u8]) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    format!("sha256={}", hex::encode(mac.chain_update(body).finalize().into_bytes()))
}

async fn post(url: &Url, body: &str, headers: &[(&str, String)]) -> Result<(), Undelivered> {
    // The address is itself the key, so no message may have it.
    let unreachable = |error: reqwest::Error| Undelivered {
        reason: http::cause(&error.without_url()),
        is_passing: true,
        retry_after: None,
    };
    let request = http::client(url).map_err(unreachable)?.post(url.clone()).header("content-type", "application/json");
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
    let response = request.body(body.to_owned()).send().await.map_err(unreachable)?;
    if response.status().is_success() {
        return Ok(());
    }
    let (status, retry_after, body) = http::refusal(response).await;
    let json: Json = serde_json::from_str(&body).unwrap_or_default();
    Err(Undelivered {
        reason: format!("it answered {status}: {}", json["description"].as_str().unwrap_or(&body)),
        is_passing: matches!(status, 408 | 429 | 500..),
        retry_after: json["parameters"]["retry_after"].as_u64().map(Duration::from_secs).or(retry_after),
    })
}
