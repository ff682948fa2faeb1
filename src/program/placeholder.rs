//! Placeholders that are Python, and not one of our expressions.

use std::collections::HashSet;

use crate::syntax::text::{is_word_character, word};
use crate::syntax::{Expr, Part};

/// The parameters of the playbook that evaluates one.
pub const PARAMETERS: [&str; 2] = ["expression", "names"];

const SUPPLIED: [&str; 10] = [
    "self.id",
    "self.klass",
    "self.state",
    "self.current_meeting",
    "agent.id",
    "agent.klass",
    "agent.state",
    "agent.current_meeting",
    "agents.all",
    "agents.by_",
];
const MAX_BYTES: usize = 1_000;

/// The names that Python `code` defines or imports at its margin.
pub fn defined(code: &str) -> impl Iterator<Item = &str> {
    code.lines().flat_map(|line| {
        let imported =
            line.strip_prefix("import ").or_else(|| Some(line.strip_prefix("from ")?.split_once(" import ")?.1));
        let imported =
            imported.into_iter().flat_map(|names| names.split(',')).filter_map(|name| name.split_whitespace().last());
        let declared = ["def ", "async def ", "class "].iter().find_map(|opener| line.strip_prefix(opener));
        let assigned = Some(line).filter(|line| line[word(line).len()..].trim_start().starts_with(['=', ':']));
        imported.chain(declared).chain(assigned).map(word).filter(|name| !name.is_empty())
    })
}

/// Whether the placeholder `typed` starts with something that only Python has.
pub fn has_python_root(typed: &str, defined: &HashSet<String>) -> bool {
    let inner = inside(typed).trim_start_matches("await ");
    SUPPLIED.iter().any(|start| inner.starts_with(start)) || defined.contains(word(inner))
}

/// Whether it goes on from a `$variable` as only code would: `{$name.title()}`, `{$items[:3]}`.
pub fn works_on_a_variable(typed: &str) -> bool {
    inside(typed).strip_prefix('$').is_some_and(|rest| {
        let after = &rest[word(rest).len()..];
        after.len() < rest.len() && after.starts_with(['.', '[']) && after.ends_with([')', ']'])
    })
}

pub fn inside(typed: &str) -> &str {
    typed[1..typed.len() - 1].trim()
}

/// The words of `typed` that could be variables, and whether each has a `$`.
pub fn names(typed: &str) -> impl Iterator<Item = (&str, bool)> {
    let starts = typed.char_indices().filter(|&(offset, c)| {
        is_word_character(c) && !typed[..offset].ends_with(|before| is_word_character(before) || before == '.')
    });
    starts.map(|(offset, _)| (word(&typed[offset..]), typed[..offset].ends_with('$')))
}

/// `parts`, with a placeholder made of each pair of braces that `is_python` although it did not parse.
pub fn unearth(parts: &[Part], is_python: impl Fn(&str) -> bool) -> Vec<Part> {
    let mut all = Vec::new();
    for part in parts {
        let Part::Literal(text) = part else {
            all.push(part.clone());
            continue;
        };
        let mut copied = 0;
        for (start, _) in text.match_indices('{') {
            let mut depths = text[start..].char_indices().take(MAX_BYTES).scan(0, |depth, (offset, c)| {
                *depth += i32::from(c == '{') - i32::from(c == '}');
                (c != '\n').then_some((start + offset + 1, *depth))
            });
            let end = depths.find(|(_, depth)| *depth == 0).map(|(end, _)| end);
            if let Some(end) = end.filter(|&end| start >= copied && is_python(&text[start..end])) {
                all.push(Part::Literal(text[copied..start].to_owned()));
                all.push(Part::Braces { typed: text[start..end].to_owned(), expr: Expr::Null, format: None });
                copied = end;
            }
        }
        all.push(Part::Literal(text[copied..].to_owned()));
    }
    all
}
