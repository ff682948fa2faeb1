//! `playbooks serve`. Runs have threads of their own, so that none can keep a request waiting.

use std::path::Path;

use tokio::runtime::Builder;

use super::service::{Service, Traces, surroundings};
use super::{Address, api};
use crate::host::{Refused, Terms, interruption, note};
use crate::syntax::Diagnostic;
use crate::syntax::text::count;

/// A run blocks its thread while it commits, so there are more than a small machine has cores.
const MIN_RUN_THREADS: usize = 4;

pub fn serve(folder: &Path, address: &Address, port: u16, terms: Terms, max_runs: usize) -> Result<(), Refused> {
    std::env::set_current_dir(folder).map_err(|error| {
        Diagnostic::error(format!("cannot enter {}: {error}", folder.display()))
            .hint("name a folder of playbooks, which may be empty")
    })?;
    let failed = |error: std::io::Error| Diagnostic::error(format!("cannot serve: {error}"));
    let threads = std::thread::available_parallelism().map_or(0, usize::from).max(MIN_RUN_THREADS);
    let runs = Builder::new_multi_thread().worker_threads(threads).enable_all().build().map_err(failed)?;
    let requests = Builder::new_current_thread().max_blocking_threads(threads).enable_all().build().map_err(failed)?;
    let traces = Traces::from_environment()?;
    let served = requests.block_on(async {
        let (listener, door) = address.open(port).await?;
        let service = Service::open(terms, max_runs, traces.clone())?;
        let router = api::router(service.clone(), door.clone(), surroundings("")?.variable("GITHUB_WEBHOOK_SECRET"));
        let link = door.made_token().map(|token| format!("#token={token}")).unwrap_or_default();
        note(&format!("serving {} at {}/{link}", count(service.shelf().library.playbooks.len(), "playbook"), door.url));
        let working = runs.spawn(service.clone().work());
        let served = tokio::select! {
            served = axum::serve(listener, router).into_future() => served.map_err(failed),
            _ = interruption() => Ok(()),
        };
        service.closing.cancel();
        working.await.ok();
        Ok(served?)
    });
    traces.close();
    runs.shutdown_background();
    requests.shutdown_background();
    served
}
