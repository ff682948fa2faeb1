//! Expressions with their names resolved.

use serde::{Deserialize, Serialize};

use super::{Callee, ERROR, SHARED_STATE, Value};
use crate::syntax::Operator;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Term {
    Constant(Value),
    Text(Vec<Piece>),
    List(Vec<Term>),
    Dict(Vec<(Term, Term)>),
    Read(Place),
    Call(Call),
    Apply(Function, Vec<Term>),
    /// A value, and the keys to look up in it in turn.
    Index(Box<Term>, Vec<Term>),
    Not(Box<Term>),
    Negate(Box<Term>),
    Chain(Box<Term>, Vec<(Operator, Term)>),
}

impl Term {
    /// How this condition comes out after a failure, if it turns on `$error`.
    pub fn on_failure(&self) -> Option<bool> {
        match self {
            Self::Read(place) => place.is_error().then_some(true),
            Self::Not(operand) => operand.on_failure().map(|verdict| !verdict),
            Self::Index(base, _) => base.on_failure(),
            Self::Apply(_, arguments) => arguments.iter().find_map(Self::on_failure),
            Self::Chain(first, rest) => match rest[..] {
                [(Operator::Equal, Self::Constant(Value::Null))] => first.on_failure().map(|verdict| !verdict),
                _ => first.on_failure().or_else(|| rest.iter().find_map(|(_, operand)| operand.on_failure())),
            },
            _ => None,
        }
    }
}

/// A variable of the call if `local`, and else of the agent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub name: String,
    pub local: bool,
}

impl Place {
    pub fn error() -> Self {
        Self { name: ERROR.to_owned(), local: false }
    }

    pub fn shared_state() -> Self {
        Self { name: SHARED_STATE.to_owned(), local: false }
    }

    pub fn is_shared_state(&self) -> bool {
        self.name == SHARED_STATE && !self.local
    }

    pub fn is_error(&self) -> bool {
        self.name == ERROR && !self.local
    }
}

/// How a number is written: `,.2f` or `.1%`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Format {
    pub grouped: bool,
    pub decimals: Option<u8>,
    pub percent: bool,
}

impl Format {
    pub fn read(typed: &str) -> Option<Self> {
        let rest = typed.strip_prefix(',').unwrap_or(typed);
        let decimals = match rest {
            "" => None,
            _ => Some(rest.strip_prefix('.')?.strip_suffix(['f', '%'])?.parse().ok()?),
        };
        Some(Self { grouped: rest != typed, decimals, percent: rest.ends_with('%') })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Piece {
    Literal(String),
    Filled {
        term: Term,
        format: Option<Format>,
    },
    /// `$name.a.b` in quoted text. The fields that the value lacks are text, as in `$file.txt`.
    Dotted {
        place: Place,
        fields: Vec<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// The agent to call, if a value names it.
    pub on: Option<Box<Term>>,
    pub callee: Callee,
    pub arguments: Vec<(String, Term)>,
}

/// A built-in function. `f(a, b)` may also be written `a.f(b)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Function {
    Len,
    Str,
    Int,
    Float,
    Abs,
    Round,
    Min,
    Max,
    Sum,
    Sorted,
    Range,
    Lower,
    Upper,
    Strip,
    Split,
    Join,
    Replace,
    StartsWith,
    EndsWith,
    Keys,
    Values,
    Get,
    Put,
}

impl Function {
    /// Each function's name, and the least and most arguments that it takes.
    pub const ALL: [(Self, &'static str, usize, usize); 23] = [
        (Self::Len, "len", 1, 1),
        (Self::Str, "str", 1, 1),
        (Self::Int, "int", 1, 1),
        (Self::Float, "float", 1, 1),
        (Self::Abs, "abs", 1, 1),
        (Self::Round, "round", 1, 2),
        (Self::Min, "min", 1, usize::MAX),
        (Self::Max, "max", 1, usize::MAX),
        (Self::Sum, "sum", 1, 1),
        (Self::Sorted, "sorted", 1, 1),
        (Self::Range, "range", 1, 2),
        (Self::Lower, "lower", 1, 1),
        (Self::Upper, "upper", 1, 1),
        (Self::Strip, "strip", 1, 1),
        (Self::Split, "split", 1, 2),
        (Self::Join, "join", 2, 2),
        (Self::Replace, "replace", 3, 3),
        (Self::StartsWith, "startswith", 2, 2),
        (Self::EndsWith, "endswith", 2, 2),
        (Self::Keys, "keys", 1, 1),
        (Self::Values, "values", 1, 1),
        (Self::Get, "get", 2, 3),
        (Self::Put, "put", 3, 3),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}
