//! The person at a terminal: names in colour, words as they arrive, and a live last line.

use std::collections::VecDeque;
use std::io::{self, Stdout, Write};
use std::sync::Arc;
use std::time::Duration;

use anstream::AutoStream;
use anstyle::AnsiColor;
use crossterm::queue;
use crossterm::terminal::{Clear, ClearType, DisableLineWrap, EnableLineWrap};
use indexmap::{IndexMap, IndexSet};
use reedline::Signal;
use tokio::time::{Instant, sleep_until};

use super::editor::{Editor, Names};
use crate::host::remark::{DIM, Remarks, addressed};
use crate::machine::{Ending, Event, Prompt};
use crate::runtime::Person;
use crate::syntax::Diagnostic;
use crate::syntax::text::printable;

const COLOURS: [AnsiColor; 4] = [AnsiColor::Cyan, AnsiColor::Magenta, AnsiColor::Green, AnsiColor::Blue];
/// Most waits are over sooner than this, and should not flash a prompt.
const INTERRUPTIBLE_AFTER: Duration = Duration::from_secs(1);

pub struct Terminal {
    remarks: Remarks,
    streams: bool,
    out: AutoStream<Stdout>,
    editor: Editor,
    speakers: IndexSet<String>,
    /// What each agent is busy with. The last line shows the latest.
    activities: IndexMap<Arc<str>, String>,
    status_shown: bool,
    draft: Option<Draft>,
    /// Why a line is wanted, and from when the editor may open.
    prompt: Option<(Prompt, Instant)>,
    /// The person ended a read just as the editor gave way.
    late: Option<Signal>,
}

/// Words that are on the screen although their reply has not been accepted yet.
struct Draft {
    agent: String,
    /// The cursor stands at the end of the last.
    texts: VecDeque<String>,
}

impl Terminal {
    pub fn new(remarks: Remarks, streams: bool, names: Option<Names>) -> Self {
        Self {
            remarks,
            streams,
            out: anstream::stdout(),
            editor: Editor::new(names),
            speakers: IndexSet::new(),
            activities: IndexMap::new(),
            status_shown: false,
            draft: None,
            prompt: None,
            late: None,
        }
    }

    /// Takes the editor, or the status, off the last line.
    fn clear_last_line(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.status_shown) || self.editor.is_open() {
            self.late = self.editor.give_way().or(self.late.take());
            write!(io::stdout(), "\r{}", Clear(ClearType::FromCursorDown))?;
        }
        Ok(())
    }

    fn withdraw_draft(&mut self) -> io::Result<()> {
        self.draft.take().map_or(Ok(()), |_| writeln!(self.out, " {DIM}(withdrawn){DIM:#}"))
    }

    fn begin_line(&mut self, agent: &str) -> io::Result<()> {
        let (index, _) = self.speakers.insert_full(agent.to_owned());
        let style = COLOURS[index % COLOURS.len()].on_default().bold();
        write!(self.out, "{style}{}:{style:#} ", self.remarks.speaker(agent))
    }

    fn speak(&mut self, agent: &str, text: &str) -> io::Result<()> {
        let text = printable(text);
        if let Some(draft) = self.draft.as_mut().filter(|draft| draft.agent == agent)
            && let Some(shown) = draft.texts.pop_front_if(|shown| text.starts_with(shown.as_str()))
        {
            let was_last = self.draft.take_if(|draft| draft.texts.is_empty()).is_some();
            return if was_last { writeln!(self.out, "{}", &text[shown.len()..]) } else { Ok(()) };
        }
        self.make_room()?;
        self.begin_line(agent)?;
        writeln!(self.out, "{text}")
    }

    fn make_room(&mut self) -> io::Result<()> {
        self.clear_last_line()?;
        self.withdraw_draft()
    }

    fn set_activity(&mut self, agent: &Arc<str>, activity: Option<String>) -> io::Result<()> {
        if self.activities.get(agent) != activity.as_ref() {
            self.activities.shift_remove(agent);
            self.activities.extend(activity.map(|activity| (agent.clone(), activity)));
            self.clear_last_line()?;
        }
        Ok(())
    }

    fn status(&self) -> Option<&String> {
        self.activities.last().map(|(_, activity)| activity)
    }
}

impl Person for Terminal {
    fn observe(&mut self, event: &Event) -> io::Result<()> {
        let thinking = |agent: &str| format!("{} is thinking…", printable(agent));
        match event {
            Event::Said { agent, text, to, .. } | Event::Asked { agent, text, to } => {
                self.speak(agent, &addressed(text, to.as_deref()))
            }
            Event::Discussed { agent, text, .. } if self.remarks.on(event).is_some() => self.speak(agent, text),
            Event::WaitNotified { agent, .. } => {
                let remark = self.remarks.on(event);
                self.set_activity(agent, remark)
            }
            Event::WaitEnded { agent, .. } => self.set_activity(agent, None),
            Event::ModelCalled { agent, .. } | Event::ReplyRejected { agent, .. } => {
                if self.draft.as_ref().is_some_and(|draft| draft.agent == **agent) {
                    self.withdraw_draft()?;
                }
                let activity = self.activities.get(agent).cloned().unwrap_or_else(|| thinking(agent));
                self.set_activity(agent, Some(activity))
            }
            Event::ModelReplied { agent, .. } if self.activities.get(agent) == Some(&thinking(agent)) => {
                self.set_activity(agent, None)
            }
            event => {
                let remark = self.remarks.on(event);
                if let Event::RunEnded { .. } = event {
                    self.activities.clear();
                } else if remark.is_none() {
                    return Ok(());
                }
                self.make_room()?;
                if let Event::QuestionWithdrawn { .. } = event {
                    self.editor.forget();
                }
                let style =
                    if let Event::ApprovalRequested { .. } = event { AnsiColor::Yellow.on_default() } else { DIM };
                remark.map_or(Ok(()), |remark| writeln!(self.out, "{style}{remark}{style:#}"))
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        let free = !self.status_shown && self.draft.is_none() && !self.editor.is_open();
        if let Some(status) = self.status().filter(|_| free).cloned() {
            queue!(io::stdout(), DisableLineWrap)?;
            write!(self.out, "{DIM}{status}{DIM:#}")?;
            queue!(io::stdout(), EnableLineWrap)?;
            self.status_shown = true;
        }
        self.out.flush()
    }

    fn preview(&mut self, agent: &str, texts: &[String]) -> io::Result<()> {
        let asking = matches!(self.prompt, Some((Prompt::Answer | Prompt::Approval, _)));
        if asking || !self.streams || self.draft.as_ref().is_some_and(|draft| draft.agent != agent) {
            return Ok(());
        }
        for (index, text) in texts.iter().map(|text| printable(text)).take_while(|text| !text.is_empty()).enumerate() {
            self.clear_last_line()?;
            let mut draft =
                self.draft.take().unwrap_or_else(|| Draft { agent: agent.to_owned(), texts: VecDeque::new() });
            if index == draft.texts.len() {
                write!(self.out, "{}", if index > 0 { "\n" } else { "" })?;
                self.begin_line(agent)?;
                draft.texts.push_back(String::new());
            }
            let is_last = index + 1 == draft.texts.len();
            if let Some(more) = text.strip_prefix(&draft.texts[index]).filter(|_| is_last) {
                write!(self.out, "{more}")?;
                draft.texts[index] = text;
            }
            self.draft = Some(draft);
        }
        Ok(())
    }

    fn listen(&mut self, prompt: Option<Prompt>) {
        self.clear_last_line().ok();
        // A line that was meant for one question must not answer another.
        self.late.take_if(|signal| !matches!(signal, Signal::CtrlC(_)));
        if prompt == Some(Prompt::Approval) {
            self.editor.forget();
        }
        let delay = if prompt == Some(Prompt::Interruption) { INTERRUPTIBLE_AFTER } else { Duration::ZERO };
        self.prompt = prompt.map(|prompt| (prompt, Instant::now() + delay));
    }

    async fn typed(&mut self) -> Result<Option<String>, Ending> {
        let broken = |error: io::Error| Ending::failed(Diagnostic::error(format!("cannot use the terminal: {error}")));
        loop {
            let signal = match (self.late.take(), self.prompt) {
                (Some(signal), _) => signal,
                (None, Some((prompt, from))) if prompt != Prompt::Interruption || self.draft.is_none() => {
                    // The pause lets the output that is already queued go first.
                    if !self.editor.is_open() {
                        sleep_until(from.max(Instant::now() + Duration::from_millis(2))).await;
                        self.make_room().and_then(|()| self.out.flush()).map_err(broken)?;
                    }
                    let lead = match (prompt, self.status()) {
                        (Prompt::Approval, _) => "Allow it? [y/N, or JSON to change arguments] ".to_owned(),
                        (_, Some(status)) => format!("({status}) > "),
                        (Prompt::Interruption, None) => "(waiting) > ".to_owned(),
                        (_, None) => "> ".to_owned(),
                    };
                    self.editor.read(lead).await.map_err(broken)?
                }
                _ => std::future::pending().await,
            };
            let unprompted = matches!(self.prompt, Some((Prompt::Interruption, _)));
            let line = match signal {
                Signal::CtrlC(_) => return Err(Ending::INTERRUPTED),
                Signal::Success(line) if unprompted && line.trim().is_empty() => continue,
                Signal::Success(line) => Some(line),
                _ => None,
            };
            self.prompt = None;
            return Ok(line);
        }
    }
}
