//! Playbooks whose steps nobody wrote: open ones, and an agent's ways of answering and listening.

use super::Lowering;
use crate::program::{Body, DESCRIPTION_STEP, Duty, Liberty, Op, Piece, Place, Prose, Term};
use crate::syntax::{Diagnostic, Expr, Part, Playbook, Span, placeholders};

impl Lowering<'_> {
    /// A playbook with no steps: the model works toward its description.
    pub(super) fn open(&mut self, playbook: &Playbook) {
        self.begin("1".to_owned(), "Do what the playbook describes, and return the result.", playbook.span);
        if playbook.description.is_empty() && playbook.notes.is_empty() {
            let error = Diagnostic::error(format!("`{}` has no steps and no description", playbook.name));
            self.report(error.hint("list its steps under `### Steps`, or describe what it should achieve"));
        }
        let goal = self.prose(&format!("{}\nThen return the result.", playbook.description), None);
        let wording = self.wording(&playbook.description);
        let names = [wording.names(), self.builtins_for(&wording)].concat();
        let liberties = vec![Liberty::Say, Liberty::Ask, Liberty::Return, Liberty::Message, Liberty::Tolerate];
        let mut prose = Prose { duty: Some(Duty::Return), names, liberties, ..goal };
        self.seat(&mut prose, &playbook.description);
        self.emit(Op::Prose(prose));
    }

    pub(super) fn raw(&mut self, playbook: &Playbook) {
        self.begin("1".to_owned(), "Send the description to the model, and return its reply.", playbook.span);
        if playbook.description.is_empty() || !playbook.steps.is_empty() {
            let error = Diagnostic::error("a raw playbook needs a description, and can have no steps");
            self.report(error.hint("write the prompt under its heading, or remove `execution_mode: raw`"));
        }
        let prompt = self.prose(format!("{}\n\n{}", playbook.description, playbook.notes).trim_end(), None).text;
        self.emit(Op::Raw(prompt));
    }

    /// Works out each placeholder of the description into a variable named as it was typed. The
    /// model then finds the value among its data, and not in its instructions.
    pub(super) fn fill_description(&mut self, playbook: &Playbook) {
        for part in placeholders(&playbook.description) {
            if let Part::Braces { typed, expr, .. } = part
                && !matches!(expr, Expr::Variable(_))
                && self.resolver().term(&expr).is_some()
            {
                self.begin(DESCRIPTION_STEP.to_owned(), &typed, playbook.span);
                let term = self.resolve(|resolver| resolver.term(&expr));
                term.into_iter().for_each(|term| {
                    self.emit(Op::Evaluate { term, into: Some(Place { name: typed.clone(), local: true }) })
                });
            }
        }
    }

    /// What an agent does with a message from another that no step waits for.
    pub fn answer(mut self, span: Span) -> Body {
        if self.directory.program[self.agent].is_human {
            let message = Place { name: "message".to_owned(), local: true };
            self.begin("1".to_owned(), "Answer the question.", span);
            self.emit(Op::Ask { question: Term::Read(message.clone()), into: Some(message.clone()) });
            self.emit(Op::Return(Some(Term::Read(message))));
            return self.body;
        }
        self.fixed(
            span,
            "Act on the $message from $sender: call your playbook that fits it, if one does. Return your answer.",
            Duty::Return,
            vec![Liberty::Ask, Liberty::Return],
        );
        self.body
    }

    /// What the first agent does when the program has nothing to start.
    pub fn listen(mut self, span: Span) -> Body {
        let start = self.label();
        self.begin("1".to_owned(), "Wait for the user's next message.", span);
        self.emit(Op::Listen);
        self.fixed(
            span,
            "Act on the user's last message: call your playbook that fits it, if one does, and else answer it. \
             After that playbook, add nothing.",
            Duty::Say,
            vec![Liberty::Say, Liberty::End],
        );
        self.emit(Op::Jump(start));
        self.body
    }

    /// What an agent does with an invitation that several of its meeting playbooks might fit.
    pub fn join(mut self, span: Span) -> Body {
        let text =
            "You are invited to a meeting on $topic. Call your meeting playbook that fits it, or fail if none does.";
        self.fixed(span, text, Duty::Leave, Vec::new());
        self.body
    }

    fn fixed(&mut self, span: Span, text: &str, duty: Duty, liberties: Vec<Liberty>) {
        self.begin((self.body.steps.len() + 1).to_string(), text, span);
        self.needs_model("");
        self.emit(Op::Prose(Prose {
            text: vec![Piece::Literal(text.to_owned())],
            duty: Some(duty),
            liberties,
            ..Prose::default()
        }));
    }
}
