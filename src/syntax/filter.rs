//! `github issues where action is closed and issue.number is $number`

use serde::{Deserialize, Serialize};

use super::text::{is_word_character, strip_any, unquoted};
use super::{Expr, Part, expression};

/// Which outside events are meant. `V` is what a field is compared with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Filter<V> {
    pub source: String,
    /// `*` is any.
    pub kind: String,
    pub tests: Vec<Test<V>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test<V> {
    /// Keys, joined by dots.
    pub field: String,
    pub is_negated: bool,
    /// `None` in `is set`.
    pub value: Option<V>,
}

impl<V> Filter<V> {
    pub fn try_map<W, E>(&self, mut convert: impl FnMut(&V) -> Result<W, E>) -> Result<Filter<W>, E> {
        let test = |Test { field, is_negated, value }: &Test<V>| {
            Ok(Test {
                field: field.clone(),
                is_negated: *is_negated,
                value: value.as_ref().map(&mut convert).transpose()?,
            })
        };
        Ok(Filter {
            source: self.source.clone(),
            kind: self.kind.clone(),
            tests: self.tests.iter().map(test).collect::<Result<_, _>>()?,
        })
    }
}

impl Filter<Expr> {
    pub fn parse(text: &str) -> Option<Self> {
        const ENGLISH: [&str; 9] = ["a", "an", "the", "any", "all", "every", "this", "that", "each"];
        let (source, rest) = name(text).filter(|(source, _)| !ENGLISH.contains(&&*source.to_lowercase()))?;
        let (kind, rest) = name(rest)?;
        let tests = match strip_any(rest, &["where"]) {
            Some(tests) => conjuncts(tests).into_iter().map(test).collect::<Option<_>>()?,
            None => rest.is_empty().then(Vec::new)?,
        };
        Some(Self { source: source.to_lowercase(), kind: kind.to_lowercase(), tests })
    }
}

/// A source, a type or a field, and what follows it.
fn name(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    let word = word.trim_matches('`');
    let fits = word == "*" || !word.is_empty() && word.chars().all(|c| is_word_character(c) || ".-/:".contains(c));
    fits.then_some((word, rest.trim_start()))
}

fn conjuncts(text: &str) -> Vec<&str> {
    let (mut parts, mut from) = (Vec::new(), 0);
    for (offset, ..) in unquoted(text).filter(|&(_, c, depth)| c == ' ' && depth == 0) {
        if let Some(rest) = strip_any(&text[offset + 1..], &["and"]).filter(|_| offset >= from) {
            parts
                .push(text[std::mem::replace(&mut from, text.len() - rest.len())..offset].trim_end_matches([',', ' ']));
        }
    }
    parts.push(&text[from..]);
    parts
}

fn test(text: &str) -> Option<Test<Expr>> {
    let (field, rest) = name(text)?;
    let rest = strip_any(rest, &["is"])?;
    let (is_negated, value) = rest
        .split_once(' ')
        .filter(|(not, _)| not.eq_ignore_ascii_case("not"))
        .map_or((false, rest), |(_, value)| (true, value.trim_start()));
    let value = match value {
        _ if value.eq_ignore_ascii_case("set") => None,
        _ if value.starts_with(['$', '"']) => Some(expression(value)?),
        _ => Some(Expr::Text(vec![Part::Literal(name(value).filter(|(_, rest)| rest.is_empty())?.0.to_owned())])),
    };
    Some(Test { field: field.to_owned(), is_negated, value })
}
