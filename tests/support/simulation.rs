//! The real runtime on a virtual clock, with a scripted model, tools and person.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use playbooks::machine::{
    Ending, Event, Failure, Lookout, Notification, Prompt, Reply, Report, Request, Resumption, Run, Settings, Status,
    Told, ToolCall, Work,
};
use playbooks::program::{AgentId, Catalog, Signal, Tool, Toolbox, Value, compile};
use playbooks::runtime::{Batch, Journal, Model, ModelError, Person, Post, Runtime, Start, System, Tools};
use playbooks::syntax::{Diagnostic, Source};
use serde_json::{Value as Json, json};
use tokio::time::{Instant, sleep, sleep_until};

use super::{assert_has, main_with};

/// A run that is still going by then is interrupted.
const HORIZON: Duration = Duration::from_secs(3_601);

#[derive(Default)]
pub struct Simulation {
    source: String,
    settings: Settings,
    replies: VecDeque<(u64, Result<String, ModelError>)>,
    tools: Vec<FakeTool>,
    keyboard: Keyboard,
    summary: Option<String>,
    post: Vec<(u64, Result<Signal, Told>)>,
}

struct FakeTool {
    tool: Tool,
    seconds: u64,
    result: Result<Json, &'static str>,
}

/// What a run did.
pub struct Record {
    pub status: Status,
    /// The diagnostic that it ended with, as shown.
    pub error: String,
    /// Each with its time in seconds.
    pub events: Vec<(f64, Event)>,
    pub requests: Vec<Request>,
    pub calls: Vec<(String, Json)>,
}

impl Simulation {
    pub fn new(source: &str) -> Self {
        Self { source: source.to_owned(), ..Self::default() }
    }

    pub fn steps(steps: &str) -> Self {
        Self::new(&main_with(steps))
    }

    pub fn settings(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    pub fn reply(self, reply: Json) -> Self {
        self.reply_after(0, reply)
    }

    /// A JSON string stands for a reply with that very text.
    pub fn reply_after(mut self, seconds: u64, reply: Json) -> Self {
        self.replies.push_back((seconds, Ok(reply.as_str().map_or_else(|| reply.to_string(), str::to_owned))));
        self.settings(|settings| settings.has_model = true)
    }

    /// The reply to each request that takes any text.
    pub fn summarising(self, summary: &str) -> Self {
        Self { summary: Some(summary.to_owned()), ..self }
    }

    pub fn model_error(mut self, error: ModelError) -> Self {
        self.replies.push_back((0, Err(error)));
        self.settings(|settings| settings.has_model = true)
    }

    /// Gives the first remote agent a tool that takes a `zipcode`. Its name sets its hints.
    pub fn tool(mut self, name: &str, seconds: u64, result: Result<Json, &'static str>) -> Self {
        let tool = Tool {
            name: name.to_owned(),
            description: String::new(),
            schema: json!({ "type": "object", "properties": { "zipcode": { "type": "integer" } }, "required": ["zipcode"] }),
            read_only: name.starts_with("get_"),
            idempotent: false,
            destructive: name.starts_with("delete_"),
        };
        self.tools.push(FakeTool { tool, seconds, result });
        self
    }

    /// An event of the source `git` comes at that time.
    pub fn event(mut self, seconds: u64, kind: &str, data: Json) -> Self {
        let signal = Signal {
            serial: self.post.len() as i64 + 1,
            source: "git".to_owned(),
            kind: kind.to_owned(),
            data: (&data).into(),
        };
        self.post.push((seconds, Ok(signal)));
        self.settings(|settings| settings.is_served = true)
    }

    pub fn message(mut self, seconds: u64, text: &str) -> Self {
        self.post.push((seconds, Err(Told::Message(text.to_owned()))));
        self.settings(|settings| settings.is_served = true)
    }

    /// Piped input: the answer to the next question.
    pub fn input(mut self, line: &str) -> Self {
        self.keyboard.lines.push_back((None, line.to_owned()));
        self
    }

    /// A person at a terminal types this at that time, asked or not.
    pub fn types_at(mut self, seconds: u64, line: &str) -> Self {
        self.keyboard.lines.push_back((Some(seconds), line.to_owned()));
        self.attended()
    }

    pub fn attended(mut self) -> Self {
        self.keyboard.attended = true;
        self.settings(|settings| settings.attended = true)
    }

    #[track_caller]
    pub fn run(mut self) -> Record {
        let source = Source::new("test.md", &self.source);
        let (program, _) = compile(source.clone(), &Catalog::new());
        let remote: Option<AgentId> = program.agent_ids().find(|&agent| program[agent].remote.is_some());
        let catalog = remote.map(|agent| (agent, self.tools.iter().map(|fake| fake.tool.clone()).collect()));
        let (program, diagnostics) = compile(source.clone(), &catalog.into_iter().collect());
        let shown: Vec<_> = diagnostics.iter().map(|diagnostic| diagnostic.render(Some(&source), false)).collect();
        assert_eq!(diagnostics.errors(), 0, "{}", shown.join("\n"));
        let entry = program.entry(None, &[]).unwrap();
        let world = World(Arc::new(Script {
            replies: self.replies.into(),
            tools: self.tools,
            summary: self.summary,
            post: self.post,
            ..Script::default()
        }));
        let models = [(None, Box::new(world.clone()) as _)].into();
        let system = Box::new(world.clone());
        let runtime = Arc::new(Runtime {
            program,
            settings: self.settings,
            models,
            tools: Arc::new(world.clone()),
            system,
            post: Arc::new(world.clone()),
        });
        let executor = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let ending = executor.block_on(async {
            let started = *world.0.started.get_or_init(Instant::now);
            self.keyboard.started = Some(started);
            let (mut report, mut journal) = (Report::Started { run: "test".to_owned(), entry }, Latest::default());
            // As a server would, it resumes a waiting run when that is due or something comes for it.
            loop {
                let stop = sleep_until(started + HORIZON).map(|()| Ending::INTERRUPTED);
                let start = Start { run: journal.0.clone(), report, elapsed: started.elapsed().as_millis() as u64 };
                let ending = runtime.clone().run(start, &mut journal, &mut self.keyboard, stop).await;
                if ending.status != Status::Waiting {
                    return ending;
                }
                let coming =
                    world.0.post.iter().map(|(at, _)| Duration::from_secs(*at)).filter(|at| *at > started.elapsed());
                sleep_until(started + coming.fold(Duration::from_millis(ending.until), Duration::min)).await;
                report = Report::Resumed(Resumption { is_automatic: true, ..Resumption::default() });
            }
        });
        let record = Record {
            status: ending.status,
            error: ending.diagnostic.map(|diagnostic| diagnostic.render(Some(&source), false)).unwrap_or_default(),
            events: self.keyboard.events,
            requests: world.0.requests.lock().unwrap().clone(),
            calls: world.0.calls.lock().unwrap().clone(),
        };
        assert!(world.0.replies.lock().unwrap().is_empty(), "a scripted reply was not used:\n{}", record.transcript());
        record
    }
}

#[derive(Default)]
struct Script {
    replies: Mutex<VecDeque<(u64, Result<String, ModelError>)>>,
    tools: Vec<FakeTool>,
    summary: Option<String>,
    post: Vec<(u64, Result<Signal, Told>)>,
    started: OnceLock<Instant>,
    requests: Mutex<Vec<Request>>,
    calls: Mutex<Vec<(String, Json)>>,
}

#[derive(Clone)]
struct World(Arc<Script>);

#[async_trait]
impl Model for World {
    /// A decision about a wait takes the next reply only if that is a plan, and else plans nothing.
    async fn reply(&self, request: &Request, _: &mut (dyn for<'a> FnMut(&'a str) + Send)) -> Result<Reply, ModelError> {
        self.0.requests.lock().unwrap().push(request.clone());
        if let Some(text) = self.0.summary.clone().filter(|_| request.schema.is_null()) {
            return Ok(Reply { cut: text.len() > 4_000, text, ..Reply::default() });
        }
        let fits = |(_, reply): &mut (u64, Result<String, ModelError>)| {
            !request.background || reply.as_ref().map_or(true, |text| text.starts_with("{\"plan\""))
        };
        let scripted = self.0.replies.lock().unwrap().pop_front_if(fits);
        let (seconds, reply) = scripted.unwrap_or_else(|| match request.background {
            true => (0, Ok(json!({ "plan": [] }).to_string())),
            false => {
                (0, Err(ModelError::Permanent(Failure::new(format!("no reply for:\n{}", request.prompt)).fatal())))
            }
        });
        sleep(Duration::from_secs(seconds)).await;
        reply.map(|text| Reply { text, ..Reply::default() })
    }
}

#[async_trait]
impl Tools for World {
    async fn call(&self, call: ToolCall) -> Result<Value, Failure> {
        let fake = self.0.tools.iter().find(|fake| fake.tool.name == call.name).unwrap();
        self.0.calls.lock().unwrap().push((call.name, json!(call.arguments)));
        sleep(Duration::from_secs(fake.seconds)).await;
        fake.result.as_ref().map(Value::from).map_err(|reason| Failure::new(*reason))
    }
}

/// A real process would not keep to the virtual clock, so the binary's tests cover those.
#[async_trait]
impl System for World {
    async fn perform(&self, work: Work) -> Result<Value, Failure> {
        Err(Failure::new(format!("a simulation cannot do {work:?}")))
    }

    async fn use_tool(&self, toolbox: Toolbox, _: ToolCall) -> Result<Value, Failure> {
        Err(Failure::new(format!("a simulation has no {toolbox:?}")))
    }
}

impl World {
    fn arrived(&self) -> impl Iterator<Item = (i64, &Result<Signal, Told>)> {
        let now = self.0.started.get().unwrap().elapsed().as_secs();
        (1..).zip(&self.0.post).filter(move |(_, (at, _))| *at <= now).map(|(number, (_, item))| (number, item))
    }
}

#[async_trait]
impl Post for World {
    fn signals(&self, lookout: &Lookout) -> Result<Vec<Signal>, Failure> {
        let fresh = self.arrived().filter(|(number, _)| self.0.post[*number as usize - 1].0 * 1_000 >= lookout.since);
        Ok(fresh.filter_map(|(_, item)| item.clone().ok()).filter(|signal| lookout.wants(signal)).collect())
    }

    fn told(&self, after: i64) -> Vec<(i64, Told)> {
        self.arrived()
            .filter(|(number, _)| *number > after)
            .filter_map(|(number, item)| Some((number, item.clone().err()?)))
            .collect()
    }

    async fn notify(&self, _: &str, _: &Notification) -> Result<(), Failure> {
        Ok(())
    }
}

/// The run as it last ended, having been through JSON.
#[derive(Default)]
struct Latest(Run);

impl Journal for Latest {
    fn commit(&mut self, batch: &Batch, run: &Run, _: &Settings) -> Result<(), Box<Diagnostic>> {
        if batch.ending.as_ref().is_some_and(|ending| ending.status == Status::Waiting) {
            self.0 = serde_json::from_value(json!(run)).unwrap();
        }
        Ok(())
    }
}

#[derive(Default)]
struct Keyboard {
    lines: VecDeque<(Option<u64>, String)>,
    attended: bool,
    started: Option<Instant>,
    prompt: Option<Prompt>,
    events: Vec<(f64, Event)>,
}

impl Person for Keyboard {
    fn observe(&mut self, event: &Event) -> std::io::Result<()> {
        self.events.push((self.started.unwrap().elapsed().as_secs_f64(), event.clone()));
        Ok(())
    }

    fn listen(&mut self, prompt: Option<Prompt>) {
        self.prompt = prompt;
    }

    async fn typed(&mut self) -> Result<Option<String>, Ending> {
        match (self.prompt, self.lines.front()) {
            (Some(_), Some((Some(at), _))) => sleep_until(self.started.unwrap() + Duration::from_secs(*at)).await,
            (Some(Prompt::Answer | Prompt::Approval), line) if line.is_some() || !self.attended => {}
            _ => std::future::pending().await,
        }
        self.prompt = None;
        Ok(self.lines.pop_front().map(|(_, line)| line))
    }
}

impl Record {
    /// One line for each event: its time, its type and its fields.
    pub fn transcript(&self) -> String {
        let line = |(time, event): &(f64, Event)| {
            let json = json!(event);
            let mut fields = json.as_object().unwrap().iter().filter(|(_, value)| !value.is_null());
            let kind = fields.next().unwrap().1.as_str().unwrap();
            let fields: Vec<_> = fields.map(|(key, value)| format!("{key}={value}")).collect();
            format!("{time:>3} s  {kind:<18} {}", fields.join(" "))
        };
        self.events.iter().map(line).chain([self.error.clone()]).collect::<Vec<_>>().join("\n")
    }

    /// The time of each event of that type, and one of its fields.
    pub fn timed(&self, kind: &str, field: &str) -> Vec<(u64, String)> {
        let events = self.events.iter().map(|(time, event)| (*time as u64, json!(event)));
        events
            .filter(|(_, json)| json["type"] == kind)
            .map(|(time, json)| (time, Value::from(&json[field]).to_string()))
            .collect()
    }

    pub fn all(&self, kind: &str, field: &str) -> Vec<String> {
        self.timed(kind, field).into_iter().map(|(_, text)| text).collect()
    }

    pub fn times(&self, kind: &str) -> Vec<u64> {
        self.timed(kind, "type").into_iter().map(|(time, _)| time).collect()
    }

    /// Asserts that the run was done, and had said exactly this.
    #[track_caller]
    pub fn says(self, expected: &[&str]) -> Self {
        assert_eq!(self.all("said", "text"), expected, "\n{}", self.transcript());
        assert_eq!(self.status, Status::Done, "\n{}", self.transcript());
        self
    }

    #[track_caller]
    pub fn ends(self, status: Status, message: &str) -> Self {
        assert_eq!(self.status, status, "\n{}", self.transcript());
        assert_has(&self.error, message);
        self
    }

    #[track_caller]
    pub fn fails(self, message: &str) -> Self {
        self.ends(Status::Failed, message)
    }
}
