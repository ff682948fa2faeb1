//! The agents that a run has created.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Round;
use crate::machine::contacts::Contact;
use crate::machine::effect::Creation;
use crate::machine::{Ending, Event, Input, Outcome, Ticket};
use crate::program::{Address, AgentId, Program, Value};
use crate::syntax::{Diagnostic, Span};

const MAX_CREATED: usize = 20_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Roster {
    counts: BTreeMap<AgentId, u32>,
    handles: Arc<Vec<Value>>,
}

impl Roster {
    pub fn handles(&self) -> Value {
        Value::List(self.handles.clone())
    }

    fn count(&self, agent: AgentId) -> u32 {
        self.counts.get(&agent).copied().unwrap_or(0)
    }

    /// Those of the headings too.
    pub fn addresses(&self, program: &Program) -> Vec<Address> {
        let of = |agent| (0..=self.count(agent)).map(move |number| Address { agent, number });
        program.agent_ids().flat_map(of).collect()
    }
}

impl Round<'_> {
    pub(super) fn create(&mut self, ticket: Ticket, creation: Creation) -> Result<(), Ending> {
        let (Creation { span, agent, label, variables, starts }, roster) = (creation, &mut self.run.roster);
        if roster.handles.len() >= MAX_CREATED {
            let error = Diagnostic::error(format!("the run has created {MAX_CREATED} agents, and may create no more"));
            let hint = "look for an endless loop, or a start playbook that creates its own kind";
            return Err(Ending::broken(error.at(span).hint(hint)));
        }
        let address = Address { agent, number: roster.count(agent) + 1 };
        let contact = Contact { address, label: label.clone() };
        roster.counts.insert(agent, address.number);
        Arc::make_mut(&mut roster.handles).push(contact.handle(self.program));
        let (agent, created) = (ticket.agent.name(self.program), address.name(self.program));
        self.emit(Event::AgentCreated { agent, created, name: label });
        self.deliver(address, Input::Created { creator: ticket.agent, variables });
        self.deliver(address, Input::Start(starts));
        self.settle(ticket, Outcome::Created(contact));
        Ok(())
    }

    pub(super) fn confirm(&self, address: Address, span: Span) -> Result<(), Ending> {
        if address.number <= self.run.roster.count(address.agent) {
            return Ok(());
        }
        let error = Diagnostic::error(format!("no agent named `{}` has been created", address.name(self.program)));
        Err(Ending::broken(error.at(span).hint("use the value that `CreateAgent` gave")))
    }
}
