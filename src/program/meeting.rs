//! What a playbook with `meeting: true` declares, and how an agent joins another's meeting.

use serde::{Deserialize, Serialize};

use super::{Address, AgentId, PlaybookId, Program, Value, is_person};
use crate::syntax::text::strip_words;
use crate::syntax::{self, Diagnostic, Diagnostics, Expr, Part, name};

/// The parameters that every meeting has.
pub const TOPIC: &str = "topic";
pub const ATTENDEES: &str = "attendees";
/// The variables that every meeting supplies.
pub const SHARED_STATE: &str = "shared_state";
pub const CURRENT_MEETING: &str = "current_meeting";

const LISTS: [(&str, bool); 2] = [("required_attendees", true), ("optional_attendees", false)];

#[derive(Debug, Serialize, Deserialize)]
pub struct Meeting {
    /// Each name as it was typed, and whether it is required.
    pub attendees: Vec<(String, bool)>,
}

/// Whether `name`, as the target or source of a message, is the meeting.
pub fn is_meeting(name: &str) -> bool {
    let is_id = |rest: &str| rest.trim_start_matches("meeting ").bytes().all(|byte| byte.is_ascii_digit());
    strip_words(name.trim(), "meeting").is_some_and(is_id)
}

impl Meeting {
    /// Reads the lists of `playbook`, and gives it a meeting's parameters.
    pub(super) fn declare(playbook: &mut syntax::Playbook) -> Self {
        let topic = Expr::Text(vec![Part::Literal(playbook.name.clone())]);
        for (name, default) in [(TOPIC, topic), (ATTENDEES, Expr::List(Vec::new()))] {
            match playbook.parameters.iter_mut().find(|parameter| parameter.name == name) {
                Some(parameter) => _ = parameter.default.get_or_insert(default),
                None => playbook.parameters.push(syntax::Parameter {
                    terms: Default::default(),
                    name: name.to_owned(),
                    of: None,
                    default: Some(default),
                }),
            }
        }
        Self { attendees: listed(playbook).map(|(name, is_required, _)| (name, is_required)).collect() }
    }

    /// For the model that may call it.
    pub fn describe(&self) -> String {
        let names: Vec<&str> = self.attendees.iter().map(|(name, _)| name.as_str()).collect();
        let anyway = if names.is_empty() { String::new() } else { format!(", besides {}", names.join(", ")) };
        format!("Holds a meeting, to its end. {ATTENDEES} lists the ids of whom to invite{anyway}; the user's is user.")
    }
}

fn listed(playbook: &syntax::Playbook) -> impl Iterator<Item = (String, bool, syntax::Span)> {
    LISTS.into_iter().flat_map(|(key, is_required)| {
        playbook.metadata.iter().filter(move |entry| entry.key == key && !entry.value.is_null()).flat_map(
            move |entry| {
                let typed: Vec<String> = Value::from(&entry.value).items().iter().map(Value::to_string).collect();
                let names: Vec<String> =
                    typed.iter().flat_map(|names| names.split(',')).map(|name| name.trim().to_owned()).collect();
                names.into_iter().map(move |name| (name, is_required, entry.span))
            },
        )
    })
}

impl Program {
    pub fn attends_meetings(&self, agent: AgentId) -> bool {
        self[agent].playbooks.iter().any(|&id| self[id].meeting.is_some())
    }

    /// The playbook through which `agent` joins a meeting that is held in `hosted`. If it has
    /// several that might fit, this is one in which the model picks.
    pub fn way_in(&self, agent: AgentId, hosted: PlaybookId) -> Option<PlaybookId> {
        let takes_nothing = |id: &PlaybookId| self[*id].parameters.iter().all(|parameter| parameter.default.is_some());
        let meetings =
            self[agent].playbooks.iter().copied().filter(|&id| self[id].meeting.is_some()).filter(takes_nothing);
        let namesake = meetings.clone().find(|&id| name::key(&self[id].name) == name::key(&self[hosted].name));
        let mut joinable = meetings.filter(|&id| self[id].meeting.as_ref().is_some_and(|own| own.attendees.is_empty()));
        namesake
            .or_else(|| joinable.next().map(|first| if joinable.next().is_some() { self[agent].join } else { first }))
    }

    /// Reports each attendee of `playbook` that cannot attend.
    pub(super) fn check_attendees(&self, id: PlaybookId, playbook: &syntax::Playbook, diagnostics: &mut Diagnostics) {
        for (name, _, span) in listed(playbook).filter(|(name, ..)| !is_person(name)) {
            let fault = match Address::read(&name, self).map(|address| address.agent) {
                _ if self[id].meeting.is_none() => {
                    Diagnostic::error("only a meeting has attendees").hint("add `meeting: true`")
                }
                None => Diagnostic::error(format!("no agent named `{name}` can attend"))
                    .hint("list agents that have a `#` heading and are not MCP servers, or `user`")
                    .suggest(name::nearest(
                        &name,
                        self.agents.iter().map(|agent| &*agent.name).filter(|near| **near != name),
                    )),
                Some(agent) if !self[agent].is_human && self.way_in(agent, id).is_none() => {
                    Diagnostic::warning(format!("`{name}` can never join this meeting"))
                        .hint("give it a playbook with `meeting: true` that needs no arguments")
                }
                Some(_) => continue,
            };
            diagnostics.push(fault.at(self.source.narrow(span, &name)));
        }
    }
}
