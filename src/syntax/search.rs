//! Ranking named things by how well they fit some words.

use std::collections::BTreeSet;

use super::text::clip;

const MAX_WORDS: usize = 100;
/// Among a few short texts, these are as rare as the words that matter.
const FILLERS: &str = "an and any are as at be but by can do for has have in is it its me my of on or our that the their \
    this to was we what when with you";

/// `items`, the best fit first. `text` gives each one's name and description. A rare word counts for
/// more than a common one, and one in the name for more than one in the description.
pub fn ranked<T>(items: Vec<T>, query: &str, text: impl Fn(&T) -> (String, String)) -> Vec<T> {
    let texts: Vec<[String; 2]> =
        items.iter().map(text).map(|(name, about)| [name, about].map(|text| stems(&text).collect())).collect();
    let mut scores = vec![0.0; items.len()];
    for stem in stems(query).take(MAX_WORDS).collect::<BTreeSet<_>>() {
        let hits: Vec<u8> = texts
            .iter()
            .map(|[name, about]| u8::from(name.contains(&stem)) * 2 + u8::from(about.contains(&stem)))
            .collect();
        let having = hits.iter().filter(|hit| **hit > 0).count() as f64;
        // As in BM25.
        let rarity = ((texts.len() as f64 + 1.0) / (having + 0.5)).ln();
        scores.iter_mut().zip(hits).for_each(|(score, hit)| *score += rarity * f64::from(hit).sqrt());
    }
    let mut scored: Vec<(f64, T)> = scores.into_iter().zip(items).collect();
    scored.sort_by(|(left, _), (right, _)| right.total_cmp(left));
    scored.into_iter().map(|(_, item)| item).collect()
}

/// Each word without its ending, so that "502ing" finds "502s". It follows a space, and so matches only the start of another.
fn stems(text: &str) -> impl Iterator<Item = String> {
    const MAX_STEM_BYTES: usize = 6;
    let is_camel = |before: char, c: char| before.is_lowercase() && c.is_uppercase();
    let mut spaced = String::new();
    for c in text.chars() {
        // Scripts with no spaces are matched by the character.
        spaced.extend(
            (c >= '\u{3040}' || spaced.ends_with(|before| is_camel(before, c))).then_some(' ').into_iter().chain([c]),
        );
    }
    let lower = spaced.to_lowercase();
    let is_telling = |word: &&str| word.len() > 1 && !FILLERS.split(' ').any(|filler| filler == *word);
    let stem = |word: &str| {
        let bare =
            ["ing", "ed", "es", "s"].iter().find_map(|ending| word.strip_suffix(ending)).filter(|bare| bare.len() > 2);
        format!(" {}", clip(bare.unwrap_or(word), MAX_STEM_BYTES))
    };
    lower.split(|c: char| !c.is_alphanumeric()).filter(is_telling).map(stem).collect::<Vec<_>>().into_iter()
}
