//! Drives a run on a virtual clock, with the answers of a case. Things that are due at one moment
//! happen in the order in which they were set going, so a replay goes the same way every time.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::time::Instant;

use serde_json::json;

use super::case::{Answers, answers_for, needed};
use super::{Case, Entry};
use crate::machine::{
    Ending, Event, Failure, Given, Job, Millis, Order, Outcome, Prompt, Query, Reply, Report, Request, Run, Settings,
    Source, Ticket, Work,
};
use crate::program::{Address, Invocation, Program, Value};
use crate::runtime::{Person, Runtime};
use crate::syntax::Diagnostic;
use crate::syntax::text::gist;

/// A run in which nothing but its waits' clocks has moved for this long is going nowhere.
const HORIZON_MS: Millis = 6 * 3_600_000;

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    Replay,
    /// What the case lacks comes from the real thing.
    Fill(&'a Runtime),
    /// The model is the real one, and all else comes from the case.
    Live(&'a Runtime),
}

/// A program, ready to be played.
pub struct Stage<'a> {
    pub program: &'a Program,
    pub settings: Settings,
    pub entry: Vec<Invocation>,
}

pub struct Played {
    pub events: Vec<(Millis, Event)>,
    /// Why the run could not be taken to its end.
    pub gap: Option<Box<Diagnostic>>,
    /// The steps with answers left over.
    pub unused: Vec<String>,
}

/// The person at a replay.
pub struct Nobody;

impl Person for Nobody {
    fn observe(&mut self, _: &Event) -> io::Result<()> {
        Ok(())
    }

    fn listen(&mut self, _: Option<Prompt>) {}

    async fn typed(&mut self) -> Result<Option<String>, Ending> {
        Ok(None)
    }
}

type Gapped<T> = Result<T, Box<Diagnostic>>;

struct Player<'a, P> {
    program: &'a Program,
    mode: Mode<'a>,
    person: &'a mut P,
    /// Those not yet used.
    answers: Answers,
    /// All of them, used or not.
    planned: Answers,
    now: Millis,
    /// By when each is due, and then by when it was put here.
    agenda: BTreeMap<(Millis, u64), Due>,
    places: HashMap<Ticket, (Millis, u64)>,
    serial: u64,
    /// When something other than a wait's clock last happened, and how many such things are due.
    stirred: Millis,
    expected: usize,
    /// What the line being read is for, and the place of the line that will come.
    reading: Option<(Ticket, Option<(Millis, u64)>)>,
    silent: HashSet<Ticket>,
    /// Whether each Python function is really running.
    functions: HashMap<(Address, u64), bool>,
}

enum Due {
    Job { ticket: Ticket, outcome: Outcome, is_background: bool },
    Line(Query),
}

impl<'a> Stage<'a> {
    pub fn new(program: &'a Program, case: &Case) -> Gapped<Self> {
        let entry = case.entry(program)?;
        Ok(Self { program, settings: case.settings(program, &entry), entry })
    }

    pub async fn play(&self, case: &Case, mode: Mode<'_>, person: &mut impl Person) -> Played {
        self.play_until(case, mode, person, std::future::pending()).await
    }

    /// `stop` cuts the run short, as a gap does.
    pub async fn play_until(
        &self,
        case: &Case,
        mode: Mode<'_>,
        person: &mut impl Person,
        stop: impl Future<Output = Ending>,
    ) -> Played {
        let (agenda, places, reading, silent, functions) = Default::default();
        let (program, answers) = (self.program, case.answers.clone());
        let mut player = Player {
            program,
            mode,
            person,
            planned: answers.clone(),
            answers,
            now: 0,
            agenda,
            places,
            serial: 0,
            stirred: 0,
            expected: 0,
            reading,
            silent,
            functions,
        };
        let mut events = Vec::new();
        let gap = tokio::select! {
            driven = player.drive(self, &mut events) => driven.err(),
            _ = stop => Some(Diagnostic::error("the run was interrupted").into()),
        };
        Played { events, gap, unused: needed(&player.answers).collect() }
    }
}

impl<P: Person> Player<'_, P> {
    async fn drive(&mut self, stage: &Stage<'_>, events: &mut Vec<(Millis, Event)>) -> Gapped<()> {
        let (mut run, mut report) =
            (Run::default(), Report::Started { run: "test".to_owned(), entry: stage.entry.clone() });
        loop {
            for order in run.handle(self.program, &stage.settings, self.now, report) {
                match order {
                    Order::Emit(Event::WaitNotified { .. }) | Order::Read(_) => {}
                    Order::Emit(event) => {
                        self.person.observe(&event).and_then(|()| self.person.flush()).ok();
                        events.push((self.now, event));
                    }
                    Order::Start(ticket, job) => self.start(ticket, job).await?,
                    Order::Cancel(ticket) => {
                        self.places.remove(&ticket).into_iter().for_each(|place| drop(self.unplan(place)))
                    }
                    Order::Finish(_) => return Ok(()),
                }
            }
            report = if run.is_busy() { Report::Continue } else { self.next(run.reading(self.program)).await? };
        }
    }

    fn plan(&mut self, after_ms: Millis, due: Due) -> (Millis, u64) {
        self.serial += 1;
        self.expected += usize::from(!matches!(due, Due::Job { is_background: true, .. }));
        let place = (self.now.saturating_add(after_ms), self.serial);
        self.agenda.insert(place, due);
        place
    }

    fn unplan(&mut self, place: (Millis, u64)) -> Option<Due> {
        let due = self.agenda.remove(&place)?;
        if !matches!(due, Due::Job { is_background: true, .. }) {
            (self.expected, self.stirred) = (self.expected - 1, self.now);
        }
        Some(due)
    }

    async fn next(&mut self, reading: Option<(Ticket, Query)>) -> Gapped<Report> {
        if self.reading.map(|(ticket, _)| ticket) != reading.as_ref().map(|(ticket, _)| *ticket) {
            self.reading.take().and_then(|(_, place)| self.unplan(place?));
            if let Some((ticket, query)) = reading.clone().filter(|(ticket, _)| !self.silent.contains(ticket)) {
                let found = self.find(&query).map(|(entries, index)| entries[index].clone());
                self.reading = match found {
                    Some(Entry { given: Given::Never, .. }) => {
                        self.take(&query);
                        self.silent.insert(ticket);
                        Some((ticket, None))
                    }
                    Some(entry) => Some((ticket, Some(self.plan(entry.after_ms, Due::Line(query))))),
                    None if query.source == Source::Aside => Some((ticket, None)),
                    None if matches!(self.mode, Mode::Fill(_)) => return self.ask().await,
                    None => return Err(self.lacks(ticket, &query)),
                };
            }
        }
        let is_going = self.expected > 0 || self.now - self.stirred < HORIZON_MS;
        let Some(&place) = self.agenda.keys().next().filter(|_| is_going) else {
            self.stirred = self.now;
            return if reading.is_some() { self.ask().await } else { Ok(Report::Stopped(Ending::INTERRUPTED)) };
        };
        self.now = place.0;
        Ok(match self.unplan(place) {
            Some(Due::Job { ticket, outcome, .. }) => {
                self.places.remove(&ticket);
                Report::Finished(ticket, outcome)
            }
            Some(Due::Line(query)) => {
                self.reading = None;
                Report::Typed(match self.take(&query).map(|entry| entry.given) {
                    Some(Given::Value(line)) if line != Value::Null => Some(line.to_string()),
                    _ => None,
                })
            }
            None => Report::Continue,
        })
    }

    async fn ask(&mut self) -> Gapped<Report> {
        self.reading = None;
        self.person.listen(Some(Prompt::Answer));
        Ok(self.person.typed().await.map_or_else(Report::Stopped, Report::Typed))
    }

    async fn start(&mut self, ticket: Ticket, job: Job) -> Gapped<()> {
        let is_background = job.is_background();
        let planned = match (&job, Query::of(ticket, &job, self.program)) {
            (Job::Timer { until, .. }, _) => Some((until.saturating_sub(self.now), Outcome::Elapsed)),
            (Job::Notify(_), _) => Some((0, Outcome::Returned(Ok(Value::Null)))),
            (Job::Lookout(lookout), Some(query)) => self.look_out(lookout.until.saturating_sub(self.now), &query),
            (_, Some(query)) => self.answer(ticket, job, &query).await?,
            // No answer turns on a summary's words, unless the model is real.
            (_, None) => match self.mode {
                Mode::Live(runtime) | Mode::Fill(runtime) if !runtime.models.is_empty() => {
                    Some((0, runtime.perform_alone(ticket, job).await))
                }
                _ => Some((0, reply("(a summary)".to_owned()))),
            },
        };
        if let Some((after_ms, outcome)) = planned {
            let place = self.plan(after_ms, Due::Job { ticket, outcome, is_background });
            self.places.insert(ticket, place);
        }
        Ok(())
    }

    /// The case's next events, if they come within `left`, and else none at the end of that.
    fn look_out(&mut self, left: Millis, query: &Query) -> Option<(Millis, Outcome)> {
        let none = (left, Outcome::Returned(Ok(Value::from_iter(None::<Value>))));
        let Some((entries, index)) = self.find(query) else { return Some(none) };
        if entries[index].after_ms > left && matches!(&entries[index].given, Given::Value(found) if found.is_truthy()) {
            entries[index].after_ms -= left;
            return Some(none);
        }
        match entries.remove(index) {
            Entry { given: Given::Value(found), after_ms, .. } if found.is_truthy() => {
                Some((after_ms, Outcome::Returned(Ok(found))))
            }
            Entry { given: Given::Never, .. } => None,
            _ => Some(none),
        }
    }

    /// The job's outcome and its delay, or `None` if it never has one.
    async fn answer(&mut self, ticket: Ticket, mut job: Job, query: &Query) -> Gapped<Option<(Millis, Outcome)>> {
        let function = if let Job::Work(Work::Python { agent, id, .. }) = &job { Some((*agent, *id)) } else { None };
        let was_real = function.and_then(|function| self.functions.get(&function).copied());
        let request = if let Job::Model(request) = &mut job { Some(request) } else { None };
        let is_real = was_real == Some(true) || request.is_some() && matches!(self.mode, Mode::Live(_));
        let mut objection = None;
        if let Some(request) = request.filter(|_| !is_real) {
            // A reply from the case has no echo, and cannot be sent back for repair.
            objection = request
                .rejected
                .extract_if(.., |rejected| rejected.reply.echo.is_null())
                .next()
                .map(|rejected| rejected.reason);
        }
        let is_repair = matches!(&job, Job::Model(request) if !request.rejected.is_empty());
        // A wait whose recorded plans have run out goes on quietly, as it did.
        let is_planned = answers_for(&mut self.planned, query).iter().any(|entry| entry.source == Source::Plan);
        let entry = (!is_real && !is_repair && objection.is_none()).then(|| self.take(query)).flatten();
        self.functions.extend(function.map(|function| (function, was_real.unwrap_or(entry.is_none()))));
        let runtime = match (entry, self.mode) {
            (Some(entry), _) => return Ok(outcome(&job, entry.given).map(|outcome| (entry.after_ms, outcome))),
            (None, Mode::Live(runtime)) if is_real => runtime,
            (None, Mode::Fill(runtime)) if was_real != Some(false) && (query.source != Source::Plan || !is_planned) => {
                runtime
            }
            _ if query.source == Source::Plan && objection.is_none() => {
                return Ok(Some((0, reply(json!({ "plan": [] }).to_string()))));
            }
            _ => {
                let misfit =
                    |reason| gap(ticket, self.program, format!("the case's answer does not fit this step: {reason}"));
                return Err(objection.map(misfit).unwrap_or_else(|| self.lacks(ticket, query)));
            }
        };
        let started = Instant::now();
        Ok(Some(match runtime.perform_alone(ticket, job).await {
            Outcome::Replied(Err(failure)) => {
                return Err(failure.diagnostic.at(ticket.site.step(self.program).span).into());
            }
            outcome @ Outcome::Replied(_) => (0, outcome),
            outcome => (started.elapsed().as_millis() as Millis, outcome),
        }))
    }

    /// The first unused answer that fits. Against a real model, one for other arguments of that tool will do.
    fn find(&mut self, query: &Query) -> Option<(&mut Vec<Entry>, usize)> {
        let (is_lenient, entries) = (matches!(self.mode, Mode::Live(_)), answers_for(&mut self.answers, query));
        let is_like = |entry: &Entry| entry.source == query.source && entry.pass == query.pass;
        let tool = |with: &Option<Value>| match with {
            Some(Value::Dict(call)) if query.source == Source::Tool => call.keys().next().cloned(),
            _ => None,
        };
        let exact =
            entries.iter().position(|entry| is_like(entry) && (entry.with.is_none() || entry.with == query.with));
        let near =
            || entries.iter().position(|entry| is_lenient && is_like(entry) && tool(&entry.with) == tool(&query.with));
        let index = exact.or_else(near)?;
        Some((entries, index))
    }

    fn take(&mut self, query: &Query) -> Option<Entry> {
        self.find(query).map(|(entries, index)| entries.remove(index))
    }

    fn lacks(&mut self, ticket: Ticket, query: &Query) -> Box<Diagnostic> {
        let shown = |with: &Option<Value>| gist(&with.clone().unwrap_or_default().json());
        let mut entries = answers_for(&mut self.answers, query).iter();
        let problem = match entries.find(|entry| entry.source == query.source && entry.pass == query.pass) {
            Some(other) => {
                format!("this step passes {}, but the case's answer is for {}", shown(&query.with), shown(&other.with))
            }
            None => format!("the case has no `{}` answer left for this step of `{}`", query.source.name(), query.agent),
        };
        gap(ticket, self.program, problem)
    }
}

fn gap(ticket: Ticket, program: &Program, problem: String) -> Box<Diagnostic> {
    let error = Diagnostic::error(problem).at(ticket.site.step(program).span);
    error.hint("if the change is meant, `--record` asks for just what the case lacks").into()
}

fn reply(text: String) -> Outcome {
    Outcome::Replied(Ok(Reply { text, ..Reply::default() }))
}

fn outcome(job: &Job, given: Given) -> Option<Outcome> {
    let result = match given {
        Given::Value(value) => Ok(value),
        Given::Failure(error) => Err(Failure::from_value(&error)),
        Given::Never => return None,
    };
    let Job::Model(request) = job else { return Some(Outcome::Returned(result)) };
    let Request { key, schema, .. } = &**request;
    Some(match result {
        Ok(text) if schema.is_null() => reply(text.to_string()),
        Ok(value) => reply(Value::dict([(key, value)]).json()),
        Err(failure) => Outcome::Replied(Err(failure)),
    })
}
