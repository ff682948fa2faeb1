//! `*.sop.md`, as Strands' Agent SOPs have it.

use serde_json::{Value as Json, json};

use super::sections::Sections;
use crate::syntax::lines::{Kind, Line};
use crate::syntax::metadata::front_matter;
use crate::syntax::text::{is_word_character, straighten};
use crate::syntax::{Diagnostic, Diagnostics, Parameter, Playbook, Source, args};

pub fn parse(source: &Source, diagnostics: &mut Diagnostics) -> Playbook {
    let sections = Sections::new(source.text(), front_matter(source.text(), diagnostics).1);
    let title = sections.all().next().map(|section| section.heading);
    let span = title.map(|title| title.span).unwrap_or_default();
    let within = sections.titled(&["steps"]);
    let steps = sections.numbered(within.as_ref(), 1).or_else(|| sections.listed(within.as_ref()?));
    if steps.is_none() {
        let error = Diagnostic::error("this SOP has no steps").at(span);
        diagnostics.push(error.hint("put headings such as `### 1. Set up` under `## Steps`"));
    }
    let (steps, notes) = sections.part(steps.unwrap_or_default());
    let body = |title| sections.titled(&[title]).map_or(&[][..], |section| section.body);
    let overview =
        body("overview").iter().skip_while(|line| line.kind == Kind::Blank).take_while(|line| line.kind == Kind::Text);
    Playbook {
        name: title.map_or("SOP".to_owned(), |title| title.text.to_string()),
        span,
        parameters: body("parameters").iter().filter_map(|line| parameter(line, diagnostics)).collect(),
        description: overview.map(|line| &*line.text).collect::<Vec<_>>().join(" "),
        steps,
        notes,
        ..Playbook::default()
    }
}

/// `- **name** (optional, default: "value"): what it is`
fn parameter(line: &Line, diagnostics: &mut Diagnostics) -> Option<Parameter> {
    let item = straighten(line.item().filter(|_| line.indent == 0)?);
    let (name, rest) = item.strip_prefix("**")?.split_once("**")?;
    let (terms, about) = rest.trim_start_matches([':', ' ']).strip_prefix('(')?.split_once(')')?;
    let about = about.trim_start_matches([':', '-', '–', '—', ' ']);
    // Only a quoted default or a constant is a value. "The current directory" is for the model to read.
    let default = terms
        .split_once("default:")
        .and_then(|(_, default)| serde_json::from_str::<Json>(&default.replace('`', "\"")).ok());
    let is_required = terms.to_lowercase().starts_with("required");
    let spec = json!({ "default": default, "required": is_required, "description": about.trim() });
    name.chars().all(|c| is_word_character(c) || c == '-').then(|| args::parameter(name, &spec, line.span, diagnostics))
}
