//! The built-in functions.

use std::cmp::Ordering;
use std::sync::Arc;

use super::Failure;
use super::operators::{arithmetic, finite, number, order, overflow, position};
use crate::program::Value::{Bool, Dict, Float, Int, List, Null, Text};
use crate::program::{Expect, Format, Function, Value};
use crate::syntax::Operator;

pub fn apply(function: Function, arguments: &[Value]) -> Result<Value, Failure> {
    let misfit = || {
        let given: Vec<String> = arguments.iter().take(3).map(Value::describe).collect();
        Failure::new(format!("`{}` cannot take {}", function.name(), given.join(" and ")))
            .hint("check what the variable holds at this step")
    };
    let length = |length: usize| i64::try_from(length).map(Int).map_err(|_| overflow());
    Ok(match (function, arguments) {
        (Function::Len, [Text(text)]) => length(text.chars().count())?,
        (Function::Len, [List(items)]) => length(items.len())?,
        (Function::Len, [Dict(entries)]) => length(entries.len())?,
        (Function::Str, [value]) => Value::from(value.to_string()).bounded()?,
        (Function::Int | Function::Float, [Text(text)]) => {
            apply(function, &[Expect::Number.read(text).ok_or_else(misfit)?])?
        }
        (Function::Int, [Bool(flag)]) => Int(i64::from(*flag)),
        (Function::Int | Function::Round, [Int(number)]) => Int(*number),
        (Function::Int, [Float(number)]) => whole(number.trunc())?,
        (Function::Float, [value]) => Float(value.as_number().ok_or_else(misfit)?),
        (Function::Abs, [Int(number)]) => Int(number.checked_abs().ok_or_else(overflow)?),
        (Function::Abs, [Float(number)]) => Float(number.abs()),
        (Function::Round, [Float(number)]) => whole(number.round_ties_even())?,
        (Function::Round, [Int(number), Int(0..)]) => Int(*number),
        (Function::Round, [Float(number), Int(places @ 0..=17)]) => {
            finite(format!("{number:.*}", *places as usize).parse().map_err(|_| misfit())?)?
        }
        (Function::Min | Function::Max, _) => {
            let items = if let [List(items)] = arguments { items.as_slice() } else { arguments };
            let better = if function == Function::Min { Ordering::Less } else { Ordering::Greater };
            let best = items.iter().try_fold(items.first().ok_or_else(misfit)?, |best, item| {
                order(item, best).map(|found| if found == better { item } else { best })
            });
            best?.clone()
        }
        (Function::Sum, [List(items)]) => {
            items.iter().try_fold(Int(0), |sum, item| arithmetic(Operator::Add, &sum, item))?
        }
        (Function::Sorted, [List(items)]) => sorted(items)?,
        (Function::Range, [Int(end)]) => range(0, *end)?,
        (Function::Range, [Int(start), Int(end)]) => range(*start, *end)?,
        (Function::Lower, [Text(text)]) => text.to_lowercase().into(),
        (Function::Upper, [Text(text)]) => text.to_uppercase().into(),
        (Function::Strip, [Text(text)]) => text.trim().into(),
        (Function::Split, [Text(text)]) => text.split_whitespace().map(Value::from).collect::<Value>().bounded()?,
        (Function::Split, [Text(text), Text(mark)]) if !mark.is_empty() => {
            text.split(&**mark).map(Value::from).collect::<Value>().bounded()?
        }
        (Function::Join, [Text(mark), List(items)] | [List(items), Text(mark)]) => {
            within_limit(mark.len(), items.len())?;
            Value::from(items.iter().map(Value::to_string).collect::<Vec<_>>().join(mark)).bounded()?
        }
        (Function::Replace, [Text(text), Text(old), Text(new)]) => {
            within_limit(new.len(), text.matches(&**old).count())?;
            Value::from(text.replace(&**old, new)).bounded()?
        }
        (Function::StartsWith, [Text(text), Text(start)]) => Bool(text.starts_with(&**start)),
        (Function::EndsWith, [Text(text), Text(end)]) => Bool(text.ends_with(&**end)),
        (Function::Keys, [Dict(entries)]) => entries.keys().map(|key| Value::from(key.as_str())).collect(),
        (Function::Values, [Dict(entries)]) => entries.values().cloned().collect(),
        (Function::Get, [Dict(entries), key, fallback @ ..]) => {
            entries.get(&key.to_string()).or(fallback.first()).cloned().unwrap_or(Null)
        }
        (Function::Put, [Dict(entries), key, item]) => {
            let mut entries = entries.clone();
            Arc::make_mut(&mut entries).insert(key.to_string(), item.clone());
            Dict(entries).bounded()?
        }
        (Function::Put, [whole @ List(items), Int(index), item]) => {
            let mut items = items.clone();
            let position = position(whole, items.len(), *index)?;
            Arc::make_mut(&mut items)[position] = item.clone();
            List(items).bounded()?
        }
        _ => return Err(misfit()),
    })
}

pub fn format(value: &Value, Format { grouped, decimals, percent }: Format) -> Result<String, Failure> {
    let number = number(value)? * if percent { 100.0 } else { 1.0 };
    let mut text = decimals.map_or_else(|| value.to_string(), |decimals| format!("{number:.*}", usize::from(decimals)));
    if grouped {
        let digits = usize::from(text.starts_with('-'))..text.find(['.', 'e']).unwrap_or(text.len());
        (digits.start + 1..=digits.end).rev().step_by(3).skip(1).for_each(|offset| text.insert(offset, ','));
    }
    Ok(text + if percent { "%" } else { "" })
}

fn whole(number: f64) -> Result<Value, Failure> {
    (number.abs() < i64::MAX as f64).then_some(Int(number as i64)).ok_or_else(overflow)
}

/// Refuses a result before it is built.
fn within_limit(bytes: usize, times: usize) -> Result<(), Failure> {
    if bytes.saturating_mul(times) > Value::MAX_BYTES { Err(Value::too_large().into()) } else { Ok(()) }
}

fn range(start: i64, end: i64) -> Result<Value, Failure> {
    within_limit(size_of::<i64>(), usize::try_from(end.saturating_sub(start)).unwrap_or(0))?;
    Ok((start..end).map(Int).collect())
}

fn sorted(items: &[Value]) -> Result<Value, Failure> {
    items.iter().try_for_each(|item| order(&items[0], item).map(drop))?;
    let mut items = items.to_vec();
    // Mixed numbers are all compared as floats, so that the order is total.
    let mixed = items.iter().any(|item| matches!(item, Float(_)));
    items.sort_by(|left, right| match left.as_number().zip(right.as_number()).filter(|_| mixed) {
        Some((left, right)) => left.total_cmp(&right),
        None => order(left, right).unwrap_or(Ordering::Equal),
    });
    Ok(items.into_iter().collect())
}
