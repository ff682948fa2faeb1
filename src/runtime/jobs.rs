//! Work in the outside world: timers, tool calls, and model requests with their retries.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::supervisor::Notice;
use super::{ModelError, Runtime};
use crate::machine::{Event, Failure, Job, Millis, Outcome, Reply, Request, Ticket};

const MAX_ATTEMPTS: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_RETRY_AFTER: Duration = Duration::from_secs(60);
/// Each preview reads the whole reply so far, so they come no faster than an eye can follow.
const PREVIEW_GAP: Duration = Duration::from_millis(30);

impl Runtime {
    /// Does `job`, which is started at `now`. `notify` hears of retries, and of a reply's text as it arrives.
    pub(super) async fn perform(
        &self,
        ticket: Ticket,
        job: Job,
        now: Millis,
        notify: impl Fn(Notice) + Sync,
    ) -> Outcome {
        match job {
            Job::Timer { until, .. } => {
                sleep(Duration::from_millis(until.saturating_sub(now))).await;
                Outcome::Elapsed
            }
            Job::Tool(call) => Outcome::Returned(match self.program.toolbox(call.agent) {
                Some(toolbox) => self.system.use_tool(toolbox, call).await,
                None => self.tools.call(call).await,
            }),
            Job::Work(work) => Outcome::Returned(self.system.perform(work).await),
            Job::Model(request) => Outcome::Replied(ask(self, ticket, &request, notify).await),
        }
    }

    /// Does `job` with nobody watching.
    pub async fn perform_alone(&self, ticket: Ticket, job: Job) -> Outcome {
        self.perform(ticket, job, 0, |_| {}).await
    }
}

async fn ask(
    runtime: &Runtime,
    ticket: Ticket,
    request: &Request,
    notify: impl Fn(Notice) + Sync,
) -> Result<Reply, Failure> {
    let model = runtime.models.get(&request.model).ok_or_else(Failure::no_model)?;
    let mut due = Instant::now();
    let mut progress = |text: &str| {
        if Instant::now() >= due {
            due = Instant::now() + PREVIEW_GAP;
            notify(Notice::Partial(ticket, text.to_owned()));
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
        notify(Notice::Event(Event::ModelRetried {
            agent: ticket.agent.name(&runtime.program),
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
