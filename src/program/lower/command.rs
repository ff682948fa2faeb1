//! ``Run `…` ``. A value never becomes shell text: the script reads it from a variable.

use super::Lowering;
use crate::program::{Op, Place, Term};
use crate::syntax::text::is_word_character;
use crate::syntax::{Diagnostic, expression};

/// What the shell is in the middle of.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    SingleQuotes,
    DoubleQuotes,
    Brackets,
    Backticks,
    /// Arithmetic or a here-document, where a value cannot be kept as one word of text.
    Unsafe,
}

impl Lowering<'_> {
    pub(super) fn command(&mut self, typed: &str, into: Option<Place>) {
        let (mut script, mut values, mut open) = (String::new(), Vec::new(), Vec::new());
        let mut rest = typed;
        while let Some(first) = rest.chars().next() {
            let within = open.last().copied();
            let escaped = script.ends_with('$') && first == '{';
            if let Some((term, length)) = self.value_in_command(rest, typed, within).filter(|_| !escaped) {
                if open.contains(&Within::Unsafe) {
                    let error = Diagnostic::error("a value cannot stand in the shell's arithmetic or here-document");
                    self.report(error.hint("work it out in an earlier step, or pipe it in with `printf %s $value |`"));
                }
                values.push(term);
                let variable = format!("${{PLAYBOOKS_VALUE_{}}}", values.len());
                script += &match within {
                    Some(Within::SingleQuotes) => format!("'\"{variable}\"'"),
                    Some(Within::DoubleQuotes) => variable,
                    _ => format!("\"{variable}\""),
                };
                rest = &rest[length..];
                continue;
            }
            let mut length = first.len_utf8();
            match (within, first) {
                (Some(Within::SingleQuotes), '\'')
                | (Some(Within::DoubleQuotes), '"')
                | (Some(Within::Backticks), '`')
                | (Some(Within::Brackets), ')') => drop(open.pop()),
                (Some(Within::SingleQuotes), _) => {}
                (_, '\\') => length += rest[1..].chars().next().map_or(0, char::len_utf8),
                (Some(Within::Unsafe), ')') if rest.starts_with("))") => (length, _) = (2, open.pop()),
                (Some(Within::Unsafe), _) => {}
                (_, '$') if rest.starts_with("$((") => (length, _) = (3, open.push(Within::Unsafe)),
                (_, '$') if rest.starts_with("$(") => (length, _) = (2, open.push(Within::Brackets)),
                (_, '`') => open.push(Within::Backticks),
                (Some(Within::DoubleQuotes), _) => {}
                (_, '#') if script.is_empty() || script.ends_with(char::is_whitespace) => {
                    length = rest.find('\n').unwrap_or(rest.len());
                }
                (_, '<') if rest.starts_with("<<") => (length, _) = (2, open.push(Within::Unsafe)),
                (_, '\'') => open.push(Within::SingleQuotes),
                (_, '"') => open.push(Within::DoubleQuotes),
                (_, '(') => open.push(Within::Brackets),
                _ => {}
            }
            script += &rest[..length];
            rest = &rest[length..];
        }
        self.emit(Op::Command { script, values, into });
    }

    /// The `$name`, `$name.key` or `{$…}` that `rest` starts with, and its length, unless it is the shell's own.
    fn value_in_command(&mut self, rest: &str, script: &str, within: Option<Within>) -> Option<(Term, usize)> {
        let (text, length) = if rest.starts_with("{$") {
            let (inner, _) = rest[1..].split_once('}')?;
            (inner, inner.len() + 2)
        } else {
            let after = rest.strip_prefix('$')?;
            let name = &after[..after.find(|c| !is_word_character(c)).unwrap_or(after.len())];
            let is_ours = self.scope.is_provided(&self.scope.place(name, false)) || self.scope.is_assigned(name);
            let sets = [format!("{name}="), format!("for {name} "), format!("read {name}"), format!("-r {name}")];
            let is_the_shells = name == name.to_uppercase() || sets.iter().any(|setting| script.contains(setting));
            if !is_ours && (is_the_shells || within == Some(Within::SingleQuotes)) {
                return None;
            }
            let dotted = after.split(|c| !is_word_character(c) && c != '.').next()?.split("..").next()?;
            let length = 1 + dotted.trim_end_matches('.').len();
            let fields = rest[..length].split('.').skip(1).map(str::to_owned).collect();
            return Some((self.resolve(|resolver| Some(resolver.word(name, fields)))?, length));
        };
        let expr = expression(text)?;
        Some((self.resolve(|resolver| resolver.term(&expr))?, length))
    }
}
