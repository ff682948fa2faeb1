//! `If`, `Unless` and `Otherwise`.

use super::Lowering;
use crate::program::{Condition, Label, Op};
use crate::syntax::text::strip_any;
use crate::syntax::{Back, Diagnostic, Header, Item, Keyword, expression};

/// The open ends of an `If` that an `Otherwise` may still follow.
#[derive(Default)]
pub(super) struct Chain {
    otherwise: Option<Label>,
    end: Option<Label>,
    /// The `If` is about a failure.
    rescues: bool,
}

/// How a header's clause divides into its condition and a step on the same line.
pub(super) enum Division<'a> {
    Clear {
        head: &'a str,
        inline: Option<&'a str>,
    },
    /// The model answers for the whole line.
    Doubtful,
}

impl Lowering<'_> {
    pub(super) fn close(&mut self, chain: &mut Chain) {
        for label in [chain.otherwise.take(), chain.end.take()].into_iter().flatten() {
            self.mark(label);
        }
        chain.rescues = false;
    }

    /// Emits a branch and its body, unless the line is better left whole to the model.
    /// `previous` is the step before, if that opened no block.
    pub(super) fn branch(
        &mut self,
        header: &Header,
        item: &Item,
        chain: &mut Chain,
        previous: Option<usize>,
        continued: bool,
    ) -> bool {
        let step = self.step;
        if matches!(header.keyword, Keyword::Else | Keyword::ElseIf) {
            self.alternative(chain, previous);
        }
        let division = match header.keyword {
            Keyword::Else => {
                Division::Clear { head: "", inline: Some(header.clause).filter(|clause| !clause.is_empty()) }
            }
            _ => self.divide(header, item),
        };
        let has_own_else = self.wording(header.clause).has("otherwise else") || header.clause.contains(". ");
        if has_own_else
            && item.children.is_empty()
            && matches!(header.keyword, Keyword::If | Keyword::Unless)
            && !self.is_exact_line(&division)
        {
            return false;
        }
        let wanted = header.keyword != Keyword::Unless;
        let head = if let Division::Clear { head, .. } = division { head } else { header.clause };
        let opens_chain = matches!(header.keyword, Keyword::If | Keyword::Unless);
        let rescues =
            previous.filter(|_| opens_chain).and_then(|previous| self.rescue(previous, head, wanted, continued));
        chain.rescues |= rescues.is_some();
        let handling = self.handling;
        self.handling |= chain.rescues;
        match division {
            Division::Clear { head, inline } => {
                if header.keyword == Keyword::Else {
                    self.emit(Op::Pass);
                } else {
                    let is_news =
                        self.listening && strip_any(&item.text, &["when"]).is_some() && !self.is_expression(head);
                    let news = format!("{head} (Judge only what was said since your last turn.)");
                    let (condition, otherwise) = (self.condition(if is_news { &news } else { head }), self.label());
                    self.emit(Op::Branch { condition, wanted, otherwise, rescues });
                    chain.otherwise = Some(otherwise);
                }
                self.body_of(step, item, inline);
            }
            Division::Doubtful => {
                self.branch_on_line(&item.text, chain, rescues.map(|failure| failure == wanted));
                if item.children.is_empty() {
                    self.prose_step(&format!("{} (This applies now.)", item.text), &[], false);
                } else {
                    self.own_part(&item.text);
                }
                self.children(step, &item.children, 1);
            }
        }
        self.handling = handling;
        true
    }

    /// If `condition` is about how the step `previous` went, makes that step go on here when it
    /// fails. Returns the verdict on `condition` that deals with the failure, if one does.
    fn rescue(&mut self, previous: usize, condition: &str, wanted: bool, continued: bool) -> Option<bool> {
        let exact = expression(condition).and_then(|expr| self.resolver().term(&expr));
        let spoken = self.wording(condition).about_failure();
        let on_failure = exact.as_ref().map_or(spoken, |term| spoken.and(term.on_failure()))?;
        // An `If` about success deals with a failure only in its `Otherwise`.
        let handles = on_failure == wanted || continued;
        // Within a handler, `$error` is the failure being handled, until something else is tried.
        let mut code = self.body.code.iter().rev().take_while(|instruction| instruction.step >= previous);
        let tries = code.any(|instruction| {
            matches!(instruction.op, Op::Command { .. } | Op::Fork { .. })
                || !instruction.calls.is_empty()
                || instruction.op.prose().is_some_and(|prose| !prose.names.is_empty())
        });
        if self.handling && !tries || !handles && exact.is_none() || self.body.steps[previous].is_routed {
            return None;
        }
        let here = self.label();
        self.mark(here);
        self.body.steps[previous].rescue = Some(here);
        handles.then_some(on_failure)
    }

    /// Ends the branch before an `Otherwise`.
    fn alternative(&mut self, chain: &mut Chain, previous: Option<usize>) {
        let step = self.step;
        let end = chain.end.unwrap_or_else(|| self.label());
        chain.end = Some(end);
        if let Some(otherwise) = chain.otherwise.take() {
            self.emit_for(step, Op::Jump(end));
            self.started = false;
            self.mark(otherwise);
        } else if let Some(previous) =
            previous.map(|step| &self.body.steps[step]).filter(|step| step.judgement.is_some())
        {
            let question =
                format!("The case that step {} speaks of did not apply, so its \"otherwise\" does.", previous.number);
            let condition = Condition::Prose(self.prose(&question, None));
            self.emit(Op::Branch { condition, wanted: true, otherwise: end, rescues: None });
        } else {
            self.report(
                Diagnostic::error("this `Otherwise` follows no `If`")
                    .hint("line it up with its `If`, with no other step between them"),
            );
        }
    }

    /// Emits a branch on whether all of `line` applies.
    pub(super) fn branch_on_line(&mut self, line: &str, chain: &mut Chain, rescues: Option<bool>) {
        let otherwise = self.label();
        self.branch_on_claim(&format!("This line's condition calls for it to be done now: {line}"), otherwise, rescues);
        chain.otherwise = Some(otherwise);
    }

    /// Emits a branch on whether the model finds `claim` true. It may set no variable there.
    pub(super) fn branch_on_claim(&mut self, claim: &str, otherwise: Label, rescues: Option<bool>) {
        let mut prose = self.prose(claim, None);
        prose.variables.clear();
        self.emit(Op::Branch { condition: Condition::Prose(prose), wanted: true, otherwise, rescues });
    }

    pub(super) fn condition(&mut self, text: &str) -> Condition {
        let term = expression(text).and_then(|expr| self.resolve(|resolver| resolver.term(&expr)));
        term.map_or_else(|| Condition::Prose(self.prose(text, None)), Condition::Exact)
    }

    pub(super) fn is_expression(&self, text: &str) -> bool {
        expression(text).is_some_and(|expr| self.resolver().term(&expr).is_some())
    }

    fn is_exact_line(&self, division: &Division) -> bool {
        matches!(division, Division::Clear { inline: Some(inline), .. } if self.is_exact(inline))
    }

    pub(super) fn divide<'t>(&self, header: &Header<'t>, item: &Item) -> Division<'t> {
        let cuts = header.cuts();
        // "If $a > 1, or the user insists" goes on with its condition after the comma.
        let opens_step = |tail: &str| strip_any(tail, &["or", "and", "but", "nor", "unless", "which"]).is_none();
        // So does "If it is a PDF, Word document or image".
        let lists = |tail: &str| self.wording(tail).has("or") && !self.is_exact(tail);
        let filler = |tail: &str| ["", "do", "do this", "do the following"].contains(&tail.to_lowercase().as_str());
        let clear = |head, tail: &'t str| Division::Clear { head, inline: (!filler(tail)).then_some(tail) };
        match cuts[..] {
            [] if item.children.is_empty() && !self.is_expression(header.clause) => Division::Doubtful,
            [] => clear(header.clause, ""),
            [(head, tail), ..] if self.is_expression(head) && opens_step(tail) => clear(head, tail),
            [(head, tail), _] if Back::parse(tail).is_some_and(|back| back.times.is_some()) => clear(head, tail),
            [(head, tail)] if item.children.is_empty() && opens_step(tail) && !lists(tail) => clear(head, tail),
            [.., (head, tail)] if filler(tail) || self.is_exact(tail) && cuts.len() == 1 => clear(head, tail),
            _ => Division::Doubtful,
        }
    }

    /// Lowers what a header governs: the step on its line, and its sub-steps.
    pub(super) fn body_of(&mut self, step: usize, item: &Item, inline: Option<&str>) {
        let Some(inline) = inline else {
            if item.children.is_empty() {
                self.report(
                    Diagnostic::error("this line has no steps under it").hint("indent the steps that it governs"),
                );
            }
            return self.children(step, &item.children, 1);
        };
        let header = &mut self.body.steps[step];
        let head = header.text.rfind(inline).map_or(header.text.as_str(), |offset| &header.text[..offset]);
        header.text = head.trim_end_matches([',', ':', ' ']).to_owned();
        if self.body.steps[step].number.matches('.').count() > 2 * crate::syntax::MAX_NESTING {
            return self
                .report(Diagnostic::error("this line nests too many conditions").hint("split it into sub-steps"));
        }
        let span = self.directory.program.source.narrow(item.span, inline);
        let inline = Item { text: inline.to_owned(), span, ..Item::default() };
        // A condition on the line governs the sub-steps too.
        if Header::parse(&inline.text).is_some() {
            return self.children(step, &[Item { children: item.children.clone(), ..inline }], 1);
        }
        self.children(step, &[inline], 1);
        self.children(step, &item.children, 2);
    }
}
