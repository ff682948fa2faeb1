//! A step's title, and the sub-bullets that are its settings and not steps.

use super::text::{strip_any, unpunctuated};

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Halt,
    Continue,
    Back(Back),
    Attempts(u32),
    Approval,
}

/// `Go back to step 2, up to 3 times`
#[derive(Clone, Debug, PartialEq)]
pub struct Back {
    /// A title, or `step` and a number.
    pub target: String,
    pub times: Option<u32>,
}

impl Setting {
    pub fn parse(text: &str) -> Option<Self> {
        let text = unpunctuated(text);
        if text.eq_ignore_ascii_case("needs approval") {
            return Some(Self::Approval);
        }
        if let Some(rest) = strip_any(text, &["allow"]) {
            return counted(rest, &["attempts", "attempt"]).map(Self::Attempts);
        }
        let route = strip_any(text, &["on failure"])?.trim_start_matches([',', ':', ' ']);
        match route.to_lowercase().as_str() {
            "halt" => Some(Self::Halt),
            "continue" => Some(Self::Continue),
            _ => Back::parse(route).map(Self::Back),
        }
    }
}

impl Back {
    pub fn parse(text: &str) -> Option<Self> {
        let rest = strip_any(unpunctuated(text), &["go back to"])?;
        let limit = rest.to_ascii_lowercase().rfind(" up to ").and_then(|offset| {
            Some((&rest[..offset], counted(&rest[offset + " up to ".len()..], &["times", "time"])?))
        });
        let (target, times) = limit.map_or((rest, None), |(target, times)| (target, Some(times)));
        Some(Self { target: target.trim_matches([',', '*', '"', ' ']).to_owned(), times })
    }
}

pub(super) fn counted(text: &str, nouns: &[&str]) -> Option<u32> {
    let (number, noun) = text.split_once(' ')?;
    number.parse().ok().filter(|_| strip_any(noun, nouns) == Some(""))
}

/// Splits `**Build it.** Run …`. Without its `.` or `:`, a bold phrase is emphasis, as in `**Never** …`.
pub fn titled(text: &str) -> Option<(&str, &str)> {
    let (title, rest) = text.strip_prefix("**")?.split_once("**")?;
    let rest = if title.ends_with(['.', ':']) { rest } else { rest.strip_prefix(['.', ':'])? };
    Some((unpunctuated(title), rest.trim_start())).filter(|(_, rest)| !rest.is_empty())
}
