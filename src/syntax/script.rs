//! Finding the values in a shell script, and how the shell would quote each.

use std::collections::HashSet;

use super::text::{is_word_character, word};

/// What the shell is in the middle of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoting {
    None,
    Single,
    Double,
    /// Arithmetic, a here-document, or a `case` within brackets, whose patterns hide where those end.
    Unsafe,
}

/// A `$name`, a `$name.key` or a `{$…}`.
pub struct Hole<'a> {
    pub offset: usize,
    pub text: &'a str,
    pub quoting: Quoting,
}

#[derive(Default)]
pub struct Script<'a> {
    pub holes: Vec<Hole<'a>>,
    /// The variables that the script sets for itself.
    pub sets: HashSet<&'a str>,
    /// Each open construct's closing mark, and the quoting within it.
    open: Vec<(&'static str, Quoting)>,
}

fn hole(rest: &str) -> Option<&str> {
    if rest.starts_with("{$") {
        return Some(&rest[..=rest.find('}')?]);
    }
    let after = rest.strip_prefix('$').filter(|after| after.starts_with(|c: char| c.is_alphabetic() || c == '_'))?;
    let dotted = after.split(|c| !is_word_character(c) && c != '.').next()?.split("..").next()?;
    Some(&rest[..=dotted.trim_end_matches('.').len()])
}

impl<'a> Script<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut script = Self::default();
        let (mut offset, mut document) = (0, None);
        while let Some(first) = text[offset..].chars().next() {
            let (before, rest) = text.split_at(offset);
            let (closer, quoting) = script.open.last().copied().unwrap_or(("\0", Quoting::None));
            let opens_word = before.is_empty() || before.ends_with([' ', '\t', '\n', ';', '&', '|', '(', '`']);
            let mut enter = |length, closer, quoting| (length, script.open.push((closer, quoting))).0;
            offset += match (quoting, first) {
                _ if let Some(text) = hole(rest) => {
                    script.holes.push(Hole { offset, text, quoting });
                    text.len()
                }
                _ if rest.starts_with(closer) => script.open.pop().map_or(1, |_| closer.len()),
                (Quoting::Single, _) => first.len_utf8(),
                (_, '\\') => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
                (Quoting::Unsafe, '(') if closer == "))" || closer == ")" => enter(1, ")", Quoting::Unsafe),
                (Quoting::Unsafe, _) => first.len_utf8(),
                (_, '$') if rest.starts_with("$((") => enter(3, "))", Quoting::Unsafe),
                (_, '$') if rest.starts_with("$(") => enter(2, ")", Quoting::None),
                (_, '$') if rest.starts_with("${") || rest.starts_with("$$") => 2,
                (_, '`') => enter(1, "`", Quoting::None),
                (Quoting::Double, _) => first.len_utf8(),
                (_, '\'') => enter(1, "'", Quoting::Single),
                (_, '"') => enter(1, "\"", Quoting::Double),
                (_, '(') => enter(1, ")", Quoting::None),
                (_, '#') if opens_word => rest.find('\n').unwrap_or(rest.len()),
                (_, '<') if rest.starts_with("<<") => {
                    document = Some(word(rest.trim_start_matches(['<', '-', ' ', '\'', '"', '\\'])));
                    2
                }
                (_, '\n') if let Some(end) = document.take() => script.document(text, offset + 1, end) + 1,
                _ if opens_word && closer == ")" && word(rest) == "case" => enter(4, "esac", Quoting::Unsafe),
                _ if opens_word => {
                    script.note_settings(before, rest);
                    word(rest).len().max(first.len_utf8())
                }
                _ => first.len_utf8(),
            };
        }
        script
    }

    /// The length of the here-document that starts at `start`, and runs up to the line `end`.
    fn document(&mut self, text: &'a str, start: usize, end: &str) -> usize {
        let length = text[start..].split_inclusive('\n').take_while(|line| line.trim() != end).map(str::len).sum();
        let dollars = text[start..start + length].match_indices('$').map(|(offset, _)| start + offset);
        let unescaped = dollars.filter(|&offset| !text[..offset].ends_with('\\'));
        self.holes.extend(
            unescaped
                .filter_map(|offset| Some(Hole { offset, text: hole(&text[offset..])?, quoting: Quoting::Unsafe })),
        );
        length
    }

    /// Notes what is set by the word that `rest` starts with.
    fn note_settings(&mut self, before: &str, rest: &'a str) {
        const LEADS: [&str; 9] = ["do", "then", "else", "if", "while", "until", "export", "local", "readonly"];
        let before = before.trim_end_matches([' ', '\t']);
        let last = before.rsplit(|c: char| c.is_whitespace() || ";&|(`{".contains(c)).next().unwrap_or_default();
        let name = word(rest);
        let after = &rest[name.len()..];
        if !(last.is_empty()
            || LEADS.contains(&last)
            || last.split_once('=').is_some_and(|(name, _)| word(name) == name))
        {
            return;
        }
        let arguments = after.split([';', '\n', '|', '&', '<']).next().unwrap_or_default().split_whitespace();
        match name {
            _ if after.starts_with('=') => _ = self.sets.insert(name),
            "for" => self.sets.extend(arguments.take(1)),
            "read" => self.sets.extend(arguments),
            _ => {}
        }
    }
}
