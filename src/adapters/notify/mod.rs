//! The channels that notifications go to. In each, the text stays text.

mod email;
mod web;

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use email::Email;
use reqwest::Url;
use serde::Deserialize;
use serde_json::{Map, Value as Json};
pub use web::signature;

use super::secrets::{fill, secrets_beside};
use super::{Environment, http};
use crate::machine::{Failure, Notification};
use crate::runtime::{MIN_IN_DATA, Post, Secrets};
use crate::syntax::text::gist;
use crate::syntax::{Diagnostic, fault, name};

const TIMEOUT: Duration = Duration::from_secs(30);
/// A text that needs more messages than this is cut.
const MAX_PARTS: usize = 10;
/// How often a run with no outbox tries.
const DIRECT_ATTEMPTS: u32 = 4;

/// By name, as playbooks.toml has them.
pub type Declared = BTreeMap<String, Map<String, Json>>;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
enum Written {
    Slack {
        url: String,
    },
    Webhook {
        url: String,
        secret: Option<String>,
    },
    Telegram {
        token: String,
        chat: Json,
        api: Option<String>,
    },
    Email {
        smtp: String,
        from: String,
        #[serde(deserialize_with = "crate::program::one_or_more")]
        to: Vec<String>,
    },
}

enum Route {
    Slack(Url),
    Webhook(Url, Option<String>),
    /// With the chat's id.
    Telegram(Url, String),
    Email(Box<Email>),
}

pub struct Channel {
    route: Route,
    secrets: Secrets,
}

/// Why a message was not delivered.
pub struct Undelivered {
    pub reason: String,
    pub is_passing: bool,
    pub retry_after: Option<Duration>,
}

impl Undelivered {
    /// How long to wait before trying again, after that many attempts.
    pub fn delay(&self, attempts: u32) -> Duration {
        const MAX_DELAY: Duration = Duration::from_secs(3_600);
        self.retry_after.unwrap_or(Duration::from_secs(2_u64.saturating_pow(attempts.saturating_sub(1)))).min(MAX_DELAY)
    }
}

impl Channel {
    fn new(name: &str, mut block: Map<String, Json>, environment: Environment) -> Result<Self, Box<Diagnostic>> {
        let mut secrets = Secrets::default();
        for value in block.values_mut() {
            if let Json::String(text) = value {
                *text = fill(text, environment, &mut secrets)?;
            }
        }
        block.entry("type").or_insert(name.into());
        let written = Written::deserialize(Json::Object(block)).or_else(|error| {
            fault(secrets.message(&error.to_string()), "docs/notifications.md lists each channel's keys")
        })?;
        let url = |text: &str| {
            http::url(text).map_or_else(|| fault("its address is not an HTTP URL", "start it with `https://`"), Ok)
        };
        let route = match written {
            Written::Slack { url: written } => Route::Slack(url(&written)?),
            Written::Webhook { url: written, secret } => Route::Webhook(url(&written)?, secret),
            Written::Telegram { token, chat, api } => {
                secrets.add(&token);
                let api = api.as_deref().unwrap_or("https://api.telegram.org").trim_end_matches('/');
                Route::Telegram(
                    url(&format!("{api}/bot{token}/sendMessage"))?,
                    chat.as_str().map_or(chat.to_string(), str::to_owned),
                )
            }
            Written::Email { smtp, from, to } => Route::Email(Email::new(&smtp, &from, &to)?.into()),
        };
        // A service may repeat the path in a refusal, and that is the key.
        if let Route::Slack(url) | Route::Webhook(url, _) = &route {
            let parts = url.path().split('/').chain(url.query());
            parts.filter(|part| part.len() >= MIN_IN_DATA).for_each(|part| secrets.add(part));
        }
        Ok(Self { route, secrets })
    }

    /// `text` as the messages that the service will take.
    pub fn parts(&self, text: &str) -> Vec<String> {
        // Slack cuts a message at 40,000 characters, of which an escape takes five. Telegram takes 4,096 units of UTF-16.
        let limit = match self.route {
            Route::Slack(_) => 8_000,
            Route::Telegram(..) => 4_096,
            Route::Webhook(..) | Route::Email(_) => 500_000,
        };
        let (mut parts, mut room) = (Vec::<String>::new(), 0);
        for c in if text.trim().is_empty() { "(no text)" } else { text }.chars() {
            if room < c.len_utf16() {
                parts.push(String::new());
                room = limit;
            }
            room -= c.len_utf16();
            parts.last_mut().into_iter().for_each(|part| part.push(c));
        }
        parts.retain(|part| !part.trim().is_empty());
        if parts.len() > MAX_PARTS {
            parts.splice(MAX_PARTS - 1.., ["(the rest is left out)".to_owned()]);
        }
        parts
    }

    /// The least time between two messages. Both services allow one a second, and Telegram 20 a minute in a group.
    pub fn gap(&self) -> Duration {
        match &self.route {
            Route::Telegram(_, chat) if chat.starts_with(['-', '@']) => Duration::from_secs(3),
            Route::Telegram(..) | Route::Slack(_) => Duration::from_secs(1),
            Route::Webhook(..) | Route::Email(_) => Duration::ZERO,
        }
    }

    /// Makes one attempt. `key` is the same in each attempt at one message.
    pub async fn send(&self, key: &str, text: &str) -> Result<(), Undelivered> {
        let sent = async {
            match &self.route {
                Route::Slack(url) => web::slack(url, text).await,
                Route::Webhook(url, secret) => web::webhook(url, secret.as_deref(), key, text).await,
                Route::Telegram(url, chat) => web::telegram(url, chat, text).await,
                Route::Email(email) => email.send(key, text).await,
            }
        };
        let late =
            |_| Err(Undelivered { reason: format!("no answer in {TIMEOUT:?}"), is_passing: true, retry_after: None });
        let sent = tokio::time::timeout(TIMEOUT, sent).await.unwrap_or_else(late);
        sent.map_err(|fault| Undelivered { reason: gist(&self.secrets.message(&fault.reason)), ..fault })
    }
}

/// Channels that are ready to send.
pub struct Channels(pub Vec<(String, Channel)>);

impl Channels {
    /// Those that `via` names, or all of them if it is empty. There is at least one.
    pub fn open(declared: &Declared, via: &[String], environment: Environment) -> Result<Self, Box<Diagnostic>> {
        let hint = "declare it in playbooks.toml, as in `notify.slack.url = \"${SLACK_WEBHOOK_URL}\"`";
        if via.is_empty() && declared.is_empty() {
            return fault("there is no channel to notify", hint);
        }
        let open = |wanted: &String| {
            // `telegram:ops` is the channel `ops`.
            let wanted = wanted.rsplit(':').next().unwrap_or_default();
            let Some((name, block)) = declared.iter().find(|(name, _)| name::key(name) == name::key(wanted)) else {
                let near = name::nearest(wanted, declared.keys().map(String::as_str));
                return Err(Box::new(
                    Diagnostic::error(format!("there is no channel `{wanted}`")).hint(hint).suggest(near),
                ));
            };
            let named = |error: Box<Diagnostic>| Diagnostic {
                message: format!("the channel `{name}`: {}", error.message),
                ..*error
            };
            Ok((name.clone(), Channel::new(name, block.clone(), environment).map_err(named)?))
        };
        let all = declared.keys().filter(|_| via.is_empty());
        via.iter().chain(all).map(open).collect::<Result<_, _>>().map(Self)
    }
}

/// The post of a run that no server looks after. Nothing comes to it, and it sends at once.
pub struct Direct {
    pub declared: Declared,
    pub environment: BTreeMap<String, String>,
}

#[async_trait]
impl Post for Direct {
    async fn notify(&self, _: &str, Notification { via, text }: &Notification) -> Result<(), Failure> {
        let channels = Channels::open(&self.declared, via, &|name| self.environment.get(name).cloned())?;
        let mut secrets = Secrets::default();
        let known = secrets_beside(&serde_json::json!(self.declared).to_string(), &self.environment);
        known.iter().for_each(|(_, secret)| secrets.add(secret));
        for (name, channel) in &channels.0 {
            for (index, part) in channel.parts(&secrets.text(text)).iter().enumerate() {
                let (key, mut attempts) = (format!("{:016x}", fastrand::u64(..)), 0);
                tokio::time::sleep(if index == 0 { Duration::ZERO } else { channel.gap() }).await;
                while let Err(fault) = channel.send(&key, part).await {
                    attempts += 1;
                    if !fault.is_passing || attempts == DIRECT_ATTEMPTS {
                        return Err(Failure::new(format!("cannot notify `{name}`: {}", fault.reason))
                            .hint("check the channel in playbooks.toml"));
                    }
                    tokio::time::sleep(fault.delay(attempts)).await;
                }
            }
        }
        Ok(())
    }
}
