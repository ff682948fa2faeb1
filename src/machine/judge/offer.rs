//! Working out each slot from its step and from what has been done so far.

use super::action::Kind;
use super::slot::{Need, Purpose, Slot, Wanted, trigger_key};
use crate::machine::Autonomy;
use crate::machine::call::{Arguments, Target};
use crate::machine::task::{Progress, State, Talk};
use crate::machine::turn::Turn;
use crate::machine::wait::Awaited;
use crate::program::{
    Address, Builtin, Callee, Duty, Instruction, Liberty, Named, Op, Piece, Place, Prose, Role, Sender, Trigger, Value,
    When,
};
use crate::syntax::text::strip_any;

const MAX_FUSED_STEPS: usize = 6;

impl Turn<'_> {
    /// The slot of the instruction in hand, which reads `text`, and of those that may follow it.
    pub(super) fn slots(&self, text: String) -> Vec<Slot> {
        let frame = &self.task.frame;
        let mut slots: Vec<Slot> = Vec::new();
        let can_load = self.has_unseen_data(&text);
        let (mut text, fresh) = (Some(text), Progress::default());
        let limit = if self.fuses() && !self.program[frame.playbook].is_verbatim { MAX_FUSED_STEPS } else { 1 };
        for instruction in self.program[frame.playbook].body.code[frame.position..].iter().take(limit) {
            let Some(prose) = instruction.op.prose() else { break };
            // A placeholder's value is not known until the steps before it are done.
            let Some(text) = text
                .take()
                .or_else(|| if let [Piece::Literal(text)] = &prose.text[..] { Some(text.clone()) } else { None })
            else {
                break;
            };
            let (progress, since) = if slots.is_empty() { (&frame.progress, frame.begun) } else { (&fresh, None) };
            let mut slot = self.slot(instruction, prose, text, progress, since.unwrap_or(self.task.talk), can_load);
            let is_set = |place: &Place| {
                self.agent.read(self.task, place).is_some()
                    || slots
                        .iter()
                        .flat_map(|slot| &slot.wanted)
                        .any(|wanted| wanted.place == *place && wanted.need != Need::Optional)
            };
            slot.wanted = self.wanted(prose, &slot.purpose, is_set);
            if slots.iter().any(|earlier| earlier.key == slot.key) {
                break;
            }
            let goes_on = slot.kinds.iter().any(|kind| matches!(kind, Kind::Done | Kind::Say));
            slots.push(slot);
            if !goes_on {
                break;
            }
        }
        slots
    }

    fn key(&self, step: usize) -> String {
        format!("step{}", self.program[self.task.frame.playbook].body.steps[step].number)
    }

    fn slot(
        &self,
        instruction: &Instruction,
        prose: &Prose,
        text: String,
        progress: &Progress,
        since: Talk,
        can_load: bool,
    ) -> Slot {
        let slot = Slot { key: self.key(instruction.step), text, ..Slot::default() };
        match instruction.op {
            Op::Branch { .. } => return Slot { purpose: Purpose::Condition, ..slot },
            Op::Enter(_) => return Slot { purpose: Purpose::Items, ..slot },
            Op::Check(_) => {
                let query = progress.query.as_deref().unwrap_or(&slot.text);
                let uses_tools = self.vigil().is_some_and(|(vigil, _)| vigil.uses_tools);
                let (callables, more) =
                    if uses_tools { self.callables(&[], &prose.names, query) } else { Default::default() };
                let looking = offered([(Kind::Call, !callables.is_empty()), (Kind::Search, more)]);
                let kinds = [looking, vec![Kind::Passed, Kind::Failed, Kind::Pending]].concat();
                return Slot { purpose: Purpose::Check, kinds, callables, ..slot };
            }
            _ => {}
        }
        let may = |liberty| prose.liberties.contains(&liberty);
        let outstanding = self.outstanding(prose, progress, since);
        let free = outstanding.is_none();
        let addresses_member =
            prose.uses.iter().any(|named| self.is_member(named) && !progress.reached.contains(named));
        let must_speak = (prose.duty == Some(Duty::Say) || addresses_member) && self.task.talk.spoken == since.spoken;
        let may_remark = must_speak || may(Liberty::Say) || progress.is_addressed;
        let ordinary = free && !matches!(prose.duty, Some(Duty::Return | Duty::Leave));
        // Once a step that only asks, or only calls, has done so, the other would be a later step's work.
        let only_asked = prose.duty == Some(Duty::Ask) && free && !may(Liberty::Say) && prose.names.is_empty();
        let only_called = prose.duty.is_none() && free && !may(Liberty::Say) && !prose.uses.is_empty();
        let query = progress.query.as_deref().unwrap_or(&slot.text);
        let (mut callables, more) = if only_asked {
            Default::default()
        } else {
            self.callables(if may(Liberty::Skip) { &[] } else { &prose.uses }, &prose.names, query)
        };
        // Whatever else the step does is likely to need the new agent.
        let create = self.program.callee_of(Builtin::CreateAgent);
        let must_create =
            prose.uses.iter().any(|named| *named == Named::Callee(create.clone()) && !progress.reached.contains(named));
        callables.retain(|callee| !must_create || *callee == create);
        callables.extend(can_load.then(|| self.program.callee_of(Builtin::LoadArtifact)));
        let agents = self.correspondents(&prose.names, &prose.variables, may(Liberty::Message));
        let owners = self.owners(&callables, &agents);
        let kinds = offered([
            (Kind::Done, ordinary && !must_speak),
            (Kind::Say, ordinary && may_remark),
            (Kind::Return, free && (may(Liberty::Return) || prose.duty == Some(Duty::Return))),
            (Kind::Ask, may(Liberty::Ask) && !only_called),
            (Kind::Call, !callables.is_empty()),
            (Kind::AskAgent, !agents.is_empty() && !must_create),
            (Kind::TellAgent, !agents.is_empty() && !must_create && !prose.deferred),
            (Kind::Search, more),
            (Kind::Sleep, may(Liberty::Sleep)),
            (Kind::Break, free && prose.liberties.iter().any(|liberty| matches!(liberty, Liberty::Break(_)))),
            (Kind::End, free && may(Liberty::End)),
            (Kind::Skip, progress.setback.is_none() && may(Liberty::Skip)),
            (Kind::Fail, true),
        ]);
        // With nothing to say, set or call, its outcome would otherwise be lost to the steps after it.
        let sets = prose.variables.iter().any(|mention| matches!(mention.role, Role::Assigned | Role::Introduced));
        let may_note = prose.duty.is_none() && prose.uses.is_empty() && !sets;
        Slot {
            may_note,
            kinds,
            callables,
            agents,
            owners,
            may_remark,
            may_repeat: may(Liberty::Repeat),
            outstanding,
            ..slot
        }
    }

    /// Whether words said in the meeting reach `named`.
    fn is_member(&self, named: &Named) -> bool {
        matches!(named, Named::Agent(agent) if self.is_met(Sender::Agent(*agent)))
    }

    /// What the step's wording requires that has not happened yet.
    fn outstanding(&self, prose: &Prose, progress: &Progress, since: Talk) -> Option<String> {
        if prose.duty == Some(Duty::Ask) && self.task.talk.heard == since.heard {
            return Some("ask the user".to_owned());
        }
        let unused =
            prose.uses.iter().find(|named| !progress.reached.contains(named) && !self.is_member(named)).map(|named| {
                match named {
                    Named::Agent(agent) => format!("use {}", self.program[*agent].name),
                    Named::Callee(callee) => format!("call {}", self.program.name_of(callee)),
                }
            });
        unused.or_else(|| progress.setback.as_ref().map(|_| "make a call that succeeds".to_owned()))
    }

    /// Whether the step in hand asks for nothing beyond what has been done.
    pub fn is_discharged(&self) -> bool {
        let frame = &self.task.frame;
        self.prose().is_some_and(|prose| {
            let names_left = prose.names.iter().any(|named| !frame.progress.reached.contains(named));
            let unset = prose
                .variables
                .iter()
                .any(|mention| self.agent.read(self.task, &mention.place).is_none() && mention.role != Role::Alluded);
            !names_left && !unset && prose.duty.is_none() && !prose.liberties.contains(&Liberty::Say)
        })
    }

    fn wanted(&self, prose: &Prose, purpose: &Purpose, is_set: impl Fn(&Place) -> bool) -> Vec<Wanted> {
        let need = |role, place: &Place| match (role, is_set(place)) {
            (Role::Mentioned | Role::Alluded, true)
                if matches!(purpose, Purpose::Condition | Purpose::Check) || prose.duty == Some(Duty::Say) =>
            {
                None
            }
            (Role::Alluded, _) | (Role::Mentioned, true) => Some(Need::Optional),
            _ if *purpose == Purpose::Condition => Some(Need::Optional),
            (Role::Assigned, _) => Some(Need::Value),
            (Role::Introduced | Role::Mentioned, _) => Some(Need::Nullable),
        };
        prose
            .variables
            .iter()
            .filter_map(|mention| Some(self.want(mention.place.clone(), need(mention.role, &mention.place)?)))
            .collect()
    }

    fn want(&self, place: Place, need: Need) -> Wanted {
        Wanted { expect: self.program.expect(self.task.frame.playbook, &place), place, need }
    }

    fn own_slot(&self, purpose: Purpose, text: String, kinds: Vec<Kind>) -> Slot {
        Slot { key: format!("step{}", self.current().number), text, purpose, kinds, ..Slot::default() }
    }

    /// The triggers go by number. Shown the name of a playbook, a small model wants to run it.
    pub(super) fn triggers_slot(&self, triggers: &[&Trigger]) -> Slot {
        let line = |(index, trigger): (usize, &&Trigger)| {
            let condition = strip_any(&trigger.text, &["when"]).unwrap_or(&trigger.text);
            let names: Vec<&str> =
                self.program[trigger.playbook].parameters.iter().map(|own| own.name.as_str()).collect();
            let args =
                if names.is_empty() { String::new() } else { format!(" (if so, give \"args\": {})", names.join(", ")) };
            format!("\n{}: {condition}{args}", trigger_key(index))
        };
        let text = triggers.iter().enumerate().map(line).collect();
        let callables = triggers.iter().map(|trigger| Callee::Playbook(trigger.playbook)).collect();
        Slot { key: "triggers".to_owned(), text, purpose: Purpose::Triggers, callables, ..Slot::default() }
    }

    pub(super) fn recall_slot(&self, place: Place) -> Slot {
        let text = format!(
            "The runtime does this step, but ${} has no value. Set it from what has happened. \
             If that does not tell, fail.",
            place.name
        );
        Slot {
            wanted: vec![self.want(place, Need::Value)],
            ..self.own_slot(Purpose::Recall, text, vec![Kind::Done, Kind::Fail])
        }
    }

    pub(super) fn supply_slot(&self, agent: Address, callee: Callee, given: Arguments, lacking: &str) -> Slot {
        let text = format!(
            "Call {}, giving only these arguments: {lacking}. Ask the user for any that you do not know.",
            self.program.name_of(&callee)
        );
        Slot {
            callables: vec![callee],
            ..self.own_slot(Purpose::Supply(agent, given), text, vec![Kind::Call, Kind::Ask, Kind::Fail])
        }
    }

    pub(super) fn plan_slot(&self) -> Option<Slot> {
        let State::Waiting(wait) = &self.task.state else { return None };
        if wait.on == Awaited::Floor {
            return None;
        }
        let playbook = &self.program[self.task.frame.playbook];
        let (mut callables, _) = self.callables(&[], &playbook.body.advice.names, &playbook.notes);
        // Making an open call again could repeat its side effect.
        let open = self.task.frame.asks.iter().map(|ask| &ask.intent).chain(&self.task.frame.progress.pending);
        let open = open.chain(wait.planner.errands.iter().map(|(_, intent)| intent));
        for intent in open {
            callables.retain(|callee| !matches!(&intent.target, Target::Callee(_, open, _) if open == callee));
        }
        // A wait cannot stop to run the playbook that must come before such a call.
        let is_guarded =
            |callee: &Callee| self.triggers().iter().any(|own| matches!(&own.when, When::Before(own) if own == callee));
        // Nor can it hold a result back for review.
        callables.retain(|callee| {
            !is_guarded(callee) && self.settings.autonomy(self.program, callee) < Some(Autonomy::Supervised)
        });
        let agents = self.correspondents(&playbook.body.advice.names, &[], false);
        let planner = &wait.planner;
        let kinds = offered([
            (Kind::Say, true),
            (Kind::Ask, planner.question.is_none() && !planner.unattended),
            (Kind::Call, !callables.is_empty()),
            (Kind::AskAgent, !agents.is_empty()),
            (
                Kind::UseResult,
                self.takes_stand_in() && planner.result.as_ref().is_some_and(|result| *result != Value::Null),
            ),
            (Kind::GiveUp, playbook.body.advice.may_give_up || planner.addressed),
        ]);
        let mut text = format!(
            "At step {} you have waited {} s for {}.",
            self.current().number,
            wait.elapsed_s(self.now),
            wait.waiting_for
        );
        if !planner.plan.is_empty() {
            let plan: Vec<String> = planner.plan.iter().map(|planned| planned.describe(self.program)).collect();
            text += &format!(" Your reply replaces this plan: {}.", plan.join("; "));
        }
        Some(Slot { key: "plan".to_owned(), text, purpose: Purpose::Plan, kinds, callables, agents, ..Slot::default() })
    }
}

fn offered<const N: usize>(kinds: [(Kind, bool); N]) -> Vec<Kind> {
    kinds.into_iter().filter_map(|(kind, offered)| offered.then_some(kind)).collect()
}
