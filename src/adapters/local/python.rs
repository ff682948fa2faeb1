//! The Python process that the agents of one heading share. Lines of JSON go both ways, each with the id of its coroutine.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::sync::{mpsc, oneshot};

use super::process::Process;
use crate::machine::Failure;
use crate::program::{AgentId, Program, Value, When};

const SHIM: &str = include_str!("shim.py");
/// With `-c`, a `json.py` in the current folder would be imported in place of the standard library's.
const LAUNCHER: &str = "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv.pop())";
/// Room for the largest value, even if JSON has to escape all of it.
const MAX_LINE_BYTES: u64 = 8 * Value::MAX_BYTES as u64;

/// The number of an agent, and of a coroutine of that agent.
type Id = (u32, u64);

/// Who waits for each coroutine's next message. `None` once the process has ended.
type Waiting = Arc<Mutex<Option<HashMap<Id, oneshot::Sender<Json>>>>>;

pub struct Interpreter {
    /// The first message, which holds the code.
    setup: Json,
    running: OnceLock<Result<Running, Failure>>,
}

struct Running {
    outbox: mpsc::UnboundedSender<Json>,
    waiting: Waiting,
    /// The variables as the process last got them.
    sent: Mutex<HashMap<(u32, String), Value>>,
    /// How many of the created agents it has been told of.
    introduced: AtomicUsize,
    _process: Process,
}

impl Running {
    /// The name and the JSON text of each of `variables` that the process does not have yet.
    fn changes(&self, agent: u32, mut variables: Vec<(String, Value)>) -> Json {
        let mut sent = self.sent.lock().unwrap_or_else(PoisonError::into_inner);
        variables.retain(|(name, value)| {
            !sent.insert((agent, name.clone()), value.clone()).is_some_and(|old| old.is(value))
        });
        variables.iter().map(|(name, value)| json!([name, value.json()])).collect()
    }
}

/// Cancels a coroutine whose exchange is dropped before its end.
struct Cancel<'a>(Option<(&'a Running, Id)>);

impl Drop for Cancel<'_> {
    fn drop(&mut self) {
        self.0.and_then(|(running, id)| running.outbox.send(json!({ "id": id, "cancel": true })).ok());
    }
}

impl Interpreter {
    pub fn new(program: &Program, agent: AgentId, folder: &Path) -> Self {
        let (source, agent) = (&program.source, &program[agent]);
        let fences: Vec<_> =
            agent.fences.iter().map(|&span| (source.row(span), &source.text()[span.start..span.end])).collect();
        let names: Vec<_> = agent.python_names.keys().collect();
        let is_watched = |callee| {
            agent.triggers.iter().any(|own| matches!(&own.when, When::Before(own) | When::After(own) if own == callee))
        };
        let watched: Vec<_> = names.iter().filter(|name| is_watched(&agent.python_names[**name])).collect();
        let setup = json!({
            "agent": agent.name,
            "headings": program.agents.iter().map(|agent| &agent.name).collect::<Vec<_>>(),
            "file": source.name(),
            "folder": folder.to_string_lossy(),
            "fences": fences,
            "names": names,
            "watched": watched,
        });
        Self { setup, running: OnceLock::new() }
    }

    pub async fn exchange(
        &self,
        id: Id,
        message: &Value,
        variables: Vec<(String, Value)>,
        created: Value,
        environment: &BTreeMap<String, String>,
    ) -> Result<Value, Failure> {
        let running = self.running.get_or_init(|| self.start(environment)).as_ref().map_err(Failure::clone)?;
        let (sender, reply) = oneshot::channel();
        running
            .waiting
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .as_mut()
            .map(|waiting| waiting.insert(id, sender));
        let mut message = json!(message);
        (message["id"], message["changes"]) = (json!(id), running.changes(id.0, variables));
        if let Value::List(created) = created {
            message["created"] = json!(
                created.get(running.introduced.fetch_max(created.len(), Ordering::Relaxed)..).unwrap_or_default()
            );
        }
        running.outbox.send(message).ok();
        let mut cancel = Cancel(Some((running, id)));
        let reply = reply.await;
        cancel.0 = None;
        reply.map(|reply| Value::from(&reply)).map_err(|_| {
            Failure::new("the agent's Python process has ended")
                .hint("look for a crash or `os._exit` in this function, or a result far above 16 MiB")
                .fatal()
        })
    }

    fn start(&self, environment: &BTreeMap<String, String>) -> Result<Running, Failure> {
        let python = crate::adapters::python(&|name| environment.get(name).cloned());
        let mut command = Command::new(&python);
        command
            .args(["-u", "-c", LAUNCHER, SHIM])
            .envs(environment)
            .env_remove(crate::adapters::TOKEN_VARIABLE)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = Process::spawn(command).map_err(|error| {
            Failure::new(format!("cannot start `{python}`: {error}"))
                .hint("install Python 3, or name it in `PLAYBOOKS_PYTHON`")
                .fatal()
        })?;
        let (outbox, messages) = mpsc::unbounded_channel();
        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        outbox.send(self.setup.clone()).ok();
        if let Some((stdin, stdout)) = process.0.stdin().take().zip(process.0.stdout().take()) {
            tokio::spawn(write(stdin, messages));
            tokio::spawn(read(stdout, waiting.clone()));
        }
        Ok(Running { outbox, waiting, sent: Mutex::default(), introduced: AtomicUsize::new(0), _process: process })
    }
}

async fn write(mut stdin: ChildStdin, mut messages: mpsc::UnboundedReceiver<Json>) {
    while let Some(message) = messages.recv().await
        && stdin.write_all(format!("{message}\n").as_bytes()).await.is_ok()
    {}
}

async fn read(stdout: ChildStdout, waiting: Waiting) {
    let (mut stdout, mut line) = (BufReader::new(stdout), String::new());
    let lock = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
    while (&mut stdout).take(MAX_LINE_BYTES).read_line(&mut line).await.is_ok()
        && let Ok(mut message) = serde_json::from_str::<Json>(&std::mem::take(&mut line))
    {
        let id = message.as_object_mut().and_then(|message| Id::deserialize(message.shift_remove("id")?).ok());
        let sender = lock().as_mut().and_then(|waiting| waiting.remove(&id?));
        sender.and_then(|sender| sender.send(message).ok());
    }
    *lock() = None;
}
