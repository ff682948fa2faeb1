//! `playbooks chat`. The chat is a run of `chat.md`, which stands still while this does its calls of `Library`.

mod draft;
mod search;
mod shelf;
mod watched;

use std::sync::Arc;

use async_trait::async_trait;
use shelf::Shelf;
use tokio::sync::{Notify, mpsc, oneshot, watch};
use watched::Watched;

use super::arguments::Chat;
use super::{Exit, block_on, run};
use crate::host::{
    Conclusion, Launch, Library, Origin, Refused, Session, Surroundings, new_id, note, open_store, termination,
};
use crate::machine::{Ending, Event, Failure, ToolCall, Usage};
use crate::program::{Toolbox, Value};
use crate::runtime::Tools;
use crate::syntax::{Diagnostic, Source};

/// No file has this name, which places the chat in its folder.
const NAME: &str = "(chat)";

type Request = (ToolCall, oneshot::Sender<Result<Value, Failure>>);

struct Relay(mpsc::UnboundedSender<Request>);

#[async_trait]
impl Tools for Relay {
    async fn call(&self, call: ToolCall) -> Result<Value, Failure> {
        let (sender, result) = oneshot::channel();
        self.0.send((call, sender)).ok();
        result.await.unwrap_or_else(|_| Err(Failure::new("the chat has ended")))
    }
}

pub fn chat(Chat { path, terms, view }: &Chat) -> Result<Exit, Refused> {
    if !path.is_dir() {
        let error = Diagnostic::error(format!("`{}` is not a folder", path.display()));
        return Err(error.hint("name the folder that has your playbooks, or make one for them").into());
    }
    let (library, file) = (Library::read(path)?, path.join(NAME));
    let mut surroundings = Surroundings::of(&file, None)?;
    let mut source = Source::new(NAME, include_str!("chat.md"));
    let servers = surroundings.servers()?;
    source.servers = [&servers[..], &[Toolbox::Library.declaration()]].concat();
    let origin = Origin { playbook: Some("Chat".to_owned()), ..Origin::new(vec![file], terms.clone()) };
    let mut launch = Launch::prepare(source, surroundings, &origin, view.audience())?;
    if !launch.settings.has_model {
        let hint = "set a provider's key, such as OPENAI_API_KEY, or pass a model, as in `--model ollama/qwen3`";
        return Err(Diagnostic::error("a chat needs a model").hint(hint).into());
    }
    let ((sender, mut requests), (names, completions), (heard, last_line)) =
        (mpsc::unbounded_channel(), watch::channel(Vec::new()), watch::channel(None));
    launch.library = Some(Arc::new(Relay(sender)));
    let (settings, spent) = (launch.settings.clone(), watch::Sender::new(Usage::default()));
    let budget = settings.budget;
    let mut shelf = Shelf { library, servers, settings, spent: spent.clone(), terms, view, names, last_line };
    shelf.publish();
    note(&shelf.greeting());
    let session = Session::new(new_id(), launch, origin, Some(open_store()?), None)?;
    let mut person = Watched::new(view.console(Some(completions)), true, |event| {
        spent.send_modify(|spent| spent.add(event.usage().unwrap_or_default()));
        if let Event::Heard { text } = event {
            heard.send_replace(Some(text.clone()));
        }
    });
    let (interrupted, mut total) = (Notify::new(), spent.subscribe());
    let stop = async {
        tokio::select! {
            () = termination() => Ending::INTERRUPTED,
            () = interrupted.notified() => Ending::INTERRUPTED,
            _ = total.wait_for(|total| budget.is_spent_by(*total)) => Ending::broken(Diagnostic::error("the chat's budget is spent")),
        }
    };
    block_on(async {
        let mut chat = std::pin::pin!(session.run(&mut person, stop));
        loop {
            // Ctrl-C during a call is for the playbook that it runs.
            tokio::select! {
                conclusion = &mut chat => return Ok(run::conclude(&Conclusion { is_stored: false, ..conclusion? })),
                Some((call, result)) = requests.recv() => drop(result.send(shelf.call(&call).await)),
                Ok(()) = tokio::signal::ctrl_c() => interrupted.notify_one(),
            }
        }
    })
}
