//! The tree that every front end produces.

use super::{Expr, Setting, Span, Type};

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
}

#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub of: Option<Type>,
    pub default: Option<Expr>,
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
