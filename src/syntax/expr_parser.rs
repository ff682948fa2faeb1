//! The parser of expressions and of quoted text.

use winnow::ascii::{digit1, space0};
use winnow::combinator::{alt, delimited, not, opt, peek, preceded, repeat, separated_pair, terminated};
use winnow::error::ContextError;
use winnow::token::{any, one_of, take_while};
use winnow::{Parser, Result};

use super::text::{clip, is_word_character, unquoted};
use super::token::{Input, identifier, keyword, symbol, variable, whole};
use super::{Access, Argument, Expr, Operator, Part};

pub const MAX_EXPRESSION_DEPTH: usize = 32;

const MAX_CODE_BYTES: usize = 500;
const MAX_CODE_DEPTH: usize = 6;

/// `text` as an expression, if all of it is one.
pub fn expression(text: &str) -> Option<Expr> {
    whole(text, value)
}

/// Unquoted `text`, split around its `{…}` placeholders.
pub fn placeholders(text: &str) -> Vec<Part> {
    parts(text, Quoting::Prose, 0)
}

pub fn value(input: &mut Input) -> Result<Expr> {
    deeper(input, disjunction)
}

fn deeper(input: &mut Input, parser: fn(&mut Input) -> Result<Expr>) -> Result<Expr> {
    if input.state > MAX_EXPRESSION_DEPTH {
        return Err(ContextError::new());
    }
    input.state += 1;
    let result = parser(input);
    input.state -= 1;
    result
}

fn chain<'a>(
    input: &mut Input<'a>,
    operand: fn(&mut Input) -> Result<Expr>,
    mut operator: impl Parser<Input<'a>, Operator, ContextError>,
) -> Result<Expr> {
    let first = operand(input)?;
    let mut rest = Vec::new();
    while let Some(operator) = opt(operator.by_ref()).parse_next(input)? {
        rest.push((operator, operand(input)?));
    }
    Ok(if rest.is_empty() { first } else { Expr::Chain(Box::new(first), rest) })
}

fn disjunction(input: &mut Input) -> Result<Expr> {
    chain(input, conjunction, keyword(&["or"]).value(Operator::Or))
}

fn conjunction(input: &mut Input) -> Result<Expr> {
    chain(input, inversion, keyword(&["and"]).value(Operator::And))
}

fn inversion(input: &mut Input) -> Result<Expr> {
    match opt(keyword(&["not"])).parse_next(input)? {
        Some(()) => Ok(Expr::Not(Box::new(deeper(input, inversion)?))),
        None => comparison(input),
    }
}

fn comparison(input: &mut Input) -> Result<Expr> {
    let operator = alt((
        symbol("==").value(Operator::Equal),
        symbol("!=").value(Operator::NotEqual),
        symbol("<=").value(Operator::LessOrEqual),
        symbol(">=").value(Operator::GreaterOrEqual),
        symbol("<").value(Operator::Less),
        symbol(">").value(Operator::Greater),
        keyword(&["in"]).value(Operator::In),
        keyword(&["not in"]).value(Operator::NotIn),
    ));
    chain(input, sum, operator)
}

fn sum(input: &mut Input) -> Result<Expr> {
    chain(input, product, alt((symbol("+").value(Operator::Add), symbol("-").value(Operator::Subtract))))
}

fn product(input: &mut Input) -> Result<Expr> {
    let operator = alt((
        symbol("*").value(Operator::Multiply),
        symbol("//").value(Operator::FloorDivide),
        symbol("/").value(Operator::Divide),
        symbol("%").value(Operator::Remainder),
    ));
    chain(input, signed, operator)
}

fn signed(input: &mut Input) -> Result<Expr> {
    match opt(symbol("-")).parse_next(input)? {
        Some(_) => Ok(Expr::Negate(Box::new(deeper(input, signed)?))),
        None => path(input),
    }
}

fn path(input: &mut Input) -> Result<Expr> {
    let base = atom(input)?;
    let mut accesses = Vec::new();
    loop {
        if opt('[').parse_next(input)?.is_some() {
            accesses.push(Access::Index(terminated(value, symbol("]")).parse_next(input)?));
        } else if let Some(name) = opt(preceded('.', identifier)).parse_next(input)? {
            accesses.push(match call(input)? {
                Some(arguments) => Access::Method(name.to_owned(), arguments),
                None => Access::Field(name.to_owned()),
            });
        } else {
            return Ok(if accesses.is_empty() { base } else { Expr::Path(Box::new(base), accesses) });
        }
    }
}

/// The first character picks the branch, so nothing nested is ever parsed twice.
fn atom(input: &mut Input) -> Result<Expr> {
    space0(input)?;
    match peek(any).parse_next(input)? {
        '(' => delimited('(', value, symbol(")")).parse_next(input),
        '[' => preceded('[', list_of(value, "]")).map(Expr::List).parse_next(input),
        '{' => preceded('{', list_of(separated_pair(value, symbol(":"), value), "}")).map(Expr::Dict).parse_next(input),
        '"' | '\'' => quoted(input, Quoting::Plain),
        'f' if input.input[1..].starts_with(['"', '\'']) => {
            any(input)?;
            quoted(input, Quoting::Formatted)
        }
        '0'..='9' => number(input),
        _ => named(input),
    }
}

fn named(input: &mut Input) -> Result<Expr> {
    let variable = variable(input)?;
    if !variable.bare {
        return Ok(Expr::Variable(variable));
    }
    Ok(match variable.name.to_lowercase().as_str() {
        "true" => Expr::Bool(true),
        "false" => Expr::Bool(false),
        "none" | "null" => Expr::Null,
        "and" | "or" | "not" | "in" => return Err(ContextError::new()),
        _ => match call(input)? {
            Some(arguments) => Expr::Call(variable.name, arguments),
            None => Expr::Variable(variable),
        },
    })
}

/// The arguments of a call, if a `(` stands right here.
pub fn call(input: &mut Input) -> Result<Option<Vec<Argument>>> {
    if opt('(').parse_next(input)?.is_none() {
        return Ok(None);
    }
    let label = opt(terminated(variable, (symbol("="), not('='))));
    let argument = (label, value).map(|(label, value)| Argument { name: label.map(|label| label.name), value });
    list_of(argument, ")").map(Some).parse_next(input)
}

/// Items with commas between them, up to and including `close`.
pub fn list_of<'a, T>(
    mut item: impl Parser<Input<'a>, T, ContextError>,
    close: &'static str,
) -> impl Parser<Input<'a>, Vec<T>, ContextError> {
    move |input: &mut Input<'a>| {
        let mut items = Vec::new();
        while opt(symbol(close)).parse_next(input)?.is_none() {
            items.push(item.parse_next(input)?);
            alt((symbol(","), peek(symbol(close)))).parse_next(input)?;
        }
        Ok(items)
    }
}

/// `2025-10-15`, `1/2`, `10:30`, `007` and `3rd` are not numbers.
fn number(input: &mut Input) -> Result<Expr> {
    let digits = digit1.verify(|digits: &str| digits == "0" || !digits.starts_with('0'));
    let joined = (one_of(['-', '/', ':']), digit1);
    let text = terminated((digits, opt(('.', digit1))).take(), (not(joined), not(one_of(is_word_character))))
        .parse_next(input)?;
    let number = if text.contains('.') {
        text.parse().ok().filter(|number: &f64| number.is_finite()).map(Expr::Float)
    } else {
        text.parse().ok().map(Expr::Int)
    };
    number.ok_or_else(ContextError::new)
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Prose,
    Plain,
    /// An f-string, in which `{{` and `}}` stand for one brace.
    Formatted,
}

fn quoted(input: &mut Input, quoting: Quoting) -> Result<Expr> {
    let quote = any(input)?;
    let text = input.input;
    let mut escaped = false;
    let closes = |c| {
        let closes = !escaped && c == quote;
        escaped = !escaped && c == '\\';
        closes
    };
    let end = text.find(closes).ok_or_else(ContextError::new)?;
    input.input = &text[end + 1..];
    Ok(Expr::Text(parts(&text[..end], quoting, input.state)))
}

fn parts(text: &str, quoting: Quoting, depth: usize) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let mut input = Input { input: rest, state: depth };
        let next = rest.chars().nth(1);
        let (literal, length) = match (first, next, quoting) {
            ('{', Some('{'), Quoting::Formatted) | ('}', Some('}'), Quoting::Formatted) => (first, 2),
            ('\\', Some('n'), Quoting::Plain | Quoting::Formatted) => ('\n', 2),
            ('\\', Some('t'), Quoting::Plain | Quoting::Formatted) => ('\t', 2),
            ('\\', Some(c @ ('\\' | '"' | '\'' | '$' | '{')), Quoting::Plain | Quoting::Formatted) => (c, 2),
            _ => {
                let hole = match first {
                    '{' => opt(braces).parse_next(&mut input).ok().flatten().or_else(|| code(&mut input, quoting)),
                    '$' if quoting != Quoting::Prose => dollar(&mut input).ok(),
                    _ => None,
                };
                if let Some(hole) = hole {
                    parts.push(hole);
                    rest = input.input;
                    continue;
                }
                (first, first.len_utf8())
            }
        };
        match parts.last_mut() {
            Some(Part::Literal(text)) => text.push(literal),
            _ => parts.push(Part::Literal(literal.into())),
        }
        rest = &rest[length..];
    }
    parts
}

/// A lone constant is no placeholder, so that `\d{5}` and `{{"a": 1}}` stay text.
fn braces(input: &mut Input) -> Result<Part> {
    let computed = |expr: &Expr| {
        matches!(
            expr,
            Expr::Variable(_) | Expr::Call(..) | Expr::Path(..) | Expr::Not(_) | Expr::Negate(_) | Expr::Chain(..)
        )
    };
    let format = opt(preceded(
        ':',
        take_while(1.., ('0'..='9', ['.', ',', '%', '<', '>', '^', '+', '_', 'f', 'd', 'e', 's', 'x'])),
    ));
    delimited('{', (value.verify(computed), format.map(|format| format.map(str::to_owned))), symbol("}"))
        .with_taken()
        .map(|((expr, format), typed): (_, &str)| Part::Braces { typed: typed.to_owned(), expr, format })
        .parse_next(input)
}

/// Braces around what may be an expression of Python. A `:` outside brackets makes them JSON, or prose.
fn code(input: &mut Input, quoting: Quoting) -> Option<Part> {
    let text = clip(input.input, MAX_CODE_BYTES);
    let (end, ..) = unquoted(text).find(|&(_, c, depth)| depth == 0 || c == '\n' || c == ':' && depth == 1)?;
    let inside = text[1..].get(..end.checked_sub(1)?).filter(|inside| inside.contains(['$', '(', '[']))?;
    (text[end..].starts_with('}') && input.state < MAX_CODE_DEPTH).then(|| {
        input.input = &input.input[end + 1..];
        Part::Code { typed: text[..=end].to_owned(), inside: parts(inside, quoting, input.state + 1) }
    })
}

fn dollar(input: &mut Input) -> Result<Part> {
    (preceded('$', identifier), repeat(0.., preceded('.', identifier).map(str::to_owned)))
        .map(|(name, fields)| Part::Dollar { name: name.to_owned(), fields })
        .parse_next(input)
}
