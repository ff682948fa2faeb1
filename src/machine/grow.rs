//! Adding to a variable's list or dict in place, so that a loop which builds one takes linear time.

use std::sync::Arc;

use super::Failure;
use super::eval::Stop;
use super::turn::Turn;
use crate::program::{Function, Place, Term, Value};
use crate::syntax::Operator;

/// About how much a value may grow between two checks of its whole size.
const BYTES_BETWEEN_CHECKS: usize = Value::MAX_BYTES / 16;

impl Turn<'_> {
    /// The value of `term`, if it is `place + [item]` or `put(place, key, item)`. The variable is
    /// left empty, for the caller to assign.
    pub fn grow(&mut self, place: &Place, term: &Term) -> Result<Option<Value>, Stop> {
        let (old, key, item) = match term {
            Term::Chain(old, rest) => match &rest[..] {
                [(Operator::Add, Term::List(items))] if items.len() == 1 => (&**old, None, &items[0]),
                _ => return Ok(None),
            },
            Term::Apply(Function::Put, arguments) => (&arguments[0], Some(&arguments[1]), &arguments[2]),
            _ => return Ok(None),
        };
        if !matches!(old, Term::Read(read) if read == place) {
            return Ok(None);
        }
        let mut evaluation = self.evaluation();
        let mut whole = evaluation.value(old)?;
        if !matches!((&whole, key), (Value::List(_), None) | (Value::Dict(_), Some(_))) {
            return Ok(None);
        }
        let key = key.map(|key| evaluation.value(key)).transpose()?.unwrap_or_default().to_string();
        let item = evaluation.value(item)?;
        let bytes = key.len() + Value::from_iter([item.clone()]).size().ok_or_else(Value::too_large)?;
        // With these references gone, nothing is copied unless another variable shares the value.
        self.task.frame.progress.log.clear();
        self.task.frame.last = Value::Null;
        self.store(place, Value::Null);
        let length = match &mut whole {
            Value::List(items) => {
                Arc::make_mut(items).push(item);
                items.len()
            }
            Value::Dict(entries) => Arc::make_mut(entries).insert_full(key, item).0 + 1,
            _ => 0,
        };
        if length.is_multiple_of((BYTES_BETWEEN_CHECKS / bytes).max(1)) {
            whole = whole.bounded().map_err(|error| Failure::from(error).fatal())?;
        }
        Ok(Some(whole))
    }
}
