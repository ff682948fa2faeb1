//! `While`, `Repeat` and `For each`.

use super::branch::Division;
use super::{Loop, Lowering};
use crate::program::{Condition, Expect, Items, Op, Place};
use crate::syntax::text::strip_any;
use crate::syntax::{Header, Item, Keyword, Variable, expression};

impl Lowering<'_> {
    /// Emits a loop and its body, unless the line is better left whole to the model.
    pub(super) fn looping(&mut self, header: &Header, item: &Item) -> bool {
        let (head, inline) = match self.divide(header, item) {
            Division::Clear { head, inline }
                if inline.is_some() || !item.children.is_empty() || self.is_expression(head) =>
            {
                (head, inline)
            }
            _ if header.keyword == Keyword::Repeat && item.children.is_empty() => match header.cuts()[..] {
                [(head, tail), ..] => (head, Some(tail)),
                [] => return false,
            },
            _ if item.children.is_empty() => return false,
            _ => (header.clause, None),
        };
        let step = self.step;
        let body = |this: &mut Self| this.body_of(step, item, inline);
        match &header.keyword {
            Keyword::ForEach(variable) => {
                let exact = expression(head)
                    .filter(|_| item.text.contains(" in "))
                    .and_then(|expr| self.resolve(|resolver| resolver.expecting(&expr, Expect::List)));
                let items = exact.map_or_else(|| self.prose_items(head, variable.as_ref()), Items::Each);
                self.over(items, Some(self.loop_variable(variable.as_ref())), body);
            }
            Keyword::Repeat => {
                let count = head
                    .rsplit_once(' ')
                    .filter(|(_, last)| strip_any(last, &["times", "time"]) == Some(""))
                    .and_then(|(count, _)| expression(count));
                match count.and_then(|expr| self.resolve(|resolver| resolver.expecting(&expr, Expect::Number))) {
                    Some(count) => self.over(Items::Times(count), None, body),
                    None if item.children.is_empty() => return false,
                    None => {
                        self.repeat(&format!("The sub-steps are due another pass, going by: {}", item.text), true, body)
                    }
                }
            }
            keyword => self.repeat(head, *keyword == Keyword::While, body),
        }
        true
    }

    /// A loop over the items that a "for each" somewhere in `item` speaks of.
    pub(super) fn loop_in_prose(&mut self, item: &Item) {
        let step = self.step;
        let after = item.text.to_lowercase().find("for each").and_then(|offset| item.text.get(offset..));
        let variable = match after.and_then(Header::parse) {
            Some(Header { keyword: Keyword::ForEach(variable), .. }) => variable,
            _ => None,
        };
        let items = self.prose_items(&item.text, variable.as_ref());
        self.over(items, Some(self.loop_variable(variable.as_ref())), |this| this.children(step, &item.children, 1));
    }

    fn prose_items(&mut self, text: &str, variable: Option<&Variable>) -> Items {
        self.scope.provide(&self.loop_variable(variable));
        let mut prose = self.prose(text, None);
        prose.variables.clear();
        Items::Prose(prose)
    }

    /// A loop that names no variable keeps its item in `$item`, where prose steps can see it.
    fn loop_variable(&self, variable: Option<&Variable>) -> Place {
        variable.map_or_else(
            || Place { name: "item".to_owned(), local: true },
            |variable| self.scope.place(&variable.name, variable.bare),
        )
    }

    fn over(&mut self, items: Items, into: Option<Place>, body: impl FnOnce(&mut Self)) {
        let (step, labels) = (self.step, Loop { next: self.label(), done: self.label() });
        self.emit(Op::Enter(items));
        self.mark(labels.next);
        self.emit(Op::Next { into, done: labels.done });
        self.pass(labels, body);
        self.emit_for(step, Op::Jump(labels.next));
        self.mark(labels.done);
        self.emit(Op::Leave);
    }

    /// A loop that goes on while `condition` comes out as `wanted`.
    fn repeat(&mut self, condition: &str, wanted: bool, body: impl FnOnce(&mut Self)) {
        let (step, start) = (self.step, self.label());
        let labels = Loop { next: self.label(), done: self.label() };
        let converses = self.wording(condition).has(&["conversation", "chat", "chatting", "talking"]);
        self.mark(start);
        let known = self.reads.len();
        let condition = self.condition(condition);
        let testable = matches!(condition, Condition::Exact(_))
            && self.reads[known..].iter().all(|read| self.scope.is_provided(&read.place));
        let listens = converses && matches!(condition, Condition::Prose(_));
        // `Repeat until` begins with a pass if only that pass can set what it tests.
        if wanted || testable {
            self.emit(Op::Branch { condition, wanted, otherwise: labels.done, rescues: None });
            self.pass(labels, body);
            self.end_pass(step, labels, listens);
        } else {
            let calls = std::mem::take(&mut self.calls);
            self.emit(Op::Pass);
            self.pass(labels, body);
            self.end_pass(step, labels, listens);
            self.calls = calls;
            self.emit_for(step, Op::Branch { condition, wanted, otherwise: labels.done, rescues: None });
        }
        self.emit_for(step, Op::Jump(start));
        self.mark(labels.done);
    }

    fn pass(&mut self, labels: Loop, body: impl FnOnce(&mut Self)) {
        self.loops.push(labels);
        body(self);
        self.loops.pop();
    }

    fn end_pass(&mut self, step: usize, labels: Loop, listens: bool) {
        self.mark(labels.next);
        if listens {
            self.emit_for(step, Op::Listen);
        }
    }
}
