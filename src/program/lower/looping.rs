//! `While`, `Repeat` and `For each`.

use super::branch::Division;
use super::{Loop, Lowering};
use crate::program::{Condition, Expect, Items, Op, Place};
use crate::syntax::text::strip_any;
use crate::syntax::{Diagnostic, Each, Expr, Header, Item, Keyword, Variable, expression};

impl Lowering<'_> {
    /// Emits a `For each` and its body, unless the line is better left whole to the model.
    pub(super) fn each(&mut self, each: &Each, item: &Item) -> bool {
        let Some(header @ Header { keyword: Keyword::ForEach(variable), .. }) = &Header::parse(&each.line) else {
            return false;
        };
        if is_pair(header.clause) {
            let error = Diagnostic::error("a loop takes one variable");
            self.report(error.hint("loop over the dict for each `$key`, and read `$dict[$key]`"));
        }
        let (head, inline) = match self.divide(header, item) {
            Division::Clear { head, inline } => (head, inline),
            Division::Doubtful => (header.clause, None),
        };
        if item.children.is_empty() && inline.is_none() && !self.is_expression(head) {
            return false;
        }
        let exact = expression(head).filter(|_| each.line.contains(" in "));
        let exact = exact.and_then(|expr| self.resolve(|resolver| resolver.expecting(&expr, Expect::List)));
        let items = exact.map_or_else(|| self.prose_items(head, variable.as_ref()), Items::Each);
        let (step, place, into) =
            (self.step, self.loop_variable(variable.as_ref()), each.target.as_ref().map(|target| self.target(target)));
        let outer = std::mem::take(&mut self.yielding);
        if into.is_some() {
            self.note_last_steps(&Item { text: each.line.clone(), ..item.clone() });
        }
        let body = |this: &mut Self| this.body_of(step, item, inline);
        if each.is_parallel {
            self.parallel_loop(items, place, into, body);
        } else {
            self.over(items, Some(place), into, body);
        }
        self.yielding = outer;
        true
    }

    /// Emits any other loop and its body, unless the line is better left whole to the model.
    pub(super) fn looping(&mut self, header: &Header, item: &Item) -> bool {
        let wanted = header.keyword == Keyword::While;
        let is_conditional = wanted || header.keyword == Keyword::Until;
        let lasting =
            header.cuts().first().copied().filter(|(head, _)| is_conditional && self.lasts_the_meeting(head, wanted));
        let (head, inline) = match lasting
            .map_or_else(|| self.divide(header, item), |(head, tail)| Division::Clear { head, inline: Some(tail) })
        {
            Division::Clear { head, inline } => (head, inline),
            Division::Doubtful if item.children.is_empty() => match header.cuts()[..] {
                [(head, tail), ..] if header.keyword == Keyword::Repeat => (head, Some(tail)),
                _ => return false,
            },
            Division::Doubtful => (header.clause, None),
        };
        let (step, one_line) = (self.step, item.children.is_empty());
        let body = |this: &mut Self| this.body_of(step, item, inline);
        match &header.keyword {
            Keyword::ForEach(_) => return false,
            Keyword::Repeat if head.eq_ignore_ascii_case("forever") => self.repeat("true", true, body),
            Keyword::Repeat => {
                match count(head).and_then(|expr| self.resolve(|resolver| resolver.expecting(&expr, Expect::Number))) {
                    Some(count) => self.over(Items::Times(count), None, None, body),
                    // "Repeat the order back to the customer" is no loop.
                    None if one_line
                        || !self.wording(head).has("times until while long following these steps through over") =>
                    {
                        return false;
                    }
                    None => self.passes(item),
                }
            }
            // Nor is "While you are at it, check the address".
            _ if one_line && !self.is_expression(head) && lasting.is_none() => return false,
            _ if self.meeting.is_some() && !self.is_expression(head) => self.meeting_loop(head, wanted, body),
            _ => self.repeat(head, wanted, body),
        }
        true
    }

    /// A loop whose passes the model counts, going by `item`'s words.
    pub(super) fn passes(&mut self, item: &Item) {
        let step = self.step;
        let condition = format!("The sub-steps are due a pass, or another one, going by: {}", item.text);
        self.repeat(&condition, true, |this| this.children(step, &item.children, 1));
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
        self.over(items, Some(self.loop_variable(variable.as_ref())), None, |this| {
            this.children(step, &item.children, 1)
        });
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

    fn over(&mut self, items: Items, item: Option<Place>, into: Option<Place>, body: impl FnOnce(&mut Self)) {
        let (step, labels) = (self.step, self.loop_labels());
        self.emit(Op::Enter(items));
        self.mark(labels.next);
        self.emit(Op::Next { into: item, done: labels.done });
        self.item_loops += 1;
        self.pass(labels, body);
        self.item_loops -= 1;
        if into.is_some() {
            self.emit_for(step, Op::Collect);
        }
        self.emit_for(step, Op::Jump(labels.next));
        self.mark(labels.done);
        self.emit(Op::Leave { into });
    }

    /// A loop that goes on while `condition` comes out as `wanted`.
    fn repeat(&mut self, condition: &str, wanted: bool, body: impl FnOnce(&mut Self)) {
        let (step, start) = (self.step, self.label());
        let labels = self.loop_labels();
        let converses = self.wording(condition).has("conversation chat chatting talking");
        self.mark(start);
        let known = self.reads.len();
        let condition = self.condition(condition);
        let testable = matches!(condition, Condition::Exact(_))
            && self.reads[known..].iter().all(|read| self.scope.is_provided(&read.place));
        let listens = converses && matches!(condition, Condition::Prose(_));
        // `Repeat until` begins with a pass if only that pass can set what it tests.
        if wanted || testable {
            self.emit(Op::Branch { condition, wanted, otherwise: labels.done, rescues: None });
            self.listening_pass(step, labels, listens, body);
        } else {
            let calls = std::mem::take(&mut self.calls);
            self.emit(Op::Pass);
            self.listening_pass(step, labels, listens, body);
            self.calls = calls;
            self.emit_for(step, Op::Branch { condition, wanted, otherwise: labels.done, rescues: None });
        }
        self.emit_for(step, Op::Jump(start));
        self.mark(labels.done);
    }

    pub(super) fn loop_labels(&mut self) -> Loop {
        Loop { next: self.label(), done: self.label(), is_parallel: false }
    }

    fn pass(&mut self, labels: Loop, body: impl FnOnce(&mut Self)) {
        self.loops.push(labels);
        body(self);
        self.loops.pop();
    }

    /// A pass, and after it a wait for words if the loop `listens`.
    pub(super) fn listening_pass(&mut self, step: usize, labels: Loop, listens: bool, body: impl FnOnce(&mut Self)) {
        let outer = self.listening;
        self.listening |= listens;
        self.pass(labels, body);
        self.listening = outer;
        self.mark(labels.next);
        if listens {
            self.emit_for(step, Op::Listen);
        }
    }
}

/// How many passes `3 times`, `three times` or `twice` asks for.
fn count(text: &str) -> Option<Expr> {
    const NUMBERS: [&str; 9] = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    let (count, last) = if text.eq_ignore_ascii_case("twice") { ("2", "times") } else { text.rsplit_once(' ')? };
    strip_any(last, &["times", "time"]).filter(|rest| rest.is_empty())?;
    let spelt = (2..).zip(NUMBERS).find(|(_, word)| word.eq_ignore_ascii_case(count));
    spelt.map(|(number, _)| Expr::Int(number)).or_else(|| expression(count))
}

/// `$key, $value in …`
fn is_pair(clause: &str) -> bool {
    matches!(clause.split(' ').take(3).collect::<Vec<_>>()[..], [first, _, "in"] if first.starts_with('$') && first.ends_with(','))
}
