//! Front ends for procedures that were written for other hosts. Their steps are taken word for word.

mod runbook;
mod sections;
mod skill;
mod sop;

use std::path::Path;

use super::text::is_word_character;
use super::{Agent, Diagnostics, Document, Source, Span};

const AGENT: &str = "Assistant";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Runbooks,
    Skill,
    Sop,
}

impl Format {
    /// It goes by the file's name. `None` is our own Markdown.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().file_name()?.to_str()?.to_lowercase().as_str() {
            "skill.md" => Some(Self::Skill),
            name if name.ends_with(".sop.md") => Some(Self::Sop),
            name if name.ends_with("runbooks.toml") => Some(Self::Runbooks),
            _ => None,
        }
    }

    pub(super) fn parse(self, source: &Source, diagnostics: &mut Diagnostics) -> Document {
        let mut playbooks = match self {
            Self::Runbooks => runbook::parse(source, diagnostics),
            Self::Skill => vec![skill::parse(source, diagnostics)],
            Self::Sop => vec![sop::parse(source, diagnostics)],
        };
        playbooks.iter_mut().for_each(|playbook| playbook.is_verbatim = true);
        let own = Agent { name: AGENT.to_owned(), playbooks, ..Agent::default() };
        Document { metadata: Vec::new(), agents: vec![own] }
    }
}

/// Each `{{name}}` in `text`, with its place. Other braces, as in `{{.State}}`, are someone else's template.
pub fn slots(text: &str) -> impl Iterator<Item = (Span, String)> {
    text.match_indices("{{").filter_map(|(start, _)| {
        let rest = &text[start + 2..];
        let inside = &rest[..rest.find(|c| !is_word_character(c) && c != '-' && c != ' ')?];
        let name = Some(inside.trim())
            .filter(|name| !name.is_empty() && !name.contains(' ') && rest[inside.len()..].starts_with("}}"))?;
        Some((Span::new(start, inside.len() + 4), name.replace('-', "_")))
    })
}
