//! The words that make steps run side by side, or collect a loop's values.

use super::text::{strip_any, unpunctuated, unquoted};
use super::{Header, Keyword, Target};

const PHRASE: &str = "in parallel";

/// A `For each` line.
pub struct Each {
    /// Without its target, and without "in parallel".
    pub line: String,
    pub target: Option<Target>,
    pub is_parallel: bool,
}

impl Each {
    pub fn parse(text: &str) -> Option<Self> {
        let (target, text) = Target::split(text).map_or((None, text), |(target, rest)| (Some(target), rest));
        strip_any(text, &["for", "foreach", PHRASE])?;
        let rest = without_parallel(text);
        let (is_parallel, line) = (rest.is_some(), rest.unwrap_or_else(|| text.to_owned()));
        matches!(Header::parse(&line)?.keyword, Keyword::ForEach(_)).then_some(Self { line, target, is_parallel })
    }
}

/// What is left of `text` without "in parallel", if it says that at its start or at the end of a clause.
pub fn without_parallel(text: &str) -> Option<String> {
    let text = unpunctuated(text);
    unquoted(text).filter(|&(_, c, depth)| depth == 0 && matches!(c, 'i' | 'I')).find_map(|(offset, ..)| {
        let (before, after) = (&text[..offset], strip_any(&text[offset..], &[PHRASE])?);
        let is_denied = before.to_lowercase().split([' ', '\'']).any(|word| ["not", "never", "t"].contains(&word));
        if before.is_empty() {
            return Some(after.trim_start_matches([',', ':', ' ']).to_owned());
        }
        (!is_denied && before.ends_with(' ') && (after.is_empty() || after.starts_with([',', ':'])))
            .then(|| format!("{}{after}", before.trim_end_matches([',', ' '])))
    })
}
