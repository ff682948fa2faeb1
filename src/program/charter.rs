//! What a playbook says of how it is to be served: what starts it, who does it, when it is over, and who hears of that.

use std::num::NonZero;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::metadata::{find, flag};
use super::parameter::constant;
use super::scope::dollars;
use super::trigger::Sort;
use super::{Agent, EVENT, Pattern, Program, Schedule, Value};
use crate::syntax::text::{is_word_character, strip_any, unpunctuated};
use crate::syntax::{self, Diagnostic, Diagnostics, Entry, Filter, Item, fault};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Charter {
    pub id: Option<String>,
    pub is_disabled: bool,
    pub is_archived: bool,
    pub cues: Vec<Cue>,
    pub objective: Option<String>,
    pub abandon_if: Option<String>,
    /// These two are fields of the event.
    pub one_run_per: Vec<String>,
    pub performs_as: Option<String>,
    pub notify: Notify,
    pub budget: Caps,
}

/// A trigger that starts a run.
#[derive(Debug, Serialize, Deserialize)]
pub struct Cue {
    /// With its sub-bullets.
    pub text: String,
    pub on: On,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum On {
    Schedule(Schedule),
    Webhook,
    Event(Pattern),
    /// An event of which the model finds each of these claims true or false, as it is marked.
    Judged(Vec<(String, bool)>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    pub on: Occasion,
    /// Empty for every channel.
    #[serde(default, deserialize_with = "one_or_more")]
    pub via: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Occasion {
    #[default]
    #[serde(alias = "none")]
    Never,
    Completion,
    Failure,
    Always,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Caps {
    pub usd: Option<f64>,
    pub tokens: Option<u64>,
    pub requests: Option<u32>,
    /// A prose step starts afresh from its own notes after `turns` requests, and has that many `rounds`.
    pub rounds: Option<NonZero<u32>>,
    pub turns: Option<NonZero<u32>>,
}

pub fn one_or_more<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(Value::deserialize(deserializer)?.items().iter().map(Value::to_string).collect())
}

fn read<T: DeserializeOwned>(metadata: &[Entry], key: &str, example: &str, diagnostics: &mut Diagnostics) -> Option<T> {
    let entry = find(metadata, key)?;
    let refuse = |error| {
        Diagnostic::error(format!("`{key}`: {error}")).at(entry.span).hint(format!("write it as in `{key}: {example}`"))
    };
    T::deserialize(&entry.value).map_err(|error| diagnostics.push(refuse(error))).ok()
}

/// The fields of the event that `key` names.
fn fields(metadata: &[Entry], key: &str, diagnostics: &mut Diagnostics) -> Vec<String> {
    let Some(entry) = find(metadata, key) else { return Vec::new() };
    let field = |written: &String| {
        let field = written.trim_start_matches('$').strip_prefix("event.")?;
        field
            .split('.')
            .all(|key| !key.is_empty() && key.chars().all(|c| is_word_character(c) || c == '-'))
            .then(|| field.to_owned())
    };
    one_or_more(&entry.value).ok().and_then(|written| written.iter().map(field).collect()).unwrap_or_else(|| {
        let error = Diagnostic::error(format!("`{key}` must name a field of the event")).at(entry.span);
        diagnostics.push(error.hint(format!("write it as in `{key}: event.issue.number`")));
        Vec::new()
    })
}

impl Charter {
    pub(super) fn read(playbook: &syntax::Playbook, diagnostics: &mut Diagnostics) -> Self {
        let metadata = &playbook.metadata;
        let mut cue =
            |item: &Item| Cue::read(item).map_err(|error| diagnostics.push(error.at(item.span))).ok().flatten();
        let charter = Self {
            cues: playbook.triggers.iter().filter_map(&mut cue).collect(),
            id: read(metadata, "id", "morning-briefing", diagnostics),
            is_disabled: find(metadata, "enabled").is_some() && !flag(metadata, "enabled", diagnostics),
            is_archived: flag(metadata, "archived", diagnostics),
            objective: read(metadata, "objective", "The issue is closed.", diagnostics),
            abandon_if: read(metadata, "abandon_if", "The issue is withdrawn.", diagnostics),
            one_run_per: fields(metadata, "one_run_per", diagnostics),
            performs_as: fields(metadata, "performs_as", diagnostics).pop(),
            notify: read(metadata, "notify", "{ on: failure, via: [slack] }", diagnostics).unwrap_or_default(),
            budget: read(metadata, "budget", "{ usd: 5, requests: 300 }", diagnostics).unwrap_or_default(),
        };
        let mut has_rule = false;
        Item::walk(&playbook.steps, &mut |item| has_rule |= !item.vigil.is_empty());
        if let Some(entry) = find(metadata, "objective")
            .or(find(metadata, "abandon_if"))
            .filter(|_| charter.one_run_per.is_empty() && !has_rule)
        {
            let warning =
                Diagnostic::warning("no event concerns a run of this playbook, so none can end it").at(entry.span);
            diagnostics.push(warning.hint("say which do with `one_run_per`, or with `Wake on` under a wait"));
        }
        charter
    }

    /// Whether its triggers are on.
    pub fn is_active(&self) -> bool {
        !self.is_disabled && !self.is_archived
    }

    pub fn has_webhook(&self) -> bool {
        self.cues.iter().any(|cue| matches!(cue.on, On::Webhook))
    }

    pub fn schedules(&self) -> impl Iterator<Item = &Schedule> {
        self.cues.iter().filter_map(|cue| if let On::Schedule(schedule) = &cue.on { Some(schedule) } else { None })
    }

    pub fn next_time(&self, after: jiff::Timestamp) -> Option<jiff::Timestamp> {
        self.schedules().filter_map(|schedule| schedule.after(after)).min()
    }

    /// What `one_run_per` makes of an event's data, unless that lacks one of its fields.
    pub fn entity(&self, data: &Value) -> Option<String> {
        let values: Vec<String> =
            self.one_run_per.iter().map(|field| data.texts_at(field).into_iter().next()).collect::<Option<_>>()?;
        (!values.is_empty()).then(|| serde_json::json!(values).to_string())
    }
}

impl Cue {
    fn read(item: &Item) -> Result<Option<Self>, Box<Diagnostic>> {
        let (text, mut parts) = (unpunctuated(&item.text), Vec::new());
        Item::walk(std::slice::from_ref(item), &mut |item| parts.push(unpunctuated(&item.text)));
        let on = match Sort::read(text) {
            Sort::Schedule => On::Schedule(Schedule::read(text)?),
            Sort::Webhook => On::Webhook,
            Sort::Event(filter) => {
                let pattern = Filter::parse(filter).and_then(|filter| {
                    filter.try_map(|value| constant(value).map(|value| value.to_string()).ok_or(())).ok()
                });
                let Some(pattern) = pattern else {
                    return fault(
                        "this does not say which events are meant",
                        "write it as in `On event github issues where action is opened`",
                    );
                };
                On::Event(pattern)
            }
            Sort::Condition(condition) if is_of_outside(condition) => {
                return Ok(Some(Self { text: parts.join("; "), on: On::Judged(claims(condition, &parts[1..])) }));
            }
            _ => return Ok(None),
        };
        if parts.len() > 1 {
            return fault(
                "only a trigger in prose can have sub-bullets",
                "test for that in the first step, and end the run with `Skip`",
            );
        }
        Ok(Some(Self { text: text.to_owned(), on }))
    }
}

/// What must be true, and then each exception. A model is asked for each on its own, since it may miss a negation.
fn claims(condition: &str, bullets: &[&str]) -> Vec<(String, bool)> {
    const EXCEPTIONS: [&str; 6] = ["unless", "except when", "except if", "not when", "not if", "but not when"];
    let (condition, inline) =
        condition.split_at(condition.to_ascii_lowercase().find(" unless ").unwrap_or(condition.len()));
    let (mut wanted, mut exceptions) = (condition.trim_end_matches([',', ';']).to_owned(), Vec::new());
    for part in [inline.trim()].iter().chain(bullets).filter(|part| !part.is_empty()) {
        match strip_any(part, &EXCEPTIONS) {
            Some(exception) => exceptions.push((exception.to_owned(), false)),
            None => wanted += &format!("; {part}"),
        }
    }
    [vec![(wanted, true)], exceptions].concat()
}

/// Whether a trigger's condition could be about an event, and not about the user or the run's own variables.
fn is_of_outside(condition: &str) -> bool {
    strip_any(condition, &["the user", "user"]).is_none() && dollars(condition).all(|(name, _)| name == EVENT)
}

impl Program {
    /// Whether `$event` is the runtime's to supply.
    pub fn expects_event(&self) -> bool {
        self.mentions(EVENT) && self.takes_event().is_ok()
    }

    /// In a program that does not, `$event` is a variable like any other.
    pub fn takes_event(&self) -> Result<(), Box<Diagnostic>> {
        match self.playbooks.iter().any(|playbook| !playbook.charter.cues.is_empty()) {
            true => Ok(()),
            false => fault(
                "the program has no trigger from outside, so it takes no event",
                "give it one, such as `When the webhook is called`, or pass arguments",
            ),
        }
    }

    /// The agents that `text` names: the one whose identity all of it is, or else each that it @mentions.
    pub fn addressed_in(&self, text: &str) -> impl Iterator<Item = &Agent> {
        let is_handle = |c: char| is_word_character(c) || c == '-';
        let mentions = text.match_indices('@').filter_map(|(offset, _)| {
            let (before, rest) = (&text[..offset], &text[offset + 1..]);
            let (handle, after) = rest.split_at(rest.find(|c| !is_handle(c)).unwrap_or(rest.len()));
            let is_joined = after.starts_with(['/', '@'])
                || after.strip_prefix('.').is_some_and(|after| after.starts_with(is_handle));
            (!before.ends_with(|c| is_handle(c) || "/.`=@+".contains(c)) && !is_joined).then_some(handle)
        });
        let names: Vec<String> = mentions.chain([text.trim()]).map(str::to_lowercase).collect();
        let is_named = move |name: &str| names.contains(&name.trim_start_matches('@').to_lowercase());
        let able = self.agents.iter().filter(|agent| agent.remote.is_none() && !agent.is_human);
        able.filter(move |agent| is_named(&agent.name) || agent.known_as.iter().any(|name| is_named(name)))
    }
}
