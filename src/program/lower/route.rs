//! `Go back to`, and where a step goes on failure.

use super::Lowering;
use crate::program::{Label, Op, Place, Term, Value};
use crate::syntax::text::strip_any;
use crate::syntax::{Back, Diagnostic, Item, Setting, name};

const DEFAULT_ATTEMPTS: u32 = 5;
const MAX_ATTEMPTS: u32 = 50;

/// A step that can be gone back to: this one, one around it, or an earlier sibling of those.
pub(super) struct Earlier {
    step: usize,
    title: Option<String>,
    start: Label,
    /// How many loops over items are open at its start.
    loops: usize,
    attempts: Option<u32>,
}

impl Lowering<'_> {
    /// Makes the step that has just begun one that can be gone back to.
    pub(super) fn offer_return(&mut self, item: &Item) {
        let attempts = item
            .settings
            .iter()
            .find_map(|setting| if let Setting::Attempts(count) = setting { Some(*count) } else { None });
        if attempts.is_some_and(|count| !(1..=MAX_ATTEMPTS).contains(&count)) {
            self.report(
                Diagnostic::error("this number of attempts is out of range").hint(format!("allow 1 to {MAX_ATTEMPTS}")),
            );
        }
        let start = self.label();
        self.mark(start);
        self.earlier.push(Earlier {
            step: self.step,
            title: item.title.clone(),
            start,
            loops: self.item_loops,
            attempts,
        });
    }

    /// "Go back to the main menu" does not.
    pub(super) fn means_a_step(&self, Back { target, times }: &Back) -> bool {
        times.is_some() || strip_any(target, &["step"]).is_some() || self.nearest_title(target).is_some()
    }

    fn nearest_title(&self, target: &str) -> Option<&str> {
        name::nearest(target, self.earlier.iter().filter_map(|earlier| earlier.title.as_deref()))
    }

    pub(super) fn go_back(&mut self, Back { target, times }: &Back) {
        let number = strip_any(target, &["step"]);
        let fits = |earlier: &&Earlier| {
            number == Some(&*self.body.steps[earlier.step].number)
                || earlier.title.as_ref().is_some_and(|title| name::key(title) == name::key(target))
        };
        let Some(&Earlier { step, start, loops, attempts, .. }) = self.earlier.iter().rfind(fits) else {
            let error = Diagnostic::error(format!("there is no `{target}` to go back to"))
                .hint("name an earlier step that is not inside another block, as `step 2` or by its `**Title.**`, with the dot")
                .suggest(self.nearest_title(target));
            self.report(error);
            return self.emit(Op::Pass);
        };
        let asked = times.map(|times| times.saturating_add(1));
        let own = self.earlier.iter().rfind(|own| own.step == self.step).and_then(|own| own.attempts);
        let attempts = attempts.into_iter().chain(asked).chain(own).min().unwrap_or(DEFAULT_ATTEMPTS);
        self.emit(Op::Back { to: start, step, loops, attempts });
    }

    /// Emits the route of `step`, which has just been lowered with its sub-steps.
    pub(super) fn route(&mut self, step: usize, item: &Item) {
        let Some(route) =
            item.settings.iter().rfind(|setting| !matches!(setting, Setting::Attempts(_) | Setting::Approval))
        else {
            return;
        };
        if *route == Setting::Halt {
            return;
        }
        let (rescue, past) = (self.label(), self.label());
        for covered in
            self.body.steps[step..].iter_mut().filter(|covered| covered.rescue.is_none() && covered.forks == self.forks)
        {
            (covered.rescue, covered.is_routed) = (Some(rescue), true);
        }
        self.emit_for(step, Op::Evaluate { term: Term::Constant(Value::Null), into: Some(Place::error()) });
        self.emit(Op::Jump(past));
        self.mark(rescue);
        match route {
            Setting::Back(back) => self.go_back(back),
            _ => self.emit(Op::Recover { loops: self.item_loops }),
        }
        self.mark(past);
    }
}
