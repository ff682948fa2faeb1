//! The line editor. It blocks, so each read has a thread, and it gives way whenever there is
//! something to print.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use crossterm::{event, terminal};
use reedline::{
    ColumnarMenu, Completer, CompletionResult, EditCommand, Emacs, HistoryItem, KeyCode, KeyModifiers, MenuBuilder,
    PromptEditMode, PromptHistorySearch, Reedline, ReedlineEvent, ReedlineMenu, Signal, Suggestion,
    default_emacs_keybindings,
};
use tokio::sync::{oneshot, watch};

/// How soon the editor notices that it should give way.
const POLL: Duration = Duration::from_millis(15);

/// What `$` completes to.
pub type Names = watch::Receiver<Vec<String>>;

#[derive(Default)]
pub struct Editor {
    names: Option<Names>,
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
    pub fn new(names: Option<Names>) -> Self {
        Self { names, ..Self::default() }
    }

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
        if let Some(names) = self.names.clone() {
            editor = completing(editor, names);
        }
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

/// Tab opens a menu of the names that fit the `$word` before the cursor.
fn completing(editor: Reedline, names: Names) -> Reedline {
    const MENU: &str = "names";
    let mut keys = default_emacs_keybindings();
    let open = ReedlineEvent::UntilFound(vec![ReedlineEvent::Menu(MENU.to_owned()), ReedlineEvent::MenuNext]);
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, open);
    editor
        .with_completer(Box::new(Dollar(names)))
        .with_menu(ReedlineMenu::EngineCompleter(Box::new(ColumnarMenu::default().with_name(MENU).with_marker(""))))
        .with_quick_completions(true)
        .with_edit_mode(Box::new(Emacs::new(keys)))
}

struct Dollar(Names);

impl Completer for Dollar {
    fn complete(&mut self, line: &str, end: usize) -> CompletionResult {
        let (word, names) = (line[..end].rsplit(' ').next().unwrap_or_default(), self.0.borrow());
        let part = word.strip_prefix('$').map(str::to_lowercase);
        let mut fitting: Vec<_> =
            names.iter().filter_map(|name| Some((name.find(part.as_ref()?)? > 0, name))).collect();
        fitting.sort();
        let span = reedline::Span::new(end - word.len(), end);
        let suggest = |(_, name)| Suggestion {
            value: format!("${name}"),
            span,
            append_whitespace: true,
            ..Suggestion::default()
        };
        CompletionResult::fresh(fitting.into_iter().map(suggest).collect::<Vec<_>>())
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
