//! Playbooks that every agent has, and that the runtime does itself.

use serde::{Deserialize, Serialize};

use super::{AgentId, Body, Parameter, Playbook, Value};
use crate::syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Builtin {
    Say,
    SendMessage,
    WaitForMessage,
    Loadfile,
    EndProgram,
    CreateAgent,
    InviteToMeeting,
    SaveArtifact,
    LoadArtifact,
}

pub(super) const COUNT: usize = 9;

/// Each one's name, its parameters, and what the model is told if it is offered. A parameter
/// with a `?` may be left out.
const ALL: [(Builtin, &str, &[&str], &str); COUNT] = [
    (Builtin::Say, "Say", &["target", "message"], ""),
    (Builtin::SendMessage, "SendMessage", &["target_agent_id", "message"], ""),
    (Builtin::WaitForMessage, "WaitForMessage", &["source"], ""),
    (Builtin::Loadfile, "Loadfile", &["file_path", "inline?", "silent?"], ""),
    (Builtin::EndProgram, "EndProgram", &[], ""),
    (
        Builtin::CreateAgent,
        "CreateAgent",
        &["agent_klass", "name?"],
        "Creates one agent of the kind agent_klass. Any other arguments become its variables.",
    ),
    (Builtin::InviteToMeeting, "InviteToMeeting", &["meeting_id", "attendees"], "Invites more agents to this meeting."),
    (Builtin::SaveArtifact, "SaveArtifact", &["name", "summary", "value"], "Keeps a large value under a name."),
    (
        Builtin::LoadArtifact,
        "LoadArtifact",
        &["artifact_name", "part?"],
        "Shows an artifact, if you need more of it than you see. A long one has parts, from 1.",
    ),
];

/// Whether `name`, as the target or source of a message, is the person.
pub fn is_person(name: &str) -> bool {
    ["user", "human"].iter().any(|word| word.eq_ignore_ascii_case(name.trim()))
}

/// Their signatures. They have no steps, and the agent that they name is of no account.
pub(super) fn playbooks() -> impl Iterator<Item = Playbook> {
    let parameter = |name: &&str| Parameter {
        terms: Default::default(),
        name: name.trim_end_matches('?').to_owned(),
        default: name.ends_with('?').then_some(Value::Null),
    };
    ALL.into_iter().map(move |(builtin, name, parameters, description)| Playbook {
        is_verbatim: false,
        charter: Default::default(),
        agent: AgentId(0),
        name: name.into(),
        span: Span::default(),
        parameters: parameters.iter().map(parameter).collect(),
        description: description.to_owned(),
        purposes: Vec::new(),
        notes: String::new(),
        public: false,
        starts: false,
        cli_entry: false,
        builtin: Some(builtin),
        meeting: None,
        model: None,
        body: Body::default(),
    })
}
