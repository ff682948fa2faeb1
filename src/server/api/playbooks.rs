//! Looking at playbooks.

use axum::Json;
use axum::extract::{Path, State};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value as Untyped;
use utoipa::ToSchema;

use super::runs::time;
use super::{Answer, App, Problem};
use crate::adapters::store::sha256;
use crate::host::Entry;
use crate::program::{Body, Cue, Occasion, On, Program, Schedule};
use crate::server::edit::unquoted;
use crate::server::service::{Shelf, channels};
use crate::syntax::{Diagnostics, Severity, Source};

const NEXT_RUNS: usize = 3;

#[derive(Serialize, ToSchema)]
pub struct Playbook {
    id: String,
    name: String,
    description: String,
    file: String,
    enabled: bool,
    archived: bool,
    triggers: Vec<String>,
    next_runs: Vec<String>,
    /// What is wrong with the file as it is now. The last sound version is served meanwhile.
    error: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Handbook {
    playbooks: Vec<Playbook>,
    /// The files with an error that have no sound version.
    broken: Vec<Broken>,
}

#[derive(Serialize, ToSchema)]
pub struct Broken {
    file: String,
    error: String,
}

#[derive(Serialize, ToSchema)]
pub struct Whole {
    #[serde(flatten)]
    summary: Playbook,
    /// Of a playbook that has no steps.
    prompt: Option<String>,
    /// Its first schedule: a cron pattern if that is in UTC, and else as it is written.
    schedule: Option<String>,
    /// `cron`, `webhook`, `event` or `manual`.
    trigger_type: &'static str,
    webhook_path: Option<String>,
    #[schema(value_type = String)]
    notify_on: Occasion,
    notification_channels: Vec<String>,
    objective: Option<String>,
    abandon_if: Option<String>,
    /// The JSON Schema of `args` in a run of it.
    args: Untyped,
    steps: Vec<Step>,
    warnings: Vec<String>,
    /// Its file, as that is now.
    source: String,
    /// Changes with `source`.
    etag: String,
    /// The SHA-256 of the program that is served, as in a run's record.
    version: String,
}

#[derive(Serialize, ToSchema)]
pub struct Step {
    number: String,
    title: Option<String>,
    text: String,
    /// Whether it needs a model.
    prose: bool,
    needs_approval: bool,
    next: Vec<Next>,
}

#[derive(Serialize, ToSchema)]
pub struct Next {
    /// A step's number, or null for the end.
    to: Option<String>,
    /// Empty, `yes`, `no`, `then` or `fails`.
    when: &'static str,
}

#[derive(Serialize, ToSchema)]
pub struct Version {
    version: String,
    since: String,
    source: String,
}

#[derive(Deserialize, ToSchema)]
pub struct Text {
    source: String,
    /// The playbook whose file it is to be.
    id: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Finding {
    is_error: bool,
    /// Null if it is about all of the file, or about one that it imports.
    line: Option<usize>,
    message: String,
    hint: Option<String>,
}

pub fn find(shelf: &Shelf, id: &str) -> Answer<Entry> {
    shelf.library.playbooks.get(id).cloned().ok_or_else(|| Problem::missing("playbook", id))
}

/// Whether its description is all that it has to do.
pub fn is_prompt(entry: &Entry) -> bool {
    matches!(&entry.playbook().body.steps[..], [.., last] if last.span == entry.playbook().span)
        && !entry.playbook().is_verbatim
}

fn summary(shelf: &Shelf, id: &str, entry: &Entry) -> Playbook {
    let (playbook, charter) = (entry.playbook(), &entry.playbook().charter);
    let times =
        std::iter::successors(Some(Timestamp::now()), |time| charter.next_time(*time).filter(|_| charter.is_active()));
    let is_agents = is_prompt(entry) || playbook.description.is_empty();
    Playbook {
        id: id.to_owned(),
        name: playbook.name.to_string(),
        description: unquoted(if is_agents {
            &entry.program[playbook.agent].description
        } else {
            &playbook.description
        }),
        file: entry.program.source.name().to_owned(),
        enabled: charter.is_active(),
        archived: charter.is_archived,
        triggers: charter.cues.iter().map(|cue| cue.text.clone()).collect(),
        next_runs: times.skip(1).take(NEXT_RUNS).map(|time| time.to_string()).collect(),
        error: shelf.library.faults.get(entry.path()).map(ToString::to_string),
    }
}

pub fn whole(shelf: &Shelf, id: &str) -> Answer<Whole> {
    let entry = find(shelf, id)?;
    let (playbook, charter) = (entry.playbook(), &entry.playbook().charter);
    let source = std::fs::read_to_string(entry.path()).unwrap_or_else(|_| entry.program.source.text().to_owned());
    let schedule = |cue: &Cue| match &cue.on {
        On::Schedule(Schedule::Cron { pattern, zone }) if zone == "UTC" && cue.text.contains(pattern) => {
            Some(pattern.clone())
        }
        On::Schedule(_) => Some(cue.text.clone()),
        _ => None,
    };
    let kind = |cue: &Cue| match cue.on {
        On::Schedule(_) => "cron",
        On::Webhook => "webhook",
        On::Event(_) | On::Judged(_) => "event",
    };
    let found =
        shelf.library.compile(entry.path(), &source).map(|(program, diagnostics)| findings(&program, &diagnostics));
    let warnings = found.into_iter().flatten().filter(|finding| !finding.is_error).map(|finding| finding.message);
    let unreachable = (charter.notify.on != Occasion::Never)
        .then(|| channels(entry.program.source.name(), &charter.notify.via).err());
    Ok(Whole {
        summary: summary(shelf, id, &entry),
        prompt: is_prompt(&entry).then(|| unquoted(&playbook.description)),
        schedule: charter.cues.iter().find_map(schedule),
        trigger_type: charter.cues.first().map_or("manual", kind),
        webhook_path: shelf.secrets.get(id).map(|secret| format!("/webhook/playbooks/{secret}")),
        notify_on: charter.notify.on,
        notification_channels: charter.notify.via.clone(),
        objective: charter.objective.clone(),
        abandon_if: charter.abandon_if.clone(),
        args: entry.program.schema(entry.playbook),
        steps: steps(&playbook.body),
        warnings: warnings.chain(unreachable.flatten().map(|error| error.message)).collect(),
        etag: sha256(&source),
        version: sha256(entry.program.source.text()),
        source,
    })
}

fn steps(body: &Body) -> Vec<Step> {
    let (gated, mut next) = (body.gated(), Vec::from_iter(body.steps.iter().map(|_| Vec::new())));
    for edge in body.edges() {
        next[edge.from].push(Next { to: edge.to.map(|to| body.steps[to].number.to_string()), when: edge.when });
    }
    let steps = body.steps.iter().zip(next).enumerate().filter(|(_, (step, _))| step.is_written());
    let step = |(index, (step, next)): (usize, (&crate::program::Step, _))| Step {
        number: step.number.to_string(),
        title: step.title.clone(),
        text: step.text.clone(),
        prose: step.judgement.is_some(),
        needs_approval: gated.contains(&index),
        next,
    };
    steps.map(step).collect()
}

fn findings(Program { source, .. }: &Program, diagnostics: &Diagnostics) -> Vec<Finding> {
    let finding = |own: &crate::syntax::Diagnostic| Finding {
        is_error: own.severity == Severity::Error,
        line: own.span.filter(|span| source.file(*span) == source.name()).map(|span| source.line(span)),
        message: own.message.clone(),
        hint: own.hint.clone(),
    };
    diagnostics.iter().map(finding).collect()
}

/// Every playbook of the folder.
#[utoipa::path(get, path = "/v1/playbooks", operation_id = "list_playbooks", responses((status = 200, body = Handbook), (status = "default", body = Problem)))]
pub async fn list(State(app): State<App>) -> Answer<Json<Handbook>> {
    app.blocking(|service| {
        let shelf = service.shelf();
        let broken = shelf.library.faults.iter().filter(|(path, _)| !shelf.library.programs.contains_key(*path));
        Ok(Json(Handbook {
            playbooks: shelf.library.playbooks.iter().map(|(id, entry)| summary(&shelf, id, entry)).collect(),
            broken: broken
                .map(|(path, fault)| Broken { file: path.display().to_string(), error: fault.to_string() })
                .collect(),
        }))
    })
    .await
}

/// One playbook, with its text and its webhook.
#[utoipa::path(get, path = "/v1/playbooks/{id}", operation_id = "get_playbook", responses((status = 200, body = Whole), (status = "default", body = Problem)))]
pub async fn get(State(app): State<App>, Path(id): Path<String>) -> Answer<Json<Whole>> {
    app.blocking(move |service| whole(&service.shelf(), &id).map(Json)).await
}

/// The last 100 sound versions of its file, the latest first.
#[utoipa::path(get, path = "/v1/playbooks/{id}/versions", responses((status = 200, body = Vec<Version>), (status = "default", body = Problem)))]
pub async fn versions(State(app): State<App>, Path(id): Path<String>) -> Answer<Json<Vec<Version>>> {
    app.blocking(move |service| {
        let (entry, ledger) = (find(&service.shelf(), &id)?, service.ledger());
        let versions = ledger.versions(entry.program.source.name(), 100)?.into_iter().map(|own| {
            Ok(Version {
                source: ledger.masked::<Source>(&own.source)?.text().to_owned(),
                version: own.version,
                since: time(own.at_ms),
            })
        });
        versions.collect::<Answer<_>>().map(Json)
    })
    .await
}

/// What is wrong with a program's text. Nothing is saved or run.
#[utoipa::path(post, path = "/v1/check", responses((status = 200, body = Vec<Finding>), (status = "default", body = Problem)))]
pub async fn check(State(app): State<App>, Json(Text { source, id }): Json<Text>) -> Answer<Json<Vec<Finding>>> {
    app.blocking(move |service| {
        let shelf = service.shelf();
        let path = id.map(|id| find(&shelf, &id)).transpose()?.map_or("new.md".into(), |entry| entry.path().to_owned());
        Ok(Json(match shelf.library.compile(&path, &source) {
            Ok((program, diagnostics)) => findings(&program, &diagnostics),
            Err(refused) => vec![Finding { is_error: true, line: None, message: refused.summary(), hint: None }],
        }))
    })
    .await
}
