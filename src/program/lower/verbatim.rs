//! Steps that are taken word for word. None may end the playbook, and one is passed over only with a reason.

use super::Lowering;
use crate::program::{Callee, Condition, Liberty, Named, Op, Piece, Place, Prose, Term};
use crate::syntax::text::strip_any;
use crate::syntax::{Item, Playbook, name, slots};

impl Lowering<'_> {
    pub(super) fn verbatim(&mut self, playbook: &Playbook) {
        for (item, number) in playbook.steps.iter().zip(1..) {
            let step = self.begin(format!("{number}"), &item.text, item.span);
            self.needs_model("");
            let own = self.playbook.map(|id| Named::Callee(Callee::Playbook(id)));
            let mut names = self.wording(&item.text).names();
            names.retain(|named| matches!(named, Named::Callee(_)) && Some(named) != own.as_ref());
            let (condition, action) = conditional(item);
            let is_sure = !self.wording(action).has("if when unless otherwise else only any except optionally");
            let uses = Vec::from_iter(self.ordered_tool(action).filter(|_| is_sure));
            let past = self.label();
            // Told to call a tool or else skip, a small model calls it. Asked only whether to, it judges better.
            if let Some(condition) = condition.filter(|_| !uses.is_empty()) {
                let condition = Condition::Prose(Prose { text: pieces(condition, playbook), ..Prose::default() });
                self.emit(Op::Branch { condition, wanted: true, otherwise: past, rescues: None });
            }
            names.extend(uses.iter().filter(|used| !names.contains(used)).cloned().collect::<Vec<_>>());
            let liberties = vec![Liberty::Say, Liberty::Ask, Liberty::Skip];
            self.emit(Op::Prose(Prose {
                text: pieces(&item.text, playbook),
                uses,
                names,
                liberties,
                ..Prose::default()
            }));
            self.mark(past);
            self.body.steps[step].end = self.body.code.len();
        }
    }

    /// The one tool that a step of one line orders to be used, as in "If it is down, restart it". Left free,
    /// a small model says that it has done so. Several tools may be alternatives, so then none is required.
    fn ordered_tool(&self, text: &str) -> Option<Named> {
        let program = self.directory.program;
        let mut ordered = Vec::new();
        for clause in text.split([',', ':', ';']).flat_map(|part| part.split(". ")).filter(|_| !text.contains('\n')) {
            let verb = name::key(clause.split_whitespace().next().unwrap_or_default());
            // `read`, `write` and `run` are everyday verbs.
            let is_verb = |tool: &Callee| matches!(tool, Callee::Tool { agent, name } if name::key(name) == verb && program.toolbox(*agent).is_none());
            ordered.extend(program.tools().filter(is_verb).map(Named::Callee));
            ordered.extend(
                self.wording(clause)
                    .uses()
                    .into_iter()
                    .filter(|used| matches!(used, Named::Callee(Callee::Tool { .. }))),
            );
        }
        ordered.dedup();
        ordered.pop().filter(|_| ordered.is_empty())
    }
}

/// The condition that governs all of a step of one sentence, after any title, and the rest.
fn conditional(item: &Item) -> (Option<&str>, &str) {
    let text = item.text.as_str();
    let sentence = item.title.as_ref().and_then(|title| text.strip_prefix(title)?.strip_prefix(": ")).unwrap_or(text);
    let lead =
        strip_any(sentence, &["if", "when"]).or(strip_any(sentence, &["after", "once", "for any"]).map(|_| sentence));
    // With a second comma, the condition may run on past the first.
    let is_plain = !text.contains(['\n', ';']) && !text.contains(". ") && sentence.matches(", ").count() == 1;
    let found = lead.filter(|_| is_plain).and_then(|lead| lead.split_once(", "));
    found.map_or((None, text), |(condition, action)| (Some(condition), action))
}

/// `text`, with each `{{parameter}}` to be filled in.
fn pieces(text: &str, playbook: &Playbook) -> Vec<Piece> {
    let (mut pieces, mut from) = (Vec::new(), 0);
    for (span, name) in slots(text).filter(|(_, name)| playbook.parameters.iter().any(|own| own.name == *name)) {
        pieces.push(Piece::Literal(text[std::mem::replace(&mut from, span.end)..span.start].to_owned()));
        pieces.push(Piece::Filled { term: Term::Read(Place { name, local: true }), format: None });
    }
    pieces.push(Piece::Literal(text[from..].to_owned()));
    pieces
}
