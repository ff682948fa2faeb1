//! What a step's wording says, with no condition, must happen.

use super::lexicon::{ARTICLES, PRESENT, QUESTIONS, SPEAK, USER};
use super::{Word, Wording};
use crate::program::{Duty, Named};

impl Wording<'_> {
    pub fn duty(&self) -> Option<Duty> {
        if self.is_conditional() {
            None
        } else if self.returns_a_result() {
            Some(Duty::Return)
        } else if self.has_one_clause() && (self.halts(0) || self.opens_with("fail") && self.ends_itself(0)) {
            Some(Duty::Leave)
        } else if self.verbs().any(|(index, verb)| self.asks(index, verb)) {
            Some(Duty::Ask)
        } else {
            self.verbs().any(|(index, verb)| self.tells(index, verb)).then_some(Duty::Say)
        }
    }

    fn returns_a_result(&self) -> bool {
        self.opens_with("return") && !self.returns_a_thing() && (!self.has("to") || self.has("caller"))
    }

    /// "Return the item to the shelf" and "Return shipping is free" are not about the playbook's result.
    pub(super) fn returns_a_thing(&self) -> bool {
        self.has_pair("to", ARTICLES) && !self.has("caller") || self.words.get(2).is_some_and(|word| word.is("is are"))
    }

    /// The object of the verb at `index`, unless that is an agent.
    fn human_object(&self, index: usize) -> Option<&Word<'_>> {
        let is_agent =
            |at| self.affirmed().any(|reference| matches!(reference.named, Named::Agent(_)) && reference.start == at);
        self.object(index + 1).filter(|(at, _)| !is_agent(*at)).map(|(_, word)| word)
    }

    /// Whether the clause of the verb at `index` has `preposition` before the user.
    fn reaches_user(&self, index: usize, preposition: &str) -> bool {
        let clause = self.words.iter().enumerate().skip(index).take_while(|(_, word)| word.clause == index);
        clause.into_iter().any(|(at, word)| word.is(preposition) && self.takes(at, USER))
    }

    fn asks(&self, index: usize, verb: &Word) -> bool {
        let of_user = || {
            self.human_object(index).is_some_and(|word| {
                word.is(USER) || word.is(QUESTIONS) && self.names().is_empty() && !self.has("agent")
            })
        };
        verb.is("ask prompt") && (of_user() || self.reaches_user(index, "from"))
            || verb.is("confirm") && self.reaches_user(index, "with")
    }

    fn tells(&self, index: usize, verb: &Word) -> bool {
        if verb.is("say apologize apologise") && self.names().is_empty() && !self.has("nothing") {
            return true;
        }
        let speaks = verb.is(SPEAK) || verb.is(PRESENT);
        speaks && self.human_object(index).is_some_and(|word| word.is(USER) || self.has("user"))
            || verb.is("let") && self.takes(index, USER) && self.has("know")
    }

    pub fn involves_the_user(&self) -> bool {
        self.has(USER)
            || self.has("their they")
            || self.verbs().any(|(_, verb)| verb.is(SPEAK) || verb.is("ask prompt"))
    }

    pub fn is_about_the_user(&self) -> bool {
        self.object(0).is_some_and(|(_, subject)| subject.is(USER))
    }

    /// Whether any of it may be addressed to the user after the step's own job is done.
    pub(super) fn speaks(&self) -> bool {
        let later = |(index, verb): (usize, &Word)| index > 0 && !verb.is("ask store save set");
        (self.opens_with(SPEAK) || self.opens_with(PRESENT)) && self.duty() != Some(Duty::Ask)
            || self.verbs().any(later)
    }
}
