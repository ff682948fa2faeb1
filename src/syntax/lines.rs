//! Markdown as a list of classified lines.
//!
//! pulldown-cmark says what is a heading, a fence or a comment. The rest is taken from the
//! source, because inline Markdown would eat the `*` of `$a * $b * 2`.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::Span;

const TAB_WIDTH: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading(usize),
    /// A line of a fenced block, the fence's own lines included.
    Code,
    Blank,
    Text,
}

#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub kind: Kind,
    pub indent: usize,
    /// Without indentation, comments or a heading's marks.
    pub text: Cow<'a, str>,
    pub span: Span,
}

impl Line<'_> {
    /// The line with its indentation as spaces.
    pub fn indented(&self) -> String {
        format!("{}{}", " ".repeat(self.indent), self.text)
    }

    /// What follows the line's bullet, number or, if it is indented, letter.
    pub fn item(&self) -> Option<&str> {
        let after_number = self.text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number = &self.text[..self.text.len() - after_number.len()];
        let rest = if number.starts_with(|c: char| c.is_ascii_digit()) {
            after_number.strip_prefix(')').or(number.contains('.').then_some(after_number))
        } else if let Some(after) =
            self.text.strip_prefix(|c: char| c.is_ascii_alphabetic()).filter(|_| self.indent > 0)
        {
            after.trim_start_matches(['i', 'v']).strip_prefix(['.', ')'])
        } else {
            self.text.strip_prefix(['-', '*', '+', '•', '◦', '▪', '–', '—'])
        };
        let spaced = |rest: &&str| rest.is_empty() || rest.starts_with([' ', '\t']);
        let rest = rest.filter(spaced).filter(|_| self.kind == Kind::Text)?.trim_start();
        let unticked = ["[ ] ", "[x] ", "[X] "].iter().find_map(|tick| rest.strip_prefix(tick));
        Some(unticked.unwrap_or(rest))
    }
}

/// The lines of `text` from byte `start` on. Comments and rules are left out.
pub fn lines(text: &str, start: usize) -> Vec<Line<'_>> {
    let Blocks { marked, comments } = blocks(text, start);
    let (mut marked, mut comments) = (marked.as_slice(), comments.as_slice());
    let mut lines: Vec<Line> = Vec::new();
    let mut offset = start;
    for raw in text[start..].split('\n') {
        let range = offset..offset + raw.len();
        offset = range.end + 1;
        marked = &marked[marked.partition_point(|(block, _)| block.end <= range.start)..];
        comments = &comments[comments.partition_point(|comment| comment.end <= range.start)..];
        let block = marked.first().filter(|(block, _)| block.start <= range.end);
        let visible = without(text, range.clone(), comments);
        if visible.trim().is_empty() && visible.len() < raw.len() {
            continue;
        }
        let margin = raw.len() - raw.trim_start().len();
        let mut line = Line {
            kind: block.map_or(Kind::Text, |(_, kind)| *kind),
            indent: width(&raw[..margin]),
            text: trimmed(visible, str::trim),
            span: Span::new(range.start + margin, raw.trim().len()),
        };
        let continues = line.indent > 0 && lines.last().is_some_and(|last| last.kind == Kind::Text);
        match line.kind {
            Kind::Code => {}
            // An indented `#` straight under text is a YAML comment more often than a heading.
            Kind::Heading(_) if line.text.starts_with('#') && !continues => {
                line.text = trimmed(line.text, heading_text);
            }
            _ if line.text.is_empty() || is_rule(&line.text) => line.kind = Kind::Blank,
            _ => line.kind = Kind::Text,
        }
        lines.push(line);
    }
    lines
}

struct Blocks {
    marked: Vec<(Range<usize>, Kind)>,
    comments: Vec<Range<usize>>,
}

fn blocks(text: &str, start: usize) -> Blocks {
    let (mut marked, mut comments) = (Vec::new(), Vec::new());
    for (event, range) in Parser::new(&text[start..]).into_offset_iter() {
        let range = start + range.start..start + range.end;
        let block = &text[range.clone()];
        match event {
            // Text above `---` is a heading to Markdown, but here the rule is only decoration.
            Event::Start(Tag::Heading { level, .. }) if block.starts_with('#') => {
                marked.push((range, Kind::Heading(level as usize)));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => marked.push((range, Kind::Code)),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) if block.trim_start().starts_with("<!--") => {
                let length = block.find("-->").map_or(0, |end| end + "-->".len());
                comments.push(range.start..range.start + length);
            }
            _ => {}
        }
    }
    Blocks { marked, comments }
}

/// The part of `range` that lies outside `comments`.
fn without<'a>(text: &'a str, range: Range<usize>, comments: &[Range<usize>]) -> Cow<'a, str> {
    let mut kept = Cow::Borrowed("");
    let mut from = range.start;
    for comment in comments.iter().take_while(|comment| comment.start < range.end) {
        kept += &text[from..comment.start.max(from)];
        from = comment.end.clamp(from, range.end);
    }
    kept + &text[from..range.end]
}

fn trimmed(text: Cow<'_, str>, trim: fn(&str) -> &str) -> Cow<'_, str> {
    match text {
        Cow::Borrowed(text) => trim(text).into(),
        Cow::Owned(text) => trim(&text).to_owned().into(),
    }
}

fn heading_text(line: &str) -> &str {
    let text = line.trim_start_matches('#').trim();
    let open = text.trim_end_matches('#');
    let text = if open.ends_with(' ') { open.trim_end() } else { text };
    text.trim_matches(['*', '`'])
}

fn width(margin: &str) -> usize {
    margin.chars().fold(0, |column, c| match c {
        '\t' => column + TAB_WIDTH - column % TAB_WIDTH,
        _ => column + 1,
    })
}

fn is_rule(text: &str) -> bool {
    let marks = || text.chars().filter(|&c| c != ' ');
    "-*_".chars().any(|mark| marks().all(|c| c == mark)) && marks().count() >= 3
}
