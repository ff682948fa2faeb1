//! Placeholders that are Python, and not one of our expressions.

use crate::syntax::text::{is_word_character, word};

/// The parameters of the playbook that evaluates one.
pub const PARAMETERS: [&str; 2] = ["expression", "names"];

const SUPPLIED: [&str; 6] = ["id", "klass", "state", "current_meeting", "all", "by_"];
const KEYWORDS: [&str; 12] = ["if", "else", "for", "in", "not", "and", "or", "is", "await", "True", "False", "None"];
const BUILTINS: &str = "abs all any bool chr dict enumerate float format hex int len list max min ord pow range repr \
                        reversed round set sorted str sum tuple zip";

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

/// What a name with no `$` is to the agent.
#[derive(PartialEq)]
pub enum Known {
    Variable,
    /// Its Python code defines it.
    Defined,
    Playbook,
}

pub struct Python<'a> {
    /// Without its sigils.
    pub code: String,
    /// The variables that it reads, and whether each has a `$`.
    pub variables: Vec<(&'a str, bool)>,
}

/// `text` as Python, if every name in it is known and one is the agent's.
pub fn read(text: &str, known: impl Fn(&str) -> Option<Known>) -> Option<Python<'_>> {
    let (mut python, mut is_ours) = (Python { code: String::new(), variables: Vec::new() }, false);
    let (mut rest, mut quote, mut after_operand) = (text.trim(), None, false);
    while let Some(first) = rest.chars().next() {
        let has_sigil = first == '$' && quote.is_none();
        let name = word(&rest[usize::from(has_sigil)..]);
        if quote.is_some() || name.is_empty() {
            let length = rest.chars().take(1 + usize::from(first == '\\')).map(char::len_utf8).sum();
            quote = if quote == Some(first) { None } else { quote.or(['"', '\''].contains(&first).then_some(first)) };
            after_operand &= first == ' ';
            python.code += &rest[..length];
            rest = &rest[length..];
            continue;
        }
        rest = &rest[usize::from(has_sigil) + name.len()..];
        let (is_keyword, is_number) = (KEYWORDS.contains(&name), name.starts_with(char::is_numeric));
        // Two words in a row are English, and `$5` is money.
        if after_operand && !is_keyword || has_sigil && is_number {
            return None;
        }
        let is_label = rest.starts_with('=') && !rest.starts_with("==");
        let is_bound = text.contains(&format!("for {name} in"));
        let is_supplied = ["self", "agent", "agents"].contains(&name)
            && rest.strip_prefix('.').is_some_and(|rest| SUPPLIED.iter().any(|attribute| rest.starts_with(attribute)));
        let is_pythons = is_keyword || is_number || is_label || is_bound || python.code.ends_with('.');
        match known(name) {
            _ if is_pythons && !has_sigil => {}
            Some(Known::Variable) if !is_supplied => python.variables.push((name, has_sigil)),
            _ if has_sigil => python.variables.push((name, true)),
            None if !is_supplied && !BUILTINS.split(' ').any(|builtin| builtin == name) => return None,
            sort => is_ours |= is_supplied || sort == Some(Known::Defined),
        }
        python.code += name;
        after_operand = !is_keyword;
    }
    let is_whole = quote.is_none() && python.code.ends_with(|c| is_word_character(c) || "])'\"".contains(c));
    (is_whole && (is_ours || python.variables.iter().any(|(_, has_sigil)| *has_sigil))).then_some(python)
}
