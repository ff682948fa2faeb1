//! One agent's task. It owns the agent's state, and shares nothing.

use tokio::sync::mpsc::UnboundedReceiver;

use super::supervisor::{Link, Notice};
use crate::machine::{Agent, Input, Report, Ticket};
use crate::program::Address;

pub enum Mail {
    Input(Input),
    /// The text so far of the reply that the ticket stands for.
    Partial(Ticket, String),
}

pub async fn act(id: Address, mut mailbox: UnboundedReceiver<Mail>, link: Link) {
    let Link { runtime, started, .. } = &link;
    let mut agent = Agent::new(id);
    while let Some(mail) = mailbox.recv().await {
        match mail {
            Mail::Input(input) => {
                let now = started.elapsed().as_millis() as u64;
                let effects = agent.handle(&runtime.program, &runtime.settings, now, input);
                link.notify(Notice::Report(Report::Handled(effects)));
            }
            Mail::Partial(ticket, text) => {
                if let Some(texts) = agent.preview(&runtime.program, ticket, &text) {
                    link.notify(Notice::Preview(id, texts));
                }
            }
        }
    }
}
