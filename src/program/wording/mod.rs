//! What the English of a prose step commits it to.
//!
//! Every rule here errs toward saying nothing: a missed duty leaves the model free to do right,
//! while a false one would force it to do wrong. tests/wording.rs has a sentence for each rule.

mod creation;
mod duties;
mod lexicon;
mod liberties;
mod meeting;
mod names;
mod structure;

pub use creation::Creation;
use lexicon::{ADVERBS, ARTICLES, CONDITIONS, ENQUIRE, NEGATIONS};
use names::Reference;
pub use structure::Governs;

use super::AgentId;
use super::directory::Directory;
use crate::syntax::text::{is_word_character, unquoted, word};

/// How far after its verb an "if" can still mean "whether".
const MAX_LEAD_WORDS: usize = 6;

pub struct Wording<'a> {
    words: Vec<Word<'a>>,
    references: Vec<Reference>,
    /// Some of the text is not among `words`.
    has_quotes: bool,
}

struct Word<'a> {
    typed: &'a str,
    lower: String,
    /// The index of the first word of its clause, which is the verb if the clause is a command.
    clause: usize,
    /// The index of the first word of its sentence.
    sentence: usize,
    is_variable: bool,
    /// It stands right after a dot.
    is_member: bool,
    /// It stands right before a `(`.
    has_arguments: bool,
    /// Its sentence may forbid it.
    is_denied: bool,
}

impl Word<'_> {
    /// Whether it is among the words of `list`.
    fn is(&self, list: &str) -> bool {
        !self.is_variable && list.as_bytes().split(|&byte| byte == b' ').any(|word| word == self.lower.as_bytes())
    }
}

impl<'a> Wording<'a> {
    /// Reads `text`, less what it has in quotes, as said by `agent`.
    pub fn read(text: &'a str, agent: AgentId, directory: &Directory) -> Self {
        let words = words(text);
        Self { references: names::find(&words, agent, directory), words, has_quotes: text.contains('"') }
    }

    /// Whether it has any of the words of `list`.
    pub fn has(&self, list: &str) -> bool {
        self.words.iter().any(|word| word.is(list))
    }

    fn has_pair(&self, first: &str, second: &str) -> bool {
        self.words.windows(2).any(|pair| pair[0].is(first) && pair[1].is(second))
    }

    fn opens_with(&self, list: &str) -> bool {
        self.words.first().is_some_and(|word| word.is(list))
    }

    /// The words that have no `$`, alone and in pairs, as they would be spelt in a variable's name.
    pub fn allusions(&self) -> impl Iterator<Item = String> {
        let pairs = self.words.windows(2).map(|pair| format!("{}_{}", pair[0].lower, pair[1].lower));
        self.words.iter().filter(|word| !word.is_variable).map(|word| word.typed.to_owned()).chain(pairs)
    }

    fn verbs(&self) -> impl Iterator<Item = (usize, &Word<'a>)> {
        self.words.iter().enumerate().filter(|(index, word)| word.clause == *index)
    }

    pub fn has_one_clause(&self) -> bool {
        self.verbs().count() <= 1
    }

    /// The first word from `index` on that is no article.
    fn object(&self, index: usize) -> Option<(usize, &Word<'a>)> {
        self.words.iter().enumerate().skip(index).find(|(_, word)| !word.is(ARTICLES))
    }

    /// Whether the verb at `index` has an object among the words of `list`.
    fn takes(&self, index: usize, list: &str) -> bool {
        self.object(index + 1).is_some_and(|(_, word)| word.is(list))
    }

    /// The last word before `index` that is no article.
    fn cue(&self, index: usize) -> Option<&Word<'a>> {
        self.words[..index].iter().rev().find(|word| !word.is(ARTICLES))
    }

    fn conditions(&self) -> impl Iterator<Item = (usize, &Word<'a>)> {
        let whether = |index: usize, word: &Word| {
            let lead = &self.words[word.clause.max(index.saturating_sub(MAX_LEAD_WORDS))..index];
            word.is("if when")
                && lead.first().is_some_and(|verb| verb.is(ENQUIRE))
                && !lead.iter().any(|word| word.is("for about to"))
        };
        self.words.iter().enumerate().filter(move |(index, word)| word.is(CONDITIONS) && !whether(*index, word))
    }

    fn is_conditional(&self) -> bool {
        self.conditions().next().is_some()
    }
}

/// "Politely", but not "reply".
pub fn is_manner(lower: &str) -> bool {
    lower.len() > 5 && lower.ends_with("ly")
}

fn words(text: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    let (mut end, mut opens_clause, mut opens_sentence) = (0, true, true);
    for (offset, c, _) in unquoted(text) {
        if offset < end {
            continue;
        }
        if !is_word_character(c) {
            let spaced = text[offset + c.len_utf8()..].starts_with(' ');
            // An indented line goes on with the sentence above it, as in a list after "Never:".
            opens_sentence |= c == '\n' && !spaced || matches!(c, '.' | ';') && spaced;
            opens_clause |= opens_sentence || c == '\n' || matches!(c, ',' | ':' | '*') && spaced;
            continue;
        }
        let (typed, last) = (word(&text[offset..]), words.last());
        end = offset + typed.len();
        let word = Word {
            typed,
            lower: typed.to_lowercase(),
            clause: last.filter(|_| !opens_clause).map_or(words.len(), |last| last.clause),
            sentence: last.filter(|_| !opens_sentence).map_or(words.len(), |last| last.sentence),
            is_variable: text[..offset].ends_with('$'),
            is_member: text[..offset].ends_with('.'),
            has_arguments: text[end..].starts_with('('),
            is_denied: false,
        };
        let is_adverb = word.is(ADVERBS) || is_manner(&word.lower);
        (opens_clause, opens_sentence) = (word.is("and then") || opens_clause && is_adverb, false);
        words.push(word);
    }
    mark_denials(&mut words);
    words
}

/// Marks each word that has a negation in its clause, or earlier in its sentence. One within a
/// condition, as in "if it has not answered, …", reaches no further than that clause.
fn mark_denials(words: &mut [Word]) {
    let mut negated_sentence = None;
    for clause in words.chunk_by_mut(|left, right| left.clause == right.clause) {
        let (negated, sentence) = (clause.iter().any(|word| word.is(NEGATIONS)), Some(clause[0].sentence));
        clause.iter_mut().for_each(|word| word.is_denied = negated || negated_sentence == sentence);
        if negated && !clause[0].is("if when unless after once") {
            negated_sentence = sentence;
        }
    }
}
