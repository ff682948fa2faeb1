//! A list of sibling steps, and how each stands to its neighbours.

use super::Lowering;
use super::branch::Chain;
use crate::program::scope::dollars;
use crate::program::{Await, Duty, Named, Op, Sender};
use crate::syntax::text::strip_any;
use crate::syntax::{Form, Header, Item, Keyword, Target, Variable};

/// What a step's neighbours say about it.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// A later sibling waits for an answer from an agent.
    collected_later: bool,
    /// An earlier sibling called or asked an agent.
    after_call: bool,
    /// The sibling just before asked the user.
    after_question: bool,
}

impl Lowering<'_> {
    /// Lowers `items`, numbered after `prefix`.
    pub(super) fn block(&mut self, items: &[Item], prefix: &str) {
        self.block_from(items, prefix, 1);
    }

    pub(super) fn block_from(&mut self, items: &[Item], prefix: &str, first: usize) {
        let last_wait =
            items.iter().rposition(|item| self.awaited(&item.text).is_some_and(|from| from != Sender::User));
        let mut context = Context::default();
        let mut chain = Chain::default();
        let mut previous = None;
        for (index, item) in items.iter().enumerate() {
            let header = Header::parse(&item.text);
            let continues = |item: &Item| {
                Header::parse(&item.text)
                    .is_some_and(|header| matches!(header.keyword, Keyword::Else | Keyword::ElseIf))
            };
            if !continues(item) {
                self.close(&mut chain);
            }
            let (start, step) =
                (self.body.code.len(), self.begin(format!("{prefix}{}", first + index), &item.text, item.span));
            context.collected_later = last_wait.is_some_and(|last| index < last);
            let opened = header.is_some_and(|header| match header.keyword {
                Keyword::If | Keyword::Unless | Keyword::ElseIf | Keyword::Else => {
                    self.branch(&header, item, &mut chain, previous, items.get(index + 1).is_some_and(continues))
                }
                _ => self.looping(&header, item),
            });
            if !opened {
                self.close(&mut chain);
                self.plain(item, context, &mut chain);
            }
            let own = || self.body.code[start..].iter().filter(|instruction| instruction.step == step);
            context.after_question = own().any(|instruction| {
                matches!(instruction.op, Op::Ask { .. })
                    || instruction.op.prose().is_some_and(|prose| prose.duty == Some(Duty::Ask))
            });
            let calls = own().any(|instruction| {
                !instruction.calls.is_empty() || instruction.op.prose().is_some_and(|prose| !prose.names.is_empty())
            });
            let waits = own().any(|instruction| matches!(instruction.op, Op::Await(_)));
            context.after_call =
                if waits { context.after_call && context.collected_later } else { context.after_call || calls };
            previous = (!opened).then_some(step);
        }
        self.close(&mut chain);
    }

    /// Lowers the sub-steps of the current step, numbered from `first`.
    pub(super) fn children(&mut self, step: usize, children: &[Item], first: usize) {
        self.block_from(children, &format!("{}.", self.body.steps[step].number), first);
    }

    /// A step that no keyword opens.
    fn plain(&mut self, item: &Item, context: Context, chain: &mut Chain) {
        let (step, text, children) = (self.step, item.text.as_str(), item.children.as_slice());
        let wording = self.wording(text);
        let has_exact_child = children.iter().any(|child| {
            self.is_exact(&child.text) && (Header::parse(&child.text).is_none() || !child.children.is_empty())
        });
        let are_steps = children.is_empty() || has_exact_child;
        if are_steps && self.exact(text) || self.wait(text, context) {
            self.children(step, children, 1);
        } else if !children.is_empty() && wording.has_each_clause() {
            self.own_part(text);
            self.loop_in_prose(item);
        } else if !children.is_empty() && wording.has_if_clause() {
            self.own_part(text);
            self.branch_on_line(text, chain, None);
            self.children(step, children, 1);
        } else {
            let asks_agent = wording.has(&["ask", "request", "tell", "have", "send"])
                && wording.names().iter().any(|named| matches!(named, Named::Agent(_)));
            self.prose_step(text, if are_steps { &[] } else { children }, context.collected_later && asks_agent);
            self.children(step, if are_steps { children } else { &[] }, 1);
        }
    }

    /// Emits whatever a line asks for besides governing its sub-steps.
    pub(super) fn own_part(&mut self, text: &str) {
        self.prose_step(
            &format!("{text} (Do only what this line itself asks, if anything. Its sub-steps run later.)"),
            &[],
            false,
        );
    }

    /// Whom `text` waits for, if it is a `Wait for …` and no timer.
    fn awaited(&self, text: &str) -> Option<Sender> {
        let text = Target::split(text).map_or(text, |(_, value)| value);
        let awaited = strip_any(text, &["wait for", "await"])?;
        let timer = Form::candidates(text).any(|form| matches!(form, Form::Sleep { .. }));
        (!timer).then(|| self.wording(awaited).sender())
    }

    /// Emits `text` if it is a `Wait for …`.
    fn wait(&mut self, text: &str, context: Context) -> bool {
        let Some(from) = self.awaited(text) else { return false };
        let wording = self.wording(text);
        let paired = if from == Sender::User {
            context.after_question
        } else {
            context.after_call && !wording.has(&["message"])
        };
        if from == Sender::Anyone && !paired && wording.mentions_time() {
            return false;
        }
        let all = wording.has(&["all", "both"]);
        let variables: Vec<_> = dollars(text).collect();
        let target = Target::split(text).map(|(target, _)| target).or_else(|| match variables[..] {
            [(name, of)]
                if !self.scope.is_provided(&self.scope.place(name, false))
                    || text.trim_end_matches('.').ends_with(&format!("for ${name}")) =>
            {
                Some(Target { variable: Variable { name: name.to_owned(), bare: false }, of })
            }
            _ => None,
        });
        // Whatever else the line asks for is done, as prose, once the wait is over.
        let more = !(wording.has_one_clause() || all && !wording.has(&["then"]) && wording.duty().is_none())
            || variables.len() > 1
            || target.as_ref().is_some_and(|target| target.of.is_some());
        let into = target.filter(|_| !more).map(|target| self.target(&target));
        self.emit(Op::Await(Await { from, paired, all, into }));
        if paired
            && from != Sender::User
            && !all
            && !context.collected_later
            && !wording.has(&["first", "either", "any"])
        {
            // No later step would collect the asks that are still open.
            self.emit(Op::Await(Await { from: Sender::Anyone, paired, all: true, into: None }));
        }
        if more {
            self.prose_step(&format!("{text} (The wait is over. Do the rest.)"), &[], false);
        }
        true
    }
}
