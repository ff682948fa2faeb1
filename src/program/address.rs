//! Which of the agents that share a heading is meant.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{AgentId, Program};
use crate::syntax::{Diagnostic, name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address {
    pub agent: AgentId,
    /// 0 for the heading's own agent. Those that are created count from 1.
    pub number: u32,
}

impl From<AgentId> for Address {
    fn from(agent: AgentId) -> Self {
        Self { agent, number: 0 }
    }
}

impl Address {
    /// `Player`, or `Player#2`. Any agent can read the address back from it, so none needs a roster.
    pub fn name(self, program: &Program) -> Arc<str> {
        let heading = &program[self.agent].name;
        if self.number == 0 { heading.clone() } else { format!("{heading}#{}", self.number).into() }
    }

    /// The address that `typed` spells. An MCP server has none, since it takes no messages.
    pub fn read(typed: &str, program: &Program) -> Option<Self> {
        let numbered = typed.trim().rsplit_once('#').and_then(|(name, number)| Some((name, number.parse().ok()?)));
        let (heading, number) = numbered.unwrap_or((typed, 0));
        let agent = *program.headings.get(&name::agent_key(heading))?;
        program[agent].remote.is_none().then_some(Self { agent, number })
    }
}

impl Program {
    /// The heading named `typed`, if agents can be created from it.
    pub fn creatable(&self, typed: &str) -> Result<AgentId, Box<Diagnostic>> {
        let address = Address::read(typed, self).filter(|address| address.number == 0 && !self[address.agent].is_human);
        address.map(|address| address.agent).ok_or_else(|| {
            let agents = self.agents.iter().filter(|agent| agent.remote.is_none() && !agent.is_human);
            let names: Vec<&str> = agents.map(|agent| &*agent.name).take(12).collect();
            let error = Diagnostic::error(format!("`{typed}` is not a kind of agent; there are {}", names.join(", ")));
            error.hint(format!("define it with `# {typed}`")).suggest(name::nearest(typed, names)).into()
        })
    }
}
