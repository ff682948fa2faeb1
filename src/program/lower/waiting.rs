//! `Wait for …`, and which earlier step it collects from.

use super::Lowering;
use crate::program::scope::dollars;
use crate::program::{AgentId, Await, Duty, Instruction, Named, Op, Sender};
use crate::syntax::text::strip_any;
use crate::syntax::{Diagnostic, Form, Target, Variable};

/// What a step's siblings say about waiting.
#[derive(Default)]
pub(super) struct Siblings {
    /// A later one waits for an agent.
    pub collected_later: bool,
    /// The other agents that earlier prose steps asked, and that no wait has collected from.
    asked: Vec<AgentId>,
    /// Those that the step just before called.
    called: Vec<AgentId>,
    /// The step just before asked the user.
    after_question: bool,
}

impl Lowering<'_> {
    /// Takes in `step`, whose instructions begin at `start`.
    pub(super) fn note_sibling(&self, siblings: &mut Siblings, step: usize, start: usize) {
        let program = self.directory.program;
        (siblings.called, siblings.after_question) = (Vec::new(), false);
        for Instruction { op, calls, .. } in
            self.body.code[start..].iter().filter(|instruction| instruction.step == step)
        {
            let prose = op.prose();
            let named = prose.iter().flat_map(|prose| &prose.names).map(|named| match named {
                Named::Agent(agent) => *agent,
                Named::Callee(callee) => program.owner(callee),
            });
            for agent in named.filter(|&agent| agent != self.agent) {
                siblings.asked.extend(Some(agent).filter(|agent| !siblings.asked.contains(agent)));
            }
            siblings.called.extend(calls.iter().map(|callee| program.owner(callee)));
            siblings.after_question |=
                matches!(op, Op::Ask { .. }) || prose.is_some_and(|prose| prose.duty == Some(Duty::Ask));
            if matches!(op, Op::Await(Await { paired: true, all: true, .. })) {
                siblings.asked.clear();
            }
        }
    }

    /// Whom `text` waits for, if it is a `Wait for …` and no pause.
    pub(super) fn awaited(&self, text: &str) -> Option<Sender> {
        let text = Target::split(text).map_or(text, |(_, value)| value);
        if self.is_patient(text) {
            return Some(Sender::Anyone);
        }
        strip_any(text, &["wait for", "await"])?;
        let wording = self.wording(text);
        let is_timer = wording.is_a_pause() || Form::candidates(text).any(|form| matches!(form, Form::Sleep { .. }));
        (!is_timer).then(|| if wording.has("all both") { Sender::Anyone } else { wording.sender() })
    }

    /// Emits `text` if it is a `Wait for …`.
    pub(super) fn wait(&mut self, text: &str, siblings: &Siblings) -> bool {
        let Some(mut from) = self.awaited(text) else { return false };
        let wording = self.wording(text);
        let answers_question = siblings.after_question && wording.means_the_answer();
        if from == Sender::Anyone && answers_question && siblings.asked.is_empty() {
            from = Sender::User;
        }
        let among =
            |agents: &[AgentId]| agents.iter().any(|&agent| [Sender::Anyone, Sender::Agent(agent)].contains(&from));
        let paired = match from {
            Sender::User => answers_question,
            _ => {
                !wording.has("message")
                    && (among(&siblings.asked) || among(&siblings.called) && wording.means_the_result())
            }
        };
        if wording.has_a_time_limit() {
            let warning = Diagnostic::warning("a wait has no time limit, so this one is ignored");
            self.report(warning.hint("say in `### Notes` when to give up waiting for an agent"));
        }
        let all = paired && wording.has("all both");
        let target = self.wait_target(text);
        // Whatever else the line asks for is done, as prose, once the wait is over.
        let more = !(wording.has_one_clause() || all && !wording.has("then") && wording.duty().is_none())
            || dollars(text).count() > 1
            || target.as_ref().is_some_and(|target| target.of.is_some());
        let into = target.filter(|_| !more).map(|target| self.target(&target));
        let attends = |agent: &AgentId| {
            let program = self.directory.program;
            program[*agent].is_human || program.attends_meetings(*agent)
        };
        if self.meeting.is_some()
            && !(paired && (from == Sender::User || !siblings.asked.iter().chain(&siblings.called).all(attends)))
        {
            self.await_words(text, from, into);
        } else {
            self.await_mail(text, Await { from, paired, all, into }, siblings);
        }
        // "Stay on this step until then" asks for nothing more.
        if more && !wording.has("stay") {
            self.prose_step(&format!("{text} (The wait is over. Do the rest.)"), &[], false);
        }
        true
    }

    fn await_mail(&mut self, text: &str, wanted: Await, siblings: &Siblings) {
        let (wording, again, Await { from, paired, all, .. }) = (self.wording(text), self.label(), wanted.clone());
        self.mark(again);
        self.emit(Op::Await(wanted));
        if !paired && from == Sender::Anyone && !wording.takes_any_message() {
            self.branch_on_claim(&format!("The messages so far say that this wait is over: {text}"), again, None);
        } else if paired
            && from != Sender::User
            && !all
            && !siblings.collected_later
            && !wording.has("first either any")
        {
            // No later step would collect the asks that are still open.
            self.emit(Op::Await(Await { from: Sender::Anyone, paired, all: true, into: None }));
        }
    }

    /// The variable that is to hold what `text` waits for.
    fn wait_target(&self, text: &str) -> Option<Target> {
        Target::split(text).map(|(target, _)| target).or_else(|| {
            let [(name, of)] = dollars(text).collect::<Vec<_>>()[..] else { return None };
            let lead = text.trim_end_matches('.').strip_suffix(&format!("${name}")).unwrap_or_default();
            let is_object = [" for ", " for the "].iter().any(|end| lead.ends_with(end));
            (is_object || !self.scope.is_provided(&self.scope.place(name, false)))
                .then(|| Target { variable: Variable { name: name.to_owned(), bare: false }, of })
        })
    }
}
