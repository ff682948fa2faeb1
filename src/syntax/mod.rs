//! Text to a tree with spans. This layer knows nothing of meaning or I/O.
//!
//! [`parse`] reads a file's outline. A step's wording is kept as text, because only `program`
//! knows the names that decide how it is read; [`Form`], [`Header`] and [`Expr`] give it the
//! candidates. Parsing goes on after a mistake, so one pass reports all of a file's.
#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod args;
mod ast;
mod diagnostic;
mod expr;
mod expr_parser;
mod filter;
mod form;
mod header;
mod import;
mod lines;
mod markdown;
mod metadata;
pub mod name;
mod outline;
mod parallel;
mod procedure;
mod python;
mod script;
pub mod search;
mod setting;
mod signature;
mod source;
pub mod text;
mod token;
mod vigil;

pub use ast::{Agent, Document, Entry, Item, Parameter, Playbook, Terms};
pub use diagnostic::{Diagnostic, Diagnostics, Severity, fault};
pub use expr::{Access, Argument, Expr, Operator, Part, Variable};
pub use expr_parser::{MAX_EXPRESSION_DEPTH, expression, placeholders};
pub use filter::{Filter, Test};
pub use form::{Form, Target};
pub use header::{Header, Keyword};
pub use import::{MAX_PROGRAM_BYTES, with_imports};
pub use markdown::has_sections;
pub use metadata::{listed_tools, yaml_cause};
pub use outline::MAX_NESTING;
pub use parallel::{Each, without_parallel};
pub use procedure::{Format, slots};
pub use script::{Hole, Quoting, Script};
pub use setting::{Back, Setting};
pub use source::{Source, Span};
pub use token::Type;
pub use vigil::{Consequence, VigilSetting, period};

pub fn parse(source: &Source, diagnostics: &mut Diagnostics) -> Document {
    let mut document = match Format::of(source.name()) {
        Some(format) => format.parse(source, diagnostics),
        None => markdown::parse(source, diagnostics),
    };
    document.agents.extend(source.servers.iter().map(|(name, block)| {
        let remote = Entry { key: "remote".to_owned(), value: block.clone(), span: Span::default() };
        Agent { name: name.clone(), metadata: vec![remote], ..Agent::default() }
    }));
    document
}
