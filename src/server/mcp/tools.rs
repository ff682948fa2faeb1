//! Public playbooks, as tools.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use rmcp::model::Tool;
use serde_json::{Value as Json, json};

use crate::host::file::real;
use crate::host::{Entry, Library, Refused};
use crate::syntax::Diagnostic;
use crate::syntax::text::clip;

/// The protocol allows 128, but models' providers take no more than this.
const MAX_NAME_BYTES: usize = 64;

/// By name: each playbook's own, or its id if several have that.
pub fn public(library: &Library) -> Result<BTreeMap<String, Entry>, Refused> {
    let mut alike: BTreeMap<String, Vec<(&String, &Entry)>> = BTreeMap::new();
    let is_offered = |entry: &Entry| entry.playbook().public || entry.playbook().is_verbatim;
    let mut offered: Vec<_> = library.playbooks.iter().filter(|(_, entry)| is_offered(entry)).collect();
    // One that several programs import is served once, from its own file if that is a program.
    let (file, mut seen) =
        (|entry: &Entry| real(Path::new(entry.program.source.file(entry.playbook().span))), HashSet::new());
    offered.sort_by_key(|(_, entry)| entry.is_imported());
    offered.retain(|(_, entry)| seen.insert((file(entry), entry.name())));
    for (id, entry) in offered {
        alike.entry(name(&entry.playbook().name)).or_default().push((id, entry));
    }
    let mut tools = BTreeMap::new();
    for (own, entries) in &alike {
        for &(id, entry) in entries {
            let name = if entries.len() == 1 { own.clone() } else { name(id) };
            if let Some(first) = tools.insert(name.clone(), entry.clone()) {
                let error = Diagnostic::error(format!(
                    "{} and {} would both be the tool `{name}`",
                    first.place(),
                    entry.place()
                ));
                return Err(error.hint("rename one, in ASCII letters and digits").into());
            }
        }
    }
    if tools.is_empty() {
        let hint = "add `public: true` under the heading of each that others may run";
        return Err(Diagnostic::error("found no public playbook").hint(hint).into());
    }
    Ok(tools)
}

fn name(text: &str) -> String {
    clip(&text.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"), MAX_NAME_BYTES).to_owned()
}

pub fn describe(name: &str, entry: &Entry) -> Tool {
    let object = |schema: Json| schema.as_object().cloned().unwrap_or_default();
    let output = json!({
        "type": "object",
        "properties": {
            "status": { "enum": ["done", "skipped"] },
            "result": { "description": "What the playbook returned, or why it had nothing to do" },
            "said": { "type": "array", "items": { "type": "string" }, "description": "What it told the user" },
            "run": { "type": "string", "description": "The id of its audit record" },
        },
        "required": ["status", "result", "said", "run"],
    });
    let purpose = Some(entry.purpose()).filter(|purpose| !purpose.is_empty());
    let description = purpose.unwrap_or_else(|| format!("Runs the procedure {}.", entry.name()));
    Tool::new(name.to_owned(), description, object(entry.program.schema(entry.playbook)))
        .with_title(&*entry.playbook().name)
        .with_raw_output_schema(object(output).into())
}
