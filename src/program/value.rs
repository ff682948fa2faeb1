//! Values: JSON that is cheap to copy, and the types that a variable can be held to.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::syntax::text::clip;
use crate::syntax::{Diagnostic, Type};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Always finite.
    Float(f64),
    Text(Arc<str>),
    List(Arc<Vec<Value>>),
    Dict(Arc<IndexMap<String, Value>>),
}

impl Value {
    pub const MAX_BYTES: usize = 16 * 1024 * 1024;
    pub const MAX_DEPTH: usize = 64;

    pub fn dict<const N: usize>(fields: [(&str, Self); N]) -> Self {
        fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    /// The value that `text` is as JSON, and else that text.
    pub fn sniff(text: &str) -> Self {
        serde_json::from_str::<Json>(text.trim_start_matches('\u{feff}'))
            .map_or_else(|_| text.into(), |json| (&json).into())
    }

    /// What it holds under `key`, if it is a dict.
    pub fn field(&self, key: &str) -> Option<&Self> {
        if let Self::Dict(fields) = self { fields.get(key) } else { None }
    }

    /// Its items if it is a list, and else just itself.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    /// This with `changes` laid over it, dict by dict.
    #[must_use]
    pub fn patched(self, changes: Self) -> Self {
        let (Self::Dict(mut entries), Self::Dict(changed)) = (self, &changes) else { return changes };
        for (key, change) in changed.iter() {
            let entry = Arc::make_mut(&mut entries).entry(key.clone()).or_default();
            *entry = std::mem::take(entry).patched(change.clone());
        }
        Self::Dict(entries)
    }

    pub fn is_truthy(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Bool(flag) => *flag,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Text(text) => !text.is_empty(),
            Self::List(items) => !items.is_empty(),
            Self::Dict(entries) => !entries.is_empty(),
        }
    }

    /// Whether this is that very value. It takes no time, since it looks inside neither.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text(own), Self::Text(other)) => Arc::ptr_eq(own, other),
            (Self::List(own), Self::List(other)) => Arc::ptr_eq(own, other),
            (Self::Dict(own), Self::Dict(other)) => Arc::ptr_eq(own, other),
            _ => self == other,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// What another value must be to stand in for this one, if that is more than text.
    pub fn expect(&self) -> Option<Expect> {
        match self {
            Self::Null | Self::Text(_) => None,
            Self::Bool(_) => Some(Expect::Declared(Type::Bool)),
            Self::Int(_) | Self::Float(_) => Some(Expect::Number),
            Self::List(_) => Some(Expect::List),
            Self::Dict(_) => Some(Expect::Declared(Type::Dict)),
        }
    }

    /// As JSON text, so that text is in quotes.
    pub fn json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The value's kind and the start of it, for a message.
    pub fn describe(&self) -> String {
        let kind = match self {
            Self::Null => return "null".to_owned(),
            Self::Bool(flag) => return flag.to_string(),
            Self::Int(_) | Self::Float(_) => "number",
            Self::Text(_) => "text",
            Self::List(_) => "list",
            Self::Dict(_) => "dict",
        };
        let json = self.json();
        let start = clip(&json, 60);
        format!("the {kind} {start}{}", if start.len() < json.len() { "…" } else { "" })
    }

    /// The value itself, if it is within the limits of size and nesting.
    pub fn bounded(self) -> Result<Self, Box<Diagnostic>> {
        self.size().map(|_| self).ok_or_else(Self::too_large)
    }

    /// Roughly its bytes, if it is within the limits.
    pub fn size(&self) -> Option<usize> {
        let mut room = Self::MAX_BYTES;
        self.fits(&mut room, Self::MAX_DEPTH).then(|| Self::MAX_BYTES - room)
    }

    pub fn too_large() -> Box<Diagnostic> {
        let (size, depth) = (Self::MAX_BYTES >> 20, Self::MAX_DEPTH);
        let message = format!("this value is larger than {size} MiB or nested more than {depth} deep");
        Diagnostic::error(message).hint("work on it in parts, or look for a loop that keeps adding to it").into()
    }

    fn fits(&self, room: &mut usize, depth: usize) -> bool {
        let take = |room: &mut usize, bytes| room.checked_sub(bytes).map(|left| *room = left).is_some();
        take(room, 8)
            && match self {
                Self::Text(text) => take(room, text.len()),
                Self::List(items) => depth > 0 && items.iter().all(|item| item.fits(room, depth - 1)),
                Self::Dict(entries) => {
                    depth > 0 && entries.iter().all(|(key, item)| take(room, key.len()) && item.fits(room, depth - 1))
                }
                _ => true,
            }
    }
}

/// Text as it is, and anything else as JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Float(number) if number.abs() < 1e16 => write!(f, "{number}"),
            _ => f.write_str(&self.json()),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => match number.as_i64() {
                Some(number) => Self::Int(number),
                // A whole number this large is an id, and a float would change its digits.
                None if number.is_u64() => number.to_string().into(),
                None => number.as_f64().map_or(Self::Null, Self::Float),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => items.iter().map(Self::from).collect(),
            Json::Object(entries) => entries.iter().map(|(key, item)| (key.clone(), item.into())).collect(),
        }
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self::List(Arc::new(items.into_iter().collect()))
    }
}

impl FromIterator<(String, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(entries: I) -> Self {
        Self::Dict(Arc::new(entries.into_iter().collect()))
    }
}

/// Stores an `Option<Value>` as a list of none or one, since JSON would turn `Some(Null)` into `None`.
pub mod optional {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Value;

    pub fn serialize<S: Serializer>(value: &Option<Value>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(value)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
        Vec::deserialize(deserializer).map(|mut values| values.pop())
    }
}

/// What a variable should hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Expect {
    /// Checked on each assignment.
    Declared(Type),
    /// Exact steps do arithmetic with it, so the model is asked for a number.
    Number,
    /// An exact loop goes over it, so the model is asked for a list.
    List,
}

impl Expect {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Declared(Type::Str) => "text",
            Self::Declared(Type::Int) => "a whole number",
            Self::Declared(Type::Float) | Self::Number => "a number",
            Self::Declared(Type::Bool) => "true or false",
            Self::Declared(Type::List) | Self::List => "a list",
            Self::Declared(Type::Dict) => "a dict",
        }
    }

    pub fn json_type(self) -> &'static str {
        match self {
            Self::Declared(Type::Str) => "string",
            Self::Declared(Type::Int) => "integer",
            Self::Declared(Type::Float) | Self::Number => "number",
            Self::Declared(Type::Bool) => "boolean",
            Self::Declared(Type::List) | Self::List => "array",
            Self::Declared(Type::Dict) => "object",
        }
    }

    pub fn describe_to_person(self) -> &'static str {
        match self {
            Self::Declared(Type::Bool) => "yes or no",
            Self::Declared(Type::Dict) => "a JSON object",
            _ => self.describe(),
        }
    }

    /// `value` as this type, if that changes nothing but its spelling.
    pub fn admit(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Self::Declared(Type::Int), Value::Float(number)) => {
                (number.fract() == 0.0 && number.abs() < 9e15).then_some(Value::Int(*number as i64))
            }
            (Self::Declared(Type::Float), Value::Int(_)) => value.as_number().map(Value::Float),
            (Self::Declared(Type::Str), Value::Text(_))
            | (Self::Declared(Type::Int) | Self::Number, Value::Int(_))
            | (Self::Declared(Type::Float) | Self::Number, Value::Float(_))
            | (Self::Declared(Type::Bool), Value::Bool(_))
            | (Self::Declared(Type::List) | Self::List, Value::List(_))
            | (Self::Declared(Type::Dict), Value::Dict(_)) => Some(value.clone()),
            _ => None,
        }
    }

    /// What a person who typed `text` meant, if it is clear.
    pub fn read(self, text: &str) -> Option<Value> {
        let typed = text.trim();
        let json = || serde_json::from_str::<Json>(typed).ok().map(|json| Value::from(&json));
        let value = match self {
            Self::Declared(Type::Str) => text.into(),
            Self::Declared(Type::Int | Type::Float) | Self::Number => match typed.parse() {
                Ok(number) => Value::Int(number),
                Err(_) => Value::Float(typed.parse().ok().filter(|number: &f64| number.is_finite())?),
            },
            Self::Declared(Type::Bool) => match typed.trim_end_matches(['.', '!']).to_lowercase().as_str() {
                "true" | "yes" | "y" => Value::Bool(true),
                "false" | "no" | "n" => Value::Bool(false),
                _ => return None,
            },
            Self::Declared(Type::List) | Self::List if !typed.starts_with('[') => {
                typed.split(',').map(str::trim).filter(|item| !item.is_empty()).map(Value::from).collect()
            }
            Self::Declared(Type::List | Type::Dict) | Self::List => json()?,
        };
        self.admit(&value)?.bounded().ok()
    }
}
