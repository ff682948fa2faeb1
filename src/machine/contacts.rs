//! Creating agents, and which agent a name means.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::call::{Arguments, checked};
use super::effect::Creation;
use super::meeting::Meeting;
use super::task::{State, Task};
use super::turn::Turn;
use super::{Agent, Effect, Failure};
use crate::program::{Address, AgentId, Callee, Invocation, PlaybookId, Program, Value, is_person};
use crate::syntax::name;
use crate::syntax::text::strip_words;

const MAX_LABEL_BYTES: usize = 100;

/// The created agents that one agent has to do with, oldest first within each heading.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Contacts {
    known: BTreeMap<AgentId, Vec<Contact>>,
    /// By their labels in lower case.
    labelled: BTreeMap<String, Address>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contact {
    pub address: Address,
    /// The name that its creator gave it.
    pub label: Option<String>,
}

impl From<Address> for Contact {
    fn from(address: Address) -> Self {
        Self { address, label: None }
    }
}

impl Contact {
    /// The value that stands for the agent.
    pub fn handle(&self, program: &Program) -> Value {
        let id = Value::Text(self.address.name(program));
        let name = self.label.as_deref().map_or_else(|| id.clone(), Value::from);
        let fields = [("id", id), ("klass", Value::Text(program[self.address.agent].name.clone())), ("name", name)];
        Value::dict(fields)
    }
}

impl Contacts {
    pub fn add(&mut self, contact: Contact) {
        self.labelled.extend(contact.label.as_ref().map(|label| (label.to_lowercase(), contact.address)));
        let known = self.known.entry(contact.address.agent).or_default();
        if let Err(place) = known.binary_search_by_key(&contact.address, |known| known.address) {
            known.insert(place, contact);
        }
    }

    pub fn get(&self, address: Address) -> Option<&Contact> {
        let known = self.known.get(&address.agent)?;
        known.binary_search_by_key(&address, |known| known.address).ok().map(|index| &known[index])
    }

    fn of(&self, agent: AgentId) -> &[Contact] {
        self.known.get(&agent).map_or(&[], Vec::as_slice)
    }
}

impl Agent {
    /// The agents that a heading means to `task`, the latest first: those in its meeting, or else those
    /// that it has created in its parallel branch, or else this agent's contacts, or else the heading's own.
    pub(super) fn meant<'a>(&'a self, task: &'a Task, heading: AgentId) -> impl Iterator<Item = Address> + 'a {
        let is_meant = |agent: &Address| agent.agent == heading && *agent != self.address;
        let mut near: Vec<Address> = task.meeting().into_iter().flat_map(Meeting::agents).filter(is_meant).collect();
        if near.is_empty() {
            near.extend(task.branch.iter().flat_map(|branch| &branch.created).copied().filter(is_meant));
        }
        let known = if near.is_empty() { self.contacts.of(heading) } else { &[] };
        let own = (near.is_empty() && known.is_empty()).then(|| heading.into());
        near.into_iter().rev().chain(known.iter().rev().map(|contact| contact.address)).chain(own)
    }

    pub(super) fn latest(&self, task: &Task, heading: AgentId) -> Address {
        self.meant(task, heading).next().unwrap_or(heading.into())
    }

    /// The agents that `party` stands for, oldest first: a handle, an id, a heading or a label.
    /// There are none if it is the user.
    pub(super) fn find(&self, task: &Task, party: &Value, program: &Program) -> Result<Vec<Address>, Failure> {
        let typed = party.field("id").unwrap_or(party).to_string();
        if is_person(&typed) {
            return Ok(Vec::new());
        }
        let label = typed.trim().to_lowercase();
        let met = || task.meeting()?.labelled(&label);
        let labelled = || met().or_else(|| self.contacts.labelled.get(&label).copied());
        // Playbooks AI puts "agent" before an id.
        let prefixed = || Address::read(strip_words(&typed, "agent")?, program);
        match Address::read(&typed, program).or_else(labelled).or_else(prefixed) {
            Some(Address { agent, number: 0 }) if party.field("id").is_none() => {
                let mut all: Vec<Address> = self.meant(task, agent).collect();
                all.reverse();
                Ok(all)
            }
            Some(address) => Ok(vec![address]),
            None => {
                let names = program.agents.iter().filter(|agent| agent.remote.is_none()).map(|agent| &*agent.name);
                let near = name::nearest(&typed, names).unwrap_or("user");
                Err(Failure::new(format!("no agent named `{typed}`")).hint(format!("did you mean `{near}`?")))
            }
        }
    }

    /// The agent whose playbook or tool `callee` is, when nothing says which of its heading.
    pub(super) fn owner(&self, task: &Task, callee: &Callee, program: &Program) -> Address {
        let agent = program.owner(callee);
        if agent == self.address.agent || program.builtin(callee).is_some() {
            self.address
        } else {
            self.latest(task, agent)
        }
    }
}

/// The start playbooks of the agent that `CreateAgent` would make of `arguments`, and its heading.
pub fn starts(program: &Program, arguments: &Arguments) -> Result<(AgentId, Vec<Invocation>), Failure> {
    let agent = program.creatable(&arguments[0].to_string())?;
    let invocation = |playbook: PlaybookId| {
        let names = program[playbook].parameters.iter().map(|parameter| &parameter.name);
        let given = names.filter_map(|name| Some((name.clone(), arguments.get(name)?.clone()))).collect();
        Ok(Invocation { playbook, arguments: checked(program, &Callee::Playbook(playbook), given)? })
    };
    let starts = program[agent].playbooks.iter().copied().filter(|&playbook| program[playbook].starts);
    Ok((agent, starts.map(invocation).collect::<Result<_, Failure>>()?))
}

impl Turn<'_> {
    /// As [`Agent::find`], and the run fails here if such an agent was never created.
    pub fn parties(&mut self, party: &Value) -> Result<Vec<Address>, Failure> {
        let found = self.agent.find(self.task, party, self.program)?;
        found.iter().for_each(|&agent| self.presume(agent));
        Ok(found)
    }

    pub fn presume(&mut self, agent: Address) {
        if agent.number > 0 && self.agent.contacts.get(agent).is_none() {
            self.effects.push(Effect::Presume(agent, self.current().span));
        }
    }

    /// The one agent that `party` stands for, or `None` for the user.
    pub fn party(&mut self, party: &Value) -> Result<Option<Address>, Failure> {
        Ok(self.parties(party)?.pop())
    }

    pub fn create(&mut self, arguments: &Arguments) -> Result<(), Failure> {
        let (agent, starts) = starts(self.program, arguments)?;
        let label = Some(&arguments[1]).filter(|label| label.is_truthy()).map(Value::to_string);
        if label.as_ref().is_some_and(|label| label.len() > MAX_LABEL_BYTES || label.contains('\n')) {
            let failure = Failure::new(format!("an agent's name is one line of at most {MAX_LABEL_BYTES} bytes"));
            return Err(failure.hint("pass the longer text as an argument of another name"));
        }
        let names_another = |label: &String| {
            is_person(label) || Address::read(label, self.program).is_some_and(|other| other.agent != agent)
        };
        if let Some(label) = label.as_ref().filter(|label| names_another(label)) {
            return Err(
                Failure::new(format!("`{label}` already names someone else")).hint("give the agent another name")
            );
        }
        let given = arguments.iter().skip(1 + usize::from(label.is_none()));
        let variables = given.map(|(name, value)| (name.clone(), value.clone())).collect();
        let (ticket, span) = (self.ticket(), self.current().span);
        self.effects.push(Effect::Create(ticket, Creation { span, agent, label, variables, starts }.into()));
        self.task.state = State::Creating(ticket);
        Ok(())
    }

    pub fn created(&mut self, contact: Contact) -> Result<(), Failure> {
        let handle = contact.handle(self.program);
        if let Some(branch) = &mut self.task.branch {
            branch.created.push(contact.address);
        }
        self.agent.contacts.add(contact);
        if self.task.frame.progress.pending.is_none() {
            self.remember(|| format!("you created the agent {}", handle.json()));
        }
        self.provide(handle)
    }
}
