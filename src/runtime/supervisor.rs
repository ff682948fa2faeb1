//! The run's own task. It feeds reports to the [`Run`] one at a time, and carries out its orders.

use std::collections::HashMap;
use std::io;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, JoinError, JoinSet};
use tokio::time::Instant;

use super::actor::{self, Mail};
use super::{Model, Person, System, Tools, jobs};
use crate::machine::{Ending, Event, Order, Report, Run, Settings, Status, Ticket};
use crate::program::{Address, Invocation, Program};
use crate::syntax::Diagnostic;

/// A program, and all that it needs in order to run.
pub struct Runtime {
    pub program: Program,
    pub settings: Settings,
    /// By the name that the program gives each. The run's own has none.
    pub models: HashMap<Option<String>, Box<dyn Model>>,
    pub tools: Arc<dyn Tools>,
    pub system: Box<dyn System>,
}

/// What actors and jobs tell the supervisor.
pub enum Notice {
    Report(Report),
    Event(Event),
    Preview(Address, Vec<String>),
}

/// What an actor or a job knows of its run.
#[derive(Clone)]
pub struct Link {
    pub runtime: Arc<Runtime>,
    pub started: Instant,
    notices: UnboundedSender<Notice>,
}

impl Link {
    /// Once the run has ended, nobody needs to know.
    pub fn notify(&self, notice: Notice) {
        self.notices.send(notice).ok();
    }
}

struct Supervisor<'a, P> {
    link: Link,
    person: &'a mut P,
    run: Run,
    /// An agent's actor starts with its first delivery.
    mailboxes: HashMap<Address, UnboundedSender<Mail>>,
    jobs: HashMap<Ticket, AbortHandle>,
    /// Dropping it ends every actor and job.
    tasks: JoinSet<()>,
}

impl Runtime {
    /// Runs `entry` until it ends, or until `stop` says how it ends.
    pub async fn run(
        self: Arc<Self>,
        id: String,
        entry: Vec<Invocation>,
        person: &mut impl Person,
        stop: impl Future<Output = Ending>,
    ) -> Ending {
        let (notices, mut inbox) = unbounded_channel();
        let mut supervisor = Supervisor {
            link: Link { runtime: self, started: Instant::now(), notices },
            person,
            run: Run::default(),
            mailboxes: HashMap::new(),
            jobs: HashMap::new(),
            tasks: JoinSet::new(),
        };
        let mut stop = std::pin::pin!(stop);
        let mut flow = supervisor.report(Report::Started { run: id, entry });
        loop {
            if let Break(ending) = flow {
                return ending;
            }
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
            };
        }
    }
}

impl<P: Person> Supervisor<'_, P> {
    fn take(&mut self, notice: Notice) -> ControlFlow<Ending> {
        let shown = match notice {
            Notice::Report(report) => return self.report(report),
            Notice::Event(event) => self.person.observe(&event),
            Notice::Preview(agent, texts) => self.person.preview(&agent.name(&self.link.runtime.program), &texts),
        };
        self.go_on_if(shown)
    }

    fn report(&mut self, report: Report) -> ControlFlow<Ending> {
        if let Report::Finished(ticket, _) = &report {
            self.jobs.remove(ticket);
        }
        let mut shown = Ok(());
        for order in self.run.handle(&self.link.runtime.program, &self.link.runtime.settings, report) {
            match order {
                Order::Emit(event) => shown = shown.and_then(|()| self.person.observe(&event)),
                Order::Deliver(agent, input) => drop(self.mailbox(agent).send(Mail::Input(input))),
                Order::Start(ticket, job) => {
                    let previews = P::PREVIEWS.then(|| self.mailbox(ticket.agent).clone());
                    self.jobs.insert(ticket, self.tasks.spawn(jobs::perform(ticket, job, self.link.clone(), previews)));
                }
                Order::Cancel(ticket) => self.jobs.remove(&ticket).iter().for_each(AbortHandle::abort),
                Order::Read(prompt) => self.person.listen(prompt),
                Order::Finish(ending) => {
                    self.person.listen(None);
                    return Break(match shown.and_then(|()| self.person.flush()) {
                        Err(error) if ending.status == Status::Done => unseen(&error),
                        _ => ending,
                    });
                }
            }
        }
        self.go_on_if(shown)
    }

    fn go_on_if(&mut self, shown: io::Result<()>) -> ControlFlow<Ending> {
        match shown.and_then(|()| self.person.flush()) {
            Ok(()) => Continue(()),
            Err(error) => self.report(Report::Stopped(unseen(&error))),
        }
    }

    fn mailbox(&mut self, agent: Address) -> &UnboundedSender<Mail> {
        self.mailboxes.entry(agent).or_insert_with(|| {
            let (sender, mailbox) = unbounded_channel();
            self.tasks.spawn(actor::act(agent, mailbox, self.link.clone()));
            sender
        })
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
