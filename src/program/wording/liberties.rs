//! What the model may do only because the wording speaks of it.

use super::Wording;
use super::lexicon::{FAILURE, GIVING_UP, HALT, HALTED, REPETITION, SUCCESS, TIME, USER, WHOLE_RUN};
use crate::program::{Duty, Label, Liberty};

impl Wording<'_> {
    /// A step is `specific` if it has a job, so that it has no cause to chat. `done` is the end
    /// of the loop that it is in.
    pub fn liberties(&self, duty: Option<Duty>, specific: bool, done: Option<Label>) -> Vec<Liberty> {
        let conditional = self.is_conditional();
        // "Stop if there is no stock" is no prohibition, so only what comes before a verb can deny it.
        let denied = |index: usize| {
            let (word, lead) = (&self.words[index], &self.words[index.saturating_sub(2)..index]);
            let inherited = self.words[word.sentence..word.clause]
                .first()
                .is_some_and(|first| first.is_denied && !first.is("if when unless"));
            word.is_denied && inherited
                || lead.iter().any(|before| before.clause == word.clause && before.is("not t never"))
        };
        // With a condition and no comma, the verb can stand anywhere.
        let verbs = || {
            (0..self.words.len()).filter(|&index| (conditional || self.words[index].clause == index) && !denied(index))
        };
        let halts = || verbs().filter(|&index| self.halts(index));
        let ends = halts().any(|index| self.takes(index, WHOLE_RUN) || self.words[index].is("exit quit terminate"));
        let stops = halts().any(|index| !self.takes(index, WHOLE_RUN) && !self.words[index].is("break"));
        let returns = verbs().any(|index| {
            let verb = &self.words[index];
            verb.is("reply respond") && !self.has(USER)
                || verb.is("return") && (index > 0 || duty == Some(Duty::Return) || !self.returns_a_thing())
        });
        let tries = verbs().any(|index| self.words[index].is("try attempt"));
        [
            (Liberty::Say, !specific || self.speaks()),
            (Liberty::Ask, duty != Some(Duty::Say) || self.has("ask offer confirm get until till")),
            (Liberty::Return, returns || stops && !self.has("loop looping")),
            (Liberty::End, ends),
            (Liberty::Sleep, self.has("wait pause sleep") && (self.has(TIME) || self.has_a_number())),
            (Liberty::Message, self.has("agent agents") && self.names().is_empty()),
            (Liberty::Repeat, self.speaks_of_repeating()),
            (Liberty::Tolerate, tries || conditional && self.about_failure() == Some(true)),
        ]
        .into_iter()
        .filter_map(|(liberty, spoken_of)| spoken_of.then_some(liberty))
        .chain(done.filter(|_| halts().next().is_some()).map(Liberty::Break))
        .collect()
    }

    /// "Stop" and "End the conversation", but not "Stop the timer".
    pub(super) fn halts(&self, index: usize) -> bool {
        self.words.get(index).is_some_and(|verb| verb.is(HALT))
            && (self.ends_itself(index) || self.takes(index, WHOLE_RUN))
    }

    /// Whether the verb at `index` has no object but the procedure itself.
    pub(super) fn ends_itself(&self, index: usize) -> bool {
        let object = self.object(index + 1).filter(|(_, word)| word.clause == self.words[index].clause);
        object.is_none_or(|(_, word)| word.is("and") || word.is(HALTED) && !self.words[index].is("finish close end"))
    }

    fn has_a_number(&self) -> bool {
        self.words.iter().any(|word| word.lower.starts_with(|c: char| c.is_ascii_digit()))
    }

    pub fn speaks_of_repeating(&self) -> bool {
        self.has(REPETITION)
    }

    pub fn speaks_of_giving_up(&self) -> bool {
        self.has(GIVING_UP) || self.has_pair("give giving", "up")
    }

    /// `Some(true)` if this speaks of a failure, `Some(false)` if of a success.
    pub fn about_failure(&self) -> Option<bool> {
        let failure = self.has(FAILURE) || self.words.iter().any(|word| word.lower == crate::program::ERROR);
        let negated = self.has("not no t without");
        (failure || self.has(SUCCESS) || self.has("succeed work") && negated).then_some(failure != negated)
    }
}
