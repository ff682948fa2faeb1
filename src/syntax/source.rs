//! A program's text, and places in it.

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

/// A file's text, without the traces of the editor that saved it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
        let breaks = text.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { name: name.into(), text, line_starts }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line, counted from 1, on which `span` starts.
    pub fn line(&self, span: Span) -> usize {
        self.line_starts.partition_point(|&start| start <= span.start)
    }

    /// The text of `line`, without its indentation.
    pub fn span_of(&self, line: usize) -> Span {
        let start = self.line_starts[line - 1];
        let text = self.text[start..].lines().next().unwrap_or_default();
        Span::new(start + text.len() - text.trim_start().len(), text.trim().len())
    }

    /// The place of `needle` within `span`, or all of `span` if it is spelt otherwise there.
    pub fn narrow(&self, span: Span, needle: &str) -> Span {
        self.text[span.start..span.end].find(needle).map_or(span, |offset| Span::new(span.start + offset, needle.len()))
    }
}
