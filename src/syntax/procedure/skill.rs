//! `SKILL.md`, as Agent Skills have it.

use std::path::Path;

use serde_json::json;

use super::sections::Sections;
use crate::syntax::metadata::front_matter;
use crate::syntax::{Diagnostic, Diagnostics, Item, Playbook, Source, args};

/// Its numbered steps may cover only one of the things that a skill is for, or it may have none.
const LAST_STEP: &str = "Do whatever the request still needs, as the Notes say, and tell the user the outcome.";

pub fn parse(source: &Source, diagnostics: &mut Diagnostics) -> Playbook {
    let (text, mut faults) = (source.text(), Diagnostics::default());
    let (entries, start) = front_matter(text, &mut faults);
    // Hosts accept a value with `: ` in it, which YAML does not.
    let field = |key: &str| {
        let read = entries.iter().find(|entry| entry.key == key).and_then(|entry| entry.value.as_str());
        let typed = || text[..start].lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        read.or_else(typed).map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned)
    };
    let (description, span) = (field("description"), source.span_of(1).unwrap_or_default());
    if description.is_none() {
        faults.iter().cloned().for_each(|fault| diagnostics.push(fault));
        let warning = Diagnostic::warning("this skill has no description").at(span);
        diagnostics.push(warning.hint("start the file with `name:` and `description:`, between two lines of `---`"));
    }
    let sections = Sections::new(text, start);
    let listed =
        || sections.listed(&sections.titled(&["checklist", "the checklist", "steps", "workflow", "procedure"])?);
    let (mut steps, notes) = sections.part(sections.numbered(None, 2).or_else(listed).unwrap_or_default());
    steps.push(Item { text: LAST_STEP.to_owned(), span, ..Item::default() });
    let folder = || Some(Path::new(source.name()).parent()?.file_name()?.to_str()?.to_owned());
    let request = json!({ "required": false, "description": "What the user wants. If it is null and is needed, ask" });
    Playbook {
        name: field("name").or_else(folder).unwrap_or_else(|| "skill".to_owned()),
        span,
        parameters: vec![args::parameter("request", &request, span, diagnostics)],
        description: description.unwrap_or_default(),
        steps,
        notes,
        ..Playbook::default()
    }
}
