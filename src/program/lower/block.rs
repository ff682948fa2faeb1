//! A list of sibling steps, and what each makes of its sub-bullets.

use super::Lowering;
use super::branch::Chain;
use super::waiting::Siblings;
use crate::program::wording::Governs;
use crate::program::{Named, Op, Sender};
use crate::syntax::{Back, Diagnostic, Each, Header, Item, Keyword, Setting};

impl Lowering<'_> {
    /// Lowers `items`, numbered after `prefix` from `first`.
    pub(super) fn block(&mut self, items: &[Item], prefix: &str, first: usize) {
        let last_wait = items.iter().rposition(|item| {
            item.vigil.is_empty() && self.awaited(&item.text).is_some_and(|from| from != Sender::User)
        });
        let is_alternative = |header: &Header| matches!(header.keyword, Keyword::Else | Keyword::ElseIf);
        let continues = |item: &Item| Header::parse(&item.text).as_ref().is_some_and(is_alternative);
        let (mut siblings, mut chain, mut previous) = (Siblings::default(), Chain::default(), None);
        let outer = self.earlier.len();
        for (index, item) in items.iter().enumerate() {
            let header = Header::parse(&item.text);
            let stands_alone = !header.as_ref().is_some_and(is_alternative);
            if stands_alone {
                self.close(&mut chain);
            }
            let start = self.body.code.len();
            let step = self.begin(format!("{prefix}{}", first + index), &item.text, item.span);
            self.body.steps[step].title.clone_from(&item.title);
            if stands_alone {
                self.offer_return(item);
            }
            if item.settings.contains(&Setting::Approval) {
                self.require_consent(stands_alone);
            }
            siblings.collected_later = last_wait.is_some_and(|last| index < last);
            let is_done = self.performed(item)
                || Each::parse(&item.text).is_some_and(|each| self.each(&each, item))
                || self.parallel_block(item);
            let opened = !is_done
                && header.is_some_and(|header| match header.keyword {
                    Keyword::If | Keyword::Unless | Keyword::ElseIf | Keyword::Else => {
                        self.branch(&header, item, &mut chain, previous, items.get(index + 1).is_some_and(continues))
                    }
                    _ => self.looping(&header, item),
                });
            if !opened && !is_done {
                self.close(&mut chain);
                self.plain(item, &siblings, &mut chain);
            }
            self.route(step, item);
            self.body.steps[step].end = self.body.code.len();
            self.note_sibling(&mut siblings, step, start);
            // A fork fails as one step, so an `If` about that may follow it.
            let is_one = !is_done || self.body.steps.last().is_some_and(|last| last.forks > self.forks);
            previous = (!opened && is_one).then_some(step);
        }
        self.close(&mut chain);
        self.earlier.truncate(outer);
    }

    fn require_consent(&mut self, stands_alone: bool) {
        if stands_alone {
            return self.emit(Op::Consent);
        }
        self.report(
            Diagnostic::error("this branch cannot need approval").hint("put `Needs approval` under its first sub-step"),
        );
    }

    /// Lowers the sub-steps of `step`, numbered from `first`.
    pub(super) fn children(&mut self, step: usize, children: &[Item], first: usize) {
        self.block(children, &format!("{}.", self.body.steps[step].number), first);
    }

    /// A step that no keyword opens.
    fn plain(&mut self, item: &Item, siblings: &Siblings, chain: &mut Chain) {
        let (step, text, children) = (self.step, item.text.as_str(), item.children.as_slice());
        if !item.vigil.is_empty() {
            self.vigil(item);
            return self.children(step, children, 1);
        }
        if let Some(back) = Back::parse(text).filter(|back| children.is_empty() && self.means_a_step(back)) {
            return self.go_back(&back);
        }
        let is_step = |child: &Item| {
            child.text.starts_with('@')
                || !child.vigil.is_empty()
                || self.is_exact(&child.text) && (Header::parse(&child.text).is_none() || !child.children.is_empty())
        };
        let are_steps = children.is_empty() || children.iter().any(is_step);
        if are_steps && (self.exact(text) || self.adjourn(text)) || self.wait(text, siblings) {
            return self.children(step, children, 1);
        }
        let wording = self.wording(text);
        let governs = if children.is_empty() { None } else { wording.governs() };
        match governs {
            Some(Governs::Each) => {
                self.own_part(text);
                self.loop_in_prose(item);
            }
            Some(Governs::Passes) if are_steps => self.passes(item),
            Some(Governs::Branch) => {
                self.own_part(text);
                self.branch_on_line(text, chain, None);
                self.children(step, children, 1);
            }
            _ => {
                let asks_agent = wording.has("ask request tell have send")
                    && wording.names().iter().any(|named| matches!(named, Named::Agent(_)));
                let (details, steps) =
                    children.split_at(if are_steps && governs.is_none() { 0 } else { children.len() });
                self.prose_step(text, details, siblings.collected_later && asks_agent);
                self.children(step, steps, 1);
            }
        }
    }

    /// Emits whatever a line asks for besides governing its sub-steps.
    pub(super) fn own_part(&mut self, text: &str) {
        self.prose_step(
            &format!("{text} (Do only what this line itself asks, if anything. Its sub-steps come later.)"),
            &[],
            false,
        );
    }
}
