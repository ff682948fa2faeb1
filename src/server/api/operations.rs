//! For whoever operates the server.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;

use super::{Answer, App, Problem};

/// Whether the server can read its store.
#[utoipa::path(get, path = "/health", security(()), responses((status = 200, body = String), (status = "default", body = Problem)))]
pub async fn health(State(app): State<App>) -> Answer<&'static str> {
    app.blocking(|service| Ok(service.ledger().upcoming(1).map(|_| "ok\n")?)).await
}

/// Gauges, in the text format of Prometheus.
#[utoipa::path(get, path = "/metrics", responses((status = 200, body = String), (status = "default", body = Problem)))]
pub async fn metrics(State(app): State<App>) -> Answer<impl IntoResponse> {
    let text = app.blocking(|service| {
        let (shelf, ledger) = (service.shelf(), service.ledger());
        let (counts, one) = (ledger.counts()?, |count: i64| vec![(String::new(), count)]);
        let of = |state: &str| {
            (
                format!("{{status=\"{state}\"}}"),
                counts.iter().find(|(own, _)| own == state).map_or(0, |(_, count)| *count),
            )
        };
        let gauges = [
            (
                "runs",
                "Stored runs, by how each last stood",
                ["queued", "waiting", "parked", "failed", "done", "skipped", "cancelled"].map(of).into(),
            ),
            ("runs_active", "Runs that are under way", one(service.active().len() as i64)),
            ("events_unsorted", "Events that are stored and not yet acted on", one(ledger.unsorted()?)),
            ("notifications_unsent", "Notifications in the outbox", one(ledger.unsent()?)),
            ("served", "Playbooks", one(shelf.library.playbooks.len() as i64)),
            ("files_broken", "Files with an error", one(shelf.library.faults.len() as i64)),
        ];
        let gauge = |(name, help, samples): (&str, &str, Vec<(String, i64)>)| {
            let samples: String =
                samples.iter().map(|(labels, value)| format!("playbooks_{name}{labels} {value}\n")).collect();
            format!("# HELP playbooks_{name} {help}.\n# TYPE playbooks_{name} gauge\n{samples}")
        };
        Ok(gauges.map(gauge).concat())
    });
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text.await?))
}
