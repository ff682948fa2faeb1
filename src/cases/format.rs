//! A case as text: YAML, with each value on one line as JSON.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Case, Entry};
use crate::machine::{Given, Source};
use crate::program::Value;
use crate::syntax::text::printable;
use crate::syntax::{self, Diagnostic, fault};

const VERSION: u32 = 1;
const SOURCES: &str = "model, user, tool, command, file, python, event, plan, triggers or aside";

impl Case {
    pub fn parse(source: &syntax::Source) -> Result<Self, Box<Diagnostic>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        let options = || serde_saphyr::options! { strict_booleans: true, budget: serde_saphyr::budget! { max_nodes: usize::MAX, max_events: usize::MAX } };
        let refuse = |error: serde_saphyr::Error| {
            let message = format!("this is not a case: {}", syntax::yaml_cause(&error));
            let span = error.location().and_then(|location| source.span_of(location.line() as usize));
            Box::new(Diagnostic { span, ..Diagnostic::error(message) }.hint("docs/testing.md gives the format"))
        };
        let Versioned { version } = serde_saphyr::from_str_with_options(source.text(), options()).map_err(refuse)?;
        if let Some(version) = version.filter(|version| *version != VERSION) {
            return fault(
                format!("{} has version {version}, and this release reads {VERSION}", source.name()),
                "upgrade playbooks",
            );
        }
        serde_saphyr::from_str_with_options(source.text(), options()).map_err(refuse)
    }
}

impl TryFrom<IndexMap<String, Value>> for Entry {
    type Error = String;

    fn try_from(mut fields: IndexMap<String, Value>) -> Result<Self, String> {
        let mut number = |key| match fields.shift_remove(key).map(|value| value.as_number()) {
            Some(Some(number @ 0.0..)) => Ok(number),
            Some(_) => Err(format!("`{key}` must be a number, 0 or more")),
            None => Ok(0.0),
        };
        let (after_ms, pass) = ((number("after")? * 1e3).round() as u64, number("pass")? as u64);
        let (with, error) = (fields.shift_remove("with"), fields.shift_remove("error"));
        let keys = fields.keys().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(" and ");
        let (source, given) = match (fields.pop(), error) {
            (Some((key, source)), Some(error)) if key == "fails" => (source.to_string(), Given::Failure(error)),
            (Some((key, source)), None) if key == "never" => (source.to_string(), Given::Never),
            (Some((source, value)), None) => (source, Given::Value(value)),
            _ => (String::new(), Given::Never),
        };
        let source = Source::deserialize(json!(source)).ok().filter(|_| fields.is_empty());
        let source = source.ok_or_else(|| {
            format!("an answer has just one of {SOURCES}, or `never`, or `fails` with an `error`; this has {keys}")
        })?;
        Ok(Self { source, given, with, pass, after_ms })
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "version: {VERSION}")?;
        let Self { files, playbook, args, allow, autonomy, outside, now, variables, memory, .. } = self;
        let header = json!({
            "files": files, "playbook": playbook, "args": args, "allow": allow, "autonomy": autonomy, "outside": outside, "now": now, "variables": variables, "memory": memory,
        });
        for (key, value) in
            header.as_object().into_iter().flatten().filter(|(_, value)| Value::from(*value).is_truthy())
        {
            writeln!(f, "{key}: {}", flow(value))?;
        }
        for (index, (agent, tools)) in self.tools.iter().enumerate() {
            writeln!(f, "{}  {}:", if index == 0 { "tools:\n" } else { "" }, scalar(agent))?;
            tools.iter().try_for_each(|tool| writeln!(f, "    - {}", flow(tool)))?;
        }
        for (index, (agent, playbooks)) in self.answers.iter().enumerate() {
            writeln!(f, "{}  {}:", if index == 0 { "answers:\n" } else { "" }, scalar(agent))?;
            for (playbook, steps) in playbooks {
                writeln!(f, "    {}:", scalar(playbook))?;
                for (step, entries) in steps {
                    writeln!(f, "      {}:", scalar(step))?;
                    entries
                        .iter()
                        .try_for_each(|entry| writeln!(f, "        - {}", lines(entry).join("\n          ")))?;
                }
            }
        }
        self.transcript.iter().try_for_each(|_| writeln!(f, "transcript: |"))?;
        self.transcript.iter().flat_map(|transcript| transcript.lines()).try_for_each(|line| writeln!(f, "  {line}"))
    }
}

fn lines(Entry { source, given, with, pass, after_ms }: &Entry) -> Vec<String> {
    let source = source.name();
    let mut lines = match given {
        Given::Value(value) => vec![format!("{source}: {}", flow(value))],
        Given::Failure(error) => vec![format!("fails: {source}"), format!("error: {}", flow(error))],
        Given::Never => vec![format!("never: {source}")],
    };
    lines.extend(with.as_ref().map(|with| format!("with: {}", flow(with))));
    lines.extend((*pass > 0).then(|| format!("pass: {pass}")));
    lines.extend((*after_ms > 0).then(|| format!("after: {}", *after_ms as f64 / 1e3)));
    lines
}

/// JSON that YAML reads alike, which it would not with these characters as they are.
pub(super) fn flow(value: &impl Serialize) -> String {
    let is_unfit = |c: char| {
        "\u{a0}\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c)
            || !c.is_ascii_graphic() && printable(&c.to_string()) != c.to_string()
    };
    json!(value).to_string().chars().fold(String::new(), |mut text, c| {
        if is_unfit(c) {
            text += &format!("\\u{:04x}", c as u32)
        } else {
            text.push(c)
        }
        text
    })
}

/// `text` with no quotes, if it surely needs none.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_alphabetic() || "$(".contains(c))
        && text.chars().all(|c| c.is_alphanumeric() || " $=_-.,'()?!+*/".contains(c))
        && !["true", "false", "null"].contains(&text.to_lowercase().as_str());
    if is_plain { text.to_owned() } else { flow(&text) }
}
