//! Which playbooks, tools and agents a step is offered, and how they are described.

use std::cmp::Reverse;

use serde_json::Value as Json;

use crate::machine::turn::Turn;
use crate::program::{AgentId, Callee, Named, Place, Program, Value};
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
            let fresh =
                !running.contains(&id) && !playbook.starts || names.contains(&Named::Callee(Callee::Playbook(id)));
            fresh && (playbook.public || playbook.agent == self.agent.id)
        });
        let tools = program.agent_ids().flat_map(|agent| {
            program[agent].tools.iter().map(move |tool| Callee::Tool { agent, name: tool.name.clone() })
        });
        let mut callables: Vec<Callee> =
            playbooks.map(Callee::Playbook).chain(tools).filter(|callee| uses.is_empty() || is_named(callee)).collect();
        let more = callables.len() > MAX_CALLABLES;
        if more {
            let query = query.to_lowercase();
            let mut words: Vec<&str> =
                query.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 2).take(100).collect();
            words.sort_unstable();
            words.dedup();
            callables.sort_by_cached_key(|callee| {
                let (name, about) = (program.name_of(callee).to_lowercase(), describe(program, callee).to_lowercase());
                let score: usize = words
                    .iter()
                    .map(|word| word.len() * (2 * usize::from(name.contains(word)) + usize::from(about.contains(word))))
                    .sum();
                Reverse((names.contains(&Named::Callee(callee.clone())), score))
            });
            callables.truncate(MAX_CALLABLES);
        }
        (callables, more)
    }

    /// The agents that a step may write to.
    pub(super) fn correspondents(&self, names: &[Named], anyone: bool) -> Vec<AgentId> {
        let owed = |agent| self.task.owed.iter().any(|ticket| ticket.agent == agent);
        let reachable = |&agent: &AgentId| {
            agent != self.agent.id
                && self.program[agent].remote.is_none()
                && (anyone || owed(agent) || names.contains(&Named::Agent(agent)))
        };
        self.program.agent_ids().filter(reachable).take(MAX_CALLABLES).collect()
    }
}

/// One line: the name, the parameters and what it is for.
pub fn describe(program: &Program, callee: &Callee) -> String {
    let (parameters, about): (Vec<String>, String) = match (callee, program.tool(callee)) {
        (&Callee::Playbook(id), _) => {
            let playbook = &program[id];
            let parameters = playbook.parameters.iter().map(|parameter| {
                let expect = program.expect(id, &Place { name: parameter.name.clone(), local: true });
                let of = expect.map(|expect| format!(": {}", expect.describe())).unwrap_or_default();
                format!("{}{}{of}", parameter.name, if parameter.default.is_some() { "?" } else { "" })
            });
            (
                parameters.collect(),
                [playbook.description.as_str()]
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

/// A schema without its title, and as just its type if nothing else is left.
fn brief(schema: &Json) -> String {
    let mut schema = schema.clone();
    if let Some(entries) = schema.as_object_mut() {
        entries.retain(|key, value| key != "title" || !value.is_string());
        if let (1, Some(Json::String(of))) = (entries.len(), entries.get("type")) {
            return of.clone();
        }
    }
    schema.to_string()
}
