//! The HTTP face of `playbooks serve`.

mod changes;
mod hooks;
mod operations;
mod page;
mod playbooks;
mod problem;
mod rate;
mod runs;
mod steering;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::get;
use axum::{Json, Router};
use problem::Problem;
use rate::Rate;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Info, OpenApi};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::door::{self, Door};
use super::service::{Intake, Service};

const MAX_BODY_BYTES: usize = 5 * 1024 * 1024;

#[derive(Clone)]
struct App {
    service: Arc<Service>,
    intake: Intake,
    /// Only requests that have shown a secret count toward it, so that strangers cannot use it up.
    rate: Arc<Rate>,
    github_secret: Option<Arc<str>>,
}

type Answer<T> = Result<T, Problem>;

impl App {
    /// Does work that reads the store or the folder, away from the thread that takes requests.
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Service) -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let service = self.service.clone();
        let done = tokio::task::spawn_blocking(move || work(&service)).await;
        done.unwrap_or_else(|error| {
            Err(Problem::new(StatusCode::INTERNAL_SERVER_ERROR, format!("internal error: {error}")))
        })
    }
}

pub fn router(service: Arc<Service>, door: Arc<Door>, github_secret: Option<String>) -> Router {
    let app = App {
        intake: Intake::start(service.clone()),
        service,
        rate: Arc::default(),
        github_secret: github_secret.map(Into::into),
    };
    let guarded = OpenApiRouter::new()
        .routes(routes!(playbooks::list, changes::create))
        .routes(routes!(playbooks::get, changes::update, changes::delete))
        .routes(routes!(changes::archive))
        .routes(routes!(changes::restore))
        .routes(routes!(playbooks::versions))
        .routes(routes!(playbooks::check))
        .routes(routes!(hooks::run))
        .routes(routes!(runs::of_playbook))
        .routes(routes!(runs::list))
        .routes(routes!(runs::get))
        .routes(routes!(runs::events))
        .routes(routes!(runs::export))
        .routes(routes!(steering::answer))
        .routes(routes!(steering::approve))
        .routes(routes!(steering::take_over))
        .routes(routes!(steering::message))
        .routes(routes!(steering::cancel))
        .routes(routes!(hooks::events, hooks::event))
        .routes(routes!(operations::metrics))
        .route_layer(from_fn_with_state(app.rate.clone(), rate::limit))
        .route_layer(from_fn_with_state(door.clone(), door::require_token));
    let open = OpenApiRouter::new()
        .routes(routes!(hooks::webhook))
        .routes(routes!(hooks::github))
        .routes(routes!(operations::health));
    let (router, document) = guarded.merge(open).split_for_parts();
    let document = Arc::new(described(document));
    router
        .route("/openapi.json", get(async move || Json(document)))
        .merge(page::router())
        .with_state(app)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(map_response(problem::as_json))
        .layer(from_fn_with_state(door, door::refuse_other_sites))
}

fn described(mut document: OpenApi) -> OpenApi {
    document.info = Info::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    document.security = Some(vec![SecurityRequirement::new::<_, _, String>("token", [])]);
    document
}
