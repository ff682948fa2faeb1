//! Variables that prose keeps with neither `$` nor `=`, as in `total is price * 2`.

use std::collections::HashSet;

use crate::syntax::text::{is_word_character, unquoted, word};
use crate::syntax::{self, Item, Variable};

/// The `name` of a step that reads `name is …`.
pub fn definition(text: &str) -> Option<Variable> {
    let (subject, _) = text.split_once(" is ")?;
    let name = subject.trim_start_matches('$');
    let is_pronoun = ["it", "this", "that", "there", "here", "what", "which", "user"].contains(&name);
    let is_name = word(name) == name && name.starts_with(char::is_lowercase) && !is_pronoun;
    is_name.then(|| Variable { name: name.to_owned(), bare: name == subject })
}

/// Each name that a step defines and a later one uses, and each word of one step that a later one has in a placeholder.
pub fn names(playbook: &syntax::Playbook) -> Vec<String> {
    let (mut defined, mut earlier, mut names) = (HashSet::new(), Vec::<&str>::new(), Vec::new());
    let mut seen = HashSet::new();
    Item::walk(&playbook.steps, &mut |item| {
        let text = item.text.as_str();
        if !defined.is_empty() {
            names.extend(words(text).filter_map(|word| defined.take(word)));
        }
        for (offset, ..) in unquoted(text).filter(|&(_, c, _)| c == '{') {
            seen.extend(earlier.drain(..).flat_map(words));
            let inside = text[offset + 1..].split_once('}').map_or("", |(inside, _)| inside);
            // `{count}`, or `{len(items)}`.
            let name = inside.strip_suffix(')').and_then(|call| call.split_once('(')).map_or(inside, |(_, name)| name);
            names.extend((!name.is_empty() && seen.contains(name)).then(|| name.to_owned()));
        }
        earlier.push(text);
        defined.extend(definition(text).filter(|variable| variable.bare).map(|variable| variable.name));
    });
    names
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_character(c))
}
