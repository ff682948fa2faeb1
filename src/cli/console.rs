//! The person at this process's stdin and stdout, whatever those are.

use std::io::{self, IsTerminal};

use super::arguments::View;
use super::editor::Names;
use super::piped::Piped;
use super::terminal::Terminal;
use crate::host::Audience;
use crate::host::remark::Remarks;
use crate::machine::{Ending, Event, Prompt};
use crate::runtime::Person;

pub enum Console {
    Terminal(Box<Terminal>),
    Piped(Piped),
}

impl View {
    pub fn audience(&self) -> Audience {
        match (self.non_interactive, io::stdin().is_terminal() && io::stderr().is_terminal()) {
            (true, _) => Audience::Nobody,
            (false, false) => Audience::Input,
            (false, true) => Audience::Person,
        }
    }

    /// On a terminal, `$` completes `names`.
    pub fn console(&self, names: Option<Names>) -> Console {
        let is_capable = io::stdout().is_terminal() && std::env::var("TERM").as_deref() != Ok("dumb");
        let remarks = Remarks::new(!self.quiet, self.snoop);
        if self.audience() == Audience::Person && is_capable && !self.json {
            Console::Terminal(Terminal::new(remarks, self.stream, names).into())
        } else {
            Console::Piped(Piped::new(remarks, self.json))
        }
    }
}

impl Person for Console {
    fn observe(&mut self, event: &Event) -> io::Result<()> {
        match self {
            Self::Terminal(terminal) => terminal.observe(event),
            Self::Piped(piped) => piped.observe(event),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Terminal(terminal) => terminal.flush(),
            Self::Piped(piped) => piped.flush(),
        }
    }

    fn previews(&self) -> bool {
        matches!(self, Self::Terminal(_))
    }

    fn preview(&mut self, agent: &str, texts: &[String]) -> io::Result<()> {
        if let Self::Terminal(terminal) = self { terminal.preview(agent, texts) } else { Ok(()) }
    }

    fn listen(&mut self, prompt: Option<Prompt>) {
        match self {
            Self::Terminal(terminal) => terminal.listen(prompt),
            Self::Piped(piped) => piped.listen(prompt),
        }
    }

    async fn typed(&mut self) -> Result<Option<String>, Ending> {
        match self {
            Self::Terminal(terminal) => terminal.typed().await,
            Self::Piped(piped) => piped.typed().await,
        }
    }
}
