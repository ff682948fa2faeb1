//! The first line of a branch or a loop.

use winnow::Parser;
use winnow::combinator::{opt, terminated};
use winnow::token::rest;

use super::Variable;
use super::text::{strip_any, strip_words, unpunctuated, unquoted};
use super::token::{keyword, variable, whole};

#[derive(Clone, Debug, PartialEq)]
pub enum Keyword {
    If,
    Unless,
    ElseIf,
    Else,
    While,
    Until,
    /// `Repeat 3 times`
    Repeat,
    ForEach(Option<Variable>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Header<'a> {
    pub keyword: Keyword,
    /// The condition, count or items, and any step that shares the line.
    pub clause: &'a str,
}

impl<'a> Header<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = unpunctuated(text);
        let opener = |phrases, keyword| strip_any(text, phrases).map(|clause| Self { keyword, clause });
        if let Some(after) = strip_any(text, &["otherwise", "else"]) {
            let after = after.trim_start_matches([',', ':', ' ']);
            return Some(match strip_any(after, &["if", "when"]) {
                Some(clause) => Self { keyword: Keyword::ElseIf, clause },
                None => Self { keyword: Keyword::Else, clause: after },
            });
        }
        let short_for =
            strip_words(text, "for").filter(|after| whole(after, (variable, keyword(&["in"]), rest)).is_some());
        if let Some(after) = strip_any(text, &["for each", "for every", "foreach"]).or(short_for) {
            let named = (terminated(variable, keyword(&["in"])), rest).map(|(variable, items)| (Some(variable), items));
            let dollar = opt(variable.verify(|variable: &Variable| !variable.bare));
            let (variable, clause) = whole(after, named).or_else(|| Some((whole(after, (dollar, rest))?.0, after)))?;
            return Some(Self { keyword: Keyword::ForEach(variable), clause });
        }
        opener(&["if", "when"], Keyword::If)
            .or_else(|| opener(&["unless"], Keyword::Unless))
            .or_else(|| opener(&["elif"], Keyword::ElseIf))
            .or_else(|| opener(&["while", "as long as", "repeat while", "loop while"], Keyword::While))
            .or_else(|| opener(&["until", "repeat until", "loop until"], Keyword::Until))
            .or_else(|| opener(&["repeat", "loop"], Keyword::Repeat))
            .filter(|header| !header.clause.is_empty())
    }

    /// Each way to cut the clause in two: at a comma, a colon or a "then".
    pub fn cuts(&self) -> Vec<(&'a str, &'a str)> {
        let clause = self.clause;
        let cut = |(offset, c, depth): (usize, char, usize)| {
            let (before, after) = (&clause[..offset], &clause[offset + c.len_utf8()..]);
            let marked = matches!(c, ',' | ':') && after.starts_with(' ');
            let then = (marked || c == ' ').then(|| strip_words(after.trim_start(), "then")).flatten();
            let counted = c == ' ' && before.ends_with([',', ':', ' ']);
            (depth == 0 && !counted && (marked || then.is_some()))
                .then(|| (before.trim(), then.unwrap_or(after).trim()))
        };
        unquoted(clause).filter_map(cut).collect()
    }
}
