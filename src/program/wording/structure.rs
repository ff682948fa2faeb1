//! How a line stands to others: to its sub-bullets, and a `Wait for …` to what it waits for.

use super::lexicon::{ANSWERS, CONDITION_OPENERS, PRESENT, RESULTS, SPEAK, TIME, USER};
use super::{Word, Wording};
use crate::program::{Named, Sender};

/// What a prose line makes of its sub-bullets.
#[derive(Clone, Copy, PartialEq)]
pub enum Governs {
    /// They are not to be run, even if they look like steps.
    Examples,
    Each,
    Passes,
    Branch,
}

impl Wording<'_> {
    pub fn governs(&self) -> Option<Governs> {
        // "Tell the user when the shop is open" is no condition.
        let reported = |index: usize, word: &Word| {
            let verb = &self.words[word.clause];
            word.is("when") && (verb.is(SPEAK) || verb.is(PRESENT)) && self.cue(index).is_some_and(|cue| cue.is(USER))
        };
        let conditional = self.conditions().any(|(index, word)| {
            word.is("if when whenever unless optionally otherwise except case") && !reported(index, word)
        });
        let chooses = self.has_pair("one any none", "of") || self.has_pair("such", "as") || self.has_pair("e", "g");
        if self.has_pair("for", "each every") {
            Some(Governs::Each)
        } else if conditional {
            Some(Governs::Branch)
        } else if chooses
            || self.has("example examples")
            || self.opens_with("never avoid don")
            || self.has_pair("do", "not")
        {
            Some(Governs::Examples)
        } else if self.opens_with("retry loop repeat") || self.has_pair("keep", "asking trying going checking doing") {
            Some(Governs::Passes)
        } else {
            self.opens_with(CONDITION_OPENERS).then_some(Governs::Branch)
        }
    }

    /// Whom a `Wait for …` waits for.
    pub fn sender(&self) -> Sender {
        let agents = self.references.iter().filter_map(|reference| {
            let Named::Agent(agent) = reference.named else { return None };
            let from = self.cue(reference.start).is_some_and(|cue| cue.is("from"));
            let acts = self.words.get(reference.end).is_some_and(|next| next.is("s to"));
            (from || acts || reference.proper).then_some((!from, reference.start, Sender::Agent(agent)))
        });
        let user = self
            .words
            .iter()
            .position(|word| word.is(USER))
            .map(|index| (!self.cue(index).is_some_and(|cue| cue.is("from")), index, Sender::User));
        agents.chain(user).min_by_key(|&(later, index, _)| (later, index)).map_or(Sender::Anyone, |(.., sender)| sender)
    }

    /// "Wait for the result", but not "Wait for the manager's answer".
    pub fn means_the_result(&self) -> bool {
        let is_anothers = self.has("s from") && self.sender() == Sender::Anyone;
        !is_anothers && (self.has(RESULTS) || self.words.last().is_some_and(|word| word.is_variable))
    }

    /// "Wait for their choice", but not "Wait for the user to unplug it".
    pub fn means_the_answer(&self) -> bool {
        let is_bare = self.words.last().is_some_and(|word| word.is(USER));
        is_bare
            || self.has(ANSWERS)
            || self.has_pair(USER, "s")
            || self.means_the_result() && !self.has("it finish complete")
    }

    /// Whether a `Wait for …` will take any message, and not just news of some event.
    pub fn takes_any_message(&self) -> bool {
        self.has("message messages question questions request input") && !self.has("from") || self.means_the_result()
    }

    /// "Wait for a few minutes"
    pub fn is_a_pause(&self) -> bool {
        self.sender() == Sender::Anyone && self.words.last().is_some_and(|word| word.is(TIME)) && !self.has("of")
    }

    /// "Wait for the user for 30 seconds"
    pub fn has_a_time_limit(&self) -> bool {
        self.words.windows(2).any(|pair| pair[0].lower.parse::<u64>().is_ok() && pair[1].is(TIME))
    }
}
