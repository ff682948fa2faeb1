//! Which playbooks, tools and agents a step is offered, and how they are described.

use indexmap::IndexSet;
use serde_json::Value as Json;

use crate::machine::turn::Turn;
use crate::program::{Address, Callee, Meeting, Mention, Named, Place, Program, Toolbox, Value, is_person};
use crate::syntax::search::ranked;
use crate::syntax::text::clip;

/// Past this many, a step gets the likeliest and may search for others.
const MAX_CALLABLES: usize = 24;
const MAX_DESCRIPTION_BYTES: usize = 1_000;

impl Turn<'_> {
    /// What a step may call, and whether some were left out. A step that `uses` an agent is
    /// offered nothing of any other that it does not name.
    pub(super) fn callables(&self, uses: &[Named], names: &[Named], query: &str) -> (Vec<Callee>, bool) {
        let program = self.program;
        let is_named = |callee: &Callee| {
            names.iter().any(|named| {
                *named == Named::Agent(program.owner(callee))
                    || matches!(named, Named::Callee(named) if named == callee)
            })
        };
        let running: Vec<_> = self.task.frames().map(|frame| frame.playbook).collect();
        let playbooks = program.written().filter(|&id| {
            let playbook = &program[id];
            // One runbook leads to another only by naming it.
            let is_apart = playbook.is_verbatim && running.iter().any(|&own| program[own].is_verbatim);
            let fresh = !running.contains(&id) && !playbook.starts && !is_apart
                || names.contains(&Named::Callee(Callee::Playbook(id)));
            fresh && (playbook.public || playbook.agent == self.agent.address.agent)
        });
        let mut callables: Vec<Callee> = playbooks
            .map(Callee::Playbook)
            .chain(program.tools())
            .filter(|callee| uses.is_empty() || is_named(callee))
            .collect();
        let more = callables.len() > MAX_CALLABLES;
        if more {
            callables = ranked(callables, query, |callee| (program.name_of(callee), describe(program, callee)));
            let is_library = |callee: &Callee| program.toolbox(program.owner(callee)) == Some(Toolbox::Library);
            callables.sort_by_key(|callee| !names.contains(&Named::Callee(callee.clone())) && !is_library(callee));
            callables.truncate(MAX_CALLABLES);
        }
        let builtins = program.builtins().map(|(_, callee)| callee);
        callables.extend(builtins.filter(|callee| names.contains(&Named::Callee(callee.clone()))));
        (callables, more)
    }

    /// The agents that a step may write to: those that it names, or that its variables hold.
    pub(super) fn correspondents(&self, names: &[Named], variables: &[Mention], anyone: bool) -> Vec<Address> {
        let program = self.program;
        let values = variables.iter().filter_map(|mention| self.agent.read(self.task, &mention.place));
        let values = values.flat_map(Value::items);
        let handles = values.take(MAX_CALLABLES).filter(|value| value.field("klass").is_some());
        let held = handles.filter_map(|handle| Address::read(&handle.field("id")?.to_string(), program));
        let named = program.agent_ids().filter(|&agent| {
            let is_the_user = program[agent].is_human && is_person(&program[agent].name);
            program[agent].remote.is_none()
                && !is_the_user
                && (anyone && self.task.meeting().is_none() || names.contains(&Named::Agent(agent)))
        });
        let named = named.flat_map(|agent| self.agent.meant(self.task, agent).take(MAX_CALLABLES));
        let all = self.task.owed.iter().map(|ticket| ticket.agent).chain(held).chain(named);
        let all = all.chain(self.task.meeting().filter(|_| anyone).into_iter().flat_map(|meeting| meeting.agents()));
        let others: IndexSet<Address> = all.filter(|&agent| agent != self.agent.address).collect();
        others.into_iter().take(MAX_CALLABLES).collect()
    }

    /// The agents that a call of one of `callables` may go to, if there is any choice.
    pub(super) fn owners(&self, callables: &[Callee], correspondents: &[Address]) -> Vec<Address> {
        let mut owners = IndexSet::new();
        for callee in callables {
            let usual = self.agent.owner(self.task, callee, self.program);
            let is_public = matches!(callee, Callee::Playbook(id) if self.program[*id].public);
            let known = self.agent.meant(self.task, usual.agent).take(MAX_CALLABLES).filter(|agent| agent.number > 0);
            let others = correspondents.iter().copied().filter(|agent| agent.agent == usual.agent).chain(known);
            let others: Vec<Address> = others.filter(|&agent| is_public && agent != usual).collect();
            owners.extend(Some(usual).filter(|_| !others.is_empty()).into_iter().chain(others));
        }
        owners.into_iter().collect()
    }
}

/// One line: the name, the parameters and what it is for.
pub fn describe(program: &Program, callee: &Callee) -> String {
    let (parameters, about): (Vec<String>, String) = match (callee, program.tool(callee)) {
        (&Callee::Playbook(id), _) => {
            let playbook = &program[id];
            let parameters = playbook.parameters.iter().filter(|own| !own.terms.is_secret).map(|parameter| {
                let expect = program.expect(id, &Place { name: parameter.name.clone(), local: true });
                let of = expect.map(|expect| format!(": {}", expect.describe())).unwrap_or_default();
                let limits = parameter.terms.limits.as_object().filter(|limits| !limits.is_empty());
                let limits = limits.map(|_| format!(" {}", parameter.terms.limits)).unwrap_or_default();
                format!("{}{}{of}{limits}", parameter.name, if parameter.default.is_some() { "?" } else { "" })
            });
            (
                parameters.collect(),
                [playbook.description.as_str(), &playbook.meeting.as_ref().map(Meeting::describe).unwrap_or_default()]
                    .into_iter()
                    .chain(playbook.purposes.iter().map(String::as_str))
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        }
        (_, Some(tool)) => {
            let parameters = tool.parameters().map(|(name, schema)| {
                format!(
                    "{name}{}: {}",
                    if tool.required().any(|required| required == name) { "" } else { "?" },
                    brief(schema)
                )
            });
            let definitions = ["$defs", "definitions"]
                .into_iter()
                .filter_map(|key| tool.schema.get(key).map(|definitions| format!("{key}={}", brief(definitions))));
            (parameters.chain(definitions).collect(), tool.description.clone())
        }
        (_, None) => Default::default(),
    };
    let about = about.split_whitespace().collect::<Vec<_>>().join(" ");
    let about =
        if about.is_empty() { about } else { format!(" {}", Value::from(clip(&about, MAX_DESCRIPTION_BYTES)).json()) };
    format!("{}({}){about}", program.name_of(callee), parameters.join(", "))
}

/// A schema without what says nothing, and as just its type if nothing else is left.
fn brief(schema: &Json) -> String {
    let mut schema = schema.clone();
    if let Some(entries) = schema.as_object_mut() {
        entries.retain(|key, value| {
            !(key == "title" && value.is_string() || key == "additionalProperties" && *value == true)
        });
        if let (1, Some(Json::String(of))) = (entries.len(), entries.get("type")) {
            return of.clone();
        }
    }
    schema.to_string()
}
