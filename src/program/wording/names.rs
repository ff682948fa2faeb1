//! The agents, playbooks and tools that a text names, and which of them it says to call.

use super::lexicon::{ADDRESS, AFTER_A_NAME, ARTICLES, CONFER, EMPLOY, FETCH, HOLD, PRESENT, SPEAK, USER};
use super::{Word, Wording};
use crate::program::directory::Directory;
use crate::program::{AgentId, Callee, Named};

const MAX_NAME_WORDS: usize = 6;

/// A name that spans `words[start..end]`.
pub(super) struct Reference {
    pub named: Named,
    pub start: usize,
    pub end: usize,
    /// Spelt as a name, unlike the "weather" of "describe the weather".
    pub proper: bool,
    /// It is a meeting that the text says to hold.
    is_held: bool,
}

pub(super) fn find(words: &[Word], speaker: AgentId, directory: &Directory) -> Vec<Reference> {
    let phrases = |start: usize| {
        let plain = words[start..].iter().take(MAX_NAME_WORDS).take_while(|word| !word.is_variable).count();
        let name = move |end| words[start..end].iter().map(|word: &Word| word.lower.as_str()).collect::<String>();
        (start + 1..=start + plain).rev().map(move |end| (end, name(end)))
    };
    let mut references = Vec::new();
    let mut start = 0;
    while start < words.len() {
        let named = |(end, name): (usize, String)| {
            match (directory.agent(&name).filter(|&agent| agent != speaker), directory.reachable(speaker, &name)) {
                (Some(agent), _) => Some((end, Named::Agent(agent))),
                (None, [only]) => Some((end, Named::Callee(only.clone()))),
                // A name that several agents share says nothing of which one is meant.
                (None, _) => None,
            }
        };
        let is_article = words[start].is(ARTICLES) && (start == 0 || words[start].typed != "A");
        // The `Main` of `Other.Main` is not the speaker's.
        let is_anothers = words[start].is_member && references.last().is_some_and(|last: &Reference| last.end == start);
        let Some((mut end, mut named)) = phrases(start).filter(|_| !is_article && !is_anothers).find_map(named) else {
            start += 1;
            continue;
        };
        // After "and" a capital may only start a command, unless a list of names goes on there.
        let is_listed = references.last().is_some_and(|last: &Reference| {
            words[last.end..start].iter().all(|word| word.is("and the"))
                && words[last.start].sentence == words[start].sentence
        });
        let mut proper = is_proper(words, start, end, is_listed);
        // `Files.read` and "Files's read" name that one tool, and not all that its agent has.
        if let Named::Agent(agent) = named
            && let Some(after) = words.get(end).map(|next| end + usize::from(next.is("s")))
            && (after > end || words[end].is_member)
            && let Some(member) = phrases(after).find_map(|(end, name)| Some((end, directory.offered(agent, &name)?)))
        {
            (end, named, proper) = (member.0, Named::Callee(member.1.clone()), true);
        }
        let is_meeting =
            matches!(&named, Named::Callee(Callee::Playbook(id)) if directory.program[*id].meeting.is_some());
        let is_held =
            is_meeting && words[..start].iter().rfind(|word| !word.is(ARTICLES)).is_some_and(|cue| cue.is(HOLD));
        // Within a meeting, "the meeting" is the one in hand.
        if is_held || !is_meeting || proper {
            references.push(Reference {
                named,
                start,
                end,
                proper: proper || is_held || words[end - 1].has_arguments,
                is_held,
            });
        }
        start = end;
    }
    references
}

fn is_proper(words: &[Word], start: usize, end: usize, is_listed: bool) -> bool {
    let first = &words[start];
    let capital = first.typed.chars().skip(usize::from(first.clause == start && !is_listed)).any(char::is_uppercase);
    end - start > 1
        || capital
        || first.lower.contains('_')
        || words.get(end).is_some_and(|next| next.is("tool playbook"))
}

impl Wording<'_> {
    /// Whether the name only describes the noun after it, as in "the Billing address".
    fn is_adjective(&self, Reference { start, end, named, .. }: &Reference) -> bool {
        let next = self.words.get(*end).filter(|next| next.clause == self.words[*start].clause && !next.is_variable);
        matches!(named, Named::Agent(_))
            && !self.words[end - 1].is("agent")
            && self.words[..*start].last().is_some_and(|word| word.is(ARTICLES))
            && next.is_some_and(|next| !next.is(AFTER_A_NAME) && !next.is("server service tool tools"))
            && !self.cue(*start).is_some_and(|cue| cue.is("have"))
    }

    pub(super) fn affirmed(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|reference| {
            let addressed = self.cue(reference.start).is_some_and(|cue| cue.is(ADDRESS));
            !self.words[reference.start].is_denied && !self.is_adjective(reference) && (reference.proper || addressed)
        })
    }

    pub fn names(&self) -> Vec<Named> {
        distinct(self.affirmed())
    }

    /// What the text names, if it is that name and no more.
    pub fn sole_name(&self) -> Option<&Named> {
        let whole = |reference: &&Reference| reference.start == 0 && reference.end == self.words.len();
        self.references.iter().find(whole).map(|reference| &reference.named)
    }

    /// What the step says, with no condition, to call.
    pub fn uses(&self) -> Vec<Named> {
        if self.is_conditional() || self.has("or") && self.names().len() > 1 {
            // "Hold the review. If nobody joins, stop" still holds it.
            let is_plain = |start: usize| self.conditions().all(|(_, word)| word.sentence > self.words[start].sentence);
            return distinct(self.affirmed().filter(|own| own.is_held && is_plain(own.start) && !self.has("or")));
        }
        let mut last_end = None;
        distinct(self.affirmed().filter(|reference| {
            let is_example = self.words[..reference.start].iter().any(|word| word.is("g like example such"));
            if self.words[reference.end - 1].has_arguments
                && matches!(reference.named, Named::Callee(_))
                && !is_example
                && self.duty().is_none()
            {
                return true;
            }
            let Some(cue) = self.cue(reference.start) else { return false };
            let verb = &self.words[cue.clause];
            let reported =
                verb.is(SPEAK) && !std::ptr::eq(verb, cue) || verb.is(PRESENT) || self.takes(cue.clause, USER);
            let listed =
                last_end.is_some_and(|end| self.words[end..reference.start].iter().all(|word| word.is("and the")));
            let called = reference.is_held
                || cue.is(ADDRESS)
                || cue.is(EMPLOY)
                || cue.is("from with") && verb.is(FETCH)
                || cue.is("with") && verb.is(CONFER)
                || cue.is("to") && verb.is("send forward");
            last_end = (listed || called && !reported).then_some(reference.end);
            last_end.is_some()
        }))
    }
}

fn distinct<'r>(references: impl Iterator<Item = &'r Reference>) -> Vec<Named> {
    let mut names = Vec::new();
    for reference in references {
        if !names.contains(&reference.named) {
            names.push(reference.named.clone());
        }
    }
    names
}
