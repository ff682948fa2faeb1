//! The exact forms of a step that opens no block.
//!
//! A form must fit the whole text. It is only a candidate: `program` still reads the step as
//! prose if a name in it is unknown.

use winnow::ascii::{Caseless, digit1, space0, space1};
use winnow::combinator::{alt, delimited, eof, not, opt, peek, preceded, separated, separated_pair, terminated};
use winnow::token::{rest, take_till};
use winnow::{Parser, Result};

use super::expr_parser::{call, expression, value};
use super::text::{strip_any, unpunctuated};
use super::token::{Input, identifier, keyword, symbol, type_name, variable, whole};
use super::{Access, Argument, Expr, Operator, Part, Type, Variable};

const MAX_UPDATE_DEPTH: usize = 8;

/// The variable that a step assigns.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub variable: Variable,
    pub of: Option<Type>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Say(Expr),
    /// `Say Hello World!`
    SayWords(String),
    /// `Tell Billing "…"`
    Tell {
        agent: String,
        text: Expr,
    },
    Ask(Expr),
    /// `Ask Billing "…"`
    Consult {
        agent: String,
        question: Expr,
    },
    /// `Call Agent 1's PB1`, `Run Greet the user`, `Billing's Refund($id)`
    Call {
        name: String,
        arguments: Option<Vec<Argument>>,
    },
    Value(Expr),
    /// ``Run `make` ``, or `Run` above an `sh` fence.
    Command(String),
    /// `$n += 1`, `$xs.append(1)` or `$d.inner.key = 1`.
    Update {
        variable: Variable,
        new: Expr,
        /// The keys that lead to the part which changes. `new` has each more than once.
        keys: Vec<Expr>,
    },
    Return(Option<Expr>),
    Fail(Expr),
    /// Only with quoted text, since `Skip $item` is about the item.
    Skip(Expr),
    /// Only with quoted text, since `Notify $manager via email` is about the manager.
    Notify {
        text: Expr,
        via: Vec<String>,
    },
    Sleep {
        amount: Expr,
        unit_ms: u64,
    },
    Break,
    Continue,
    End,
}

impl Target {
    /// Splits `$x = …` or `Set $x to …` into the target and the rest.
    pub fn split(text: &str) -> Option<(Self, &str)> {
        let equals = || (symbol("="), not('=')).void();
        // `Set thermostat to 70` may well mean a tool, so "to" needs a `$`.
        let worded = terminated(target.verify(|target: &Self| !target.variable.bare), keyword(&["to"]));
        let set = preceded(keyword(&["set"]), alt((worded, terminated(target, equals()))));
        let (target, value) = whole(text, (alt((set, terminated(target, equals()))), rest))?;
        Some((target, value.trim())).filter(|(_, value)| !value.is_empty())
    }
}

impl Form {
    /// The forms that `text` fits, the likeliest first.
    pub fn candidates(text: &str) -> impl Iterator<Item = Self> {
        let bare = unpunctuated(text);
        let readings: [fn(&str) -> Option<Self>; 6] = [
            |text| whole(text, short_sleep),
            |text| whole(text, keyword_form),
            |text| whole(text, update),
            |text| expression(text).map(Self::Value),
            |text| whole(text, address),
            |text| whole(text, named_call),
        ];
        command(bare).or_else(|| words(bare)).into_iter().chain(readings.into_iter().filter_map(move |read| read(bare)))
    }
}

fn target(input: &mut Input) -> Result<Target> {
    (variable, opt(preceded(symbol(":"), type_name))).map(|(variable, of)| Target { variable, of }).parse_next(input)
}

fn keyword_form(input: &mut Input) -> Result<Form> {
    const SAY: &[&str] = &["say to the user", "say to user", "say", "tell the user", "tell user"];
    const ASK: &[&str] = &["ask the user", "ask user", "ask"];
    let to_user = opt(keyword(&["to the user", "to user"]));
    let end = (keyword(&["end", "exit"]), keyword(&["the program", "program"]));
    let colon = || opt(symbol(":"));
    alt((
        preceded((keyword(SAY), colon()), terminated(value, to_user)).map(Form::Say),
        preceded((keyword(ASK), colon()), value).map(Form::Ask),
        preceded(keyword(&["return"]), opt(value)).map(Form::Return),
        preceded((keyword(&["fail with", "fail"]), colon()), value).map(Form::Fail),
        preceded(keyword(&["wait for", "wait"]), (value, unit))
            .map(|(amount, unit_ms)| Form::Sleep { amount, unit_ms }),
        preceded((keyword(&["skip"]), colon(), peek(symbol("\""))), value).map(Form::Skip),
        notify,
        alt((keyword(&["break"]).value(Form::Break), keyword(&["continue"]).value(Form::Continue))),
        end.value(Form::End),
    ))
    .parse_next(input)
}

fn notify(input: &mut Input) -> Result<Form> {
    let channel = preceded(space0, identifier).map(str::to_lowercase);
    let channels = separated(1.., channel, alt((symbol(",").void(), keyword(&["and"]))));
    preceded((keyword(&["notify"]), peek(symbol("\""))), (value, opt(preceded(keyword(&["via"]), channels))))
        .map(|(text, via)| Form::Notify { text, via: via.unwrap_or_default() })
        .parse_next(input)
}

/// `Wait 5s`
fn short_sleep(input: &mut Input) -> Result<Form> {
    let letter = alt((keyword(&["s"]).value(1_000), keyword(&["m"]).value(60_000), keyword(&["h"]).value(3_600_000)));
    preceded(keyword(&["wait for", "wait"]), (digit1.parse_to(), alt((unit, letter))))
        .map(|(amount, unit_ms)| Form::Sleep { amount: Expr::Int(amount), unit_ms })
        .parse_next(input)
}

fn update(input: &mut Input) -> Result<Form> {
    let (variable, mut keys) = (variable(input)?, Vec::new());
    let part = |keys: &[Expr]| match keys {
        [] => Expr::Variable(variable.clone()),
        _ => Expr::Path(Expr::Variable(variable.clone()).into(), keys.iter().cloned().map(Access::Index).collect()),
    };
    let put = |whole: Expr, key: Expr, item: Expr| {
        let arguments = [key, item].map(|value| Argument { name: None, value });
        Expr::Path(whole.into(), vec![Access::Method("put".to_owned(), arguments.into())])
    };
    let changed = loop {
        let combined = |operator, operand| Expr::Chain(part(&keys).into(), vec![(operator, operand)]);
        let change = opt(alt((
            (compound, value).map(|(operator, operand)| combined(operator, operand)),
            delimited(".append(", value, symbol(")")).map(|item| combined(Operator::Add, Expr::List(vec![item]))),
            separated_pair(key, symbol("="), value).map(|(key, item)| put(part(&keys), key, item)),
        )))
        .parse_next(input)?;
        match change {
            Some(changed) => break changed,
            None => keys.push(key.verify(|_| keys.len() < MAX_UPDATE_DEPTH).parse_next(input)?),
        }
    };
    let new = (0..keys.len()).rev().fold(changed, |inner, depth| put(part(&keys[..depth]), keys[depth].clone(), inner));
    Ok(Form::Update { variable, new, keys })
}

fn compound(input: &mut Input) -> Result<Operator> {
    alt((
        symbol("+=").value(Operator::Add),
        symbol("-=").value(Operator::Subtract),
        symbol("*=").value(Operator::Multiply),
        symbol("/=").value(Operator::Divide),
    ))
    .parse_next(input)
}

fn key(input: &mut Input) -> Result<Expr> {
    let field = identifier.map(|name| Expr::Text(vec![Part::Literal(name.to_owned())]));
    alt((delimited('[', value, symbol("]")), preceded('.', field))).parse_next(input)
}

pub(super) fn unit(input: &mut Input) -> Result<u64> {
    alt((
        keyword(&["milliseconds", "millisecond", "ms"]).value(1),
        keyword(&["seconds", "second", "secs", "sec"]).value(1_000),
        keyword(&["minutes", "minute", "mins", "min"]).value(60_000),
        keyword(&["hours", "hour"]).value(3_600_000),
        keyword(&["days", "day"]).value(86_400_000),
        keyword(&["weeks", "week"]).value(604_800_000),
    ))
    .parse_next(input)
}

fn command(text: &str) -> Option<Form> {
    let text = strip_any(text, &["run"])?.trim_start_matches(':').trim_start();
    if let Some((language, fenced)) = text.strip_prefix("```").and_then(|fence| fence.split_once('\n')) {
        let (script, margin) = fenced.strip_suffix("```")?.rsplit_once('\n')?;
        let lines: Vec<&str> = script.lines().map(|line| line.strip_prefix(margin).unwrap_or(line)).collect();
        return (language.trim() == "sh" && margin.trim().is_empty()).then(|| Form::Command(lines.join("\n")));
    }
    let ticks = if text.starts_with("``") { "``" } else { "`" };
    let script = text.strip_prefix(ticks)?.strip_suffix(ticks)?;
    (!script.contains(ticks) && !script.is_empty()).then(|| Form::Command(script.trim().to_owned()))
}

fn words(text: &str) -> Option<Form> {
    let text = strip_any(text, &["say"])?;
    let capitalised = |word: &str| {
        let mut letters = word.trim_end_matches(['!', '?', ',']).chars();
        letters.next().is_some_and(char::is_uppercase)
            && !letters.as_str().is_empty()
            && letters.all(|c| c.is_lowercase() || c == '\'')
    };
    let words: Vec<&str> = text.split_whitespace().collect();
    ((1..=3).contains(&words.len()) && words.iter().all(|word| capitalised(word)))
        .then(|| Form::SayWords(words.join(" ")))
}

fn address(input: &mut Input) -> Result<Form> {
    let asks = alt((keyword(&["tell"]).value(false), keyword(&["ask"]).value(true))).parse_next(input)?;
    let agent = take_till(1.., ['"', '$']).verify(|agent: &str| agent.ends_with(' ')).parse_next(input)?;
    let (agent, text) = (agent.trim().to_owned(), value(input)?);
    Ok(if asks { Form::Consult { agent, question: text } } else { Form::Tell { agent, text } })
}

fn named_call(input: &mut Input) -> Result<Form> {
    let verb = opt((alt((Caseless("call"), Caseless("run"))), space1)).parse_next(input)?;
    let name = take_till(1.., ['(', '"', '$', '`', ',', ';', '{']).parse_next(input)?;
    terminated(call, eof)
        .verify(|arguments: &Option<_>| if arguments.is_some() { !name.ends_with(' ') } else { verb.is_some() })
        .map(|arguments| Form::Call { name: name.to_owned(), arguments })
        .parse_next(input)
}
