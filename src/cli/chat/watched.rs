//! A console whose events are looked at before they are shown.

use std::io;

use crate::cli::console::Console;
use crate::machine::{Ending, Event, Prompt};
use crate::runtime::Person;

pub struct Watched<F> {
    console: Console,
    /// How the run ends when the input does, if it is not to park.
    at_end: Option<Ending>,
    watch: F,
}

impl<F: FnMut(&Event)> Watched<F> {
    pub fn new(console: Console, at_end: Option<Ending>, watch: F) -> Self {
        Self { console, at_end, watch }
    }
}

impl<F: FnMut(&Event)> Person for Watched<F> {
    fn observe(&mut self, event: &Event) -> io::Result<()> {
        (self.watch)(event);
        self.console.observe(event)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.console.flush()
    }

    fn previews(&self) -> bool {
        self.console.previews()
    }

    fn preview(&mut self, agent: &str, texts: &[String]) -> io::Result<()> {
        self.console.preview(agent, texts)
    }

    fn listen(&mut self, prompt: Option<Prompt>) {
        self.console.listen(prompt);
    }

    async fn typed(&mut self) -> Result<Option<String>, Ending> {
        match (self.console.typed().await?, &self.at_end) {
            (None, Some(ending)) => Err(ending.clone()),
            (line, _) => Ok(line),
        }
    }
}
