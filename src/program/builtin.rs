//! Playbooks that every agent has, and that the runtime does itself.

use serde::{Deserialize, Serialize};

use super::{AgentId, Body, Parameter, Playbook, Value};
use crate::syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Builtin {
    Say,
    WaitForMessage,
    Loadfile,
    EndProgram,
}

/// Each one's name and parameters. One with a `?` may be left out.
const ALL: [(Builtin, &str, &[&str]); 5] = [
    (Builtin::Say, "Say", &["target", "message"]),
    (Builtin::Say, "SendMessage", &["target_agent_id", "message"]),
    (Builtin::WaitForMessage, "WaitForMessage", &["source"]),
    (Builtin::Loadfile, "Loadfile", &["file_path", "inline?", "silent?"]),
    (Builtin::EndProgram, "EndProgram", &[]),
];

/// Whether `name`, as the target or source of a message, is the person.
pub fn is_person(name: &str) -> bool {
    ["user", "human"].iter().any(|word| word.eq_ignore_ascii_case(name.trim()))
}

/// Their signatures. They have no steps, and the agent that they name is of no account.
pub(super) fn playbooks() -> impl Iterator<Item = Playbook> {
    let parameter = |name: &&str| Parameter {
        name: name.trim_end_matches('?').to_owned(),
        default: name.ends_with('?').then_some(Value::Null),
    };
    ALL.into_iter().map(move |(builtin, name, parameters)| Playbook {
        agent: AgentId(0),
        name: name.into(),
        span: Span::default(),
        parameters: parameters.iter().map(parameter).collect(),
        description: String::new(),
        purposes: Vec::new(),
        notes: String::new(),
        public: false,
        starts: false,
        cli_entry: false,
        builtin: Some(builtin),
        body: Body::default(),
    })
}
