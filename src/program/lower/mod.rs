//! From a playbook's steps to its instructions. Here each step is found to be exact or prose.

mod block;
mod branch;
mod command;
mod exact;
mod fork;
mod implicit;
mod looping;
mod meeting;
mod performer;
mod prose;
mod route;
mod triggers;
mod verbatim;
mod vigil;
mod waiting;

use super::directory::Directory;
use super::resolve::{Fault, Resolver};
use super::scope::Scope;
use super::wording::Wording;
use super::{Advice, AgentId, Body, Callee, ERROR, Instruction, Label, Op, Place, PlaybookId, Step};
use crate::syntax::text::unquoted;
use crate::syntax::{Diagnostic, Diagnostics, MAX_EXPRESSION_DEPTH, Playbook, Span, Target};

/// A variable that an exact step reads. It is checked once all of the agent's steps are known.
pub struct Read {
    pub place: Place,
    pub step: usize,
    pub in_call: bool,
}

#[derive(Clone, Copy)]
struct Loop {
    next: Label,
    done: Label,
    is_parallel: bool,
}

pub struct Lowering<'a> {
    directory: &'a Directory<'a>,
    scope: &'a mut Scope,
    diagnostics: &'a mut Diagnostics,
    agent: AgentId,
    body: Body,
    reads: Vec<Read>,
    loops: Vec<Loop>,
    /// How many of `loops` go over items.
    item_loops: usize,
    earlier: Vec<route::Earlier>,
    /// The index of the step being lowered, and whether it has an instruction yet.
    step: usize,
    started: bool,
    /// What the next instruction's expressions call.
    calls: Vec<Callee>,
    /// The one being lowered, if its author wrote it.
    playbook: Option<PlaybookId>,
    /// The step is within an `If` that deals with a failure.
    handling: bool,
    /// Present in a meeting's playbook.
    meeting: Option<meeting::Sitting>,
    /// The step is within a conversation's or a meeting's loop.
    listening: bool,
    /// How many forks the step is within, and the agent that performs it there.
    forks: usize,
    performer: Option<AgentId>,
    /// Each assignment so far that later steps can see.
    assigned: Vec<(Place, Span)>,
    /// The steps whose value a loop collects.
    yielding: Vec<Span>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        directory: &'a Directory<'a>,
        scope: &'a mut Scope,
        agent: AgentId,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        Self {
            directory,
            scope,
            diagnostics,
            agent,
            body: Body::default(),
            reads: Vec::new(),
            loops: Vec::new(),
            item_loops: 0,
            earlier: Vec::new(),
            step: 0,
            started: false,
            calls: Vec::new(),
            playbook: None,
            handling: false,
            meeting: None,
            listening: false,
            forks: 0,
            performer: None,
            assigned: Vec::new(),
            yielding: Vec::new(),
        }
    }

    /// The playbook's body, and its reads of variables that no step so far provides.
    pub fn playbook(mut self, id: PlaybookId, playbook: &Playbook) -> (Body, Vec<Read>) {
        self.scope.enter(playbook);
        self.playbook = Some(id);
        for parameter in &playbook.parameters {
            if let Some(of) = parameter.of {
                let place = Place { name: parameter.name.clone(), local: true };
                self.scope.declare(&place, of, playbook.span);
            }
        }
        if self.directory.program[id].meeting.is_some() {
            self.convene(playbook);
        }
        if playbook.is_python {
            self.begin("1".to_owned(), "(Python)", playbook.span);
            self.emit(Op::Python);
        } else if playbook.is_verbatim {
            self.verbatim(playbook);
        } else if playbook.metadata.iter().any(|entry| entry.key == "execution_mode" && entry.value == "raw") {
            self.raw(playbook);
        } else if playbook.steps.is_empty() {
            self.fill_agents_description();
            self.open(playbook);
        } else {
            self.fill_agents_description();
            self.fill_description(&playbook.description, playbook.span, true);
            self.block(&playbook.steps, "", 1);
        }
        let notes = self.wording(&playbook.notes);
        self.body.advice = Advice {
            names: notes.names(),
            may_give_up: notes.speaks_of_giving_up(),
            may_repeat: notes.speaks_of_repeating(),
        };
        self.body.expects = std::mem::take(&mut self.scope.local);
        self.reads.retain(|read| !self.scope.is_provided(&read.place));
        (self.body, self.reads)
    }

    fn begin(&mut self, number: String, text: &str, span: Span) -> usize {
        let line = self.directory.program.source.line(span);
        self.body.steps.push(Step {
            number: number.into(),
            title: None,
            text: text.to_owned(),
            span,
            line,
            judgement: None,
            rescue: None,
            is_routed: false,
            end: usize::MAX,
            loops: self.item_loops,
            forks: self.forks,
            performer: self.performer,
            is_for_user: self.directory.program.has_meetings && self.wording(text).addresses_the_user(),
            exit: self.meeting.and_then(|meeting| meeting.exit),
        });
        (self.step, self.started) = (self.body.steps.len() - 1, false);
        let is_verbatim = self.playbook.is_some_and(|id| self.directory.program[id].is_verbatim);
        if !is_verbatim && unquoted(text).any(|(.., depth)| depth > MAX_EXPRESSION_DEPTH) {
            let error = Diagnostic::error(format!("brackets are nested more than {MAX_EXPRESSION_DEPTH} deep"));
            self.report(error.hint("give the inner parts names in steps of their own"));
        }
        self.step
    }

    fn span(&self) -> Span {
        self.body.steps[self.step].span
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic.at(self.span()));
    }

    fn emit(&mut self, mut op: Op) {
        if self.forks > 0 {
            self.confine(&mut op);
        }
        let first = !std::mem::replace(&mut self.started, true);
        self.body.code.push(Instruction { op, step: self.step, first, calls: std::mem::take(&mut self.calls) });
    }

    /// Emits `op` for a step that began earlier.
    fn emit_for(&mut self, step: usize, op: Op) {
        (self.step, self.started) = (step, true);
        self.emit(op);
    }

    fn label(&mut self) -> Label {
        self.body.labels.push(0);
        Label(self.body.labels.len() - 1)
    }

    /// Puts `label` before the next instruction.
    fn mark(&mut self, label: Label) {
        self.body.labels[label.0] = self.body.code.len();
    }

    fn needs_model(&mut self, judgement: impl Into<String>) {
        self.body.steps[self.step].judgement.get_or_insert_with(|| judgement.into());
    }

    fn wording<'t>(&self, text: &'t str) -> Wording<'t> {
        Wording::read(text, self.agent, self.directory)
    }

    fn resolver(&self) -> Resolver<'_> {
        Resolver::new(self.directory, self.scope, self.agent)
    }

    /// Runs `read`, and keeps what it found only if it succeeds.
    fn resolve<T>(&mut self, read: impl FnOnce(&mut Resolver) -> Option<T>) -> Option<T> {
        let mut resolver = self.resolver();
        let result = read(&mut resolver)?;
        let findings = resolver.findings;
        let step = self.step;
        self.reads.extend(findings.reads.into_iter().map(|(place, in_call)| Read { place, step, in_call }));
        self.calls.extend(findings.calls);
        for (place, expect) in findings.inferred {
            self.scope.infer(&place, expect);
        }
        if !findings.missing.is_empty() && findings.faults.is_empty() {
            self.needs_model(format!("the model supplies `{}`", findings.missing.join("`, `")));
        }
        for (about, fault) in findings.faults {
            let error = match fault {
                Fault::UnknownCallee if self.diagnostics.is_full() => {
                    Diagnostic::error(format!("unknown name `{about}`"))
                }
                Fault::UnknownCallee => self.directory.unknown(self.agent, &about),
                Fault::Other(error) => *error,
            };
            self.diagnostics.push(error.at(self.directory.program.source.narrow(self.span(), &about)));
        }
        Some(result)
    }

    fn target(&mut self, target: &Target) -> Place {
        let place = self.scope.place(&target.variable.name, target.variable.bare);
        self.scope.provide(&place);
        self.assigned.push((place.clone(), self.span()));
        if place.is_error() {
            let error = Diagnostic::error(format!("`${ERROR}` holds the last failure, so no step may set it"));
            self.report(error.hint("give this variable another name"));
        }
        if let Some(error) = target.of.and_then(|of| self.scope.declare(&place, of, self.span())) {
            self.diagnostics.push(error);
        }
        place
    }
}
