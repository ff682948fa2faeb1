//! What an agent remembers of the run so far, as lines for the model to read.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

const MAX_BYTES: usize = 64 * 1024;
/// The latest lines are kept whatever their size, since the step in hand depends on them.
const MIN_LINES: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    lines: VecDeque<String>,
    bytes: usize,
    forgotten: usize,
}

impl History {
    pub fn push(&mut self, line: String) {
        self.bytes += line.len();
        self.lines.push_back(line);
        while self.bytes > MAX_BYTES && self.lines.len() > MIN_LINES {
            self.bytes -= self.lines.pop_front().map_or(0, |line| line.len());
            self.forgotten += 1;
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        let gap = (self.forgotten > 0).then(|| format!("({} earlier lines are left out)", self.forgotten));
        gap.into_iter().chain(self.lines.iter().cloned())
    }
}
