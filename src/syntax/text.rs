//! Small readings of plain text that the parsers share.

/// Makes curly quotes straight. A curly pair inside straight quotes is part of that text, and stays.
pub fn straighten(text: &str) -> String {
    let (mut quoted, mut nested) = (false, false);
    let mut opened_straight = false;
    let straight = |c| match c {
        '‘' | '’' => '\'',
        '“' | '„' if quoted && opened_straight => {
            nested = true;
            c
        }
        '”' if nested => {
            nested = false;
            c
        }
        '"' | '“' | '„' | '”' => {
            (quoted, nested, opened_straight) = (!quoted, false, c == '"');
            '"'
        }
        _ => c,
    };
    text.chars().map(straight).collect()
}

pub fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The word that `text` starts with, which may be empty.
pub fn word(text: &str) -> &str {
    &text[..text.find(|c| !is_word_character(c)).unwrap_or(text.len())]
}

/// What follows `words` at the start of `text`, whatever their case and spacing.
pub fn strip_words<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    words.split(' ').try_fold(text, |text, word| {
        let (head, rest) = text.split_at_checked(word.len())?;
        let whole = !rest.starts_with(is_word_character);
        (whole && head.eq_ignore_ascii_case(word)).then(|| rest.trim_start())
    })
}

/// [`strip_words`] for the first of `phrases` that fits.
pub fn strip_any<'a>(text: &'a str, phrases: &[&str]) -> Option<&'a str> {
    phrases.iter().find_map(|words| strip_words(text, words))
}

/// `text` without a closing `.` or `:`.
pub fn unpunctuated(text: &str) -> &str {
    let text = text.trim();
    text.strip_suffix(['.', ':']).unwrap_or(text).trim_end()
}

/// Each character outside double quotes, with its offset and the depth of brackets around it.
pub fn unquoted(text: &str) -> impl Iterator<Item = (usize, char, usize)> + '_ {
    let (mut quoted, mut escaped, mut depth) = (false, false, 0_usize);
    text.char_indices().filter_map(move |(offset, c)| {
        if quoted {
            quoted = escaped || c != '"';
            escaped = !escaped && c == '\\';
            return None;
        }
        match c {
            '"' => quoted = true,
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        Some((offset, c, depth))
    })
}

/// The start of `text`, at most `limit` bytes of it.
pub fn clip(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// `1 request`, `2 requests`.
pub fn count(number: impl std::fmt::Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// The start of `text`, on one line, for a message that quotes someone else's.
pub fn gist(text: &str) -> String {
    const LIMIT: usize = 600;
    let words: Vec<&str> = clip(text, LIMIT).split_whitespace().collect();
    format!("{}{}", words.join(" "), if text.len() > LIMIT { "…" } else { "" })
}

/// `text` without the characters that would command a terminal, or reorder what it shows.
pub fn printable(text: &str) -> String {
    let commands = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace("\r\n", "\n").replace(|c| commands(c) || reorders(c), "\u{fffd}")
}
