//! A Markdown procedure as sections, of which some are its steps and the rest its Notes.

use crate::syntax::lines::{Kind, Line, lines};
use crate::syntax::text::strip_any;
use crate::syntax::{Item, Span};

pub struct Sections<'a> {
    text: &'a str,
    start: usize,
    lines: Vec<Line<'a>>,
}

pub struct Section<'a, 'b> {
    pub heading: &'b Line<'a>,
    pub level: usize,
    /// Up to the next heading that is no deeper.
    pub body: &'b [Line<'a>],
}

/// A step, and all of the text that it takes up.
pub type Found = (Item, Span);

impl<'a> Sections<'a> {
    pub fn new(text: &'a str, start: usize) -> Self {
        Self { text, start, lines: lines(text, start) }
    }

    pub fn all(&self) -> impl Iterator<Item = Section<'a, '_>> {
        self.lines.iter().enumerate().filter_map(|(index, heading)| {
            let Kind::Heading(level) = heading.kind else { return None };
            let rest = &self.lines[index + 1..];
            let length =
                rest.iter().take_while(|line| !matches!(line.kind, Kind::Heading(other) if other <= level)).count();
            Some(Section { heading, level, body: &rest[..length] })
        })
    }

    /// The first section with one of these titles.
    pub fn titled(&self, titles: &[&str]) -> Option<Section<'a, '_>> {
        self.all().find(|section| strip_any(section.heading.text.trim_end_matches(':'), titles) == Some(""))
    }

    /// The step that `head` opens with `words`, and `body` goes on with.
    fn step(&self, head: &Line, words: &str, body: &[Line]) -> Found {
        let end = body.last().unwrap_or(head).span.end;
        let text = format!("{words}{}", &self.text[head.span.end..end]).trim_end().to_owned();
        (Item { text, span: head.span, ..Item::default() }, Span { end, ..head.span })
    }

    /// The numbered headings in `within`, at the shallowest level that has `fewest` of them.
    pub fn numbered(&self, within: Option<&Section>, fewest: usize) -> Option<Vec<Found>> {
        let is_inside = |line: &Line| {
            within.is_none_or(|outer| {
                outer.heading.span.start < line.span.start
                    && outer.body.last().is_some_and(|last| line.span.start <= last.span.start)
            })
        };
        let numbered: Vec<_> =
            self.all().filter(|section| is_inside(section.heading) && is_numbered(&section.heading.text)).collect();
        let at = |level| numbered.iter().filter(move |section| section.level == level);
        let level = (1..=6).find(|&level| at(level).count() >= fewest)?;
        Some(at(level).map(|section| self.step(section.heading, &section.heading.text, section.body)).collect())
    }

    /// The items of the list that comes before any heading in `section`.
    pub fn listed(&self, section: &Section) -> Option<Vec<Found>> {
        let own =
            &section.body[..section.body.iter().take_while(|line| !matches!(line.kind, Kind::Heading(_))).count()];
        let steps = own.iter().enumerate().filter(|(_, line)| line.indent == 0).filter_map(|(index, line)| {
            let inside = own[index + 1..]
                .iter()
                .take_while(|next| next.indent > 0 || matches!(next.kind, Kind::Blank | Kind::Code));
            Some(self.step(line, line.item()?, &own[index + 1..][..inside.count()]))
        });
        Some(steps.collect::<Vec<_>>()).filter(|steps| !steps.is_empty())
    }

    /// The steps, and all the text that is in none of them.
    pub fn part(&self, steps: Vec<Found>) -> (Vec<Item>, String) {
        let (mut notes, mut from) = (String::new(), self.start);
        for (_, taken) in &steps {
            notes += &self.text[std::mem::replace(&mut from, taken.end)..taken.start];
        }
        notes += &self.text[from..];
        (steps.into_iter().map(|(step, _)| step).collect(), notes.trim().to_owned())
    }
}

/// `Step 1`, `Phase 2: …` or `3. …`, but not `3.1 …` or `2025 roadmap`.
fn is_numbered(title: &str) -> bool {
    let title = title.trim_start_matches(|c: char| !c.is_alphanumeric());
    let worded = strip_any(title, &["step", "phase", "stage"]);
    let number = worded.unwrap_or(title);
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < number.len() && (worded.is_some() || rest.starts_with(". ") || rest.starts_with(") "))
}
