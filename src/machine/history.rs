//! What an agent remembers of the run so far, as lines for the model to read.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::task::State;
use super::turn::Turn;
use crate::program::Value;

/// Lines past this many times the room for them are dropped unsummarised. Only exact steps, which
/// ask for no summary, and the join of many branches can make so many.
const MAX_BACKLOG: usize = 3;
/// The latest lines are kept whatever their size, since the step in hand depends on them.
const MIN_LINES: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// Of the lines that went before.
    summary: String,
    lines: VecDeque<Line>,
    bytes: usize,
    /// How many lines have left, and how many of those the summary knows nothing of.
    gone: usize,
    dropped: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub text: String,
    /// The large value that `text` gives only the start of.
    pub artifact: Option<String>,
}

impl History {
    fn push(&mut self, line: Line, room: usize) {
        self.bytes += line.text.len();
        self.lines.push_back(line);
        while self.bytes > MAX_BACKLOG * room && self.lines.len() > MIN_LINES {
            self.pop();
            self.dropped += 1;
        }
    }

    fn pop(&mut self) {
        self.bytes -= self.lines.pop_front().map_or(0, |line| line.text.len());
        self.gone += 1;
    }

    pub fn append(&mut self, other: Self, room: usize) {
        other.preface().for_each(|text| self.push(Line { text, artifact: None }, room));
        other.lines.into_iter().for_each(|line| self.push(line, room));
    }

    /// What stands for the lines that have left.
    pub fn preface(&self) -> impl Iterator<Item = String> {
        let summary = (!self.summary.is_empty())
            .then(|| format!("summary of what went before: {}", Value::from(&*self.summary).json()));
        summary.into_iter().chain((self.dropped > 0).then(|| format!("({} earlier lines are left out)", self.dropped)))
    }

    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &Line> + Clone {
        self.lines.iter()
    }

    /// If the lines have outgrown `room`, the preface and the oldest of them, and the mark to give [`Self::condense`].
    /// Half of the room is freed, so that summaries are rare and a provider's cache hits between them.
    pub fn overflow(&self, room: usize) -> Option<(Vec<String>, usize)> {
        let wanted = self.bytes.checked_sub(room + 1).map(|_| room.min(self.bytes - room / 2))?;
        let old = self.lines.iter().take(self.lines.len().saturating_sub(MIN_LINES)).scan(0, |taken, line| {
            (std::mem::replace(taken, *taken + line.text.len()) < wanted).then(|| line.text.clone())
        });
        let old: Vec<String> = old.collect();
        let mark = self.gone + old.len();
        (!old.is_empty()).then(|| (self.preface().chain(old).collect(), mark))
    }

    /// As [`Self::overflow`], but for every line.
    pub fn whole(&self) -> (Vec<String>, usize) {
        (self.preface().chain(self.lines.iter().map(|line| line.text.clone())).collect(), self.gone + self.lines.len())
    }

    pub fn condense(&mut self, mark: usize, summary: String) {
        (self.gone..mark).for_each(|_| self.pop());
        self.summary = summary;
    }
}

impl Turn<'_> {
    /// The bytes of history that a request has room for.
    pub fn room(&self) -> usize {
        self.settings.habits(self.model()).context_bytes
    }

    /// Where what happens now is written.
    pub fn history(&mut self) -> &mut History {
        let is_parallel = self.task.is_parallel();
        self.task.branch.as_mut().filter(|_| is_parallel).map_or(&mut self.agent.history, |branch| &mut branch.history)
    }

    /// Adds a line to the history. Only a model ever reads it.
    pub fn remember(&mut self, line: impl FnOnce() -> String) {
        if self.settings.has_model {
            self.add_line(&line(), None);
        }
    }

    /// Adds a line that ends with `value`. A large one becomes an artifact.
    pub fn remember_value(&mut self, lead: impl FnOnce() -> String, value: &Value) {
        if self.settings.has_model {
            let (shown, artifact) = self.abridge(value);
            self.add_line(&format!("{} {shown}", lead()), artifact);
        }
    }

    fn add_line(&mut self, text: &str, artifact: Option<String>) {
        let place = match &self.task.state {
            State::Waiting(wait) if wait.on.is_timed() => format!("{} s into the wait", wait.elapsed_s(self.now)),
            _ => format!("{} {}", self.program[self.task.frame.playbook].name, self.current().number),
        };
        let room = self.room();
        self.history().push(Line { text: format!("[{place}] {text}"), artifact }, room);
    }
}
