//! The person at this process's stdin and stdout, whatever those are.

use std::io::{self, IsTerminal};

use super::arguments::View;
use super::editor::Names;
use super::piped::Piped;
use super::terminal::Terminal;
use super::usage;
use crate::host::remark::Remarks;
use crate::host::{Audience, Launch, Origin, interruption, note};
use crate::machine::{Ending, Event, Prompt};
use crate::program::Expect;
use crate::runtime::Person;
use crate::syntax::Type;
use crate::syntax::text::printable;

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

    /// Puts a question that no run asks. There is no answer at the end of input, and an error on Ctrl-C.
    pub async fn ask(&self, question: &str) -> Result<Option<String>, Ending> {
        note(&printable(question));
        let mut console = self.console(None);
        console.listen(Some(Prompt::Answer));
        let line = tokio::select! {
            line = console.typed() => line,
            ending = interruption() => Err(ending),
        };
        console.listen(None);
        Ok(line?.map(|line| line.trim().to_owned()))
    }

    /// At a terminal, asks for each parameter that needs a value and has none.
    pub async fn ask_for_parameters(&self, launch: &Launch, origin: &mut Origin) -> Result<(), Ending> {
        let lacking = launch.program.lacking(origin.playbook.as_deref(), &origin.parameters);
        for (playbook, parameter) in lacking.into_iter().filter(|_| launch.settings.attended) {
            let mut question = format!("{}? {}", parameter.name, usage::help(&launch.program, playbook, parameter));
            let value = loop {
                let line = self.ask(&question).await?.ok_or(Ending::INTERRUPTED)?;
                let expect = launch.program.type_of(playbook, parameter).unwrap_or(Expect::Declared(Type::Str));
                match expect
                    .read(&line)
                    .ok_or(format!("give {}", expect.describe()))
                    .and_then(|value| parameter.admit(value))
                {
                    Ok(_) if line.is_empty() => {}
                    Ok(_) => break line,
                    Err(objection) => question = format!("{}? {objection}", parameter.name),
                }
            };
            origin.parameters.push((parameter.name.clone(), value.into()));
        }
        Ok(())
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
