//! Steps that start with `@Agent`.

use std::collections::BTreeSet;

use super::Lowering;
use crate::program::scope::MAX_PERFORMER_WORDS;
use crate::program::{AgentId, Fork, Named, Op};
use crate::syntax::text::{is_word_character, word};
use crate::syntax::{Diagnostic, Item, Target, name};

impl Lowering<'_> {
    /// Emits `item` if it has an `@Agent`.
    pub(super) fn performed(&mut self, item: &Item) -> bool {
        let text = Target::split(&item.text).map_or(item.text.as_str(), |(_, value)| value);
        let Some((agent, rest)) = text.strip_prefix('@').and_then(|text| self.performer(text)) else { return false };
        let (heading, lead) = (&self.directory.program[agent], &item.text[..item.text.trim_end().len() - text.len()]);
        if heading.is_human || heading.remote.is_some() {
            self.prose_step(&format!("{lead}Have {} do this: {rest}", heading.name), &item.children, false);
            if let Some(Op::Prose(prose)) = self.body.code.last_mut().map(|last| &mut last.op) {
                (prose.duty, prose.uses, prose.names) = (None, vec![Named::Agent(agent)], vec![Named::Agent(agent)]);
            }
            return true;
        }
        let inner = [Item {
            text: format!("{lead}{rest}"),
            span: item.span,
            children: item.children.clone(),
            ..Item::default()
        }];
        let mut names = BTreeSet::new();
        Item::walk(&inner, &mut |item| names.extend(item.text.split('$').skip(1).map(|rest| word(rest).to_owned())));
        let (fork, reads, assigned) = (self.body.code.len(), self.reads.len(), self.assigned.len());
        let (step, start, past) = (self.step, self.label(), self.label());
        self.body.steps[step].text = format!("@{}", heading.name);
        self.emit(Op::Fork { fork: Fork::Performed { start, agent, names }, past });
        let outer = (std::mem::replace(&mut self.agent, agent), self.performer.replace(agent));
        self.apart(step, start, None, |this| {
            this.fill_agents_description();
            this.children(step, &inner, 1)
        });
        (self.agent, self.performer) = outer;
        // A name with no `$` is lent only where an exact step uses it, since in prose it may be mere English.
        if let Op::Fork { fork: Fork::Performed { names, .. }, .. } = &mut self.body.code[fork].op {
            let places = self.reads[reads..]
                .iter()
                .map(|read| &read.place)
                .chain(self.assigned[assigned..].iter().map(|(place, _)| place));
            names.extend(places.map(|place| place.name.clone()));
        }
        self.mark(past);
        true
    }

    /// The agent whose name `text` starts with, and the step after it.
    fn performer<'t>(&mut self, text: &'t str) -> Option<(AgentId, &'t str)> {
        let cuts: Vec<usize> = text.match_indices(' ').take(MAX_PERFORMER_WORDS).map(|(offset, _)| offset).collect();
        let is_name = |&&cut: &&usize| {
            text[..cut].trim_end_matches([',', ':']).ends_with(is_word_character) && !text[..cut].contains(['$', '"'])
        };
        let found = cuts
            .iter()
            .rev()
            .filter(is_name)
            .find_map(|&cut| Some((self.directory.agent(&text[..cut])?, text[cut..].trim())));
        let near = name::nearest(word(text), self.directory.program.agents.iter().map(|agent| &*agent.name));
        if found.is_none() && near.is_some() && !word(text).is_empty() {
            let error = Diagnostic::error(format!("`@{}` is not an agent with a step after it", word(text)));
            self.report(error.suggest(near.map(|near| format!("@{near} …"))));
        }
        found
    }
}
