//! Steps that are taken word for word. None may end the playbook, and one is passed over only with a reason.

use super::Lowering;
use crate::program::{Callee, Liberty, Named, Op, Piece, Place, Prose, Term};
use crate::syntax::{Playbook, slots};

impl Lowering<'_> {
    pub(super) fn verbatim(&mut self, playbook: &Playbook) {
        for (item, number) in playbook.steps.iter().zip(1..) {
            let step = self.begin(format!("{number}"), &item.text, item.span);
            self.needs_model("");
            let (mut text, mut from) = (Vec::new(), 0);
            for (span, name) in
                slots(&item.text).filter(|(_, name)| playbook.parameters.iter().any(|own| own.name == *name))
            {
                text.push(Piece::Literal(item.text[std::mem::replace(&mut from, span.end)..span.start].to_owned()));
                text.push(Piece::Filled { term: Term::Read(Place { name, local: true }), format: None });
            }
            text.push(Piece::Literal(item.text[from..].to_owned()));
            let own = self.playbook.map(|id| Named::Callee(Callee::Playbook(id)));
            let mut names = self.wording(&item.text).names();
            names.retain(|named| matches!(named, Named::Callee(_)) && Some(named) != own.as_ref());
            let liberties = vec![Liberty::Say, Liberty::Ask, Liberty::Skip];
            self.emit(Op::Prose(Prose { text, names, liberties, ..Prose::default() }));
            self.body.steps[step].end = self.body.code.len();
        }
    }
}
