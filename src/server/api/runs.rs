//! Looking at runs.

use std::convert::Infallible;
use std::time::Duration;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, header};
use axum::response::sse::{self, KeepAlive};
use axum::response::{IntoResponse, Sse};
use futures::{Stream, StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Untyped, json};
use utoipa::{IntoParams, ToSchema};

use super::playbooks::find;
use super::{Answer, App, Problem};
use crate::adapters::store::ledger::{Listing, Served};
use crate::adapters::store::{Record, Store};
use crate::host::timeline::{Row, Timeline};
use crate::host::{Origin, open_store};
use crate::machine::{Event, Millis, Source};
use crate::server::service::{Question, Request, Service, question};

/// A longer timeline is given from its end. The export has all of it.
const MAX_ROWS: usize = 1_000;
const LIVE_POLL: Duration = Duration::from_millis(200);

#[derive(Serialize, ToSchema)]
pub struct Run {
    id: String,
    playbook: String,
    /// `queued`, `running`, `waiting`, `parked`, `failed`, `done`, `skipped` or `cancelled`.
    status: String,
    reason: Option<String>,
    /// `manual`, `schedule`, `webhook`, or an event's source and type.
    cause: String,
    performer: Option<String>,
    created: String,
    /// When a run that is waiting goes on, if nothing comes first.
    until: Option<String>,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Progress {
    /// Changes whenever the run does. Send it with an answer, which is then refused if the run has gone on.
    position: i64,
    version: Option<String>,
    model: Option<String>,
    /// What a parked run asks.
    question: Option<Question>,
    wait: Option<Wait>,
    result: Untyped,
    requests: u32,
    tokens: Option<u64>,
    usd: Option<f64>,
    timeline: Vec<Moment>,
}

#[derive(Serialize, ToSchema)]
pub struct Detail {
    #[serde(flatten)]
    run: Run,
    name: String,
    event: Untyped,
    #[serde(flatten)]
    progress: Progress,
    notifications: Vec<Notification>,
}

#[derive(Serialize, ToSchema)]
pub struct Wait {
    text: String,
    /// The events that it goes on at.
    signals: Vec<String>,
    checks_used: u32,
    checks: u32,
}

/// A step, or with no `number` something that happened in the step before.
#[derive(Default, Serialize, ToSchema)]
pub struct Moment {
    at: String,
    text: String,
    number: Option<String>,
    agent: Option<String>,
    /// What did it, if not the runtime alone.
    by: Option<String>,
    verdict: Option<String>,
    took_ms: Option<Millis>,
    tokens: Option<u64>,
    usd: Option<f64>,
}

#[derive(Serialize, ToSchema)]
pub struct Notification {
    channel: String,
    text: String,
    /// `sent`, `pending` or `failed`.
    status: &'static str,
    attempts: u32,
    fault: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Page {
    status: Option<String>,
    /// The id of the last that was listed.
    after: Option<String>,
    /// At most 1,000, and by default 50.
    limit: Option<u32>,
}

pub fn time(ms: i64) -> String {
    jiff::Timestamp::from_millisecond(ms).unwrap_or(jiff::Timestamp::MAX).to_string()
}

pub fn served(service: &Service, id: &str) -> Answer<Served> {
    service.ledger().served(id)?.ok_or_else(|| Problem::missing("run", id))
}

pub fn summary(service: &Service, run: Served) -> Run {
    let Served { id, playbook, cause, performer, state, reason, due_ms, created_ms, .. } = run;
    let status = if service.is_active(&id) && due_ms.is_some() { "running".to_owned() } else { state };
    Run {
        until: due_ms.filter(|_| status == "waiting").map(time),
        id,
        playbook,
        status,
        reason,
        cause,
        performer,
        created: time(created_ms),
    }
}

fn progress(store: &Store, record: &Record) -> Answer<Progress> {
    let (stored, mut progress) =
        (store.stored(record)?, Progress { position: store.position(record)?, ..Progress::default() });
    let mut timeline = Timeline::new(&stored.program);
    store.events(record, |at, event| {
        timeline.add(at, &event);
        match event {
            Event::Watching { text, signals, checks, of, .. } => {
                progress.wait = Some(Wait { text, signals, checks_used: checks, checks: of })
            }
            Event::Checked { .. } | Event::StepFailed { .. } | Event::StepStarted { pass: 0, .. } => {
                progress.wait = None
            }
            Event::RunEnded { result, .. } => progress.result = json!(result),
            _ => {}
        }
    })?;
    let at = |at: Millis| time(record.started_ms.saturating_add_unsigned(at));
    let moment = |row: &Row| match row {
        Row::Note(time, text) => Moment { at: at(*time), text: text.clone(), ..Moment::default() },
        Row::Step(step) => Moment {
            at: at(step.at),
            text: step.text.to_string(),
            number: Some(step.number.to_string()),
            agent: Some(step.agent.to_string()),
            by: step.helper.map(Source::name),
            verdict: Some(step.verdict(record).to_owned()),
            took_ms: step.until.map(|until| until - step.at),
            tokens: step.usage.map(|usage| usage.tokens()),
            usd: step.usage.and_then(|usage| usage.usd),
        },
    };
    Ok(Progress {
        version: Some(record.version.clone()),
        model: record.model.clone(),
        question: question(store, record)?,
        wait: progress.wait.filter(|_| record.resumable),
        requests: timeline.requests,
        tokens: timeline.usage.map(|usage| usage.tokens()),
        usd: timeline.usage.and_then(|usage| usage.usd),
        timeline: timeline.rows[timeline.rows.len().saturating_sub(MAX_ROWS)..].iter().map(moment).collect(),
        ..progress
    })
}

fn page(service: &Service, playbook: Option<&str>, Page { status, after, limit }: Page) -> Answer<Json<Vec<Run>>> {
    let listing =
        Listing { playbook, state: status.as_deref(), after: after.as_deref(), limit: limit.unwrap_or(50).min(1_000) };
    let rows = match listing.state {
        Some("running") => service
            .active()
            .iter()
            .filter_map(|id| served(service, id).ok())
            .filter(|run| playbook.is_none_or(|own| own == run.playbook))
            .collect(),
        _ => service.ledger().list(&listing)?,
    };
    Ok(Json(rows.into_iter().map(|run| summary(service, run)).collect()))
}

/// The folder's runs, the latest first.
#[utoipa::path(get, path = "/v1/runs", operation_id = "list_runs", params(Page), responses((status = 200, body = Vec<Run>), (status = "default", body = Problem)))]
pub async fn list(State(app): State<App>, Query(wanted): Query<Page>) -> Answer<Json<Vec<Run>>> {
    app.blocking(move |service| page(service, None, wanted)).await
}

/// A playbook's runs, the latest first.
#[utoipa::path(get, path = "/v1/playbooks/{id}/runs", params(Page), responses((status = 200, body = Vec<Run>), (status = "default", body = Problem)))]
pub async fn of_playbook(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(wanted): Query<Page>,
) -> Answer<Json<Vec<Run>>> {
    app.blocking(move |service| find(&service.shelf(), &id).and_then(|_| page(service, Some(&id), wanted))).await
}

/// One run, with its timeline and what it waits for.
#[utoipa::path(get, path = "/v1/runs/{id}", operation_id = "get_run", responses((status = 200, body = Detail), (status = "default", body = Problem)))]
pub async fn get(State(app): State<App>, Path(id): Path<String>) -> Answer<Json<Detail>> {
    app.blocking(move |service| {
        let (run, store) = (served(service, &id)?, open_store()?);
        let (request, notifications) = {
            let ledger = service.ledger();
            let notifications = ledger.parcels_of(&run)?.into_iter().map(|parcel| {
                let status = parcel.due_ms.map_or(parcel.fault.as_ref().map_or("sent", |_| "failed"), |_| "pending");
                Ok(Notification {
                    text: ledger.masked(&parcel.text)?,
                    channel: parcel.channel,
                    status,
                    attempts: parcel.attempts,
                    fault: parcel.fault,
                })
            });
            (ledger.masked::<Request>(&run.request)?, notifications.collect::<Answer<_>>()?)
        };
        let run = summary(service, run);
        let mut progress = store.record(&id)?.map(|record| progress(&store, &record)).transpose()?.unwrap_or_default();
        progress.question.take_if(|_| run.status != "parked");
        Ok(Json(Detail { run, name: request.name, event: json!(request.event), progress, notifications }))
    })
    .await
}

/// The audit record, as Markdown.
#[utoipa::path(get, path = "/v1/runs/{id}/export", responses((status = 200, body = String, content_type = "text/markdown"), (status = "default", body = Problem)))]
pub async fn export(State(app): State<App>, Path(id): Path<String>) -> Answer<impl IntoResponse> {
    let text = app.blocking(move |service| {
        let (run, store) = (served(service, &id)?, open_store()?);
        let record = store.record(&run.id)?.ok_or(Problem::conflict("the run has not begun"))?;
        let stored = store.stored(&record)?;
        let mut timeline = Timeline::new(&stored.program);
        store.events(&record, |at, event| timeline.add(at, &event))?;
        Ok(timeline.render(&record, &Origin::read(stored.origin)?, true) + "\n")
    });
    Ok(([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], text.await?))
}

/// The run's events from its start, or from after `Last-Event-ID`, as server-sent events. The stream ends when the run ends or parks.
#[utoipa::path(get, path = "/v1/runs/{id}/events", operation_id = "follow_run", responses((status = 200, body = Object, content_type = "text/event-stream"), (status = "default", body = Problem)))]
pub async fn events(
    State(app): State<App>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Answer<Sse<impl Stream<Item = Result<sse::Event, Infallible>>>> {
    let run = app.blocking(move |service| served(service, &id)).await?;
    let position: i64 = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse().ok()).unwrap_or(0);
    let batches = stream::unfold(position, move |position| {
        let (app, id) = (app.clone(), run.id.clone());
        async move {
            let (events, is_open) = app.blocking(move |service| events_after(service, &id, position)).await.ok()?;
            if events.is_empty() {
                tokio::time::sleep(if is_open { LIVE_POLL } else { return None }).await;
            }
            let position = events.last().map_or(position, |(last, _)| *last);
            // An id marks the end of a commit, so that a client which comes back misses nothing of one.
            let ends: Vec<bool> = (0..events.len())
                .map(|index| events.get(index + 1).is_none_or(|next| next.0 != events[index].0))
                .collect();
            let framed = events.into_iter().zip(ends).map(|((position, line), is_end)| {
                let event = sse::Event::default().data(line);
                Ok(if is_end { event.id(position.to_string()) } else { event })
            });
            Some((stream::iter(framed), position))
        }
    });
    Ok(Sse::new(batches.flatten()).keep_alive(KeepAlive::default()))
}

/// Each as JSON with its commit's position, and whether more may come.
fn events_after(service: &Service, id: &str, position: i64) -> Answer<(Vec<(i64, String)>, bool)> {
    let (is_open, store, mut events) =
        (served(service, id)?.due_ms.is_some() && !service.closing.is_cancelled(), open_store()?, Vec::new());
    if let Some(record) = store.record(id)? {
        store.events_after(&record, position, 100, |position, at, event| {
            events.push((position, event.timed(at).to_string()))
        })?;
    }
    Ok((events, is_open))
}
