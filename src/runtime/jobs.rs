//! Work in the outside world: timers, tool calls, and model requests with their retries.

use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::supervisor::Notice;
use super::{Model, ModelError, Runtime};
use crate::machine::{Event, Failure, Job, Lookout, Millis, Notification, Outcome, Reply, Request, Ticket};
use crate::program::{Toolbox, Value};

const MAX_ATTEMPTS: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// How long a served run goes on trying a model that is down, and the longest pause between tries.
pub const SERVED_PATIENCE: Duration = Duration::from_secs(18 * 3_600);
const MAX_BACKOFF: Duration = Duration::from_secs(300);
/// How often a run that is in memory looks for what has come by post.
pub(super) const POST_POLL: Duration = Duration::from_millis(250);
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
                Some(Toolbox::Notify) => {
                    let text = |key| call.arguments.field(key).map(Value::to_string).unwrap_or_default();
                    self.notify(ticket, &Notification { via: vec![text("via")], text: text("text") }).await
                }
                Some(toolbox) => self.system.use_tool(toolbox, call).await,
                None => self.tools.call(call).await,
            }),
            Job::Work(work) => Outcome::Returned(self.system.perform(work).await),
            Job::Notify(notification) => Outcome::Returned(self.notify(ticket, &notification).await),
            Job::Lookout(lookout) => {
                Outcome::Returned(self.look_out(&lookout, now, || notify(Notice::Quiet(ticket))).await)
            }
            Job::Model(request) => Outcome::Replied(self.ask(ticket, &request, notify).await),
        }
    }

    async fn notify(&self, ticket: Ticket, notification: &Notification) -> Result<Value, Failure> {
        self.post.notify(&ticket.key(), notification).await.map(|()| Value::Null)
    }

    /// It looks before it minds the time, so that an event which came while the run was stopped still counts.
    async fn look_out(&self, lookout: &Lookout, now: Millis, quiet: impl Fn()) -> Result<Value, Failure> {
        let due = Instant::now() + Duration::from_millis(lookout.until.saturating_sub(now));
        loop {
            let signals = self.post.signals(lookout)?;
            if !signals.is_empty() || Instant::now() >= due {
                return Ok((&serde_json::json!(signals)).into());
            }
            quiet();
            sleep_until(if self.settings.is_served { due.min(Instant::now() + POST_POLL) } else { due }).await;
        }
    }

    async fn ask(&self, ticket: Ticket, request: &Request, notify: impl Fn(Notice) + Sync) -> Result<Reply, Failure> {
        let model = self.models.get(&request.model).ok_or_else(Failure::no_model)?;
        let mut due = Instant::now();
        let mut progress = |text: &str| {
            if Instant::now() >= due {
                due = Instant::now() + PREVIEW_GAP;
                notify(Notice::Partial(ticket, text.to_owned()));
            }
        };
        let retrying = |failure: &Failure, delay: Duration| {
            let (agent, reason) = (ticket.agent.name(&self.program), failure.message().to_owned());
            notify(Notice::Event(Event::ModelRetried { agent, reason, delay_ms: delay.as_millis() as u64 }));
        };
        let patience = if self.settings.is_served && !request.background { SERVED_PATIENCE } else { Duration::ZERO };
        ask(&**model, request, patience, &mut progress, retrying).await
    }

    /// Does `job` with nobody watching.
    pub async fn perform_alone(&self, ticket: Ticket, job: Job) -> Outcome {
        self.perform(ticket, job, 0, |_| {}).await
    }
}

/// A passing fault is tried again a few times, and then for as long as `patience` lasts.
pub async fn ask(
    model: &dyn Model,
    request: &Request,
    patience: Duration,
    progress: &mut (dyn for<'a> FnMut(&'a str) + Send),
    retrying: impl Fn(&Failure, Duration),
) -> Result<Reply, Failure> {
    let deadline = Instant::now() + patience;
    tracing::trace!("instructions:\n{}", request.instructions);
    tracing::debug!("prompt:\n{}", request.prompt);
    let mut attempt = 1;
    loop {
        let (failure, retry_after) = match model.reply(request, progress).await {
            Ok(reply) => {
                tracing::debug!("reply: {}", reply.text);
                return Ok(reply);
            }
            Err(ModelError::Transient(failure, retry_after)) if attempt < MAX_ATTEMPTS || Instant::now() < deadline => {
                (failure, retry_after)
            }
            Err(ModelError::Transient(failure, _) | ModelError::Permanent(failure)) => return Err(failure),
        };
        let delay = retry_after.map_or_else(|| backoff(attempt), |delay| delay.min(MAX_RETRY_AFTER));
        retrying(&failure, delay);
        sleep(delay).await;
        attempt += 1;
    }
}

/// Doubles with each attempt. The jitter keeps agents that failed together from retrying together.
fn backoff(attempt: u32) -> Duration {
    FIRST_BACKOFF
        .saturating_mul(2_u32.saturating_pow(attempt - 1))
        .min(MAX_BACKOFF)
        .mul_f64(1.0 - fastrand::f64() / 4.0)
}
