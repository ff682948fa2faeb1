//! Text with placeholders in it.

use super::python::{self, Known, PARAMETERS};
use super::{Fault, Resolver};
use crate::program::directory::Lookup;
use crate::program::{Call, Callee, Format, Piece, Term};
use crate::syntax::{Diagnostic, Part};

impl Resolver<'_> {
    pub fn pieces(&mut self, parts: &[Part]) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for part in parts {
            match (part, self.placeholder(part)) {
                (Part::Braces { format: Some(format), .. }, Some(term)) => {
                    pieces.push(Piece::Filled { term, format: self.format(format) });
                }
                (_, Some(term)) => pieces.push(Piece::Filled { term, format: None }),
                (Part::Code { inside, .. }, None) => {
                    let [open, close] = ["{", "}"].map(|brace| Part::Literal(brace.to_owned()));
                    let text = self.pieces(&[&[open], &inside[..], &[close]].concat());
                    text.into_iter().for_each(|piece| join(&mut pieces, piece));
                }
                (Part::Dollar { name, fields }, None) if self.scope.knows(name) => {
                    pieces.push(Piece::Dotted { place: self.read(name, false), fields: fields.clone() });
                }
                (_, None) => join(&mut pieces, Piece::Literal(part.typed())),
            }
        }
        pieces
    }

    /// What fills in `part`, if it is a placeholder. Our own reading of it comes before Python's.
    pub fn placeholder(&mut self, part: &Part) -> Option<Term> {
        let (typed, expr, format) = match part {
            Part::Braces { typed, expr, format } => (typed, Some(expr), format.as_ref()),
            Part::Code { typed, .. } => (typed, None, None),
            _ => return None,
        };
        let before = std::mem::take(&mut self.findings);
        let own = expr.and_then(|expr| self.term(expr));
        let found = std::mem::replace(&mut self.findings, before);
        let inside = &typed[1..typed.len() - 1];
        let code =
            format.and_then(|format| inside.trim_end().strip_suffix(format)?.strip_suffix(':')).unwrap_or(inside);
        let is_known = !found.faults.iter().any(|(_, fault)| matches!(fault, Fault::UnknownCallee));
        let python = if own.is_some() && is_known { None } else { self.python(code) };
        python.or_else(|| own.inspect(|_| self.findings.absorb(found)))
    }

    fn python(&mut self, text: &str) -> Option<Term> {
        let python = python::read(text, |name| match self.directory.lookup(self.agent, name) {
            _ if self.scope.python.contains(name) => Some(Known::Defined),
            _ if self.scope.knows(name) => Some(Known::Variable),
            lookup => matches!(lookup, Lookup::Found(_)).then_some(Known::Playbook),
        })?;
        if !python.variables.iter().all(|(name, _)| self.scope.knows(name)) {
            return None;
        }
        let read =
            |(name, has_sigil): (&str, bool)| (Term::Constant(name.into()), Term::Read(self.read(name, !has_sigil)));
        let values = [Term::Constant(python.code.into()), Term::Dict(python.variables.into_iter().map(read).collect())];
        let callee = Callee::Playbook(self.directory.program[self.agent].evaluate);
        self.findings.calls.push(callee.clone());
        let arguments = PARAMETERS.map(str::to_owned).into_iter().zip(values).collect();
        Some(Term::Call(Call { on: None, callee, arguments }))
    }

    fn format(&mut self, typed: &str) -> Option<Format> {
        let format = Format::read(typed);
        if format.is_none() {
            let error = Diagnostic::error(format!("`{typed}` is not a format"));
            self.fault(
                &format!(":{typed}"),
                error.hint("use `.2f`, `,.2f`, `,` or `.1%`, or write `\\{` for a plain brace"),
            );
        }
        format
    }
}

/// Adds `piece`, as part of the last if both are plain text.
fn join(pieces: &mut Vec<Piece>, piece: Piece) {
    match (pieces.last_mut(), piece) {
        (Some(Piece::Literal(text)), Piece::Literal(more)) => *text += &more,
        (_, piece) => pieces.push(piece),
    }
}
