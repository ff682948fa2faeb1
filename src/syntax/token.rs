//! The words and marks of expressions and exact steps. Each parser skips the space before it.

use serde::{Deserialize, Serialize};
use winnow::ascii::space0;
use winnow::combinator::{opt, preceded, terminated};
use winnow::error::ContextError;
use winnow::token::take_while;
use winnow::{Parser, Result, Stateful};

use super::Variable;
use super::text::{is_word_character, strip_any};

/// The text that is left, and how deep the expression around it is.
pub type Input<'a> = Stateful<&'a str, usize>;

/// A type that a variable or a parameter can declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    Str,
    Int,
    Float,
    Bool,
    List,
    Dict,
}

impl Type {
    const ALL: [Self; 6] = [Self::Str, Self::Int, Self::Float, Self::Bool, Self::List, Self::Dict];

    pub fn name(self) -> &'static str {
        match self {
            Self::Str => "str",
            Self::Int => "int",
            Self::Float => "float",
            Self::Bool => "bool",
            Self::List => "list",
            Self::Dict => "dict",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|of| of.name().eq_ignore_ascii_case(name))
    }
}

/// What `parser` makes of `text`, if it reads all of it.
pub fn whole<'a, T>(text: &'a str, parser: impl Parser<Input<'a>, T, ContextError>) -> Option<T> {
    terminated(parser, space0).parse(Input { input: text, state: 0 }).ok()
}

pub fn symbol<'a>(mark: &'static str) -> impl Parser<Input<'a>, &'a str, ContextError> {
    preceded(space0, mark)
}

/// One of `phrases`, in any case.
pub fn keyword<'a>(phrases: &'static [&'static str]) -> impl Parser<Input<'a>, (), ContextError> {
    move |input: &mut Input<'a>| {
        input.input = strip_any(input.input.trim_start(), phrases).ok_or_else(ContextError::new)?;
        Ok(())
    }
}

/// A name that starts right here.
pub fn identifier<'a>(input: &mut Input<'a>) -> Result<&'a str> {
    take_while(1.., is_word_character).verify(|name: &str| !name.starts_with(char::is_numeric)).parse_next(input)
}

pub fn variable(input: &mut Input) -> Result<Variable> {
    preceded(space0, (opt('$'), identifier))
        .map(|(sigil, name)| Variable { name: name.to_owned(), bare: sigil.is_none() })
        .parse_next(input)
}

pub fn type_name(input: &mut Input) -> Result<Type> {
    preceded(space0, identifier).verify_map(Type::named).parse_next(input)
}
