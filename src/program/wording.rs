//! What the English of a prose step commits it to.
//!
//! Every rule here errs toward saying nothing: a missed duty leaves the model free to do right,
//! while a false one would force it to do wrong.

use super::directory::Directory;
use super::{AgentId, Duty, Named, Sender};
use crate::syntax::text::{is_word_character, unquoted};

const MAX_NAME_WORDS: usize = 6;

const USER: &[&str] = &["user", "users", "customer", "person", "human", "them", "caller", "client"];
const ARTICLES: &[&str] = &["the", "a", "an"];
const CONDITIONS: &[&str] = &[
    "if",
    "unless",
    "when",
    "whenever",
    "otherwise",
    "optionally",
    "except",
    "either",
    "may",
    "case",
    "needed",
    "necessary",
];
const NEGATIONS: &[&str] = &["not", "don", "never", "without", "avoid", "instead", "no"];
/// Verbs after which "if" means "whether".
const ENQUIRE: &[&str] = &["ask", "check", "see", "determine", "decide", "verify", "confirm", "find"];
const QUESTIONS: &[&str] =
    &["for", "what", "which", "how", "whether", "if", "about", "who", "where", "when", "why", "again"];
const SPEAK: &[&str] = &["say", "tell", "inform", "greet", "welcome", "thank", "apologize", "apologise"];
/// Verbs that speak only if the user is their object.
const PRESENT: &[&str] =
    &["describe", "present", "explain", "show", "report", "reveal", "display", "summarize", "summarise"];
const ADDRESS: &[&str] = &["ask", "tell", "call", "consult", "notify"];
const EMPLOY: &[&str] = &["use", "using", "via", "through", "run", "invoke", "query", "have", "check"];
const FETCH: &[&str] = &["get", "fetch", "request", "look", "retrieve", "find", "load", "obtain", "pull"];
const CONFER: &[&str] = &["check", "verify", "confirm", "validate"];
const FAILURE: &[&str] =
    &["fail", "fails", "failed", "failure", "error", "errors", "unsuccessful", "timeout", "unavailable"];
const SUCCESS: &[&str] = &["succeeds", "succeeded", "success", "successful", "successfully", "worked"];
const GIVING_UP: &[&str] = &[
    "stop", "abort", "abandon", "cancel", "fail", "skip", "quit", "end", "timeout", "out", "most", "max", "maximum",
    "limit", "never", "don", "without", "instead", "proceed", "continue", "move", "fall", "fallback", "later",
];
const TIME: &[&str] =
    &["second", "seconds", "minute", "minutes", "hour", "hours", "day", "days", "moment", "while", "bit"];

struct Word<'a> {
    typed: &'a str,
    lower: String,
    /// The index of the first word of its clause.
    clause: usize,
    is_variable: bool,
}

/// A name that spans `words[start..end]`.
struct Reference {
    named: Named,
    start: usize,
    end: usize,
    /// Spelt as a name, unlike the "weather" of "describe the weather".
    proper: bool,
}

pub struct Wording<'a> {
    words: Vec<Word<'a>>,
    references: Vec<Reference>,
}

impl Word<'_> {
    fn is(&self, list: &[&str]) -> bool {
        !self.is_variable && list.contains(&self.lower.as_str())
    }
}

impl<'a> Wording<'a> {
    /// Reads `text`, less what it has in quotes, as said by `agent`.
    pub fn read(text: &'a str, agent: AgentId, directory: &Directory) -> Self {
        let words = words(text);
        let mut references = Vec::new();
        let mut start = 0;
        while start < words.len() {
            let longest = (start + 1..=words.len().min(start + MAX_NAME_WORDS)).rev();
            let found = longest.into_iter().find_map(|end| refer(&words, start, end, agent, directory));
            start = found.as_ref().map_or(start + 1, |reference| reference.end);
            references.extend(found);
        }
        Self { words, references }
    }

    pub fn has(&self, list: &[&str]) -> bool {
        self.words.iter().any(|word| word.is(list))
    }

    /// The words that have no `$`, alone and in pairs, as they would be spelt in a variable's name.
    pub fn allusions(&self) -> impl Iterator<Item = String> {
        let pairs = self.words.windows(2).map(|pair| format!("{}_{}", pair[0].lower, pair[1].lower));
        self.words.iter().filter(|word| !word.is_variable).map(|word| word.typed.to_owned()).chain(pairs)
    }

    fn verbs(&self) -> impl Iterator<Item = (usize, &Word<'a>)> {
        self.words.iter().enumerate().filter(|(index, word)| word.clause == *index)
    }

    /// The first word from `index` on that is no article.
    fn object(&self, index: usize) -> Option<(usize, &Word<'a>)> {
        self.words.iter().enumerate().skip(index).find(|(_, word)| !word.is(ARTICLES))
    }

    /// The last word before `index` that is no article.
    fn cue(&self, index: usize) -> Option<&Word<'a>> {
        self.words[..index].iter().rev().find(|word| !word.is(ARTICLES))
    }

    fn conditions(&self) -> impl Iterator<Item = &Word<'a>> {
        let whether = |index: usize, word: &Word| {
            let lead = &self.words[word.clause.max(index.saturating_sub(MAX_NAME_WORDS))..index];
            word.is(&["if", "when"])
                && lead.first().is_some_and(|verb| verb.is(ENQUIRE))
                && !lead.iter().any(|word| word.is(&["for", "about", "to"]))
        };
        self.words
            .iter()
            .enumerate()
            .filter(move |(index, word)| word.is(CONDITIONS) && !whether(*index, word))
            .map(|(_, word)| word)
    }

    pub fn is_conditional(&self) -> bool {
        self.conditions().next().is_some()
    }

    pub fn has_if_clause(&self) -> bool {
        self.conditions().any(|word| word.is(&["if", "when", "unless"]))
    }

    pub fn has_each_clause(&self) -> bool {
        self.words.windows(2).any(|pair| pair[0].is(&["for"]) && pair[1].is(&["each", "every"]))
    }

    pub fn has_one_clause(&self) -> bool {
        self.verbs().count() <= 1
    }

    /// Whether any of it may be addressed to the user after the step's own job is done.
    pub fn speaks(&self) -> bool {
        let later = |(index, verb): (usize, &Word)| index > 0 && !verb.is(&["ask", "store", "save", "set"]);
        self.words.first().is_some_and(|verb| verb.is(SPEAK) || verb.is(PRESENT)) && self.duty() != Some(Duty::Ask)
            || self.verbs().any(later)
    }

    pub fn speaks_of_giving_up(&self) -> bool {
        self.has(GIVING_UP) || self.words.windows(2).any(|pair| pair[1].is(&["up"]) && pair[0].is(&["give", "giving"]))
    }

    pub fn mentions_time(&self) -> bool {
        self.has(TIME)
    }

    /// `Some(true)` if this speaks of a failure, `Some(false)` if of a success.
    pub fn about_failure(&self) -> Option<bool> {
        let failure = self.has(FAILURE) || self.words.iter().any(|word| word.lower == super::scope::ERROR);
        (failure || self.has(SUCCESS) || self.has(&["succeed", "work"]) && self.has(&["not", "didn"]))
            .then(|| failure != self.has(&["not", "no", "didn", "wasn", "without"]))
    }

    pub fn duty(&self) -> Option<Duty> {
        if self.is_conditional() {
            return None;
        }
        let to_agent = |index: usize| {
            self.references
                .iter()
                .any(|reference| matches!(reference.named, Named::Agent(_)) && reference.start == index)
        };
        let object = |verb: usize| self.object(verb + 1).filter(|(index, _)| !to_agent(*index));
        let asks = |(index, verb): (usize, &Word)| {
            verb.is(&["ask"])
                && object(index).is_some_and(|(_, word)| {
                    word.is(USER) || word.is(QUESTIONS) && self.names().is_empty() && !self.has(&["agent"])
                })
        };
        let speaks = |(index, verb): (usize, &Word)| {
            let to_user = self.has(&["user"]) || object(index).is_some_and(|(_, word)| word.is(USER));
            let aloud =
                verb.is(&["say", "apologize", "apologise"]) && self.names().is_empty() && !self.has(&["nothing"]);
            aloud
                || (verb.is(SPEAK) || verb.is(PRESENT))
                    && to_user
                    && (object(index).is_some() || index + 1 == self.words.len())
        };
        if self.words.first().is_some_and(|word| word.is(&["return"]))
            && self.object(1).is_none_or(|(_, word)| !word.is(&["to"]))
        {
            Some(Duty::Return)
        } else if self.verbs().any(asks) {
            Some(Duty::Ask)
        } else {
            self.verbs().any(speaks).then_some(Duty::Say)
        }
    }

    fn affirmed(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|reference| {
            let negated = self.words[reference.start.saturating_sub(4)..reference.start]
                .iter()
                .any(|word| word.is(NEGATIONS) && word.clause == self.words[reference.start].clause);
            !negated && (reference.proper || self.cue(reference.start).is_some_and(|cue| cue.is(ADDRESS)))
        })
    }

    pub fn names(&self) -> Vec<Named> {
        distinct(self.affirmed())
    }

    /// What the step says, with no condition, to call.
    pub fn uses(&self) -> Vec<Named> {
        if self.is_conditional() || self.has(&["or"]) && self.names().len() > 1 {
            return Vec::new();
        }
        let mut last_end = None;
        distinct(self.affirmed().filter(|reference| {
            let Some(cue) = self.cue(reference.start) else { return false };
            let verb = &self.words[cue.clause];
            let reported = verb.is(SPEAK) && !std::ptr::eq(verb, cue)
                || verb.is(PRESENT)
                || self.object(cue.clause + 1).is_some_and(|(_, word)| word.is(USER));
            let listed = cue.is(&["and"])
                && last_end.is_some_and(|end| self.object(end).is_some_and(|(_, next)| std::ptr::eq(next, cue)));
            let used = listed
                || !reported
                    && (cue.is(ADDRESS)
                        || cue.is(EMPLOY)
                        || cue.is(&["from"]) && verb.is(FETCH)
                        || cue.is(&["with"]) && verb.is(CONFER)
                        || cue.is(&["to"]) && verb.is(&["send", "forward"]));
            last_end = used.then_some(reference.end);
            used
        }))
    }

    /// Whom a `Wait for …` waits for.
    pub fn sender(&self) -> Sender {
        let agent = self.references.iter().find_map(|reference| match reference.named {
            Named::Agent(agent) => Some((reference.start, Sender::Agent(agent))),
            Named::Callee(_) => None,
        });
        let user = self.words.iter().position(|word| word.is(&USER[..5])).map(|index| (index, Sender::User));
        agent.into_iter().chain(user).min_by_key(|(index, _)| *index).map_or(Sender::Anyone, |(_, sender)| sender)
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

fn words(text: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    let (mut end, mut opens) = (0, true);
    for (offset, c, _) in unquoted(text) {
        if offset < end {
            continue;
        }
        if !is_word_character(c) {
            opens |= matches!(c, ',' | ';' | ':' | '.' | '*') && text[offset + 1..].starts_with(' ');
            continue;
        }
        end = text[offset..].find(|c| !is_word_character(c)).map_or(text.len(), |length| offset + length);
        let typed = &text[offset..end];
        let clause = if opens { words.len() } else { words.last().map_or(0, |last| last.clause) };
        let word = Word { typed, lower: typed.to_lowercase(), clause, is_variable: text[..offset].ends_with('$') };
        opens = word.is(&["and", "then"])
            || opens
                && (word.is(&["please", "first", "now", "finally", "also", "always"])
                    || word.lower.len() > 5 && word.lower.ends_with("ly"));
        words.push(word);
    }
    words
}

/// What `words[start..end]` names.
fn refer(words: &[Word], start: usize, end: usize, speaker: AgentId, directory: &Directory) -> Option<Reference> {
    let phrase = &words[start..end];
    if phrase[0].is(ARTICLES) && phrase.len() > 1 || phrase.iter().any(|word| word.is_variable) {
        return None;
    }
    let name: String = phrase.iter().map(|word| word.lower.as_str()).collect();
    let opens_sentence = phrase[0].clause == start;
    let capital = phrase[0].typed.chars().skip(usize::from(opens_sentence)).any(char::is_uppercase);
    let proper = phrase.len() > 1
        || capital
        || name.contains('_')
        || words.get(end).is_some_and(|next| next.is(&["tool", "playbook"]));
    let named = match (directory.agent(&name).filter(|&agent| agent != speaker), directory.reachable(speaker, &name)) {
        (Some(agent), _) => Named::Agent(agent),
        (None, [only]) => Named::Callee(only.clone()),
        // A name that several agents share says nothing of which one is meant.
        (None, _) => return None,
    };
    Some(Reference { named, start, end, proper })
}
