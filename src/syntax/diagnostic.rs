//! The one type for anything wrong with a program, from parsing to running.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use super::{Source, Span};

/// More than this many in one file are counted, not shown.
const MAX_DIAGNOSTICS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
}

/// What is wrong, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub span: Option<Span>,
    pub hint: Option<String>,
    /// Other places that explain it, each with a label.
    pub related: Vec<(Span, String)>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), span: None, hint: None, related: Vec::new() }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    #[must_use]
    pub fn at(self, span: Span) -> Self {
        Self { span: Some(span), ..self }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Hints at the near match if there is one.
    #[must_use]
    pub fn suggest(self, near: Option<impl std::fmt::Display>) -> Self {
        match near {
            Some(near) => self.hint(format!("did you mean `{near}`?")),
            None => self,
        }
    }

    #[must_use]
    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    /// The report as its reader sees it, with ANSI colours if `styled`.
    pub fn render(&self, source: Option<&Source>, styled: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        if let Some(source) = source {
            let kind = |span| if self.span == Some(span) { AnnotationKind::Primary } else { AnnotationKind::Context };
            let unlabelled = self.span.filter(|own| self.related.iter().all(|(span, _)| span != own));
            let labelled = self.related.iter().map(|(span, label)| (*span, Some(label.as_str())));
            let mut marks: Vec<_> = unlabelled.map(|span| (span, None)).into_iter().chain(labelled).collect();
            marks.sort_by_key(|(span, _)| (source.origin(*span).1.start, self.span != Some(*span)));
            if marks.is_empty() {
                group = group.element(Origin::path(source.name()));
            }
            // Each imported file has a snippet of its own, and the one with the fault comes first.
            let mut snippets: Vec<_> =
                marks.chunk_by(|left, right| source.origin(left.0) == source.origin(right.0)).collect();
            snippets.sort_by_key(|marks| self.span != Some(marks[0].0));
            for marks in snippets {
                let (file, bytes, line) = source.origin(marks[0].0);
                let within = |offset: usize| offset.min(bytes.end) - bytes.start;
                let marks = marks
                    .iter()
                    .map(|&(span, label)| kind(span).span(within(span.start)..within(span.end)).label(label));
                group = group.element(
                    Snippet::source(&source.text()[bytes.clone()]).line_start(line).path(file).annotations(marks),
                );
            }
        }
        let hint = self.hint.as_ref().map(|hint| Level::HELP.with_name("hint").message(super::text::printable(hint)));
        let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group.elements(hint)])
    }
}

/// The diagnostics of one file.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics {
    kept: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let count = match diagnostic.severity {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
        };
        *count += 1;
        // Each severity has its own cap, so that warnings never crowd out an error.
        if *count <= MAX_DIAGNOSTICS {
            let start = |diagnostic: &Diagnostic| diagnostic.span.map(|span| span.start);
            let index = self.kept.partition_point(|other| start(other) <= start(&diagnostic));
            self.kept.insert(index, diagnostic);
        }
    }

    /// Whether further ones go unseen, so that a costly hint would be wasted.
    pub fn is_full(&self) -> bool {
        self.errors.max(self.warnings) >= MAX_DIAGNOSTICS
    }

    pub fn errors(&self) -> usize {
        self.errors
    }

    pub fn warnings(&self) -> usize {
        self.warnings
    }

    /// In the order of the file.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.kept.iter()
    }
}

/// An error that has no place yet.
pub fn fault<T>(message: impl Into<String>, hint: impl Into<String>) -> Result<T, Box<Diagnostic>> {
    Err(Diagnostic::error(message).hint(hint).into())
}
