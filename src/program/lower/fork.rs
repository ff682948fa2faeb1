//! `In parallel`, and loops that are parallel or collect.

use super::{Loop, Lowering};
use crate::program::{Duty, Fork, Items, Label, Liberty, Op, Place, Prose};
use crate::syntax::{Diagnostic, Header, Item, Keyword, Span, without_parallel};

impl Lowering<'_> {
    /// Emits `item` if it is `In parallel` above its branches.
    pub(super) fn parallel_block(&mut self, item: &Item) -> bool {
        const FILLERS: [&str; 8] = ["do", "run", "these", "this", "the", "following", "steps", "all"];
        let Some(rest) = without_parallel(&item.text) else { return false };
        let is_plain = rest.split_whitespace().all(|word| FILLERS.contains(&word.to_lowercase().as_str()));
        if item.children.is_empty() && !is_plain || Header::parse(&item.text).is_some() {
            return false;
        }
        if item.children.is_empty() {
            self.report(Diagnostic::error("this line has no steps under it").hint("indent the steps that it governs"));
        } else if !is_plain {
            self.own_part(&item.text);
        }
        let branches: Vec<&[Item]> = item.children.chunk_by(|_, next| self.depends(next)).collect();
        let (step, past) = (self.step, self.label());
        let starts: Vec<Label> = branches.iter().map(|_| self.label()).collect();
        self.emit(Op::Fork { fork: Fork::Block(starts.clone()), past });
        let (outer, mut number) = (self.assigned.len(), 1);
        for (branch, start) in branches.into_iter().zip(starts) {
            let earlier = self.assigned.len();
            self.apart(step, start, None, |this| this.children(step, branch, number));
            self.refuse_clashes(
                outer..earlier,
                earlier,
                "two parallel steps assign",
                "give each a variable of its own",
            );
            number += branch.len();
        }
        self.mark(past);
        true
    }

    /// Whether `item` only makes sense after the step before it.
    fn depends(&self, item: &Item) -> bool {
        Header::parse(&item.text).is_some_and(|header| match header.keyword {
            Keyword::Else | Keyword::ElseIf => true,
            Keyword::If | Keyword::Unless => {
                let head = header.cuts().first().map_or(header.clause, |(head, _)| head);
                self.wording(head).about_failure().is_some()
            }
            _ => false,
        })
    }

    pub(super) fn parallel_loop(
        &mut self,
        items: Items,
        item: Place,
        into: Option<Place>,
        body: impl FnOnce(&mut Self),
    ) {
        let (step, start, skip, past) = (self.step, self.label(), self.label(), self.label());
        self.emit(Op::Enter(items));
        self.emit(Op::Fork { fork: Fork::Loop { start, item, into }, past });
        let outer = self.assigned.len();
        self.apart(step, start, Some(Loop { next: skip, done: skip, is_parallel: true }), body);
        self.mark(skip);
        self.emit(Op::Join { yields: false });
        self.mark(past);
        let hint = "a pass's names are its own: rename it, or collect values with `$results = For each …`";
        self.refuse_clashes(0..outer, outer, "no parallel pass can change", hint);
        self.assigned.truncate(outer);
    }

    /// Reports the first assignment from `later` on to a variable that one in `earlier` has.
    fn refuse_clashes(&mut self, earlier: std::ops::Range<usize>, later: usize, problem: &str, hint: &str) {
        let first = |place: &Place| self.assigned[earlier.clone()].iter().find(|(other, _)| other == place);
        let clash = self.assigned[later..].iter().find_map(|(place, span)| Some((place, *span, first(place)?.1)));
        if let Some((place, span, first)) = clash {
            let error = Diagnostic::error(format!("{problem} `${}`", place.name)).at(span);
            self.diagnostics.push(error.related(first, "also assigned here").hint(hint));
        }
    }

    /// Lowers `body` as a task of its own, from which nothing jumps out.
    pub(super) fn apart(&mut self, step: usize, start: Label, pass: Option<Loop>, body: impl FnOnce(&mut Self)) {
        let loops = std::mem::replace(&mut self.loops, pass.into_iter().collect());
        let outer =
            (loops, std::mem::take(&mut self.earlier), std::mem::take(&mut self.item_loops), self.meeting.take());
        self.forks += 1;
        self.mark(start);
        body(self);
        self.emit_for(step, Op::Join { yields: true });
        self.forks -= 1;
        (self.loops, self.earlier, self.item_loops, self.meeting) = outer;
    }

    /// Keeps `op`, which is within a fork, from leaving the playbook.
    pub(super) fn confine(&mut self, op: &mut Op) {
        if matches!(op, Op::Return(_) | Op::Prose(Prose { duty: Some(Duty::Return), .. })) {
            let error = Diagnostic::error("a parallel step, or one with a performer, cannot return");
            self.report(error.hint("assign the value here, and return it after this block"));
        } else if let Op::Prose(prose) = op {
            prose.liberties.retain(|liberty| *liberty != Liberty::Return);
        }
    }

    /// Notes the steps of `item` whose value is that of a pass.
    pub(super) fn note_last_steps(&mut self, item: &Item) {
        let is_alternative = |item: &Item| {
            Header::parse(&item.text).is_some_and(|header| matches!(header.keyword, Keyword::Else | Keyword::ElseIf))
        };
        let last = item.children.iter().rposition(|child| !is_alternative(child));
        match last.filter(|_| Header::parse(&item.text).is_some()) {
            Some(last) => item.children[last..].iter().for_each(|child| self.note_last_steps(child)),
            None => self.yielding.push(item.span),
        }
    }

    /// The variable for the value of the step in hand, if a loop collects that.
    pub(super) fn yielded(&self) -> Option<Place> {
        let (span, is_within) =
            (self.span(), |outer: &Span, span: Span| outer.start <= span.start && span.end <= outer.end);
        self.yielding
            .iter()
            .any(|outer| is_within(outer, span))
            .then(|| Place { name: "value".to_owned(), local: true })
    }
}
