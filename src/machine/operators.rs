//! Operators on values. They follow Python, but mixing text with numbers is always an error.

use std::cmp::Ordering;

use super::Failure;
use crate::program::Value;
use crate::syntax::{Operator, name};

const CONVERT: &str =
    "convert one side with `int`, `float` or `str`, or give the variable a type, as in `$n:int = Ask \"…\"`";

pub fn number(value: &Value) -> Result<f64, Failure> {
    value
        .as_number()
        .ok_or_else(|| Failure::new(format!("expected a number, but this is {}", value.describe())).hint(CONVERT))
}

pub fn overflow() -> Failure {
    Failure::new("this number is too large").hint("whole numbers have 64 bits; for more range, use `float`")
}

pub fn finite(number: f64) -> Result<Value, Failure> {
    number.is_finite().then_some(Value::Float(number)).ok_or_else(overflow)
}

pub fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Result<Value, Failure> {
    use Operator::{Add, Divide, FloorDivide, Multiply, Remainder, Subtract};
    if matches!(operator, Divide | FloorDivide | Remainder) && right.as_number() == Some(0.0) {
        return Err(Failure::new("division by zero").hint("check the divisor with an `If` first"));
    }
    match (operator, left, right) {
        (Add, Value::Text(left), Value::Text(right)) => Ok(Value::from(format!("{left}{right}")).bounded()?),
        (Add, Value::List(left), Value::List(right)) => {
            Ok(left.iter().chain(right.iter()).cloned().collect::<Value>().bounded()?)
        }
        (Multiply, Value::Text(text), Value::Int(times)) if text.trim().parse::<f64>().is_err() => {
            let times = usize::try_from(*times).unwrap_or(0);
            let fits = text.len().saturating_mul(times) <= Value::MAX_BYTES;
            Ok(fits.then(|| text.repeat(times).into()).ok_or_else(Value::too_large)?)
        }
        (_, &Value::Int(left), &Value::Int(right)) if operator != Divide => {
            // Python rounds a quotient down, where Rust rounds it toward zero.
            let behind = |remainder: i64| remainder != 0 && (remainder < 0) != (right < 0);
            match operator {
                Add => left.checked_add(right),
                Subtract => left.checked_sub(right),
                Multiply => left.checked_mul(right),
                FloorDivide => left.checked_div(right).map(|quotient| quotient - i64::from(behind(left % right))),
                _ => Some(left.wrapping_rem(right))
                    .map(|remainder| if behind(remainder) { remainder + right } else { remainder }),
            }
            .map(Value::Int)
            .ok_or_else(overflow)
        }
        _ => {
            let (Some(a), Some(b)) = (left.as_number(), right.as_number()) else {
                return Err(Failure::new(format!(
                    "cannot do arithmetic with {} and {}",
                    left.describe(),
                    right.describe()
                ))
                .hint(CONVERT));
            };
            finite(match operator {
                Add => a + b,
                Subtract => a - b,
                Multiply => a * b,
                Divide => a / b,
                FloorDivide => (a / b).floor(),
                _ => a - b * (a / b).floor(),
            })
        }
    }
}

pub fn compare(operator: Operator, left: &Value, right: &Value) -> Result<bool, Failure> {
    Ok(match operator {
        Operator::Equal | Operator::NotEqual if is_mixed(left, right) => return Err(incomparable(left, right)),
        Operator::Equal => equal(left, right),
        Operator::NotEqual => !equal(left, right),
        Operator::In => contains(right, left)?,
        Operator::NotIn => !contains(right, left)?,
        Operator::Less => order(left, right)?.is_lt(),
        Operator::LessOrEqual => order(left, right)?.is_le(),
        Operator::Greater => order(left, right)?.is_gt(),
        _ => order(left, right)?.is_ge(),
    })
}

fn is_mixed(left: &Value, right: &Value) -> bool {
    let scalar = |value: &Value| matches!(value, Value::Int(_) | Value::Float(_) | Value::Bool(_));
    matches!((left, right), (Value::Text(_), other) | (other, Value::Text(_)) if scalar(other))
}

fn incomparable(left: &Value, right: &Value) -> Failure {
    Failure::new(format!("cannot compare {} with {}", left.describe(), right.describe())).hint(CONVERT)
}

fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::List(left), Value::List(right)) => {
            left.len() == right.len() && left.iter().zip(right.iter()).all(|(left, right)| equal(left, right))
        }
        (Value::Dict(left), Value::Dict(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, left)| right.get(key).is_some_and(|right| equal(left, right)))
        }
        (Value::Int(_), Value::Float(_)) | (Value::Float(_), Value::Int(_)) => left.as_number() == right.as_number(),
        _ => left == right,
    }
}

pub fn order(left: &Value, right: &Value) -> Result<Ordering, Failure> {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
        (Value::Text(left), Value::Text(right)) => Some(left.cmp(right)),
        _ => left.as_number().zip(right.as_number()).and_then(|(left, right)| left.partial_cmp(&right)),
    }
    .ok_or_else(|| incomparable(left, right))
}

fn contains(whole: &Value, part: &Value) -> Result<bool, Failure> {
    match (whole, part) {
        (Value::Text(whole), Value::Text(part)) => Ok(whole.contains(&**part)),
        (Value::Dict(entries), _) => Ok(entries.contains_key(&part.to_string())),
        (Value::List(items), _) if !items.is_empty() && items.iter().all(|item| is_mixed(item, part)) => {
            Err(incomparable(part, &items[0]))
        }
        (Value::List(items), _) => Ok(items.iter().any(|item| equal(item, part))),
        _ => Err(Failure::new(format!("cannot look for {} in {}", part.describe(), whole.describe()))
            .hint("`in` looks in a list, a dict or text")),
    }
}

/// The offset that `index` stands for in `whole`, which has `length` items.
pub fn position(whole: &Value, length: usize, index: i64) -> Result<usize, Failure> {
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    let position = if index < 0 { length.checked_sub(distance) } else { Some(distance) };
    position.filter(|position| *position < length).ok_or_else(|| {
        Failure::new(format!("there is no item {index} in {}", whole.describe()))
            .hint(format!("its length is {length}, and items count from 0"))
    })
}

pub fn index(whole: &Value, key: &Value) -> Result<Value, Failure> {
    let position = |length, index| position(whole, length, index);
    match (whole, key) {
        (Value::List(items), &Value::Int(index)) => Ok(items[position(items.len(), index)?].clone()),
        (Value::Text(text), &Value::Int(index)) => {
            Ok(text.chars().skip(position(text.chars().count(), index)?).take(1).collect::<String>().into())
        }
        (Value::Dict(entries), _) => entries.get(&key.to_string()).cloned().ok_or_else(|| {
            let near = name::nearest(&key.to_string(), entries.keys().map(String::as_str));
            let hint = near.map_or_else(
                || "use `get` for a key that may be absent".to_owned(),
                |near| format!("did you mean `{near}`?"),
            );
            Failure::new(format!("there is no key {} in {}", key.json(), whole.describe())).hint(hint)
        }),
        _ => Err(Failure::new(format!("cannot look up {} in {}", key.json(), whole.describe()))
            .hint("a dict has keys, and a list has numbered items")),
    }
}
