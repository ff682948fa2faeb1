//! The person at the far end of pipes. Stdout holds what agents say, or else every event as JSON.

use std::io::{self, BufRead, BufWriter, IsTerminal, Read, Stdout, Write};

use tokio::sync::oneshot;

use super::editor::discard_typed;
use crate::host::note;
use crate::host::remark::{Remarks, addressed};
use crate::machine::{Ending, Event, Prompt};
use crate::program::Value;
use crate::runtime::Person;
use crate::syntax::Diagnostic;
use crate::syntax::text::printable;

type Line = Result<Option<String>, Ending>;

pub struct Piped {
    remarks: Remarks,
    json: bool,
    stdout: BufWriter<Stdout>,
    stdout_is_terminal: bool,
    listening: bool,
    /// A read cannot be called off, so one that outlives its question serves the next.
    read: Option<oneshot::Receiver<Line>>,
}

impl Piped {
    pub fn new(remarks: Remarks, json: bool) -> Self {
        let stdout = io::stdout();
        Self {
            remarks,
            json,
            stdout_is_terminal: stdout.is_terminal(),
            stdout: BufWriter::new(stdout),
            listening: false,
            read: None,
        }
    }
}

impl Person for Piped {
    fn observe(&mut self, event: &Event) -> io::Result<()> {
        if self.json {
            writeln!(self.stdout, "{}", serde_json::to_string(event)?)?;
        }
        let aside = match event {
            Event::Said { .. } if self.json => None,
            Event::Said { agent, text, to, meeting } => {
                let speaker = meeting.as_ref().map(|_| format!("{}: ", self.remarks.speaker(agent)));
                let line = speaker.unwrap_or_default() + &addressed(text, to.as_deref());
                return writeln!(self.stdout, "{}", if self.stdout_is_terminal { printable(&line) } else { line });
            }
            Event::Asked { text, to, .. } => Some(printable(&addressed(text, to.as_deref()))),
            event => self.remarks.on(event),
        };
        if let Some(aside) = aside {
            self.flush()?;
            note(&aside);
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }

    fn listen(&mut self, prompt: Option<Prompt>) {
        if prompt == Some(Prompt::Approval) {
            discard_typed();
            self.read.take_if(|read| !read.is_empty());
            note("Allow it? [y/N]");
        }
        // Input is left alone until it is needed, so that a run can go in the background.
        self.listening = matches!(prompt, Some(Prompt::Answer | Prompt::Approval));
    }

    async fn typed(&mut self) -> Line {
        if !self.listening {
            return std::future::pending().await;
        }
        let read = self.read.get_or_insert_with(|| {
            let (sender, read) = oneshot::channel();
            std::thread::spawn(move || sender.send(read_line()));
            read
        });
        let line = read.await;
        (self.read, self.listening) = (None, false);
        line.unwrap_or(Ok(None))
    }
}

fn read_line() -> Line {
    let mut line = String::new();
    match io::stdin().lock().take(Value::MAX_BYTES as u64 + 1).read_line(&mut line) {
        Ok(0) => Ok(None),
        Ok(..=Value::MAX_BYTES) => {
            Ok(Some(line.trim_start_matches('\u{feff}').trim_end_matches(['\n', '\r']).to_owned()))
        }
        Ok(_) => Err(format!("a line is longer than {} MiB", Value::MAX_BYTES >> 20)),
        Err(error) => Err(error.to_string()),
    }
    .map_err(|reason| {
        let error = Diagnostic::error(format!("cannot read the input: {reason}"));
        Ending::failed(error.hint("give each answer as one line of UTF-8 text"))
    })
}
