//! Playbooks whose steps nobody wrote: open ones, and an agent's ways of answering and listening.

use super::Lowering;
use crate::program::{Body, DESCRIPTION_STEP, Duty, Liberty, Op, Piece, Place, Prose, Term};
use crate::syntax::{Diagnostic, Playbook, Span, placeholders};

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

    /// Works out each placeholder of a description into a variable named as it was typed. The model
    /// then finds the value among its data, and not in its instructions. An agent's are not `local`,
    /// and are worked out once, so those that turn on its variables are left for the model to read.
    pub(super) fn fill_description(&mut self, description: &str, span: Span, local: bool) {
        for part in placeholders(description) {
            let (mut resolver, typed) = (self.resolver(), part.typed());
            let is_plain = matches!(resolver.placeholder(&part), None | Some(Term::Read(_)));
            if is_plain || !local && (!resolver.findings.reads.is_empty() || typed.contains(".state")) {
                continue;
            }
            self.begin(DESCRIPTION_STEP.to_owned(), &typed, span);
            let (place, done) = (Place { name: typed.clone(), local: local || self.forks > 0 }, self.label());
            self.emit(Op::Once { place: place.clone(), done });
            if let Some(term) = self.resolve(|resolver| resolver.placeholder(&part)) {
                self.emit(Op::Evaluate { term, into: Some(place) });
            }
            self.mark(done);
            self.body.steps[self.step].end = self.body.code.len();
        }
    }

    pub(super) fn fill_agents_description(&mut self) {
        let agent = &self.directory.program[self.agent];
        self.fill_description(&agent.description, agent.span, false);
    }

    /// What evaluates a placeholder that is Python.
    pub fn evaluate(mut self, span: Span) -> Body {
        self.begin("1".to_owned(), "(Python)", span);
        self.emit(Op::Python);
        self.body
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
        let number = self.body.steps.len() + 1;
        self.fill_agents_description();
        self.begin(number.to_string(), text, span);
        self.needs_model("");
        self.emit(Op::Prose(Prose {
            text: vec![Piece::Literal(text.to_owned())],
            duty: Some(duty),
            liberties,
            ..Prose::default()
        }));
    }
}
