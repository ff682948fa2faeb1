//! The HTTP client that adapters start from.

use std::error::Error;
use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use reqwest::header::RETRY_AFTER;
use reqwest::redirect::Policy;
use reqwest::{Client, Response, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_ERROR_BODY_BYTES: usize = 64 * 1024;
const MAX_REDIRECTS: usize = 5;

/// `text` as a URL, if it is one for HTTP.
pub fn url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()))
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// A client for `url`. It follows no redirect to another origin, which would carry keys there.
pub fn client(url: &Url) -> reqwest::Result<Client> {
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt| {
        let stays = attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS;
        if stays { attempt.follow() } else { attempt.stop() }
    });
    let mut builder = Client::builder()
        .redirect(redirects)
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent(concat!("playbooks/", env!("CARGO_PKG_VERSION")));
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        // Reading the system's certificates takes longer than all the rest of a start.
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}

/// The innermost cause of `error`, which is the one that says what happened.
pub fn cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

/// The status of a response that is an error, how long it says to wait, and the start of its body.
pub async fn refusal(mut response: Response) -> (u16, Option<Duration>, String) {
    let header = |name: &str| response.headers().get(name)?.to_str().ok();
    let seconds = |text: &str, unit: f64| Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok();
    let date = |text| Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    let retry_after = (header("retry-after-ms").and_then(|text| seconds(text, 0.001)))
        .or_else(|| header(RETRY_AFTER.as_str()).and_then(|text| seconds(text, 1.0).or_else(|| date(text))));
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.ok().flatten().filter(|_| body.len() < MAX_ERROR_BODY_BYTES) {
        body.extend(chunk);
    }
    (response.status().as_u16(), retry_after, String::from_utf8_lossy(&body).into_owned())
}
