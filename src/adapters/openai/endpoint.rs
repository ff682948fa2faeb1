//! From what the user said about the model to where it is and how it is asked.

use std::num::NonZero;
use std::time::Duration;

use reqwest::Url;
use serde::Deserialize;

use super::provider::{PROVIDERS, Provider, Shape};
use crate::adapters::{Environment, http};
use crate::machine::{Habits, Usage};
use crate::syntax::{Diagnostic, fault, name};

/// What the user may say about the model.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    pub provider: Option<String>,
    /// With its provider before a `/`, unless `provider` gives that.
    pub name: Option<String>,
    pub base_url: Option<String>,
    pub temperature: Option<f64>,
    pub max_completion_tokens: Option<NonZero<u32>>,
    /// In seconds.
    pub timeout: Option<NonZero<u32>>,
    pub fuse: Option<bool>,
    pub context_bytes: Option<NonZero<usize>>,
    pub shape: Option<Shape>,
}

/// In dollars for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

impl Price {
    pub(super) fn of(self, usage: Usage) -> f64 {
        (usage.input_tokens as f64 * self.input + usage.output_tokens as f64 * self.output) / 1e6
    }
}

impl Endpoint {
    /// `provider/name`
    pub fn name(&self) -> String {
        format!("{}/{}", self.provider.name, self.model)
    }
}

#[derive(Clone)]
pub struct Endpoint {
    pub price: Option<Price>,
    pub habits: Habits,
    pub provider: &'static Provider,
    pub model: String,
    pub url: Url,
    pub(super) key: Option<String>,
    pub(super) shape: Shape,
    pub(super) limit: (&'static str, u32),
    pub(super) temperature: Option<f64>,
    pub(super) timeout: Duration,
}

type Resolved<T> = Result<T, Box<Diagnostic>>;

impl Choice {
    /// This choice with `full`, a `provider/name`, as its model. What was said of the address
    /// of one provider is dropped for another, whose key must not go there.
    #[must_use]
    pub fn with_model(self, full: &str) -> Self {
        let chosen = Self { provider: None, name: Some(full.to_owned()), ..self.clone() };
        let other = self.names().zip(chosen.names()).is_some_and(|(old, new)| !old.0.eq_ignore_ascii_case(new.0));
        if other { Self { base_url: None, shape: None, fuse: None, context_bytes: None, ..chosen } } else { chosen }
    }

    /// The provider, and the model if one is named.
    fn names(&self) -> Option<(&str, Option<&str>)> {
        match (self.provider.as_deref(), self.name.as_deref()) {
            (Some(provider), name) => Some((provider, name)),
            (None, full) => full.map(|full| full.split_once('/').map_or((full, None), |(of, name)| (of, Some(name)))),
        }
    }

    /// `None` if no model is named, and no provider's key or address is set.
    pub fn resolve(&self, environment: Environment) -> Resolved<Option<Endpoint>> {
        let is_set_up = |provider: &&Provider| {
            provider.default_model.is_some()
                && environment(&provider.key_variable()).or_else(|| environment(&provider.url_variable())).is_some()
        };
        let (provider, model) = match self.names() {
            Some((provider, model)) => (named(provider)?, model.filter(|model| !model.is_empty())),
            None if self.base_url.is_some() => {
                return fault(
                    "`base_url` is set, but no model is".to_owned(),
                    "add `name = \"openai/NAME\"`".to_owned(),
                );
            }
            None => match PROVIDERS.iter().find(is_set_up) {
                Some(provider) => (provider, None),
                None => return Ok(None),
            },
        };
        let Some(model) = model.or(provider.default_model) else {
            return fault(
                format!("`{}` has no default model", provider.name),
                format!("name one: `{}/NAME`", provider.name),
            );
        };
        let moved = environment(&provider.url_variable()).or_else(|| self.base_url.clone());
        let Some(url) = http::url(moved.as_deref().unwrap_or(provider.base_url).trim()) else {
            return fault(
                format!("the base URL of `{}` is not an HTTP URL", provider.name),
                format!("write `{}` or `base_url` as in `{}`", provider.url_variable(), provider.base_url),
            );
        };
        let key = key(provider, environment, provider.local || moved.is_some())?;
        let small = provider.local || http::is_loopback(&url);
        // A hosted model's hidden reasoning counts toward the limit.
        let tokens = self.max_completion_tokens.map_or(if small { 2_048 } else { 16_384 }, NonZero::get);
        Ok(Some(Endpoint {
            price: None,
            habits: Habits {
                fuse: self.fuse.unwrap_or(!small),
                // Local servers commonly start with a window of 4,096 tokens.
                context_bytes: self
                    .context_bytes
                    .map_or(if small { 4_000 } else { 64 * 1024 }, NonZero::get)
                    .max(1_000),
            },
            provider,
            model: model.to_owned(),
            url,
            key,
            shape: self.shape.unwrap_or(provider.shape),
            limit: (if small { "max_tokens" } else { provider.limit_field }, tokens),
            // Hosted reasoning models refuse any temperature but their own.
            temperature: self.temperature.or(small.then_some(0.0)),
            timeout: Duration::from_secs(self.timeout.map_or(if small { 600 } else { 300 }, NonZero::get).into()),
        }))
    }
}

fn named(name: &str) -> Resolved<&'static Provider> {
    let names = PROVIDERS.each_ref().map(|provider| provider.name);
    PROVIDERS.iter().find(|provider| name::key(name) == provider.name).ok_or_else(|| {
        Diagnostic::error(format!("no provider named `{name}`"))
            .hint(format!("write the model as `provider/name`; the providers are {}", names.join(", ")))
            .suggest(name::nearest(name, names))
            .into()
    })
}

fn key(provider: &Provider, environment: Environment, optional: bool) -> Resolved<Option<String>> {
    let variable = provider.key_variable();
    match environment(&variable).map(|key| key.trim().to_owned()) {
        Some(key) if !key.chars().all(|c| c.is_ascii_graphic()) => {
            fault(format!("`{variable}` holds a character that no key has"), "copy the key again".to_owned())
        }
        None if !optional => fault(format!("`{}` needs a key", provider.name), format!("set `{variable}`")),
        key => Ok(key),
    }
}
