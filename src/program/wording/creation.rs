//! Whether a step says to create agents.

use super::Wording;
use super::lexicon::{AFTER_A_NAME, ARTICLES, CREATE, PREPOSITIONS};
use crate::program::AgentId;
use crate::program::directory::Directory;

const MAX_OBJECT_WORDS: usize = 10;

pub struct Creation {
    pub agent: AgentId,
    /// It can only mean an agent, as the "ticket" of "create a ticket" need not.
    pub is_certain: bool,
    pub is_plural: bool,
    /// The step is `Create a Worker`, and no more.
    pub is_all: bool,
}

impl Wording<'_> {
    pub fn creation(&self, directory: &Directory) -> Option<Creation> {
        let (verb, _) = self.words.iter().enumerate().find(|(_, word)| word.is(CREATE) && !word.is_denied)?;
        let object = self.words[verb + 1..].iter().take(MAX_OBJECT_WORDS).take_while(|word| !word.is(PREPOSITIONS));
        let limit = verb + 1 + object.count();
        let mut spans = (verb + 1..limit).flat_map(|start| (start + 1..=limit).rev().map(move |end| (start, end)));
        spans.find_map(|(start, end)| self.creation_of(verb, start, end, directory))
    }

    fn creation_of(&self, verb: usize, start: usize, end: usize, directory: &Directory) -> Option<Creation> {
        let (name, next) = (&self.words[start..end], self.words.get(end));
        let key: String = name.iter().map(|word| word.lower.as_str()).collect();
        let single = directory.agent(&key);
        let agent = single.or_else(|| directory.agent(key.strip_suffix('s')?))?;
        let heading = &directory.program[agent];
        // "Create a Billing report" creates no agent.
        let is_adjective = next.is_some_and(|next| {
            next.clause == name[0].clause && !next.is(AFTER_A_NAME) && !next.is(PREPOSITIONS) || next.is("s")
        });
        if is_adjective || heading.is_human || heading.remote.is_some() || name.iter().any(|word| word.is_variable) {
            return None;
        }
        let is_spelt = name.iter().any(|word| word.is("agent agents") || word.typed.starts_with(char::is_uppercase));
        let is_plain = self.words[verb + 1..start].iter().all(|word| word.is(ARTICLES) || word.is("new another"));
        Some(Creation {
            agent,
            is_certain: is_spelt && self.words[verb].clause == verb && !self.is_conditional(),
            is_plural: single.is_none() || self.has("each every"),
            is_all: is_spelt && is_plain && single.is_some() && verb == 0 && next.is_none() && !self.has_quotes,
        })
    }
}
