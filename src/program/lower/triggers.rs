//! A playbook's triggers, with their names looked up.

use super::Lowering;
use crate::program::directory::Lookup;
use crate::program::scope::dollars;
use crate::program::trigger::Sort;
use crate::program::{EVENT, Place, PlaybookId, Trigger, When};
use crate::syntax::text::unpunctuated;
use crate::syntax::{Diagnostic, Item, expression};

impl Lowering<'_> {
    /// `None` if `item` is not one that interrupts its agent.
    pub fn trigger(&mut self, playbook: PlaybookId, item: &Item) -> Option<Trigger> {
        let when = self.when(item).unwrap_or_else(|diagnostic| {
            self.diagnostics.push(diagnostic.at(item.span));
            None
        })?;
        let mut parts = Vec::new();
        Item::walk(std::slice::from_ref(item), &mut |item| parts.push(item.text.as_str()));
        Some(Trigger { playbook, text: parts.join("; "), span: item.span, when })
    }

    fn when(&self, item: &Item) -> Result<Option<When>, Box<Diagnostic>> {
        let never = |reason: &str| Diagnostic::warning(format!("this trigger can never fire: {reason}"));
        let callee = |name| match self.directory.lookup(self.agent, name) {
            Lookup::Found(callee) => Ok(callee),
            Lookup::Refused(error) => Err(error),
            Lookup::Unknown => Err(self.directory.unknown(self.agent, name).into()),
        };
        let condition = match Sort::read(unpunctuated(&item.text)) {
            Sort::Start | Sort::Purpose | Sort::Schedule | Sort::Webhook | Sort::Event(_) => return Ok(None),
            Sort::End => return Ok(Some(When::End)),
            Sort::Before(name) => return Ok(Some(When::Before(callee(name)?))),
            Sort::After(name) => return Ok(Some(When::After(callee(name)?))),
            Sort::Condition(condition) => condition,
        };
        let places: Vec<Place> =
            dollars(condition).map(|(name, _)| Place { name: name.to_owned(), local: false }).collect();
        if !places.is_empty() && places.iter().all(|place| place.name == EVENT) && !self.scope.is_assigned(EVENT) {
            return Ok(None);
        }
        if places.is_empty() || self.wording(condition).is_about_the_user() {
            return Ok(Some(When::Heard));
        }
        let has_python = !self.directory.program[self.agent].fences.is_empty();
        if !has_python && !places.iter().any(|place| self.scope.is_provided(place)) {
            let warning = never(&format!("no step of this agent sets `${}`", places[0].name));
            return Err(warning
                .hint("name a variable that one sets")
                .suggest(self.scope.nearest(&places[0].name))
                .into());
        }
        let mut resolver = self.resolver();
        let term = expression(condition).filter(|_| item.children.is_empty()).and_then(|expr| resolver.term(&expr));
        let is_plain = resolver.findings.calls.is_empty() && resolver.findings.faults.is_empty();
        Ok(Some(When::Assigned(places, term.filter(|_| is_plain))))
    }
}
