//! The Markdown front end: headings become agents, playbooks and their sections.

use super::lines::{Kind, Line, lines};
use super::metadata::{self, AGENT_KEYS, PLAYBOOK_KEYS};
use super::outline::outline;
use super::signature::signature;
use super::text::straighten;
use super::{Agent, Diagnostic, Diagnostics, Document, Playbook, Source, args, name};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Triggers,
    Steps,
    Notes,
}

impl Section {
    /// The section that `line` opens: a heading of any depth, or a label such as `Steps:`.
    fn opened_by(line: &Line) -> Option<Self> {
        let label = line.indent == 0 && line.text.ends_with([':', '*']);
        if !(matches!(line.kind, Kind::Heading(_)) || line.kind == Kind::Text && label) {
            return None;
        }
        match line.text.trim_matches(['*', ':']).trim_end().to_lowercase().as_str() {
            "trigger" | "triggers" | "trigger(s)" => Some(Self::Triggers),
            "step" | "steps" => Some(Self::Steps),
            "note" | "notes" => Some(Self::Notes),
            _ => None,
        }
    }
}

pub fn parse(source: &Source, diagnostics: &mut Diagnostics) -> Document {
    let (metadata, start) = metadata::front_matter(source.text(), diagnostics);
    let lines = lines(source.text(), start);
    lines.iter().filter_map(lost_heading).for_each(|diagnostic| diagnostics.push(diagnostic));
    let (before, parts) = split(&lines, |line| opens(line, 1));
    if let Some(orphan) = before.iter().find(|line| opens(line, 2)) {
        let error = Diagnostic::error("this playbook belongs to no agent").at(orphan.span);
        diagnostics.push(error.hint("put a heading such as `# Assistant` above it"));
    } else if parts.is_empty() {
        let problem = if source.text().trim().is_empty() { "the file is empty" } else { "the file has no agent" };
        diagnostics.push(
            Diagnostic::error(problem)
                .hint("a program is an `# Agent` heading, a `## Playbook` heading and a list of steps"),
        );
    }
    let agents = parts.into_iter().map(|(heading, body)| agent(heading, body, source, diagnostics)).collect();
    Document { metadata, agents }
}

/// Whether `source` has a section that a program would, and other Markdown would not.
pub fn has_sections(source: &Source) -> bool {
    let lines = lines(source.text(), 0);
    let is_sign = |line: &Line| {
        line.text.starts_with("@playbook") || Section::opened_by(line).is_some_and(|section| section != Section::Notes)
    };
    // A file with no agent is a part that another imports.
    lines.iter().any(|line| opens(line, 1)) && lines.iter().any(is_sign)
}

fn opens(line: &Line, level: usize) -> bool {
    line.kind == Kind::Heading(level) && Section::opened_by(line).is_none()
}

fn agent(heading: &Line, body: &[Line], source: &Source, diagnostics: &mut Diagnostics) -> Agent {
    let mut agent = Agent { span: heading.span, ..Agent::default() };
    let body = super::python::extract(body, source, &mut agent, diagnostics);
    let (about, parts) = split(&body, |line| opens(line, 2));
    let misplaced = |line: &&Line| {
        line.kind != Kind::Text && Section::opened_by(line).is_some_and(|section| section != Section::Notes)
    };
    if let Some(line) = about.iter().find(misplaced) {
        let error = Diagnostic::error(format!("`{}` belongs to no playbook", line.text)).at(line.span);
        diagnostics.push(error.hint("put a heading such as `## Main` above it"));
    }
    let (description, metadata) = metadata::describe(about, AGENT_KEYS, diagnostics);
    let title = straighten(&heading.text);
    let (name, is_human) = match title.rsplit_once(':') {
        Some((name, kind)) if kind.trim().eq_ignore_ascii_case("ai") => (name.trim(), false),
        Some((name, kind)) if kind.trim().eq_ignore_ascii_case("human") => (name.trim(), true),
        _ => (title.as_str(), false),
    };
    agent.playbooks.extend(parts.into_iter().map(|(heading, body)| playbook(heading, body, diagnostics)));
    Agent { name: name.to_owned(), description, metadata, is_human, ..agent }
}

fn playbook(heading: &Line, body: &[Line], diagnostics: &mut Diagnostics) -> Playbook {
    let (name, parameters) = signature(heading, diagnostics);
    let mut playbook = Playbook { name, parameters, span: heading.span, ..Playbook::default() };
    let mut has_steps = false;
    let (about, parts) =
        split(body, |line| matches!(line.kind, Kind::Heading(_)) || Section::opened_by(line).is_some());
    let mut notes = Vec::new();
    for (title, lines) in parts {
        match Section::opened_by(title) {
            Some(Section::Triggers) => playbook.triggers.extend(outline(lines, true, diagnostics).0),
            Some(Section::Steps) => {
                has_steps = true;
                let unlisted = lines.iter().all(|line| line.item().is_none());
                let (steps, stray) = outline(lines, unlisted, diagnostics);
                if let Some(line) = stray.first() {
                    let warning = Diagnostic::warning("this text is in no step, so it counts as Notes");
                    diagnostics.push(warning.at(line.span).hint("start it with `- ` to make it a step"));
                } else if steps.is_empty() {
                    let error = Diagnostic::error("this section has no steps").at(title.span);
                    diagnostics.push(error.hint("list them directly under it, or remove the heading"));
                }
                notes.extend(stray);
                playbook.steps.extend(steps);
            }
            Some(Section::Notes) => notes.extend(lines),
            None => {
                if let Some(near) = name::nearest(&title.text, ["Triggers", "Trigger", "Steps", "Notes"]) {
                    let warning =
                        Diagnostic::warning(format!("`{}` is not a section, so it counts as Notes", title.text));
                    diagnostics.push(warning.at(title.span).suggest(Some(near)));
                } else if has_steps && notes.is_empty() && matches!(title.kind, Kind::Heading(4..)) {
                    let warning = Diagnostic::warning("this heading ends the steps, so what follows counts as Notes");
                    diagnostics.push(warning.at(title.span).hint("remove it, or move it under `### Notes`"));
                }
                notes.extend(std::iter::once(title).chain(lines));
            }
        }
    }
    let notes = notes.into_iter().filter(|line| line.kind != Kind::Blank).map(Line::indented);
    playbook.notes = notes.collect::<Vec<_>>().join("\n");

    let has_mode = about.iter().any(|line| line.text.to_lowercase().starts_with("execution_mode:"));
    let (about, list) = about.split_at(if has_steps || has_mode { about.len() } else { closing_list(about) });
    playbook.steps.extend(outline(list, false, diagnostics).0);
    (playbook.description, playbook.metadata) = metadata::describe(about, PLAYBOOK_KEYS, diagnostics);
    for entry in playbook.metadata.iter().filter(|entry| entry.key == "args") {
        let specs = entry.value.as_object().into_iter().flatten();
        playbook.parameters.extend(specs.map(|(name, spec)| args::parameter(name, spec, entry.span, diagnostics)));
    }
    playbook
}

/// Where the list that ends `lines` starts.
fn closing_list(lines: &[Line]) -> usize {
    let mut start: Option<usize> = None;
    let mut in_block = false;
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.kind != Kind::Blank) {
        let after_gap = index > 0 && lines[index - 1].kind == Kind::Blank;
        if line.indent == 0 {
            in_block = line.text.eq_ignore_ascii_case("metadata:");
        }
        if line.item().is_some() && !in_block {
            start.get_or_insert(index);
        } else if line.indent == 0 && (after_gap || metadata::starts_entry(line, PLAYBOOK_KEYS)) {
            start = None;
        }
    }
    start.unwrap_or(lines.len())
}

/// A line that was surely meant as a heading, but that Markdown reads as text.
fn lost_heading(line: &Line) -> Option<Diagnostic> {
    let title = line.text.trim_start_matches('#');
    let level = line.text.len() - title.len();
    if line.kind != Kind::Text || !(1..=3).contains(&level) || level == 1 && line.indent > 0 {
        return None;
    }
    let warning = Diagnostic::warning("this line is not read as a heading").at(line.span);
    match title.chars().next()? {
        ' ' => Some(warning.hint("start it at the margin, after a blank line")),
        c if c.is_alphabetic() => Some(warning.hint("put a space after the `#`")),
        _ => None,
    }
}

/// A line that opens a part, and the lines of that part.
type Part<'a, 'b> = (&'b Line<'a>, &'b [Line<'a>]);

/// The lines before the first that `opens` a part, and the parts.
fn split<'a, 'b>(lines: &'b [Line<'a>], opens: impl Fn(&Line) -> bool) -> (&'b [Line<'a>], Vec<Part<'a, 'b>>) {
    let (before, rest) = lines.split_at(lines.iter().position(&opens).unwrap_or(lines.len()));
    (before, rest.chunk_by(|_, next| !opens(next)).filter_map(<[Line]>::split_first).collect())
}
