//! Where a server listens, and whom it lets in.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::serve::{Listener, ListenerExt};
use serde_json::json;
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;

use crate::adapters::TOKEN_VARIABLE;
use crate::host::{Refused, note};
use crate::syntax::Diagnostic;

const MIN_TOKEN_BYTES: usize = 16;

#[derive(clap::Args)]
pub struct Address {
    /// The address to listen on
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    pub listen: IpAddr,
    /// A name, besides localhost, that requests may reach this by
    #[arg(long, value_name = "NAME")]
    pub allow_host: Vec<String>,
}

pub struct Door {
    pub url: String,
    token: String,
    /// Its user knows the token only if they are shown it.
    is_made: bool,
    names: Vec<String>,
}

/// A secret that cannot be guessed.
pub fn secret() -> Result<String, Refused> {
    let mut bytes = [0; 20];
    getrandom::fill(&mut bytes).map_err(|error| Diagnostic::error(format!("cannot make a secret: {error}")))?;
    Ok(hex::encode(bytes))
}

impl Address {
    pub async fn open(&self, port: u16) -> Result<(impl Listener<Addr = SocketAddr> + use<>, Arc<Door>), Refused> {
        let chosen =
            std::env::var(TOKEN_VARIABLE).ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        if chosen
            .as_ref()
            .is_some_and(|token| token.len() < MIN_TOKEN_BYTES || !token.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            let error = Diagnostic::error(format!(
                "`{TOKEN_VARIABLE}` must be {MIN_TOKEN_BYTES} or more ASCII characters, with no spaces"
            ));
            return Err(error.hint("make one with `openssl rand -hex 20`, or unset it to be given one").into());
        }
        let wanted = SocketAddr::new(self.listen, port);
        let refuse =
            |error| Diagnostic::error(format!("cannot listen on {wanted}: {error}")).hint("choose another `--port`");
        let listener = TcpListener::bind(wanted).await.map_err(refuse)?;
        let url = format!("http://{}", listener.local_addr().map_err(refuse)?);
        if !self.listen.is_loopback() {
            note(
                "warning: this is plain HTTP, so put a proxy with TLS between it and any network that you do not trust",
            );
        }
        let (is_made, token) = (chosen.is_none(), chosen.map_or_else(secret, Ok)?);
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        Ok((listener, Arc::new(Door { url, token, is_made, names: self.allow_host.clone() })))
    }
}

impl Door {
    pub fn made_token(&self) -> Option<&str> {
        self.is_made.then_some(&self.token)
    }

    /// Another site can point a name of its own at this machine, but not an IP address.
    fn objection(&self, headers: &HeaderMap) -> Option<&'static str> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST).and_then(|host| host.parse::<Authority>().ok());
        let is_named = |name: &str| self.names.iter().any(|own| own.eq_ignore_ascii_case(name));
        let is_ours = |name: &str| {
            name.eq_ignore_ascii_case("localhost")
                || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || is_named(name)
        };
        let Some(host) = host.filter(|host| is_ours(host.host())) else {
            return Some("this server does not go by that name; start it with `--allow-host NAME`");
        };
        let site = |origin: &str| origin.split_once("://")?.1.parse::<Authority>().ok();
        let is_foreign = |origin| site(origin).is_none_or(|site| site != host && !is_named(site.host()));
        text(header::ORIGIN).is_some_and(is_foreign).then_some("requests from other sites are refused")
    }
}

pub fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({ "error": message }))).into_response()
}

pub async fn refuse_other_sites(State(door): State<Arc<Door>>, request: Request, next: Next) -> Response {
    match door.objection(request.headers()) {
        Some(objection) => refusal(StatusCode::FORBIDDEN, objection),
        None => next.run(request).await,
    }
}

pub async fn require_token(State(door): State<Arc<Door>>, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let fits = |(scheme, token): (&str, &str)| {
        scheme.eq_ignore_ascii_case("bearer") && bool::from(token.trim().as_bytes().ct_eq(door.token.as_bytes()))
    };
    if given.is_some_and(fits) {
        return next.run(request).await;
    }
    let refusal = refusal(StatusCode::UNAUTHORIZED, "send the server's token as `Authorization: Bearer TOKEN`");
    ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response()
}
