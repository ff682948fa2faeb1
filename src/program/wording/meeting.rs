//! The English of a meeting's steps.

use super::Wording;
use super::lexicon::{ADDRESS, ARTICLES, PRESENT, SPEAK};

const OUTSIDER: &str = "user users human customer client";
const ENDED: &str = "over end ends ended finished done adjourned";
const GOING: &str =
    "meeting this is has been active ongoing going goes on in progress still open continues lasts running";

impl Wording<'_> {
    /// "Tell the user the price", but not "Tell them the user's budget".
    pub fn addresses_the_user(&self) -> bool {
        self.words.iter().enumerate().any(|(index, word)| {
            let is_owner = self.words.get(index + 1).is_some_and(|next| next.is("s"));
            let is_cued =
                |cue: &super::Word| [SPEAK, PRESENT, ADDRESS, "to prompt let"].iter().any(|list| cue.is(list));
            word.is(OUTSIDER) && !is_owner && self.cue(index).is_some_and(is_cued)
        })
    }

    /// `Some(true)` for "the meeting is active", and `Some(false)` for "the meeting is over".
    pub fn says_the_meeting_goes_on(&self) -> Option<bool> {
        let is_plain =
            self.words.iter().all(|word| [GOING, ENDED, ARTICLES, "not isn hasn t"].iter().any(|list| word.is(list)));
        (is_plain && self.has("meeting")).then(|| self.has(ENDED) == self.has("not t"))
    }

    pub fn ends_the_meeting(&self) -> bool {
        let is_last = |(index, word): (usize, &super::Word)| index + 1 == self.words.len() && word.is("meeting");
        self.opens_with("end adjourn close leave") && self.object(1).is_some_and(is_last) && !self.has_quotes
    }

    /// "Wait for the host to start", but not "Wait for a message from the host".
    pub fn awaits_an_event(&self) -> bool {
        let is_named =
            |index| self.references.iter().any(|reference| (reference.start..reference.end).contains(&index));
        let plain = "wait await for from s next any message messages answer answers reply replies response responses";
        !self.words.iter().enumerate().all(|(index, word)| word.is(plain) || word.is(ARTICLES) || is_named(index))
    }

    pub fn writes_shared_state(&self) -> bool {
        let names_it = self.has("shared_state") || self.has_pair("shared", "state");
        names_it && !self.is_conditional() && self.opens_with("save store set put update record initialize initialise")
    }
}
