//! The tools of `Library`. With nobody at a terminal, they save nothing and reach only the playbooks that are allowed.

use std::collections::VecDeque;

use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::watch;

use super::draft::{self, Draft};
use super::search;
use super::watched::Watched;
use crate::cases::transcript;
use crate::cli::arguments::View;
use crate::cli::editor::discard_typed;
use crate::cli::{print, run};
use crate::host::{Audience, Entry, Library, Refused, Session, Terms, interruption, new_id, note, open_store, slug};
use crate::machine::{Failure, Settings, ToolCall, Usage};
use crate::program::{Expect, Value, objection};
use crate::syntax::text::{count, gist, printable};
use crate::syntax::{Type, name};

/// How much of what a playbook did the chat is told.
const MAX_LINES_TOLD: usize = 60;

pub struct Shelf<'a> {
    pub library: Library,
    /// The servers and built-in tools that the folder declares.
    pub servers: Vec<(String, serde_json::Value)>,
    /// Those of the chat.
    pub settings: Settings,
    /// By the chat and the playbooks that it has run, which share one cap on tokens and money.
    pub spent: watch::Sender<Usage>,
    pub terms: &'a Terms,
    pub view: &'a View,
    pub names: watch::Sender<Vec<String>>,
    pub last_line: watch::Receiver<Option<String>>,
}

impl From<Refused> for Failure {
    fn from(refused: Refused) -> Self {
        Self::new(refused.to_string().trim_start_matches("error: "))
    }
}

impl Shelf<'_> {
    pub fn publish(&self) {
        self.names.send_replace(self.reachable().into_iter().map(|(id, _)| id.clone()).collect());
    }

    fn refresh(&mut self) {
        let changed = self.library.refresh();
        changed.iter().filter_map(|path| self.library.faults.get(path)).for_each(|fault| note(fault.styled()));
        if !changed.is_empty() {
            self.publish();
        }
    }

    pub fn greeting(&self) -> String {
        let (all, reachable) = (count(self.library.playbooks.len(), "playbook"), self.reachable().len());
        if self.is_attended() {
            return format!("{all}. Say what is wrong or what you need, or type $ and Tab to name one. Ctrl-D ends.");
        }
        format!(
            "{all}. With nobody at a terminal, only the {reachable} that `--allow Library.ID` names can run, and none can be saved."
        )
    }

    fn is_attended(&self) -> bool {
        self.view.audience() == Audience::Person
    }

    fn is_allowed(&self, id: &str) -> bool {
        let mut patterns = self.settings.allow.iter().filter_map(|pattern| pattern.split_once('.'));
        patterns.any(|(owner, member)| owner.eq_ignore_ascii_case("library") && (member == id || member == "*"))
    }

    fn reachable(&self) -> Vec<(&String, &Entry)> {
        self.library.playbooks.iter().filter(|(id, _)| self.is_attended() || self.is_allowed(id)).collect()
    }

    fn find(&self, written: &str) -> Result<(String, Entry), Failure> {
        let (id, reachable) = (slug(written), self.reachable());
        if let Some(fault) = self.library.playbooks.get(&id).and_then(|entry| self.library.faults.get(entry.path())) {
            return Err(Failure::new(format!("`{id}` has been edited, and has an error: {}", fault.summary())));
        }
        let found = reachable.iter().find(|(own, _)| **own == id).map(|(_, entry)| (id.clone(), (*entry).clone()));
        found.ok_or_else(|| {
            let near = name::nearest(&id, reachable.iter().map(|(id, _)| id.as_str()));
            let near = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            let among = if self.is_attended() { "" } else { " among those that `--allow` names" };
            Failure::new(format!("there is no playbook `{}`{among}{near}", gist(written)))
        })
    }

    pub async fn call(&mut self, ToolCall { name, arguments, .. }: &ToolCall) -> Result<Value, Failure> {
        let text = |key| arguments.field(key).map(Value::to_string).unwrap_or_default();
        let id = text("id");
        self.refresh();
        let draft = match name.as_str() {
            "search" => return Ok(search::listing(self.reachable(), &text("words"))),
            "run" if id.starts_with('$') && self.last_line.borrow().as_ref() == Some(&id) => {
                return self.run_typed(&id[1..]).await;
            }
            "run" => return self.run_chosen(&id, arguments.field("args").cloned().unwrap_or(Value::dict([]))).await,
            _ if !self.is_attended() => {
                return Err(Failure::new("playbooks can be read and saved only with a person at a terminal"));
            }
            "read" => return Ok(draft::definition(&self.find(&id)?.1)?.into()),
            "edit" => Draft::edited(&self.library, &self.find(&id)?.1, &read::<Vec<_>>(arguments.field("changes"))?)?,
            _ => Draft::new(&self.library, &self.servers, &read(Some(arguments))?)?,
        };
        note(&draft.shown());
        if let Some(objection) = self.objection(&format!("Write {}?", draft.path.display())).await {
            return Ok(objection);
        }
        let written = format!("wrote {}", draft.path.display());
        self.library = draft.write()?;
        self.publish();
        note(&printable(&written));
        Ok(written.into())
    }

    /// `line` is an id, and then any `name=value` pairs.
    async fn run_typed(&mut self, line: &str) -> Result<Value, Failure> {
        let words = shlex::split(line).ok_or_else(|| Failure::new("a quote is not closed"))?;
        let Some((id, pairs)) = words.split_first() else {
            self.reachable()
                .into_iter()
                .for_each(|(id, entry)| print(&printable(&format!("${}", search::line(id, entry)))));
            return Ok(Value::Null);
        };
        let ((id, entry), mut arguments) = (self.find(id)?, Vec::new());
        for pair in pairs {
            let (name, value) = pair.trim_start_matches('-').split_once('=').ok_or_else(|| {
                Failure::new(format!(
                    "give each value as `name=value`, in quotes if it has spaces: ${}",
                    search::line(&id, &entry)
                ))
            })?;
            arguments.push((name.to_owned(), value.into()));
        }
        self.run(&id, &entry, arguments).await
    }

    async fn run_chosen(&mut self, id: &str, arguments: Value) -> Result<Value, Failure> {
        let (id, entry) = self.find(id)?;
        let (mut schema, mut given) = (entry.program.schema(entry.playbook), json!(arguments));
        given.as_object_mut().into_iter().for_each(|given| given.retain(|_, value| !value.is_null()));
        if self.is_attended() {
            schema["required"] = json!([]);
        }
        if let Some(objection) = objection(&schema, &given) {
            return Err(Failure::new(format!("`{id}` does not take these args: {objection}")));
        }
        let subject = printable(&format!("{id} with {given}"));
        // Exact steps and the start of a server pass no gate, and it was the model that chose to start it.
        let is_new =
            |server: &(String, serde_json::Value)| server.1.get("builtin").is_none() && !self.servers.contains(server);
        let acts = if entry.playbook().is_verbatim {
            entry.program.source.servers.iter().any(is_new)
        } else {
            entry.program.reaches_out()
        };
        if acts && !self.is_allowed(&id) {
            if let Some(objection) = self.objection(&format!("Run {subject}?")).await {
                return Ok(objection);
            }
        } else {
            note(&format!("running {subject}"));
        }
        let arguments = given.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value.into()));
        self.run(&id, &entry, arguments.collect()).await
    }

    async fn run(&mut self, id: &str, entry: &Entry, arguments: Vec<(String, Value)>) -> Result<Value, Failure> {
        let mut origin = self.library.origin(entry, arguments, self.terms);
        let (budget, spent) = (self.settings.budget, *self.spent.borrow());
        origin.terms.max_tokens = budget.tokens.map(|cap| cap.saturating_sub(spent.tokens()));
        origin.terms.max_usd = budget.usd.map(|cap| (cap - spent.usd.unwrap_or(0.0)).max(0.0));
        let launch = entry.launch(&origin, self.view.audience())?;
        self.view.ask_for_parameters(&launch, &mut origin).await.map_err(|_| Failure::new("interrupted"))?;
        if let Err(error) = launch.program.entry(origin.playbook.as_deref(), &origin.parameters) {
            let problem = error.message.replace("option `--", "parameter `").replace("`--", "`");
            return Err(Failure::new(format!("{problem}; it is {}", search::line(id, entry))));
        }
        let (session, mut lines) =
            (Session::new(new_id(), launch, origin, Some(open_store()?), None)?, VecDeque::new());
        let mut person = Watched::new(self.view.console(None), false, |event| {
            self.spent.send_modify(|spent| spent.add(event.usage().unwrap_or_default()));
            lines.extend(transcript::line(event).map(|line| Value::from(gist(&line))));
            lines.drain(..lines.len().saturating_sub(MAX_LINES_TOLD));
        });
        let conclusion = session.run(&mut person, interruption()).await?;
        run::conclude(&conclusion);
        Ok(Value::dict([("what happened", lines.into_iter().collect()), ("result", conclusion.ending.result)]))
    }

    /// What the model is to be told, unless the user agrees.
    async fn objection(&self, question: &str) -> Option<Value> {
        discard_typed();
        let line =
            self.view.ask(&format!("{question} [y/N, or say what to change]")).await.ok().flatten().unwrap_or_default();
        match Expect::Declared(Type::Bool).read(&line) {
            Some(Value::Bool(true)) => None,
            None if !line.is_empty() => Some(Value::dict([("not done, since the user wants this first", line.into())])),
            _ => Some("not done: the user said no, so do not propose it again".into()),
        }
    }
}

fn read<T: DeserializeOwned>(value: Option<&Value>) -> Result<T, Failure> {
    serde_json::from_value(json!(value)).map_err(|error| Failure::new(error.to_string()))
}
