//! Work in the outside world: timers, tool calls, and model requests with their retries.

use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, sleep, sleep_until};

use super::ModelError;
use super::actor::Mail;
use super::supervisor::{Link, Notice};
use crate::machine::{Event, Failure, Job, Outcome, Reply, Report, Request, Ticket};

const MAX_ATTEMPTS: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);
/// Each preview reads the whole reply so far, so they come no faster than an eye can follow.
const PREVIEW_GAP: Duration = Duration::from_millis(30);

/// Does `job` and reports its outcome. A reply's text goes to `previews` as it arrives.
pub async fn perform(ticket: Ticket, job: Job, link: Link, previews: Option<UnboundedSender<Mail>>) {
    let outcome = match job {
        Job::Timer { until, .. } => {
            match link.started.checked_add(Duration::from_millis(until)) {
                Some(deadline) => sleep_until(deadline).await,
                None => std::future::pending().await,
            }
            Outcome::Elapsed
        }
        Job::Tool(call) => Outcome::Returned(link.runtime.tools.call(call).await),
        Job::Work(work) => Outcome::Returned(link.runtime.system.perform(work).await),
        Job::Model(request) => Outcome::Replied(ask(ticket, &request, &link, previews).await),
    };
    link.notify(Notice::Report(Report::Finished(ticket, outcome)));
}

async fn ask(
    ticket: Ticket,
    request: &Request,
    link: &Link,
    previews: Option<UnboundedSender<Mail>>,
) -> Result<Reply, Failure> {
    let model = link.runtime.models.get(&request.model).ok_or_else(Failure::no_model)?;
    let mut due = Instant::now();
    let mut progress = |text: &str| {
        if let Some(mailbox) = previews.as_ref().filter(|_| Instant::now() >= due) {
            due = Instant::now() + PREVIEW_GAP;
            mailbox.send(Mail::Partial(ticket, text.to_owned())).ok();
        }
    };
    tracing::trace!("instructions:\n{}", request.instructions);
    tracing::debug!("prompt:\n{}", request.prompt);
    let mut attempt = 1;
    loop {
        let (failure, retry_after) = match model.reply(request, &mut progress).await {
            Ok(reply) => {
                tracing::debug!("reply: {}", reply.text);
                return Ok(reply);
            }
            Err(ModelError::Transient(failure, retry_after)) if attempt < MAX_ATTEMPTS => (failure, retry_after),
            Err(ModelError::Transient(failure, _) | ModelError::Permanent(failure)) => return Err(failure),
        };
        let delay = retry_after.map_or_else(|| backoff(attempt), |delay| delay.min(MAX_RETRY_AFTER));
        link.notify(Notice::Event(Event::ModelRetried {
            agent: ticket.agent.name(&link.runtime.program),
            reason: failure.message().to_owned(),
            delay_ms: delay.as_millis() as u64,
        }));
        sleep(delay).await;
        attempt += 1;
    }
}

/// Doubles with each attempt. The jitter keeps agents that failed together from retrying together.
fn backoff(attempt: u32) -> Duration {
    (FIRST_BACKOFF * 2_u32.pow(attempt - 1)).mul_f64(1.0 - fastrand::f64() / 4.0)
}
