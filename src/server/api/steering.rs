//! What a person can do to a run. Each is stored, and then done by the server in its turn.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value as Untyped};
use utoipa::ToSchema;

use super::runs::{Run, served, summary};
use super::{Answer, App, Problem};
use crate::adapters::store::ledger::{Ledger, Served};
use crate::host::{Terms, open_store};
use crate::machine::{Ending, Remedy, Resumption, Told};
use crate::server::service::{Command, Question, Service, question};

type Accepted = Answer<(StatusCode, Json<Run>)>;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Words {
    text: String,
    position: Option<i64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    approve: bool,
    /// The arguments to change in the call.
    #[schema(value_type = Option<Object>)]
    changes: Option<Map<String, Untyped>>,
    position: Option<i64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Takeover {
    /// Guidance for the step that failed or waits.
    text: Option<String>,
    /// `skip` goes on past a step that failed, waits or is in doubt. `retry` does one that is in doubt again.
    #[schema(value_type = Option<String>, pattern = "^(retry|skip)$")]
    remedy: Option<Remedy>,
    max_tokens: Option<u64>,
    max_usd: Option<f64>,
    position: Option<i64>,
}

/// Does `change` if `may` says that the run's state, as it is at that very moment, allows it.
fn steer(
    service: &Service,
    id: &str,
    may: impl Fn(&Served) -> bool,
    change: impl FnOnce(&Ledger, &Served) -> crate::adapters::store::Result<()>,
) -> Accepted {
    let changed = service.ledger().atomically(true, |ledger| match ledger.served(id)? {
        Some(run) if may(&run) => change(ledger, &run).map(|()| true),
        _ => Ok(false),
    })?;
    let run = served(service, id)?;
    if !changed {
        return Err(Problem::conflict(format!(
            "that cannot be done to a run that is {}",
            if service.is_active(id) { "running" } else { &run.state }
        )));
    }
    service.ring();
    Ok((StatusCode::ACCEPTED, Json(summary(service, run))))
}

/// `objection` is given the run's open question, if it has one.
fn resume(
    service: &Service,
    id: &str,
    seen: Option<i64>,
    (resumption, terms): (Resumption, Terms),
    objection: impl FnOnce(Option<Question>) -> Option<&'static str>,
) -> Accepted {
    let (run, store) = (served(service, id)?, open_store()?);
    let record = store.record(&run.id)?;
    let position = record.as_ref().map(|record| store.position(record)).transpose()?.unwrap_or(0);
    if seen.is_some_and(|seen| seen != position) {
        return Err(Problem::conflict("the run has gone on since that `position`"));
    } else if record.as_ref().is_some_and(|record| !record.resumable) {
        return Err(Problem::conflict("the run has ended for good"));
    } else if let Some(objection) = objection(record.map(|record| question(&store, &record)).transpose()?.flatten()) {
        return Err(Problem::conflict(objection));
    }
    let has_stopped =
        |run: &Served| ["parked", "failed"].contains(&&*run.state) || run.state == "waiting" && !service.is_active(id);
    steer(service, id, has_stopped, |ledger, run| ledger.command(run, &Command::Resume { position, resumption, terms }))
}

fn saying(text: String) -> (Resumption, Terms) {
    (Resumption { text: Some(text), ..Resumption::default() }, Terms::default())
}

/// Answers the question of a parked run.
#[utoipa::path(post, path = "/v1/runs/{id}/answer", responses((status = 202, body = Run), (status = "default", body = Problem)))]
pub async fn answer(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(Words { text, position }): Json<Words>,
) -> Accepted {
    let objection = |question: Option<Question>| {
        question.is_none_or(|question| question.is_approval).then_some("the run asks no question")
    };
    app.blocking(move |service| resume(service, &id, position, saying(text), objection)).await
}

/// Approves or denies what a parked run asks to do.
#[utoipa::path(post, path = "/v1/runs/{id}/approve", responses((status = 202, body = Run), (status = "default", body = Problem)))]
pub async fn approve(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(Decision { approve, changes, position }): Json<Decision>,
) -> Accepted {
    let changes = changes.filter(|changes| approve && !changes.is_empty());
    let has_changes = changes.is_some();
    let objection = move |question: Option<Question>| match question.filter(|question| question.is_approval) {
        None => Some("the run asks for no approval"),
        Some(question) => {
            (has_changes && question.arguments.is_none()).then_some("only a call has arguments to change")
        }
    };
    let text =
        changes.map_or(if approve { "yes" } else { "no" }.to_owned(), |changes| Untyped::from(changes).to_string());
    app.blocking(move |service| resume(service, &id, position, saying(text), objection)).await
}

/// Goes on with a run that has failed, waits, is in doubt or has spent its budget.
#[utoipa::path(post, path = "/v1/runs/{id}/take-over", responses((status = 202, body = Run), (status = "default", body = Problem)))]
pub async fn take_over(State(app): State<App>, Path(id): Path<String>, Json(takeover): Json<Takeover>) -> Accepted {
    let Takeover { text, remedy, max_tokens, max_usd, position } = takeover;
    let text = text.filter(|text| !text.trim().is_empty());
    let has_text = text.is_some();
    let how = (Resumption { text, remedy, is_automatic: false }, Terms { max_tokens, max_usd, ..Terms::default() });
    let objection = move |question: Option<Question>| {
        question.filter(|_| has_text).map(|_| "the run has a question, so answer or approve that")
    };
    app.blocking(move |service| resume(service, &id, position, how, objection)).await
}

/// Sends a run a message, which it gets when its step's turn ends.
#[utoipa::path(post, path = "/v1/runs/{id}/messages", responses((status = 202, body = Run), (status = "default", body = Problem)))]
pub async fn message(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(Words { text, .. }): Json<Words>,
) -> Accepted {
    let is_going = |run: &Served| ["queued", "waiting"].contains(&&*run.state);
    app.blocking(move |service| steer(service, &id, is_going, |ledger, run| ledger.tell(run, &Told::Message(text))))
        .await
}

/// Ends a run for good.
#[utoipa::path(post, path = "/v1/runs/{id}/cancel", responses((status = 202, body = Run), (status = "default", body = Problem)))]
pub async fn cancel(State(app): State<App>, Path(id): Path<String>) -> Accepted {
    let is_open = |run: &Served| !run.is_over();
    app.blocking(move |service| {
        let accepted =
            steer(service, &id, is_open, |ledger, run| ledger.command(run, &Command::End(Ending::CANCELLED)))?;
        service.stop(&id, Ending::CANCELLED);
        Ok(accepted)
    })
    .await
}
