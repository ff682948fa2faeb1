//! The data in a request: the history, artifacts and variables, each within its room.

use crate::machine::artifact::abridged;
use crate::machine::turn::Turn;
use crate::program::{CURRENT_MEETING, SHARED_STATE};
use crate::syntax::text::is_word_character;

/// The share of the history's room that is for all variables which the steps in hand do not name, and for each.
const ASIDES_SHARE: usize = 4;
const ASIDE_SHARE: usize = 32;
const MAX_UNSHOWN: usize = 50;
const MIN_ASIDE_BYTES: usize = 400;

#[derive(Default)]
pub struct Data {
    pub lines: Vec<String>,
    /// Something is shown only in part, or by its name.
    is_partial: bool,
}

impl Turn<'_> {
    pub(super) fn has_unseen_data(&self, step: &str) -> bool {
        self.data(&[step]).is_partial
    }

    /// What to show for steps with these `texts`.
    pub(super) fn data(&self, texts: &[&str]) -> Data {
        let lines = self.agent.history.lines().chain(self.task.branch.iter().flat_map(|branch| branch.lines()));
        let mut data = Data::default();
        data.lines.extend(self.agent.history.preface().chain(lines.clone().map(|line| line.text.clone())));
        data.lines.extend(self.task.branch.iter().flat_map(|branch| branch.history.preface()));
        self.add_artifacts(&mut data, lines.rev().filter_map(|line| line.artifact.as_deref()));
        self.add_variables(&mut data, texts);
        data
    }

    /// What the model has loaded and, in the room that leaves, the latest large values in full.
    fn add_artifacts<'n>(&self, data: &mut Data, latest: impl Iterator<Item = &'n str>) {
        let (artifacts, loaded) = (&self.agent.artifacts, &self.task.frame.progress.loaded);
        let mut room = self.room().saturating_sub(loaded.iter().map(String::len).sum());
        for (name, value) in latest.filter_map(|name| Some((name, artifacts.get(name)?))) {
            let json = (room > MIN_ASIDE_BYTES).then(|| value.json());
            data.is_partial |= json.as_ref().is_none_or(|json| json.len() > room);
            if let Some(json) = json {
                data.lines.push(format!("artifact \"{name}\" = {}", abridged(name, &json, room)));
                room = room.saturating_sub(json.len());
            }
        }
        data.lines.extend(loaded.iter().cloned());
        let mut room = self.room() / ASIDES_SHARE;
        for line in artifacts.listing() {
            data.is_partial = true;
            let Some(left) = room.checked_sub(line.len()) else { break };
            data.lines.push(line);
            room = left;
        }
    }

    /// Those that a step names are shown whole, since its author asked for that.
    fn add_variables(&self, data: &mut Data, texts: &[&str]) {
        let (mut room, each) = (self.room() / ASIDES_SHARE, (self.room() / ASIDE_SHARE).max(MIN_ASIDE_BYTES));
        let (mut lines, mut unshown) = (Vec::new(), Vec::new());
        // The newest get the room first.
        for (name, value) in self.agent.visible(self.task).collect::<Vec<_>>().into_iter().rev() {
            let is_placeholder = name.starts_with('{');
            let is_named = is_placeholder
                || [CURRENT_MEETING, SHARED_STATE].contains(&name)
                || texts.iter().any(|text| text.split(|c| !is_word_character(c)).any(|word| word == name));
            if is_named {
                lines.push(format!("{}{name} = {}", if is_placeholder { "" } else { "$" }, value.json()));
            } else if room > 0 {
                let json = value.json();
                data.is_partial |= json.len() > each;
                room = room.saturating_sub(name.len() + json.len().min(each));
                lines.push(format!("${name} = {}", abridged(name, &json, each)));
            } else if unshown.len() < MAX_UNSHOWN {
                unshown.push(name);
            }
        }
        data.is_partial |= !unshown.is_empty();
        data.lines
            .extend((!unshown.is_empty()).then(|| format!("artifacts that are not shown: {}", unshown.join(", "))));
        data.lines.extend(lines.into_iter().rev());
    }
}
