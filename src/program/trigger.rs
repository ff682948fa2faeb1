//! What a trigger's wording asks for.

use serde::{Deserialize, Serialize};

use super::{Callee, Place, PlaybookId, Term};
use crate::syntax::Span;
use crate::syntax::text::strip_any;

#[derive(Debug, Serialize, Deserialize)]
pub struct Trigger {
    pub playbook: PlaybookId,
    pub text: String,
    pub span: Span,
    pub when: When,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum When {
    /// One of these variables is assigned. With no term, the model says whether the trigger holds.
    Assigned(Vec<Place>, Option<Term>),
    /// The user speaks, and the model says that the trigger holds.
    Heard,
    Before(Callee),
    After(Callee),
    End,
}

impl Trigger {
    pub fn is_judged(&self) -> bool {
        matches!(self.when, When::Heard | When::Assigned(_, None))
    }
}

/// The sort of trigger that a text is, before its names are looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort<'a> {
    Start,
    End,
    /// It never fires by itself, and tells the model what the playbook is for.
    Purpose,
    Schedule,
    Webhook,
    /// With its filter.
    Event(&'a str),
    Before(&'a str),
    After(&'a str),
    Condition(&'a str),
}

impl<'a> Sort<'a> {
    pub fn read(text: &'a str) -> Self {
        const FILLERS: &[&str] = &["the", "this", "very", "of", "up", "is", "has", "first", "running"];
        const SUBJECTS: &[&str] = &["program", "agent", "run", "application", "app", "conversation", "session"];
        const STARTS: &[&str] = &["start", "starts", "started", "startup", "beginning", "begins", "launch", "launches"];
        const ENDS: &[&str] = &["end", "ends", "exit", "exits", "finishes", "shutdown"];
        const PURPOSES: &[&str] = &["when you", "when asked", "when another agent", "when an agent", "when invited"];
        let lower = text.to_lowercase();
        let words = lower.split(|c: char| !c.is_alphanumeric());
        let words: Vec<&str> =
            words.filter(|word| !word.is_empty() && !FILLERS.contains(word) && !SUBJECTS.contains(word)).collect();
        let after = |phrases| strip_any(text, phrases);
        const PERIODS: &[&str] =
            &["second", "minute", "hour", "day", "weekday", "week", "month", "morning", "evening", "night"];
        let is_period = |word: &&str| PERIODS.contains(&word.trim_end_matches('s')) || word.ends_with("day");
        let is_schedule =
            after(&["on schedule"]).is_some() || after(&["every"]).is_some() && words.iter().take(3).any(is_period);
        match words[..] {
            [start] | ["when" | "at" | "on" | "upon" | "in" | "once", start] if STARTS.contains(&start) => Self::Start,
            ["when" | "at" | "on" | "upon" | "before", end] if ENDS.contains(&end) => Self::End,
            _ if after(PURPOSES).is_some() => Self::Purpose,
            _ if is_schedule => Self::Schedule,
            _ if after(&["when the webhook", "when a webhook", "on webhook"]).is_some() => Self::Webhook,
            _ if let Some(filter) = after(&["on event"]) => Self::Event(filter),
            _ => (after(&["before calling"]).map(Self::Before).or(after(&["after calling"]).map(Self::After)))
                .unwrap_or(Self::Condition(after(&["when", "whenever", "if", "as soon as", "once"]).unwrap_or(text))),
        }
    }
}
