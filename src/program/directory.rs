//! The names of a file's agents, playbooks and tools, and what each callee takes.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use super::{AgentId, Callee, Catalog, PlaybookId, Program, Tool};
use crate::syntax::text::is_word_character;
use crate::syntax::{Diagnostic, Diagnostics, Span, name};

pub struct Directory<'a> {
    pub program: &'a Program,
    catalog: &'a Catalog,
    /// Every agent's playbooks and tools, by key.
    callees: HashMap<String, Vec<Callee>>,
    members: HashMap<(AgentId, String), Callee>,
}

pub enum Lookup {
    Found(Callee),
    /// The name is one that this agent may not call.
    Refused(Box<Diagnostic>),
    Unknown,
}

impl<'a> Directory<'a> {
    pub fn new(program: &'a Program, catalog: &'a Catalog, diagnostics: &mut Diagnostics) -> Self {
        let mut directory = Self { program, catalog, callees: HashMap::new(), members: HashMap::new() };
        for id in program.agent_ids() {
            let agent = &program[id];
            let first = directory.agent(&agent.name).unwrap_or(id);
            check_name("agent", &agent.name, agent.span, (first != id).then(|| program[first].span), diagnostics);
            for &playbook in &agent.playbooks {
                let first = match directory.add(id, &program[playbook].name, Callee::Playbook(playbook)) {
                    Some(Callee::Playbook(first)) => Some(program[first].span),
                    _ => None,
                };
                check_name("playbook", &program[playbook].name, program[playbook].span, first, diagnostics);
            }
            for tool in &agent.tools {
                directory.add(id, &tool.name, Callee::Tool { agent: id, name: tool.name.clone() });
            }
        }
        directory
    }

    /// Returns the member of `agent` that had the name already, if any.
    fn add(&mut self, agent: AgentId, name: &str, callee: Callee) -> Option<Callee> {
        match self.members.entry((agent, name::key(name))) {
            Entry::Occupied(first) => return Some(first.get().clone()),
            Entry::Vacant(free) => free.insert(callee.clone()),
        };
        if !matches!(callee, Callee::Playbook(playbook) if !self.program[playbook].public) {
            self.callees.entry(name::key(name)).or_default().push(callee);
        }
        None
    }

    pub fn agent(&self, name: &str) -> Option<AgentId> {
        self.program.headings.get(&name::agent_key(name)).copied()
    }

    /// What `caller` means by a lone name: its own playbook, or else others' public ones and tools.
    pub fn reachable(&self, caller: AgentId, name: &str) -> &[Callee] {
        let key = name::key(name);
        let public = self.callees.get(&key).map_or(&[][..], Vec::as_slice);
        self.members.get(&(caller, key)).map_or(public, std::slice::from_ref)
    }

    /// The tool or public playbook of `agent` that has this name.
    pub fn offered(&self, agent: AgentId, name: &str) -> Option<&Callee> {
        self.callees.get(&name::key(name))?.iter().find(|callee| self.program.owner(callee) == agent)
    }

    /// Looks up `Greet`, `Billing.Refund` or `Billing's Refund`.
    pub fn lookup(&self, caller: AgentId, name: &str) -> Lookup {
        if let Some((agent, member)) = self.qualified(name) {
            return self.member(caller, agent, member);
        }
        // A tool needs its agent's name, so that `check` and `run` read the step alike.
        let playbooks =
            |name| self.reachable(caller, name).iter().filter(|callee| matches!(callee, Callee::Playbook(_)));
        let found: Vec<&Callee> = spellings(name)
            .map(|name| playbooks(name).collect::<Vec<_>>())
            .find(|found| !found.is_empty())
            .unwrap_or_default();
        match found[..] {
            [] => self
                .program
                .builtins()
                .find(|(own, _)| *own == name)
                .map_or(Lookup::Unknown, |(_, callee)| Lookup::Found(callee)),
            [only] => Lookup::Found(only.clone()),
            [first, ..] => Lookup::Refused(
                Diagnostic::error(format!("several agents have a playbook named `{name}`"))
                    .hint(format!("name the agent, as in `{}`", self.program.name_of(first)))
                    .into(),
            ),
        }
    }

    /// A public playbook of this name, whichever agent's it is.
    pub fn public(&self, name: &str) -> Option<&Callee> {
        self.callees.get(&name::key(name))?.iter().find(|callee| matches!(callee, Callee::Playbook(_)))
    }

    /// What the Python code of `caller` can call, as `Name` or `Agent.Name` with no spaces.
    pub fn python_names(&self, caller: AgentId) -> BTreeMap<String, Callee> {
        let program = self.program;
        let own = program[caller].playbooks.iter().map(|&id| (&*program[id].name, Callee::Playbook(id)));
        let own = program.builtins().chain(own).map(|(name, callee)| (name.to_owned(), callee));
        let names = self.callees.values().flatten().map(|callee| (program.name_of(callee), callee.clone())).chain(own);
        names.map(|(name, callee)| (name.replace(' ', ""), callee)).collect()
    }

    /// The agent that `name` starts with, and the rest of it.
    pub fn qualified<'n>(&self, name: &'n str) -> Option<(AgentId, &'n str)> {
        ["'s ", "' ", "."].into_iter().find_map(|mark| {
            let (agent, member) = name.split_once(mark)?;
            Some((self.agent(agent)?, member.trim()))
        })
    }

    fn member(&self, caller: AgentId, agent: AgentId, name: &str) -> Lookup {
        let tool = Callee::Tool { agent, name: name.to_owned() };
        let unlisted = self.program[agent].remote.is_some() && !self.catalog.contains_key(&agent);
        if self.program.tool(&tool).is_some()
            || unlisted && name.chars().all(|c| is_word_character(c) || "-./".contains(c))
        {
            return Lookup::Found(tool);
        }
        match spellings(name).find_map(|name| self.members.get(&(agent, name::key(name)))) {
            Some(&Callee::Playbook(playbook)) if agent != caller && !self.program[playbook].public => {
                self.private(playbook)
            }
            Some(callee) => Lookup::Found(callee.clone()),
            None => Lookup::Unknown,
        }
    }

    fn private(&self, id: PlaybookId) -> Lookup {
        let (playbook, name) = (&self.program[id], self.program.name_of(&Callee::Playbook(id)));
        let error = Diagnostic::error(format!("`{name}` is not public")).related(playbook.span, "defined here");
        Lookup::Refused(error.hint("add `public: true` under its heading, so that other agents may call it").into())
    }

    /// The error for a call of `name`, which [`Self::lookup`] does not know.
    pub fn unknown(&self, caller: AgentId, name: &str) -> Diagnostic {
        let program = self.program;
        let members = |agent: AgentId| {
            let playbooks = program[agent].playbooks.iter().map(|&playbook| &*program[playbook].name);
            playbooks.chain(program[agent].tools.iter().map(|tool: &Tool| tool.name.as_str()))
        };
        if let Some((agent, member)) = self.qualified(name) {
            let kind = if program[agent].remote.is_some() { "tool" } else { "playbook" };
            let error = Diagnostic::error(format!("`{}` has no {kind} named `{member}`", program[agent].name));
            let listed = members(agent).take(12).collect::<Vec<_>>().join(", ");
            let error =
                error.hint(if listed.is_empty() { format!("it has no {kind}s") } else { format!("it has {listed}") });
            return error.suggest(name::nearest(member, members(agent)));
        }
        if let Some((agent, _)) = name.split_once('.').or(name.split_once("'s ")) {
            let near = name::nearest(agent, program.agents.iter().map(|agent| &*agent.name));
            return Diagnostic::error(format!("no agent named `{agent}`"))
                .hint(format!("define it with `# {agent}`"))
                .suggest(near);
        }
        let error = Diagnostic::error(format!("no playbook named `{name}`"));
        let elsewhere = program.agent_ids().find_map(|agent| self.members.get(&(agent, name::key(name))));
        let remote = program.agents.iter().find(|agent| agent.remote.is_some());
        let functions = super::Function::ALL.iter().map(|function| function.1);
        match (elsewhere, remote) {
            (Some(callee), _) => error.suggest(Some(program.name_of(callee))),
            (None, Some(remote)) => {
                error.hint(format!("define it with `## {name}`, or if it is a tool write `{}.{name}`", remote.name))
            }
            (None, None) => error.hint(format!("define it with `## {name}`")),
        }
        .suggest(name::nearest(name, members(caller).chain(functions)))
    }
}

/// `name`, and `name` without a closing "playbook" or "tool".
fn spellings(name: &str) -> impl Iterator<Item = &str> {
    let kind = |word: &str| ["playbook", "tool"].iter().any(|kind| kind.eq_ignore_ascii_case(word));
    std::iter::once(name).chain(name.rsplit_once(' ').filter(|(_, last)| kind(last)).map(|(name, _)| name))
}

fn check_name(kind: &str, name: &str, span: Span, first: Option<Span>, diagnostics: &mut Diagnostics) {
    if name::key(name).is_empty() {
        let error = Diagnostic::error(format!("this {kind} has no name")).at(span);
        diagnostics.push(error.hint("give it one with a letter or a digit in it"));
    } else if let Some(first) = first {
        let error =
            Diagnostic::error(format!("two {kind}s are named `{name}`")).at(span).related(first, "the first is here");
        diagnostics.push(error.hint("rename one: case, spaces, `_` and `-` do not tell names apart"));
    }
}
