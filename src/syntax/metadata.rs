//! YAML metadata: front matter, and the `key: value` lines of a description.

use serde_json::Value;

use super::lines::{Kind, Line};
use super::text::{is_word_character, straighten};
use super::{Diagnostic, Diagnostics, Entry, Format, Source, Span, name};

pub const AGENT_KEYS: &[&str] = &["remote", "startup_mode", "model", "known_as"];
pub const PLAYBOOK_KEYS: &[&str] = &[
    "args",
    "public",
    "cli_entry",
    "execution_mode",
    "model",
    "meeting",
    "required_attendees",
    "optional_attendees",
    "id",
    "enabled",
    "archived",
    "objective",
    "abandon_if",
    "one_run_per",
    "performs_as",
    "notify",
    "budget",
];
/// With a capital these start a line of description, as `Args:` does in a docstring.
const EVERYDAY_KEYS: [&str; 5] = ["args", "id", "objective", "notify", "budget"];
const BLOCK_KEY: &str = "metadata";

/// The front matter's entries, and the offset at which the Markdown starts.
pub fn front_matter(text: &str, diagnostics: &mut Diagnostics) -> (Vec<Entry>, usize) {
    let start = if text.starts_with("#!") { text.find('\n').unwrap_or(text.len()) } else { 0 };
    let mut lines = text[start..].trim_start().split_inclusive('\n');
    let body = text.len() - text[start..].trim_start().len();
    let Some(fence) = lines.next().filter(|line| line.trim() == "---") else {
        return (Vec::new(), start);
    };
    let inner: Vec<&str> = lines.by_ref().take_while(|line| line.trim() != "---").collect();
    let span = Span::new(body + fence.len(), inner.iter().map(|line| line.len()).sum());
    // A rule at the top of a file opens front matter only if a key follows it.
    let keyed = inner.iter().find(|line| !line.trim().is_empty()).and_then(|line| key_of(line));
    if keyed.is_none() || span.end == text.len() {
        return (Vec::new(), start);
    }
    let mut offset = span.start;
    let spans = inner.iter().map(|line| {
        offset += line.len();
        Span::new(offset - line.len(), line.trim_end().len())
    });
    let entries = entries(&inner.concat(), &spans.collect::<Vec<_>>(), diagnostics);
    (entries, text.len() - lines.map(str::len).sum::<usize>())
}

/// The names under `tools` in the front matter of our own Markdown, and their place.
pub fn listed_tools(source: &Source) -> Option<(Vec<String>, Span)> {
    let (entries, _) = front_matter(source.text(), &mut Diagnostics::default());
    let entry = entries.into_iter().find(|entry| entry.key == "tools" && Format::of(source.name()).is_none())?;
    let items = entry.value.as_array().map_or(std::slice::from_ref(&entry.value), Vec::as_slice);
    let names = items.iter().map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned));
    Some((names.collect(), entry.span))
}

/// Splits a description into its prose and the entries whose keys are `known`.
pub fn describe(lines: &[Line], known: &[&str], diagnostics: &mut Diagnostics) -> (String, Vec<Entry>) {
    let (mut prose, mut found) = (Vec::new(), Vec::<Entry>::new());
    let mut rest = lines;
    while let Some((line, after)) = rest.split_first() {
        rest = after;
        let key = key_of(&line.text).filter(|_| line.kind == Kind::Text);
        let Some(key) = key.filter(|_| starts_entry(line, known)) else {
            if let Some(key) = key.filter(|key| !is_description(key))
                && let Some(near) = name::nearest(key, keys(known).filter(|key| *key != "id"))
            {
                diagnostics.push(
                    Diagnostic::warning(format!("`{key}` is not a metadata key, so this line is description"))
                        .at(Span::new(line.span.start, key.len()))
                        .suggest(Some(near)),
                );
            }
            prose.push(if line.kind == Kind::Blank { String::new() } else { line.indented() });
            continue;
        };
        let inside = |next: &&Line| next.kind == Kind::Blank || next.indent > line.indent;
        let (nested, after) = rest.split_at(rest.iter().take_while(inside).count());
        rest = after;
        let nested: Vec<&Line> = nested.iter().filter(|line| line.kind != Kind::Blank).collect();
        // `public:true` is one word to YAML, though no writer means it so.
        let head = format!("{}{key}: {}", " ".repeat(line.indent), &line.text[key.len() + 1..]);
        let mut yaml: Vec<String> = std::iter::once(head).chain(nested.iter().map(|line| line.indented())).collect();
        let mut spans: Vec<Span> = std::iter::once(line).chain(nested).map(|line| line.span).collect();
        if key.eq_ignore_ascii_case(BLOCK_KEY) && yaml.len() > 1 {
            yaml.remove(0);
            spans.remove(0);
        }
        for entry in entries(&yaml.join("\n"), &spans, diagnostics) {
            admit(entry, known, &mut found, diagnostics);
        }
    }
    (prose.join("\n").trim().to_owned(), found)
}

pub fn starts_entry(line: &Line, known: &[&str]) -> bool {
    key_of(&line.text)
        .is_some_and(|key| !is_description(key) && keys(known).any(|known| known.eq_ignore_ascii_case(key)))
}

fn is_description(key: &str) -> bool {
    key.starts_with(char::is_uppercase) && EVERYDAY_KEYS.iter().any(|own| own.eq_ignore_ascii_case(key))
}

fn keys<'a>(known: &[&'a str]) -> impl Iterator<Item = &'a str> {
    known.iter().copied().chain([BLOCK_KEY])
}

fn admit(entry: Entry, known: &[&str], found: &mut Vec<Entry>, diagnostics: &mut Diagnostics) {
    if let (BLOCK_KEY, Value::Object(inner)) = (entry.key.as_str(), &entry.value) {
        for (key, value) in inner.clone() {
            admit(Entry { key: key.to_lowercase(), value, span: entry.span }, known, found, diagnostics);
        }
    } else if let Some(first) = found.iter().find(|first| first.key == entry.key) {
        let error = Diagnostic::error(format!("`{}` is set twice", entry.key)).at(entry.span);
        diagnostics.push(error.related(first.span, "first set here").hint("keep one of them"));
    } else if known.contains(&entry.key.as_str()) {
        found.push(entry);
    } else if let Some(near) = name::nearest(&entry.key, known.iter().copied()) {
        let warning = Diagnostic::warning(format!("`{}` is not a metadata key", entry.key));
        diagnostics.push(warning.at(entry.span).suggest(Some(near)));
    }
}

fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(':')?;
    (!key.is_empty() && key.chars().all(|c| is_word_character(c) || c == '-')).then_some(key)
}

/// Reads a YAML mapping whose lines stand at `spans`.
fn entries(yaml: &str, spans: &[Span], diagnostics: &mut Diagnostics) -> Vec<Entry> {
    let yaml = straighten(yaml);
    let place = |line: u64| {
        let index = usize::try_from(line).unwrap_or(usize::MAX).saturating_sub(1);
        spans.get(index).or(spans.last()).copied().unwrap_or_default()
    };
    let mut lines = (1..).zip(yaml.lines());
    let options = serde_saphyr::options! { strict_booleans: true };
    match serde_saphyr::from_str_with_options::<serde_json::Map<String, Value>>(&yaml, options) {
        Ok(mapping) => mapping
            .into_iter()
            .map(|(key, value)| {
                // Keys come in the order of the text, so the search goes on from the last one.
                let line = lines.find(|(_, line)| key_of(line.trim_start()) == Some(&key));
                let span = place(line.map_or(1, |(number, _)| number));
                Entry { key: key.to_lowercase(), value, span }
            })
            .collect(),
        Err(error) => {
            let cause = yaml_cause(&error);
            diagnostics.push(
                Diagnostic::error(format!("this metadata is not valid YAML: {cause}"))
                    .at(place(error.location().map_or(1, |location| location.line())))
                    .hint("line up the keys of a block, and put quotes around a value that holds `: ` or brackets"),
            );
            Vec::new()
        }
    }
}

/// What is wrong, without the place, which a diagnostic shows for itself.
pub fn yaml_cause(error: &serde_saphyr::Error) -> String {
    error.without_snippet().to_string().split(" at line ").next().unwrap_or_default().to_owned()
}
