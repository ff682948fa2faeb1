//! What a trigger's wording asks for.

use crate::syntax::text::strip_any;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    Start,
    /// It never fires by itself, and tells the model what the playbook is for.
    Purpose,
    Other,
}

impl Trigger {
    pub fn read(text: &str) -> Self {
        const FILLERS: &[&str] = &["the", "this", "very", "of", "up", "is", "has", "first"];
        const SUBJECTS: &[&str] = &["program", "agent", "run", "application", "app", "conversation", "session"];
        const STARTS: &[&str] = &["start", "starts", "started", "startup", "beginning", "begins", "launch", "launches"];
        let lower = text.to_lowercase();
        let words = lower.split(|c: char| !c.is_alphanumeric());
        let words: Vec<&str> =
            words.filter(|word| !word.is_empty() && !FILLERS.contains(word) && !SUBJECTS.contains(word)).collect();
        match words[..] {
            [start] | ["when" | "at" | "on" | "upon" | "in" | "once", start] if STARTS.contains(&start) => Self::Start,
            _ if strip_any(text, &["when you", "when asked", "when another agent", "when an agent"]).is_some() => {
                Self::Purpose
            }
            _ => Self::Other,
        }
    }
}
