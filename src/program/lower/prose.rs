//! Steps, conditions and lists that are left to the model.

use super::Lowering;
use crate::program::scope::dollars;
use crate::program::wording::Wording;
use crate::program::{Builtin, Callee, Duty, Liberty, Mention, Named, Op, Piece, Place, Prose, Role, informal};
use crate::syntax::{Item, Target, name, placeholders};

impl Lowering<'_> {
    /// Emits the step `text`, with `details` as part of it.
    pub(super) fn prose_step(&mut self, text: &str, details: &[Item], deferred: bool) {
        let mut whole = text.to_owned();
        add_details(&mut whole, details, 1);
        if !details.is_empty() {
            self.body.steps[self.step].text.clone_from(&whole);
        }
        let target = Target::split(text);
        let wording = self.wording(target.as_ref().map_or(text, |(_, value)| value));
        let (duty, mut uses) = (wording.duty(), wording.uses());
        // A step that is just a playbook's name calls it, unless it restates the playbook that it is in.
        let sole = wording.sole_name().filter(|named| matches!(named, Named::Callee(_)));
        let sole = sole
            .filter(|_| self.playbook.is_none_or(|id| name::key(text) != name::key(&self.directory.program[id].name)))
            .cloned();
        uses.extend(sole.clone());
        let (creation, create) =
            (wording.creation(self.directory), Named::Callee(self.directory.program.callee_of(Builtin::CreateAgent)));
        uses.splice(..0, creation.as_ref().filter(|creation| creation.is_certain).map(|_| create));
        let defined = informal::definition(text).filter(|variable| variable.bare && self.scope.knows(&variable.name));
        let target = target.map(|(target, _)| target).or(defined.map(|variable| Target { variable, of: None }));
        let place = target.map(|target| self.target(&target)).or_else(|| self.yielded());
        let is_assigned = place.is_some();
        let assigned = place.map(|place| Mention { place, role: Role::Assigned });
        let mut prose = self.prose(&whole, assigned);
        let wording = self.wording(&whole);
        for mention in &mut prose.variables {
            // "Ask for $guess" wants a new answer on each pass of a loop.
            if mention.role == Role::Mentioned && duty == Some(Duty::Ask) && is_asked_for(text, &mention.place) {
                mention.role = Role::Introduced;
            } else if mention.role == Role::Introduced && duty == Some(Duty::Say) && self.loops.is_empty() {
                mention.role = Role::Mentioned;
            }
        }
        let waits = prose.variables.iter().any(|mention| matches!(mention.role, Role::Assigned | Role::Introduced));
        let specific = duty.is_some() || !uses.is_empty() || is_assigned;
        prose.liberties = wording.liberties(duty, specific, self.loops.last().map(|innermost| innermost.done));
        // A step that only works out a value has no cause to speak, and a small model would.
        if is_assigned && duty.is_none() && !wording.involves_the_user() {
            prose.liberties.retain(|liberty| !matches!(liberty, Liberty::Say | Liberty::Ask));
        }
        let mut names = sole.map_or_else(|| wording.names(), |sole| vec![sole]);
        // "Say that it is too big", within `TooBig`, is no recursion.
        names.retain(|named| {
            Some(named) != self.playbook.map(|id| Named::Callee(Callee::Playbook(id))).as_ref() || uses.contains(named)
        });
        names.extend(self.builtins_for(&wording));
        // "Break the loop" outside any loop leaves no way to stop but to fail.
        let can_stop =
            prose.liberties.iter().any(|liberty| matches!(liberty, Liberty::Return | Liberty::End | Liberty::Break(_)));
        let duty = duty.filter(|duty| *duty != Duty::Leave || can_stop || wording.has("fail"));
        prose.liberties.extend(creation.filter(|creation| creation.is_plural).map(|_| Liberty::Repeat));
        let mut prose = Prose { duty, uses, names, deferred: deferred && !waits, ..prose };
        self.seat(&mut prose, text);
        self.emit(Op::Prose(prose));
    }

    /// The built-ins that the model may call because `wording` speaks of what they do.
    pub(super) fn builtins_for(&self, wording: &Wording) -> Vec<Named> {
        let spoken_of = [
            (Builtin::CreateAgent, wording.creation(self.directory).is_some()),
            (Builtin::InviteToMeeting, self.meeting.is_some() && wording.has("invite")),
            (Builtin::SaveArtifact, wording.has("artifact artifacts saveartifact")),
        ];
        let builtins = spoken_of.into_iter().filter(|(_, is_spoken_of)| *is_spoken_of);
        builtins.map(|(builtin, _)| Named::Callee(self.directory.program.callee_of(builtin))).collect()
    }

    /// `text` with its placeholders and the variables that it names.
    pub(super) fn prose(&mut self, text: &str, assigned: Option<Mention>) -> Prose {
        self.needs_model("");
        let parts = placeholders(text);
        let pieces = self.resolve(|resolver| Some(resolver.pieces(&parts))).unwrap_or_default();
        let literal: String =
            pieces.iter().map(|piece| if let Piece::Literal(text) = piece { text.as_str() } else { " " }).collect();
        let mut variables: Vec<Mention> = assigned.into_iter().collect();
        let mut mention = |place: Place, role| {
            if variables.iter().all(|mention| mention.place != place) {
                variables.push(Mention { place, role });
            }
        };
        for (name, of) in dollars(&literal) {
            let place = self.scope.place(name, false);
            let first = self.scope.provide(&place);
            if let Some(error) = of.and_then(|of| self.scope.declare(&place, of, self.span())) {
                self.diagnostics.push(error);
            }
            let introduced = first && !self.scope.is_assigned(name);
            self.assigned.extend(introduced.then(|| (place.clone(), self.body.steps[self.step].span)));
            let role = match of {
                Some(_) if introduced => Role::Assigned,
                _ if introduced => Role::Introduced,
                _ => Role::Mentioned,
            };
            mention(place, role);
        }
        let alluded: Vec<String> = self.wording(&literal).allusions().filter(|name| self.scope.knows(name)).collect();
        for name in alluded {
            let place = self.scope.place(&name, true);
            if place.local {
                self.scope.provide(&place);
            }
            mention(place, Role::Alluded);
        }
        Prose { text: pieces, variables, ..Prose::default() }
    }
}

/// Whether `text` has "for $name" with at most two words between.
fn is_asked_for(text: &str, place: &Place) -> bool {
    let words: Vec<&str> = text.split(' ').collect();
    let named = |word: &&str| dollars(word).any(|(name, _)| name == place.name);
    words.iter().position(named).is_some_and(|index| words[index.saturating_sub(3)..index].contains(&"for"))
}

fn add_details(text: &mut String, details: &[Item], depth: usize) {
    for detail in details {
        *text += &format!("\n{}- {}", "  ".repeat(depth), detail.text);
        add_details(text, &detail.children, depth + 1);
    }
}
