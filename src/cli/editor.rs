//! The line editor. It blocks, so each read has a thread, and it gives way whenever there is
//! something to print.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use crossterm::{event, terminal};
use reedline::{EditCommand, HistoryItem, PromptEditMode, PromptHistorySearch, Reedline, Signal};
use tokio::sync::oneshot;

/// How soon the editor notices that it should give way.
const POLL: Duration = Duration::from_millis(15);

#[derive(Default)]
pub struct Editor {
    open: Option<Read>,
    /// What was typed when the editor last gave way.
    unsent: String,
    history: Vec<String>,
}

struct Read {
    give_way: Arc<AtomicBool>,
    /// Closes when the thread ends.
    ended: oneshot::Receiver<()>,
    thread: JoinHandle<io::Result<Signal>>,
}

impl Editor {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Opens the editor with `prompt`, unless it is open, and waits for it. It may be dropped and called again.
    pub async fn read(&mut self, prompt: String) -> io::Result<Signal> {
        let read = match self.open.take() {
            Some(read) => read,
            None => self.start(prompt),
        };
        (&mut self.open.insert(read).ended).await.ok();
        let signal = self.join().unwrap_or(Ok(Signal::CtrlD))?;
        if let Signal::Success(line) = &signal {
            self.history.push(line.clone());
        }
        Ok(signal)
    }

    fn start(&mut self, prompt: String) -> Read {
        let give_way = Arc::new(AtomicBool::new(false));
        let mut editor = Reedline::create()
            .with_break_signal(give_way.clone())
            .with_poll_interval(POLL)
            .with_ansi_colors(false)
            .use_bracketed_paste(true);
        for line in &self.history {
            editor.history_mut().save(HistoryItem::from_command_line(line)).ok();
        }
        editor.run_edit_commands(&[EditCommand::InsertString(std::mem::take(&mut self.unsent))]);
        let (alive, ended) = oneshot::channel();
        let thread = std::thread::spawn(move || {
            let _alive = alive;
            editor.read_line(&Lead(prompt))
        });
        Read { give_way, ended, thread }
    }

    fn join(&mut self) -> Option<io::Result<Signal>> {
        self.open.take()?.thread.join().ok()
    }

    /// Closes the editor, and keeps what was typed for the next read. Returns the signal if
    /// the person had just ended the read themselves.
    pub fn give_way(&mut self) -> Option<Signal> {
        self.open.as_ref()?.give_way.store(true, Ordering::Relaxed);
        match self.join()?.ok()? {
            Signal::ExternalBreak(unsent) => self.unsent = unsent,
            signal => return Some(signal),
        }
        None
    }

    pub fn forget(&mut self) {
        self.unsent.clear();
        discard_typed();
    }
}

/// Drops whatever the terminal holds that nobody has read.
pub fn discard_typed() {
    if terminal::enable_raw_mode().is_ok() {
        while event::poll(Duration::ZERO).unwrap_or(false) && event::read().is_ok() {}
        terminal::disable_raw_mode().ok();
    }
}

struct Lead(String);

impl reedline::Prompt for Lead {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        (&self.0).into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "  ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        format!("(search: {}) ", search.term).into()
    }
}
