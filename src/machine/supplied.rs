//! The variables that the runtime keeps up: `$now`, `$today` and `$memory`.

use jiff::SignedDuration;

use super::agent::Transition;
use super::{Agent, Effect, Event};
use crate::program::{MEMORY, NOW, TODAY, Value};

impl Agent {
    /// Before the agent's first input.
    pub(super) fn recollect(&mut self, Transition { program, settings, .. }: &Transition) {
        self.endow(settings.variables.clone());
        if let Some(memory) = &settings.memory {
            self.memorised = memory.get(&*program[self.address.agent].name).cloned().unwrap_or(Value::dict([]));
            self.endow(vec![(MEMORY.to_owned(), self.memorised.clone())]);
        }
    }

    /// Before each input. A step that assigns one of these names makes it an ordinary variable.
    pub(super) fn tell_time(&mut self, Transition { settings, now, .. }: &Transition) {
        let Some(started) = &settings.started else { return };
        let time = started.saturating_add(SignedDuration::from_millis(i64::try_from(*now).unwrap_or(i64::MAX)));
        let readings = [(NOW, "%FT%T%:z"), (TODAY, "%F")].into_iter().filter(|(name, _)| !self.has_assigned(name));
        self.endow(
            readings.map(|(name, format)| (name.to_owned(), time.strftime(format).to_string().into())).collect(),
        );
    }

    /// After each input. Only the keys that changed are passed on, so runs that overlap keep each other's.
    pub(super) fn memorise(&mut self, transition: &mut Transition) {
        let (Some(memory @ Value::Dict(new)), Value::Dict(old)) = (self.variable(MEMORY), &self.memorised) else {
            return;
        };
        // Identity is only a short cut, since a checkpoint does not keep it.
        if !memory.is(&self.memorised) {
            let changed =
                new.iter().filter(|(key, value)| old.get(*key).is_none_or(|old| !old.is(value) && old != *value));
            let gone = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key, None));
            for (key, value) in changed.map(|(key, value)| (key, Some(value.clone()))).chain(gone) {
                let agent = transition.program[self.address.agent].name.clone();
                transition.effects.push(Effect::Emit(Event::Remembered { agent, key: key.clone(), value }));
            }
            self.memorised = memory.clone();
        }
    }
}
