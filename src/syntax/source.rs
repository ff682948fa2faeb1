//! A program's text, and places in it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, length: usize) -> Self {
        Self { start, end: start + length }
    }
}

/// A file's text with its imports in place, and without the traces of the editor that saved it.
///
/// A *row* counts the lines of this text, and a *line* those of the file that it came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    text: String,
    row_starts: Vec<usize>,
    /// In order. The first starts at the first row, and names the program's own file.
    stretches: Vec<Stretch>,
    /// The `remote:` block of each server that it takes from the settings beside it.
    #[serde(default)]
    pub servers: Vec<(String, serde_json::Value)>,
}

/// Rows that follow each other in one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Stretch {
    file: String,
    row: usize,
    line: usize,
}

impl Source {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
        let breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let row_starts = std::iter::once(0).chain(breaks).collect();
        Self { text, row_starts, servers: Vec::new(), stretches: vec![Stretch { file: name.into(), row: 1, line: 1 }] }
    }

    /// Adds a row, which is that line of that file.
    pub(super) fn push(&mut self, file: &str, line: usize, text: &str) {
        let row = self.row_starts.len();
        if !self.stretches.last().is_some_and(|last| last.file == file && last.line + row - last.row == line) {
            self.stretches.push(Stretch { file: file.to_owned(), row, line });
        }
        self.text.extend([text, "\n"]);
        self.row_starts.push(self.text.len());
    }

    pub fn name(&self) -> &str {
        &self.stretches[0].file
    }

    /// Its own, and those that it imports. One may come twice.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.stretches.iter().map(|stretch| stretch.file.as_str())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The row, counted from 1, on which `span` starts.
    pub fn row(&self, span: Span) -> usize {
        self.row_starts.partition_point(|&start| start <= span.start)
    }

    fn stretch(&self, span: Span) -> usize {
        let row = self.row(span);
        self.stretches.partition_point(|stretch| stretch.row <= row) - 1
    }

    /// The line, counted from 1, on which `span` starts.
    pub fn line(&self, span: Span) -> usize {
        let stretch = &self.stretches[self.stretch(span)];
        stretch.line + self.row(span) - stretch.row
    }

    /// The file that `span` starts in.
    pub fn file(&self, span: Span) -> &str {
        self.origin(span).0
    }

    /// `file:line`
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.file(span), self.line(span))
    }

    /// The file that `span` starts in, and the bytes and the first line of its rows around there.
    pub(super) fn origin(&self, span: Span) -> (&str, Range<usize>, usize) {
        let index = self.stretch(span);
        let start = |stretch: &Stretch| self.row_starts[stretch.row - 1];
        let (own, end) = (&self.stretches[index], self.stretches.get(index + 1).map_or(self.text.len(), start));
        (&own.file, start(own)..end, own.line)
    }

    /// The text of `row`, without its indentation.
    pub fn span_of(&self, row: usize) -> Option<Span> {
        let start = *self.row_starts.get(row.checked_sub(1)?)?;
        let text = self.text[start..].lines().next().unwrap_or_default();
        Some(Span::new(start + text.len() - text.trim_start().len(), text.trim().len()))
    }

    /// The place of `needle` within `span`, or all of `span` if it is spelt otherwise there.
    pub fn narrow(&self, span: Span, needle: &str) -> Span {
        self.text[span.start..span.end].find(needle).map_or(span, |offset| Span::new(span.start + offset, needle.len()))
    }
}
