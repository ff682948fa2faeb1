//! What is read differently in a meeting's playbook: its loops, its waits, and whom its prose is for.

use super::Lowering;
use crate::program::{Await, DESCRIPTION_STEP, Duty, Exit, Liberty, Mention, Op, Place, Prose, Role, Sender};
use crate::syntax::text::strip_any;
use crate::syntax::{Item, Playbook};

#[derive(Clone, Copy)]
pub(super) struct Sitting {
    /// The way out of the outermost loop that the meeting's end cuts short.
    pub exit: Option<Exit>,
    /// The playbook speaks of the shared state, so its prose may change that.
    shares_state: bool,
}

impl Lowering<'_> {
    pub(super) fn convene(&mut self, playbook: &Playbook) {
        let mut texts = vec![&playbook.description, &playbook.notes, &self.directory.program[self.agent].description];
        Item::walk(&playbook.steps, &mut |item| texts.push(&item.text));
        let shares_state = texts.iter().any(|text| text.to_lowercase().contains("shared"));
        self.meeting = Some(Sitting { exit: None, shares_state });
        self.begin(DESCRIPTION_STEP.to_owned(), "(Hosts the meeting, or joins it)", playbook.span);
        self.emit(Op::Convene);
    }

    /// Whether a loop that goes on while `condition` comes out as `wanted` lasts just as long as the meeting.
    pub(super) fn lasts_the_meeting(&self, condition: &str, wanted: bool) -> bool {
        self.meeting.is_some() && self.wording(condition).says_the_meeting_goes_on() == Some(wanted)
    }

    /// A loop that waits for the others after any pass that did not.
    pub(super) fn meeting_loop(&mut self, condition: &str, wanted: bool, body: impl FnOnce(&mut Self)) {
        let (step, start, labels) = (self.step, self.label(), self.loop_labels());
        let (outer, own) = (self.meeting, Exit { to: labels.done, loops: self.item_loops });
        self.meeting = outer.map(|outer| Sitting { exit: outer.exit.or(Some(own)), ..outer });
        self.body.steps[step].exit.get_or_insert(own);
        self.mark(start);
        self.emit(Op::Attend { done: labels.done });
        let lasts = self.lasts_the_meeting(condition, wanted);
        if !lasts {
            let condition = self.condition(condition);
            self.emit(Op::Branch { condition, wanted, otherwise: labels.done, rescues: None });
        }
        self.listening_pass(step, labels, true, body);
        // Someone has to close a discussion, and that is its host.
        if lasts && self.body.steps[step + 1..].iter().any(|inner| inner.judgement.is_some()) {
            self.emit(Op::UnlessHost(start));
            let claim = "The meeting should go on: it has not reached its outcome, nor any limit that the steps set.";
            self.branch_on_claim(claim, labels.done, None);
        }
        self.emit(Op::Jump(start));
        self.mark(labels.done);
        self.meeting = outer;
    }

    /// Emits `text` if it is `End the meeting`.
    pub(super) fn adjourn(&mut self, text: &str) -> bool {
        let adjourns = self.meeting.is_some() && self.wording(text).ends_the_meeting();
        adjourns.then(|| self.emit(Op::Adjourn)).is_some()
    }

    /// Whether `text` is one of the other ways to say `Wait for …` that a meeting has.
    pub(super) fn is_patient(&self, text: &str) -> bool {
        self.meeting.is_some() && strip_any(text, &["wait until", "wait till", "keep waiting"]).is_some()
    }

    /// Emits a wait for `from` in the meeting. What it waits to see may have happened before its turn came.
    pub(super) fn await_words(&mut self, text: &str, from: Sender, into: Option<Place>) {
        let wording = self.wording(text);
        let all = wording.has("all both everyone everybody");
        if all || into.is_some() || from == Sender::User || !wording.awaits_an_event() {
            return self.emit(Op::Await(Await { from, paired: false, all, into }));
        }
        let (listen, test) = (self.label(), self.label());
        self.emit(Op::IfHeard(from, test));
        self.mark(listen);
        self.emit(Op::Await(Await { from, paired: false, all, into }));
        self.mark(test);
        self.branch_on_claim(&format!("What this step waits for has happened: {text}"), listen, None);
    }

    /// Turns a prose step toward the meeting, unless it is for the user.
    pub(super) fn seat(&self, prose: &mut Prose, text: &str) {
        let Some(meeting) = self.meeting else { return };
        let wording = self.wording(text);
        if !self.body.steps[self.step].is_for_user {
            prose.liberties.retain(|liberty| *liberty != Liberty::Ask);
            if prose.duty == Some(Duty::Ask) {
                prose.duty = Some(Duty::Say);
            }
        }
        prose.liberties.extend(wording.has("ask private privately").then_some(Liberty::Message));
        prose.variables.retain(|mention| {
            !mention.place.is_shared_state() && mention.place.name != crate::program::CURRENT_MEETING
        });
        let role = if wording.writes_shared_state() { Role::Assigned } else { Role::Alluded };
        prose.variables.extend(meeting.shares_state.then(|| Mention { place: Place::shared_state(), role }));
    }
}
