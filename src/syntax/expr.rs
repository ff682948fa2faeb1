//! Expressions as they are written, before their names are looked up.
//!
//! Runs of operators and of accesses are flat lists, so a tree is no deeper than its brackets.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Vec<Part>),
    List(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Variable(Variable),
    Call(String, Vec<Argument>),
    Path(Box<Expr>, Vec<Access>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    /// Operands joined by operators of one precedence.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    /// Written without a `$`.
    pub bare: bool,
}

impl std::fmt::Display for Variable {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}{}", if self.bare { "" } else { "$" }, self.name)
    }
}

/// A piece of quoted text. What turns out to name nothing known stays as it was typed.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    /// Braces that hold none of our expressions. Unless they hold one of Python, they are text.
    Code {
        typed: String,
        inside: Vec<Part>,
    },
    Literal(String),
    /// `{expr}` or `{expr:.2f}`.
    Braces {
        typed: String,
        expr: Expr,
        format: Option<String>,
    },
    /// `$name`, and any `.field`s after it.
    Dollar {
        name: String,
        fields: Vec<String>,
    },
}

impl Part {
    pub fn typed(&self) -> String {
        match self {
            Self::Literal(typed) | Self::Braces { typed, .. } | Self::Code { typed, .. } => typed.clone(),
            Self::Dollar { name, fields } => fields.iter().fold(format!("${name}"), |text, field| text + "." + field),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    Field(String),
    Index(Expr),
    Method(String, Vec<Argument>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub name: Option<String>,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
}

impl Operator {
    pub fn is_logical(self) -> bool {
        matches!(self, Self::Or | Self::And)
    }

    pub fn is_arithmetic(self) -> bool {
        use Operator::{Add, Divide, FloorDivide, Multiply, Remainder, Subtract};
        matches!(self, Add | Subtract | Multiply | Divide | FloorDivide | Remainder)
    }

    pub fn is_comparison(self) -> bool {
        !self.is_logical() && !self.is_arithmetic()
    }
}
