//! Values that must not appear in anything that an adapter hands to the run.

use crate::program::Value;

pub const MASK: &str = "[secret]";
/// A shorter value, such as a port or `true`, is likelier to turn up in data by chance than by a leak.
pub const MIN_IN_DATA: usize = 8;
const MIN_IN_MESSAGES: usize = 4;

/// Longest first, so that a secret within another leaves nothing of it behind.
#[derive(Clone, Default)]
pub struct Secrets(Vec<Secret>);

#[derive(Clone, PartialEq)]
struct Secret {
    text: String,
    /// It was declared to be one, so it is masked however short it is.
    is_certain: bool,
}

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        self.insert(secret.trim(), false);
    }

    pub fn add_password(&mut self, password: &str) {
        self.insert(password.trim(), !password.trim().is_empty());
    }

    fn insert(&mut self, secret: &str, is_certain: bool) {
        // A message may quote it inside JSON.
        self.0.extend([secret.to_owned(), escaped(secret)].map(|text| Secret { text, is_certain }));
        self.0.sort_by_key(|secret| std::cmp::Reverse(secret.text.len()));
        self.0.dedup();
    }

    pub fn message(&self, text: &str) -> String {
        self.mask(text, MIN_IN_MESSAGES)
    }

    pub fn text(&self, text: &str) -> String {
        self.mask(text, MIN_IN_DATA)
    }

    pub fn data(&self, value: Value) -> Value {
        match &value {
            _ if self.0.is_empty() => value,
            Value::Text(text) => self.mask(text, MIN_IN_DATA).into(),
            Value::List(items) => items.iter().map(|item| self.data(item.clone())).collect(),
            Value::Dict(entries) => {
                entries.iter().map(|(key, item)| (self.mask(key, MIN_IN_DATA), self.data(item.clone()))).collect()
            }
            Value::Int(number) if self.mask(&number.to_string(), MIN_IN_DATA) == MASK => MASK.into(),
            _ => value,
        }
    }

    fn mask(&self, text: &str, shortest: usize) -> String {
        let secrets = self.0.iter().filter(|secret| secret.is_certain || secret.text.len() >= shortest);
        secrets.fold(text.to_owned(), |text, secret| text.replace(&secret.text, MASK))
    }
}

/// `text` as it stands inside a JSON string.
pub fn escaped(text: &str) -> String {
    let quoted = Value::from(text).json();
    quoted[1..quoted.len() - 1].to_owned()
}
