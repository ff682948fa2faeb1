//! The tree that every front end produces.

use serde::{Deserialize, Serialize};

use super::{Expr, Setting, Span, Type, VigilSetting};

#[derive(Debug, Default)]
pub struct Document {
    pub metadata: Vec<Entry>,
    pub agents: Vec<Agent>,
}

#[derive(Debug, Default)]
pub struct Agent {
    pub name: String,
    pub span: Span,
    pub description: String,
    pub metadata: Vec<Entry>,
    pub is_human: bool,
    pub playbooks: Vec<Playbook>,
    /// Its Python code.
    pub fences: Vec<Span>,
}

#[derive(Debug, Default)]
pub struct Playbook {
    pub name: String,
    pub span: Span,
    pub parameters: Vec<Parameter>,
    pub description: String,
    pub metadata: Vec<Entry>,
    pub triggers: Vec<Item>,
    pub steps: Vec<Item>,
    pub notes: String,
    pub is_python: bool,
    /// Each step is prose, whatever it looks like, and only `{{name}}` means anything in it.
    pub is_verbatim: bool,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub of: Option<Type>,
    pub default: Option<Expr>,
    pub terms: Terms,
}

/// What is said of a parameter besides its type.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Terms {
    pub description: String,
    /// A JSON Schema for its value or each of its items, or null.
    pub limits: serde_json::Value,
    /// The type of each item, if it is a list.
    pub item: Option<Type>,
    pub is_secret: bool,
    pub span: Span,
}

/// One key of metadata. The key is in lower case.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub value: serde_json::Value,
    pub span: Span,
}

/// A step or a trigger, with the items nested under it.
#[derive(Clone, Debug, Default)]
pub struct Item {
    /// The source as typed, on one line and with straight quotes.
    pub text: String,
    pub span: Span,
    pub children: Vec<Item>,
    pub title: Option<String>,
    pub settings: Vec<Setting>,
    pub vigil: Vec<VigilSetting>,
}

impl Item {
    /// Visits each of `items` and all under it, in reading order.
    pub fn walk<'a>(items: &'a [Item], visit: &mut impl FnMut(&'a Item)) {
        for item in items {
            visit(item);
            Self::walk(&item.children, visit);
        }
    }
}
