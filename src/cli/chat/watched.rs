//! A console whose events are looked at before they are shown.

use std::io;

use crate::cli::console::Console;
use crate::machine::{Ending, Event, Prompt, Status};
use crate::runtime::Person;

pub struct Watched<F> {
    console: Console,
    /// In a chat, the end of input ends the run, and Ctrl-C only drops the line or denies the call.
    is_chat: bool,
    prompt: Option<Prompt>,
    watch: F,
}

impl<F: FnMut(&Event)> Watched<F> {
    pub fn new(console: Console, is_chat: bool, watch: F) -> Self {
        Self { console, is_chat, prompt: None, watch }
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
        self.prompt = prompt;
        self.console.listen(prompt);
    }

    async fn typed(&mut self) -> Result<Option<String>, Ending> {
        loop {
            return match self.console.typed().await {
                line if !self.is_chat => line,
                Ok(None) => Err(Ending::DONE),
                Err(ending) if ending.status != Status::Interrupted => Err(ending),
                Err(_) if self.prompt == Some(Prompt::Approval) => Ok(Some("no".to_owned())),
                Err(_) => continue,
                line => line,
            };
        }
    }
}
