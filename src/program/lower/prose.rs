//! Steps, conditions and lists that are left to the model.

use super::Lowering;
use crate::program::scope::dollars;
use crate::program::wording::Wording;
use crate::program::{Duty, Liberty, Mention, Op, Piece, Place, Prose, Role};
use crate::syntax::{Item, Target, placeholders};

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
        let (duty, uses) = (wording.duty(), wording.uses());
        let assigned = target.map(|(target, _)| Mention { place: self.target(&target), role: Role::Assigned });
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
        prose.liberties =
            self.liberties(&wording, duty, duty.is_some() || !uses.is_empty() || Target::split(text).is_some());
        self.emit(Op::Prose(Prose { duty, uses, names: wording.names(), deferred: deferred && !waits, ..prose }));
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
            let role = match of {
                Some(_) if introduced => Role::Assigned,
                _ if introduced => Role::Introduced,
                _ => Role::Mentioned,
            };
            mention(place, role);
        }
        for name in self.wording(&literal).allusions().filter(|name| self.scope.knows(name)) {
            mention(self.scope.place(&name, true), Role::Alluded);
        }
        Prose { text: pieces, variables, ..Prose::default() }
    }

    /// A step is `specific` if its wording gives it a job, so that it has no cause to chat.
    fn liberties(&self, wording: &Wording, duty: Option<Duty>, specific: bool) -> Vec<Liberty> {
        let stops = wording.has(&["stop", "exit", "quit", "end", "leave", "finish", "abort"]);
        let leaves = self
            .loops
            .last()
            .filter(|_| stops || wording.has(&["break"]))
            .map(|innermost| Liberty::Break(innermost.done));
        let whole_run =
            wording.has(&["program", "conversation", "chat", "session", "run", "call", "exit", "quit", "everything"]);
        [
            (Liberty::Say, !specific || wording.speaks()),
            (
                Liberty::Ask,
                duty != Some(Duty::Say) || wording.has(&["ask", "offer", "confirm", "get", "until", "till"]),
            ),
            (Liberty::Return, wording.has(&["return", "returning", "reply", "respond", "stop", "abort"])),
            (Liberty::End, (stops || wording.has(&["terminate", "close"])) && whole_run),
            (Liberty::Sleep, wording.has(&["wait", "pause", "sleep"]) && wording.mentions_time()),
            (Liberty::Message, wording.has(&["agent", "agents"]) && wording.names().is_empty()),
            (
                Liberty::Repeat,
                wording.has(&["twice", "times", "again", "until", "retry", "repeat", "two", "three", "each"]),
            ),
            (Liberty::Tolerate, wording.has(&["try", "attempt"]) || wording.about_failure().is_some()),
        ]
        .into_iter()
        .filter_map(|(liberty, spoken_of)| spoken_of.then_some(liberty))
        .chain(leaves)
        .collect()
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
