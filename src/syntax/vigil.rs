//! The sub-bullets that make a `Wait` step a long one, which is checked on a cadence and woken by events.

use serde::{Deserialize, Serialize};

use super::form::unit;
use super::setting::counted;
use super::text::{strip_any, unpunctuated};
use super::token::whole;
use super::{Expr, Filter, Target};

#[derive(Clone, Debug, PartialEq)]
pub enum VigilSetting {
    /// In milliseconds.
    Every(u64),
    Times(u32),
    Tools,
    /// In percent.
    Confidence(u32),
    Rule(Consequence, Filter<Expr>),
    /// It starts as one of these does.
    Unreadable(String),
}

/// What an event does to a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Consequence {
    Wake,
    Pass,
    Fail,
}

impl VigilSetting {
    /// The settings that `text` is under the step `parent`, if it is any.
    pub fn parse(parent: &str, text: &str) -> Option<Vec<Self>> {
        strip_any(Target::split(parent).map_or(parent, |(_, value)| value), &["wait", "await"])?;
        let text = unpunctuated(text);
        let rules = [("wake on", Consequence::Wake), ("pass on", Consequence::Pass), ("fail on", Consequence::Fail)];
        let read = if let Some((rest, consequence)) =
            rules.iter().find_map(|(words, own)| Some((strip_any(text, &[words])?, *own)))
        {
            Filter::parse(rest).map(|filter| vec![Self::Rule(consequence, filter)])
        } else if let Some(rest) = strip_any(text, &["settle at"]) {
            counted(&rest.replacen('%', "", 1), &["confidence"]).map(|percent| vec![Self::Confidence(percent)])
        } else {
            let rest = strip_any(text, &["check", "re-check", "recheck"])?;
            strip_any(rest, &["every", "up to", "using tools", "with tools"])?;
            rest.split(',').map(|part| Self::check(part.trim())).collect()
        };
        Some(read.unwrap_or_else(|| vec![Self::Unreadable(text.to_owned())]))
    }

    fn check(text: &str) -> Option<Self> {
        if strip_any(text, &["using tools", "with tools"]) == Some("") {
            return Some(Self::Tools);
        }
        let times = strip_any(text, &["up to"]).and_then(|rest| counted(rest, &["times", "time"]));
        let cadence = |text: &str| match &*text.to_lowercase() {
            "month" => period("30 days"),
            "year" => period("365 days"),
            _ => period(text),
        };
        times.map(Self::Times).or_else(|| cadence(strip_any(text, &["every"])?).map(Self::Every))
    }
}

/// `day` or `15 minutes`, in milliseconds.
pub fn period(text: &str) -> Option<u64> {
    let (number, name) =
        text.split_once(' ').map_or(Some((1, text)), |(number, name)| Some((number.parse().ok()?, name)))?;
    whole(name, unit)?.checked_mul(number)
}
