//! The run's own task. It feeds reports to the [`Run`] one at a time, and carries out its orders.

use std::collections::{HashMap, HashSet};
use std::io;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, JoinError, JoinSet};
use tokio::time::Instant;

use super::jobs::POST_POLL;
use super::{Batch, Journal, Model, Person, Post, System, Tools};
use crate::machine::{Ending, Event, Job, Millis, Order, Report, Run, Settings, Status, Ticket};
use crate::program::Program;
use crate::syntax::Diagnostic;

/// A served run with nothing to do for this long stops, and so costs a row and not a task.
const MIN_DOZE_MS: Millis = 30_000;

/// A program, and all that it needs in order to run.
pub struct Runtime {
    pub program: Program,
    pub settings: Settings,
    /// By the name that the program gives each. The run's own has none.
    pub models: HashMap<Option<String>, Box<dyn Model>>,
    pub tools: Arc<dyn Tools>,
    pub system: Box<dyn System>,
    pub post: Arc<dyn Post>,
}

/// Where a process takes a run up.
pub struct Start {
    pub run: Run,
    /// [`Report::Started`] or [`Report::Resumed`].
    pub report: Report,
    /// The time since the run first started.
    pub elapsed: Millis,
}

/// What jobs tell the supervisor.
pub enum Notice {
    Report(Report),
    Event(Event),
    /// The text so far of the reply that the ticket stands for.
    Partial(Ticket, String),
    /// The lookout has found nothing yet.
    Quiet(Ticket),
}

struct Supervisor<'a, P> {
    runtime: Arc<Runtime>,
    person: &'a mut P,
    journal: &'a mut dyn Journal,
    run: Run,
    batch: Batch,
    /// When this process took the run up, by both clocks.
    origin: (Instant, Millis),
    notices: UnboundedSender<Notice>,
    jobs: HashMap<Ticket, AbortHandle>,
    quiet: HashSet<Ticket>,
    /// Dropping it ends every job.
    tasks: JoinSet<()>,
}

impl Runtime {
    /// Drives the run until it ends, or until `stop` says how it ends.
    pub async fn run(
        self: Arc<Self>,
        start: Start,
        journal: &mut dyn Journal,
        person: &mut impl Person,
        stop: impl Future<Output = Ending>,
    ) -> Ending {
        let (is_served, mut post_due) = (self.settings.is_served, Instant::now());
        let (notices, mut inbox) = unbounded_channel();
        let mut supervisor = Supervisor {
            runtime: self,
            person,
            journal,
            origin: (Instant::now(), start.elapsed.max(start.run.now())),
            run: start.run,
            batch: Batch::default(),
            notices,
            jobs: HashMap::new(),
            quiet: HashSet::new(),
            tasks: JoinSet::new(),
        };
        let mut stop = std::pin::pin!(stop);
        let mut flow = supervisor.report(start.report);
        loop {
            if let Break(ending) = flow {
                return ending;
            }
            if is_served && Instant::now() >= post_due {
                (flow, post_due) = (supervisor.fetch_post(), Instant::now() + POST_POLL);
                continue;
            }
            if let Some(until) = is_served.then(|| supervisor.idle_until()).flatten() {
                flow = supervisor.report(Report::Stopped(Ending::waiting(until)));
                continue;
            }
            let is_busy = supervisor.run.is_busy();
            flow = tokio::select! {
                biased;
                ending = &mut stop => supervisor.report(Report::Stopped(ending)),
                Some(ended) = supervisor.tasks.join_next() => match ended {
                    // Were it ignored, the run would wait for that task for ever.
                    Err(error) if error.is_panic() => supervisor.report(Report::Stopped(bug(&error))),
                    _ => Continue(()),
                },
                typed = supervisor.person.typed() => {
                    supervisor.report(typed.map_or_else(Report::Stopped, Report::Typed))
                }
                Some(notice) = inbox.recv() => supervisor.take(notice),
                () = tokio::time::sleep_until(post_due), if is_served => Continue(()),
                () = tokio::task::yield_now(), if is_busy => supervisor.report(Report::Continue),
            };
        }
    }
}

impl<P: Person> Supervisor<'_, P> {
    fn now(&self) -> Millis {
        self.origin.1 + self.origin.0.elapsed().as_millis() as Millis
    }

    fn idle_until(&self) -> Option<Millis> {
        let until = self.run.idle_until(&self.runtime.program, |ticket| self.quiet.contains(ticket));
        until.filter(|until| *until > self.now() + MIN_DOZE_MS)
    }

    fn fetch_post(&mut self) -> ControlFlow<Ending> {
        let told = self.runtime.post.told(self.run.told());
        told.into_iter().try_for_each(|(number, told)| self.report(Report::Told(number, told)))
    }

    fn take(&mut self, notice: Notice) -> ControlFlow<Ending> {
        let program = &self.runtime.program;
        let shown = match notice {
            Notice::Report(report) => return self.report(report),
            Notice::Quiet(ticket) => {
                self.quiet.insert(ticket);
                Ok(())
            }
            Notice::Event(event) => self.person.observe(&event),
            Notice::Partial(ticket, text) => {
                let texts = self.run.preview(program, ticket, &text);
                texts.map_or(Ok(()), |texts| self.person.preview(&ticket.agent.name(program), &texts))
            }
        };
        self.go_on_if(shown)
    }

    fn report(&mut self, report: Report) -> ControlFlow<Ending> {
        if let Report::Finished(ticket, _) = &report {
            self.jobs.remove(ticket);
            self.quiet.remove(ticket);
        }
        let (now, Runtime { program, settings, .. }) = (self.now(), &*self.runtime);
        let mut orders = self.run.handle(program, settings, now, report.clone());
        self.batch.add(now, report, &orders, program);
        // Commit first, so that nothing is seen or done that a crash could make the run forget.
        if self.batch.is_due()
            && let Err(error) = self.journal.commit(&std::mem::take(&mut self.batch), &self.run, settings)
        {
            let ending = Ending::failed(*error);
            orders = vec![Order::Emit(self.run.ended(program, &ending)), Order::Finish(ending)];
        }
        let mut shown = Ok(());
        for order in orders {
            match order {
                Order::Emit(event) => shown = shown.and_then(|()| self.person.observe(&event)),
                Order::Start(ticket, job) => self.start(ticket, job),
                Order::Cancel(ticket) => self.jobs.remove(&ticket).iter().for_each(AbortHandle::abort),
                Order::Read(prompt) => self.person.listen(prompt),
                Order::Finish(ending) => {
                    self.person.listen(None);
                    return Break(match shown.and_then(|()| self.person.flush()) {
                        Err(error) if ending.status == Status::Done => Ending { is_resumable: false, ..unseen(&error) },
                        _ => ending,
                    });
                }
            }
        }
        self.go_on_if(shown)
    }

    fn start(&mut self, ticket: Ticket, job: Job) {
        let (runtime, notices, now) = (self.runtime.clone(), self.notices.clone(), self.now());
        let previews = self.person.previews();
        let task = self.tasks.spawn(async move {
            // Once the run has ended, nobody needs to know.
            let notify = |notice| {
                if previews || !matches!(notice, Notice::Partial(..)) {
                    notices.send(notice).ok();
                }
            };
            let outcome = runtime.perform(ticket, job, now, notify).await;
            notify(Notice::Report(Report::Finished(ticket, outcome)));
        });
        self.jobs.insert(ticket, task);
    }

    fn go_on_if(&mut self, shown: io::Result<()>) -> ControlFlow<Ending> {
        match shown.and_then(|()| self.person.flush()) {
            Ok(()) => Continue(()),
            Err(error) => self.report(Report::Stopped(unseen(&error))),
        }
    }
}

/// How a run ends when its output cannot be written.
fn unseen(error: &io::Error) -> Ending {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Ending::INTERRUPTED,
        _ => Ending::failed(Diagnostic::error(format!("cannot write the output: {error}"))),
    }
}

fn bug(error: &JoinError) -> Ending {
    Ending::failed(Diagnostic::error(format!("internal error: {error}")).hint("please report it, with the program"))
}
