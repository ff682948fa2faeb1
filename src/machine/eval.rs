//! The evaluation of terms.

use indexmap::IndexMap;

use super::turn::Turn;
use super::{Failure, functions, operators};
use crate::program::{Callee, Piece, Place, Term, Value};
use crate::syntax::Operator;

/// Why an instruction cannot finish yet.
pub enum Stop {
    /// With the value that names the agent to call, if one does.
    Call(Option<Value>, Callee, Box<IndexMap<String, Value>>),
    Unset(Place),
    Failed(Failure),
}

impl<T: Into<Failure>> From<T> for Stop {
    fn from(failure: T) -> Self {
        Self::Failed(failure.into())
    }
}

/// One pass over the expressions of the instruction in hand.
pub struct Evaluation<'t, 'a> {
    turn: &'t mut Turn<'a>,
    /// How much of the instruction's log this pass has used.
    replayed: usize,
}

impl<'a> Turn<'a> {
    pub fn evaluation(&mut self) -> Evaluation<'_, 'a> {
        Evaluation { turn: self, replayed: 0 }
    }

    pub fn value(&mut self, term: &Term) -> Result<Value, Stop> {
        self.evaluation().value(term)
    }
}

impl Evaluation<'_, '_> {
    pub fn value(&mut self, term: &Term) -> Result<Value, Stop> {
        let value = self.work_out(term)?;
        self.turn.effort += match &value {
            Value::Text(text) => text.len() / 1_024,
            Value::List(items) => items.len() / 64,
            Value::Dict(entries) => entries.len() / 16,
            _ => 0,
        };
        Ok(value)
    }

    fn work_out(&mut self, term: &Term) -> Result<Value, Stop> {
        Ok(match term {
            Term::Constant(value) => value.clone(),
            Term::Text(pieces) => self.text(pieces, Value::to_string)?.into(),
            Term::List(items) => self.values(items)?.into_iter().collect::<Value>().bounded()?,
            Term::Dict(entries) => {
                let entry = |(key, value): &(Term, Term)| Ok((self.value(key)?.to_string(), self.value(value)?));
                entries.iter().map(entry).collect::<Result<Value, Stop>>()?.bounded()?
            }
            Term::Read(place) => self.read(place)?,
            Term::Call(call) => {
                let on = call.on.as_ref().map(|on| self.value(on)).transpose()?;
                let argument = |(name, term): &(String, Term)| Ok((name.clone(), self.value(term)?));
                let arguments = call.arguments.iter().map(argument).collect::<Result<_, Stop>>()?;
                self.replay().ok_or_else(|| Stop::Call(on, call.callee.clone(), Box::new(arguments)))?
            }
            Term::Apply(function, arguments) => functions::apply(*function, &self.values(arguments)?)?,
            Term::Index(base, keys) => {
                let is_error = matches!(&**base, Term::Read(place) if place.is_error());
                let base = self.value(base)?;
                // `If $error.message == "…"` is simply false after a step that succeeded.
                if is_error && base == Value::Null {
                    return Ok(if self.value(&keys[0])? == "exit_code".into() { Value::Int(0) } else { "".into() });
                }
                keys.iter().try_fold(base, |value, key| Ok::<_, Stop>(operators::index(&value, &self.value(key)?)?))?
            }
            Term::Not(operand) => Value::Bool(!self.value(operand)?.is_truthy()),
            Term::Negate(operand) => operators::arithmetic(Operator::Subtract, &Value::Int(0), &self.value(operand)?)?,
            Term::Chain(first, rest) => self.chain(first, rest)?,
        })
    }

    fn values(&mut self, terms: &[Term]) -> Result<Vec<Value>, Stop> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    fn chain(&mut self, first: &Term, rest: &[(Operator, Term)]) -> Result<Value, Stop> {
        let mut left = self.value(first)?;
        for (operator, operand) in rest {
            if operator.is_logical() && left.is_truthy() == (*operator == Operator::Or) {
                return Ok(left);
            }
            let right = self.value(operand)?;
            if operator.is_comparison() && !operators::compare(*operator, &left, &right)? {
                return Ok(Value::Bool(false));
            }
            left = if operator.is_arithmetic() { operators::arithmetic(*operator, &left, &right)? } else { right };
        }
        Ok(if rest[0].0.is_comparison() { Value::Bool(true) } else { left })
    }

    /// Fills in `pieces`, writing each value with `show`.
    pub fn text(&mut self, pieces: &[Piece], show: fn(&Value) -> String) -> Result<String, Stop> {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Literal(literal) => text += literal,
                Piece::Filled { term, format: None } => text += &show(&self.value(term)?),
                Piece::Filled { term, format: Some(format) } => {
                    text += &functions::format(&self.value(term)?, *format)?
                }
                Piece::Dotted { place, fields } => {
                    let (mut value, mut fields) = (self.read(place)?, fields.as_slice());
                    while let (Value::Dict(entries), [field, rest @ ..]) = (&value, fields)
                        && let Some(inner) = entries.get(field)
                    {
                        (value, fields) = (inner.clone(), rest);
                    }
                    text += &fields.iter().fold(show(&value), |text, field| text + "." + field);
                }
            }
            if text.len() > Value::MAX_BYTES {
                return Err(Value::too_large().into());
            }
        }
        Ok(text)
    }

    /// The next value in the log, if an earlier pass came this far.
    pub fn replay(&mut self) -> Option<Value> {
        let value = self.turn.task.frame.progress.log.get(self.replayed)?;
        self.replayed += 1;
        Some(value.clone())
    }

    fn read(&mut self, place: &Place) -> Result<Value, Stop> {
        if let Some(value) = self.replay() {
            return Ok(value);
        }
        self.turn.borrow(place);
        let value = self.turn.agent.read(self.turn.task, place).cloned();
        let value = value.or(place.is_error().then_some(Value::Null)).ok_or_else(|| Stop::Unset(place.clone()))?;
        self.turn.task.frame.progress.log.push(value.clone());
        self.replayed += 1;
        Ok(value)
    }
}
