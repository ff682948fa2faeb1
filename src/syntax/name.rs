//! How names of agents and playbooks are compared.

/// What is left of a name without its case, its punctuation and a leading "the".
pub fn key(name: &str) -> String {
    let name = name.trim();
    let name = super::text::strip_words(name, "the").filter(|rest| !rest.is_empty()).unwrap_or(name);
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// An agent's [`key`], which also drops a trailing "agent".
pub fn agent_key(name: &str) -> String {
    let key = key(name);
    key.strip_suffix("agent").filter(|rest| !rest.is_empty()).map(str::to_owned).unwrap_or(key)
}

/// The candidate that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = key(name);
    let allowed = (name.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter_map(|candidate| {
            let other = key(candidate);
            let close = other.len().abs_diff(name.len()) <= allowed;
            close.then(|| (strsim::osa_distance(&name, &other), candidate))
        })
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// A text in which to look for names, whatever their case and spacing.
pub struct Spotter {
    letters: String,
    /// Where each word starts in `letters`, and where the last ends.
    bounds: Vec<usize>,
}

impl Spotter {
    pub fn new(text: &str) -> Self {
        let (mut letters, mut bounds) = (String::new(), vec![0]);
        for word in text.split(|c: char| !c.is_alphanumeric()) {
            letters.extend(word.chars().flat_map(char::to_lowercase));
            bounds.push(letters.len());
        }
        Self { letters, bounds }
    }

    /// How far into the text `name` first stands as whole words.
    pub fn find(&self, name: &str) -> Option<usize> {
        let is_bound = |offset| self.bounds.binary_search(&offset).is_ok();
        let spot = |key: String| {
            let mut starts = self.letters.match_indices(&key).map(|(start, _)| start);
            starts.find(|&start| !key.is_empty() && is_bound(start) && is_bound(start + key.len()))
        };
        spot(agent_key(name)).or_else(|| spot(key(name)))
    }
}
