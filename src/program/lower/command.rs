//! ``Run `…` ``. A value never becomes shell text: the script reads it from a variable.

use super::Lowering;
use crate::program::{Op, Place, Term};
use crate::syntax::{Diagnostic, Hole, Quoting, Script, expression};

impl Lowering<'_> {
    pub(super) fn command(&mut self, typed: &str, into: Option<Place>) {
        let read = Script::read(typed);
        let (mut script, mut values, mut copied) = (String::new(), Vec::new(), 0);
        for hole in &read.holes {
            let Some(term) = self.value_for(hole, &read) else { continue };
            if hole.quoting == Quoting::Unsafe {
                let error = Diagnostic::error(format!("`{}` cannot be kept as one word of text here", hole.text));
                self.report(
                    error.hint(
                        "move it out of `$((…))`, `$(case …)` or the here-document, as in `printf %s $value | …`",
                    ),
                );
                continue;
            }
            values.push(term);
            let variable = format!("${{PLAYBOOKS_VALUE_{}}}", values.len());
            script += &typed[copied..hole.offset];
            script += &match hole.quoting {
                Quoting::Single => format!("'\"{variable}\"'"),
                Quoting::Double => variable,
                _ => format!("\"{variable}\""),
            };
            copied = hole.offset + hole.text.len();
        }
        self.emit(Op::Command { script: script + &typed[copied..], values, into });
    }

    /// What fills `hole`, unless it is the shell's own.
    fn value_for(&mut self, hole: &Hole, script: &Script) -> Option<Term> {
        if let Some(inner) = hole.text.strip_prefix('{') {
            let expr = expression(inner.strip_suffix('}')?)?;
            let term = self.resolver().term(&expr)?;
            // In `awk '{$x}'`, a name that nothing sets is awk's.
            let is_foreign =
                matches!(&term, Term::Read(place) if hole.quoting == Quoting::Single && !self.is_ours(&place.name));
            return if is_foreign { None } else { self.resolve(|resolver| resolver.term(&expr)) };
        }
        let mut parts = hole.text[1..].split('.');
        let name = parts.next()?;
        let is_the_shells = script.sets.contains(name) || hole.quoting == Quoting::Single;
        if !self.is_ours(name) && (is_the_shells || name == name.to_uppercase()) {
            return None;
        }
        if is_the_shells {
            let error = Diagnostic::error(format!("`${name}` could be the playbook's or the script's own"));
            self.report(error.hint(format!("write `{{${name}}}` for the playbook's value, or rename one of them")));
            return None;
        }
        self.resolve(|resolver| Some(resolver.word(name, parts.map(str::to_owned).collect())))
    }

    fn is_ours(&self, name: &str) -> bool {
        self.scope.is_provided(&self.scope.place(name, false)) || self.scope.is_assigned(name)
    }
}
