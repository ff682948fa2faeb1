//! The ways to start runs. Each answers 202 only once what it was sent is on disk.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Untyped};
use subtle::ConstantTimeEq;
use utoipa::{IntoParams, ToSchema};

use super::playbooks::find;
use super::runs::time;
use super::{Answer, App, Problem};
use crate::adapters::notify::signature;
use crate::program::{OWN_SOURCE, Signal, Value, objection};
use crate::server::service::{Outcome, Request};
use crate::syntax::Filter;

const MAX_NAME_BYTES: usize = 200;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Start {
    #[schema(value_type = Object)]
    args: Map<String, Untyped>,
    /// What `$event` is to hold.
    event: Option<Untyped>,
}

#[derive(Serialize, ToSchema)]
pub struct Started {
    run: String,
}

#[derive(Deserialize, ToSchema)]
pub struct Happening {
    #[schema(example = "shop")]
    source: String,
    #[schema(example = "order_paid")]
    r#type: String,
    #[serde(default)]
    data: Untyped,
    /// The sender's id for it. An event that is sent again under the same one has no effect.
    id: Option<Untyped>,
}

#[derive(Serialize, ToSchema)]
pub struct Receipt {
    serial: i64,
    duplicate: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Sorted {
    serial: i64,
    source: String,
    r#type: String,
    received: String,
    /// Null until it has been acted on.
    outcome: Option<Outcome>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Earlier {
    /// The serial of the last that was listed.
    after: Option<i64>,
}

fn bounded(value: Value) -> Answer<Value> {
    value.bounded().map_err(|error| Problem::invalid(error.message))
}

fn header(headers: &HeaderMap, name: &str) -> Option<String> {
    headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

fn delivery(headers: &HeaderMap) -> Option<String> {
    ["idempotency-key", "x-github-delivery"]
        .into_iter()
        .filter_map(|name| header(headers, name))
        .find(|id| !id.is_empty())
}

/// Runs a playbook now, even one that is disabled.
#[utoipa::path(post, path = "/v1/playbooks/{id}/run", request_body = Option<Start>, responses((status = 202, body = Started), (status = "default", body = Problem)))]
pub async fn run(State(app): State<App>, Path(id): Path<String>, body: Bytes) -> Answer<(StatusCode, Json<Started>)> {
    let start = (!body.is_empty())
        .then(|| serde_json::from_slice::<Option<Start>>(&body))
        .transpose()
        .map_err(Problem::invalid)?;
    let (Start { args, event }, entry) = (start.flatten().unwrap_or_default(), find(&app.service.shelf(), &id)?);
    if entry.playbook().charter.is_archived {
        return Err(Problem::conflict("the playbook is archived, so restore it first"));
    }
    event.iter().try_for_each(|_| entry.program.takes_event()).map_err(|error| Problem::invalid(error.message))?;
    let event = event.map(|event| bounded((&event).into())).transpose()?;
    let mut request = Request::new(&entry, event.as_ref());
    request.arguments.retain(|(name, _)| !args.contains_key(name));
    request.arguments.extend(args.iter().map(|(name, value)| (name.clone(), value.into())));
    let given = bounded(request.arguments.iter().cloned().collect())?;
    if let Some(objection) = objection(&entry.program.schema(entry.playbook), &serde_json::json!(given)) {
        return Err(Problem::invalid(format!("the playbook does not take these args: {objection}")));
    }
    let (entity, mut outcome) = (event.and_then(|event| entry.playbook().charter.entity(&event)), Outcome::default());
    let stored = app.intake.store(move |ledger| {
        if let Some(open) =
            entity.as_ref().map(|entity| ledger.open_runs(&id, entity)).transpose()?.and_then(|mut open| open.pop())
        {
            return Ok(Err(Problem::conflict(format!("the run {} is open for that event's `one_run_per`", open.id))));
        }
        outcome.enqueue(ledger, &id, "manual", &request, (entity.as_deref(), None, None))?;
        Ok(Ok(outcome.started.concat()))
    });
    Ok((StatusCode::ACCEPTED, Json(Started { run: stored.await?? })))
}

/// Runs the playbook that has this secret. The body is its `$event`, and `Idempotency-Key` marks a redelivery.
#[utoipa::path(post, path = "/webhook/playbooks/{secret}", security(()), request_body = Untyped, responses((status = 202, body = Outcome), (status = "default", body = Problem)))]
pub async fn webhook(
    State(app): State<App>,
    Path(secret): Path<String>,
    headers: HeaderMap,
    request: axum::extract::Request,
) -> Answer<Response> {
    let shelf = app.service.shelf();
    let id =
        shelf.hooks.get(&secret).cloned().ok_or(Problem::new(StatusCode::NOT_FOUND, "no playbook has this webhook"))?;
    let entry = find(&shelf, &id)?;
    if !entry.playbook().charter.is_active() {
        return Err(Problem::conflict("the playbook is disabled"));
    } else if let Some(refusal) = app.rate.exceeded() {
        return Ok(refusal);
    }
    // The body is read only now, so that a stranger cannot make the server hold one.
    let body = match <String as axum::extract::FromRequest<()>>::from_request(request, &()).await {
        Ok(body) => body,
        Err(rejection) => return Ok(rejection.into_response()),
    };
    let data = if body.trim().is_empty() { Value::Null } else { bounded(Value::sniff(&body))? };
    let (signal, delivery) =
        (Signal { serial: 0, source: format!("webhook:{id}"), kind: "called".to_owned(), data }, delivery(&headers));
    let stored = app.intake.store(move |ledger| {
        let mut outcome = Outcome::default();
        if let Some(first) = ledger.delivered(&signal.source, delivery.as_deref())?.and_then(|first| first.outcome) {
            return ledger.masked(&first);
        } else if delivery.as_ref().is_some_and(|key| key.starts_with(&ledger.nonce)) {
            outcome.notes.push("this server's own notification starts nothing".to_owned());
            return Ok(outcome);
        }
        outcome.start(ledger, &id, &entry, "webhook", &signal, &[])?;
        if let Some(delivery) = delivery {
            ledger.sorted(
                ledger.receive(&Signal { data: Value::Null, ..signal }, Some(&delivery))?,
                &outcome,
                false,
            )?;
        }
        Ok(outcome)
    });
    Ok((StatusCode::ACCEPTED, Json::<Outcome>(stored.await?)).into_response())
}

async fn receive(app: &App, source: &str, kind: &str, data: Value, delivery: Option<String>) -> Answer<Response> {
    let is_name = |name: &str| name.len() <= MAX_NAME_BYTES && name != "*" && !name.contains(' ');
    let names = Filter::parse(&format!("x {source}"))
        .zip(Filter::parse(&format!("x {kind}")))
        .filter(|_| is_name(source) && is_name(kind));
    let (source, kind) =
        names.ok_or(Problem::invalid("`source` and `type` are words of letters, digits and `_ . - / :`"))?;
    let signal = Signal { serial: 0, source: source.kind, kind: kind.kind, data: bounded(data)? };
    let stored = app.intake.store(move |ledger| match ledger.delivered(&signal.source, delivery.as_deref())? {
        Some(first) => Ok(Receipt { serial: first.signal.serial, duplicate: true }),
        None => Ok(Receipt { serial: ledger.receive(&signal, delivery.as_deref())?, duplicate: false }),
    });
    Ok((StatusCode::ACCEPTED, Json(stored.await?)).into_response())
}

/// Takes in an event, which is then tested against objectives, waits and triggers.
#[utoipa::path(post, path = "/v1/events", responses((status = 202, body = Receipt), (status = "default", body = Problem)))]
pub async fn event(State(app): State<App>, headers: HeaderMap, Json(event): Json<Happening>) -> Answer<Response> {
    let id = event.id.map(|id| Value::from(&id).to_string()).filter(|id| !id.is_empty());
    receive(&app, &event.source, &event.r#type, (&event.data).into(), id.or_else(|| delivery(&headers))).await
}

/// Takes in a delivery from GitHub, as an event of the source `github`.
#[utoipa::path(post, path = "/webhook/github", security(()), request_body = Untyped, responses((status = 202, body = Receipt), (status = "default", body = Problem)))]
pub async fn github(State(app): State<App>, headers: HeaderMap, body: Bytes) -> Answer<Response> {
    let unset = Problem::new(StatusCode::NOT_FOUND, "set `GITHUB_WEBHOOK_SECRET` to take deliveries from GitHub");
    let expected = signature(app.github_secret.as_deref().ok_or(unset)?, &body);
    if !header(&headers, "x-hub-signature-256").is_some_and(|given| given.as_bytes().ct_eq(expected.as_bytes()).into())
    {
        return Err(Problem::new(
            StatusCode::UNAUTHORIZED,
            "`X-Hub-Signature-256` does not fit the body and the secret",
        ));
    } else if let Some(refusal) = app.rate.exceeded() {
        return Ok(refusal);
    }
    let data: Untyped = serde_json::from_slice(&body)
        .map_err(|_| Problem::invalid("set the webhook's content type to `application/json`"))?;
    let kind = header(&headers, "x-github-event").unwrap_or_default();
    // GitHub sends this as a webhook is set up, and it is about nothing else.
    let source = if kind == "ping" { OWN_SOURCE } else { "github" };
    receive(&app, source, &kind, (&data).into(), delivery(&headers)).await
}

/// The latest 100 events, and what came of each.
#[utoipa::path(get, path = "/v1/events", params(Earlier), responses((status = 200, body = Vec<Sorted>), (status = "default", body = Problem)))]
pub async fn events(State(app): State<App>, Query(Earlier { after }): Query<Earlier>) -> Answer<Json<Vec<Sorted>>> {
    app.blocking(move |service| {
        let ledger = service.ledger();
        let sorted = |(serial, source, r#type, at_ms, outcome): (_, _, _, _, Option<String>)| {
            Ok(Sorted {
                serial,
                source,
                r#type,
                received: time(at_ms),
                outcome: outcome.map(|own| ledger.masked(&own)).transpose()?,
            })
        };
        ledger.received(after.unwrap_or(i64::MAX), 100)?.into_iter().map(sorted).collect::<Answer<_>>().map(Json)
    })
    .await
}
