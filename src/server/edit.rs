//! Changing one thing about a playbook in its Markdown, and leaving every other line as it is.

use std::ops::Range;

use serde_json::Value as Json;

use crate::syntax::{self, Diagnostics, Item, Source, Span};

pub struct Edit {
    /// Each with its ending.
    lines: Vec<String>,
    ending: &'static str,
    /// The index of its agent, and its own within that.
    place: (usize, usize),
}

/// The playbook and its agent as the text now has them.
struct Outline {
    source: Source,
    agent: syntax::Agent,
    playbook: syntax::Playbook,
    /// The lines from its heading up to the next playbook or agent.
    extent: Range<usize>,
}

impl Outline {
    /// Counted from 0.
    fn line(&self, span: Span) -> usize {
        self.source.row(span) - 1
    }
}

impl Edit {
    /// For the playbook whose heading is on `line` of `text`, counted from 1, if it is written in steps or prose.
    pub fn new(text: &str, line: usize) -> Option<Self> {
        let (source, ending) = (Source::new("", text), if text.contains("\r\n") { "\r\n" } else { "\n" });
        let is_it = |own: &syntax::Playbook| source.row(own.span) == line && !own.is_python;
        let mut agents = syntax::parse(&source, &mut Diagnostics::default()).agents.into_iter().enumerate();
        let place = agents.find_map(|(index, agent)| Some((index, agent.playbooks.iter().position(is_it)?)))?;
        let whole = |line: &str| if line.ends_with('\n') { line.to_owned() } else { format!("{line}{ending}") };
        let lines: Vec<String> = text.split_inclusive('\n').map(whole).collect();
        (lines.len() == source.text().lines().count()).then_some(Self { lines, ending, place })
    }

    pub fn text(&self) -> String {
        self.lines.concat()
    }

    /// `None` if an edit has broken the headings.
    fn outline(&self) -> Option<Outline> {
        let source = Source::new("", &self.text());
        let mut agents = syntax::parse(&source, &mut Diagnostics::default()).agents;
        let starts = agents.iter().flat_map(|agent| {
            agent.playbooks.iter().map(|own| own.span).chain([agent.span]).chain(agent.fences.clone())
        });
        let starts: Vec<usize> = starts.map(|span| source.row(span) - 1).collect();
        let mut agent = std::mem::take(agents.get_mut(self.place.0)?);
        let playbook = std::mem::take(agent.playbooks.get_mut(self.place.1)?);
        let start = source.row(playbook.span) - 1;
        let next = starts.into_iter().filter(|other| *other > start).min();
        // A fence's span starts within it.
        let end = next.map_or(self.lines.len(), |next| next - usize::from(!self.lines[next].starts_with('#')));
        Some(Outline { source, agent, playbook, extent: start..end })
    }

    fn splice(&mut self, range: Range<usize>, text: &str) {
        self.lines.splice(range, text.lines().map(|line| format!("{line}{}", self.ending)));
    }

    /// `line`, and the lines that are indented under it.
    fn block(&self, line: usize) -> Range<usize> {
        let indent = |line: &String| line.len() - line.trim_start().len();
        let under = self.lines[line + 1..]
            .iter()
            .take_while(|next| !next.trim().is_empty() && indent(next) > indent(&self.lines[line]));
        line..line + 1 + under.count()
    }

    /// With no value, the key goes.
    pub fn set(&mut self, key: &str, value: Option<Json>) -> Option<()> {
        let outline = self.outline()?;
        let old = outline
            .playbook
            .metadata
            .iter()
            .find(|entry| entry.key == key)
            .map(|entry| self.block(outline.line(entry.span)));
        let margin = match &old {
            Some(old) => self.lines[old.start]
                .to_lowercase()
                .split_once(key)
                .map(|(margin, _)| margin.to_owned())
                .filter(|margin| margin.trim().is_empty())?,
            None => String::new(),
        };
        let line = value.map(|value| format!("{margin}{key}: {value}")).unwrap_or_default();
        self.splice(old.unwrap_or(outline.extent.start + 1..outline.extent.start + 1), &line);
        Some(())
    }

    pub fn rename(&mut self, name: &str) -> Option<()> {
        let line = self.outline()?.extent.start;
        let parameters = self.lines[line].find('(').map_or("", |start| self.lines[line][start..].trim_end()).to_owned();
        self.splice(line..line + 1, &format!("## {name}{parameters}"));
        self.outline().filter(|outline| outline.playbook.name == name).map(drop)
    }

    /// Replaces the first trigger that `is_old` picks with `new`. With none, all of those go.
    pub fn retrigger(&mut self, is_old: impl Fn(&Item) -> bool, new: Option<&str>) -> Option<()> {
        let outline = self.outline()?;
        let old = outline.playbook.triggers.iter().filter(|item| is_old(item)).take(new.map_or(usize::MAX, |_| 1));
        let old: Vec<usize> = old.map(|item| outline.line(item.span)).collect();
        let bullets =
            outline.playbook.triggers.iter().filter_map(|item| self.lines[outline.line(item.span)].chars().next());
        let bullet = bullets.take(1).find(|bullet| "*+".contains(*bullet)).unwrap_or('-');
        old.iter().rev().for_each(|line| self.splice(self.block(*line), ""));
        let first = old.first().copied().or(outline.playbook.triggers.first().map(|item| outline.line(item.span)));
        match (new, first) {
            (Some(new), Some(line)) => self.splice(line..line, &format!("{bullet} {new}")),
            (Some(new), None) => {
                self.splice(outline.extent.end..outline.extent.end, &format!("\n### Triggers\n- {new}\n\n"))
            }
            (None, _) => {}
        }
        Some(())
    }

    /// Replaces the prose under the playbook's heading, or under its agent's. It is quoted, so none of it is a heading, a key or a step.
    pub fn describe(&mut self, of_agent: bool, text: &str) -> Option<()> {
        let outline = self.outline()?;
        let (span, metadata, old) = match of_agent {
            true => (outline.agent.span, &outline.agent.metadata, &outline.agent.description),
            false => (outline.playbook.span, &outline.playbook.metadata, &outline.playbook.description),
        };
        let (mut wanted, mut found) =
            (old.lines().map(str::trim).filter(|line| !line.is_empty()).peekable(), Vec::new());
        for line in (outline.line(span) + 1..outline.extent.end)
            .filter(|line| metadata.iter().all(|entry| outline.line(entry.span) != *line))
        {
            found.extend(wanted.next_if_eq(&self.lines[line].trim()).map(|_| line));
        }
        wanted.next().is_none().then_some(())?;
        found.iter().rev().for_each(|line| self.splice(*line..line + 1, ""));
        let (at, plain) = (found.first().copied().unwrap_or(outline.line(span) + 1), Source::new("", text));
        let quoted: String =
            plain.text().trim().lines().map(|line| format!("> {line}").trim_end().to_owned() + "\n").collect();
        self.splice(at..at, &quoted);
        Some(())
    }

    pub fn remove(&mut self) -> Option<()> {
        self.outline().map(|outline| self.splice(outline.extent, ""))
    }
}

/// A description as it was given to [`Edit::describe`].
pub fn unquoted(description: &str) -> String {
    let lines =
        description.lines().map(|line| line.strip_prefix('>').map(|rest| rest.strip_prefix(' ').unwrap_or(rest)));
    lines.collect::<Option<Vec<_>>>().map_or_else(|| description.to_owned(), |lines| lines.join("\n"))
}
