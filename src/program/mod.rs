//! What a file means: names resolved, each step read as exact or prose, and all of it lowered
//! to instructions. This layer knows nothing of running.
#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod address;
mod builtin;
mod charter;
mod compile;
mod directory;
mod entry;
mod flow;
mod informal;
mod instruction;
mod lower;
mod meeting;
mod metadata;
mod parameter;
mod prose;
mod remote;
mod resolve;
mod schedule;
mod scope;
mod signal;
mod term;
mod tool;
mod toolbox;
mod trigger;
mod unsupported;
mod value;
mod wording;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use address::Address;
pub use builtin::{Builtin, is_person};
pub use charter::{Caps, Charter, Cue, Notify, Occasion, On, one_or_more};
pub use compile::{Catalog, compile};
pub use entry::Invocation;
pub use flow::Edge;
pub use instruction::{Await, Condition, Fork, Instruction, Items, Label, Op, Sender, Vigil};
pub use meeting::{ATTENDEES, CURRENT_MEETING, Meeting, SHARED_STATE, TOPIC, is_meeting};
pub use parameter::{Parameter, SECRET_PREFIX};
pub use prose::{Advice, Duty, Liberty, Mention, Named, Prose, Role};
pub use remote::{Remote, Transport};
pub use schedule::Schedule;
pub use scope::{ERROR, EVENT, MEMORY, NOW, PERFORMER, RUN, STARTUP_MESSAGE, TODAY};
pub use signal::{OWN_SOURCE, Pattern, Signal};
pub use term::{Call, Format, Function, Piece, Place, Term};
pub use tool::{Tool, objection};
pub use toolbox::Toolbox;
pub use trigger::{Sort, Trigger, When};
pub use value::{Expect, Value, optional};

use crate::syntax::text::word;
use crate::syntax::{Source, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AgentId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PlaybookId(usize);

/// Something that can be called.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Callee {
    Playbook(PlaybookId),
    Tool { agent: AgentId, name: String },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Program {
    pub source: Source,
    pub agents: Vec<Agent>,
    pub playbooks: Vec<Playbook>,
    /// Tools that the front matter lets the model call without approval.
    pub allow: Vec<String>,
    /// The one that the front matter names.
    pub model: Option<ModelName>,
    /// It mentions `$startup_message`, which takes all of the piped input.
    pub takes_input: bool,
    has_code: bool,
    has_meetings: bool,
    /// Each agent, by the key of its name.
    headings: BTreeMap<String, AgentId>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Agent {
    pub name: Arc<str>,
    pub span: Span,
    pub description: String,
    /// Other names by which an event may address it.
    #[serde(default)]
    pub known_as: Vec<String>,
    /// It stands for a person.
    pub is_human: bool,
    /// Only those that are created from its heading run its start playbooks.
    pub stands_by: bool,
    /// Some step of it waits for a message. If none does, the model reads its mail.
    pub keeps_mail: bool,
    /// Those that the author wrote.
    pub playbooks: Vec<PlaybookId>,
    /// What the agent does with a message that no step waits for.
    pub answer: PlaybookId,
    /// What the agent does when the run has nothing else to start.
    pub listen: PlaybookId,
    /// What it does with an invitation that several of its meeting playbooks might fit.
    pub join: PlaybookId,
    /// What evaluates its placeholders that are Python.
    pub evaluate: PlaybookId,
    pub model: Option<ModelName>,
    pub remote: Option<Remote>,
    pub tools: Vec<Tool>,
    pub triggers: Vec<Trigger>,
    /// Its Python code, and what that can call by each name.
    pub fences: Vec<Span>,
    pub python_names: BTreeMap<String, Callee>,
    pub expects: BTreeMap<String, Expect>,
    /// The `$variables` that more than one of its playbooks names.
    pub common: BTreeSet<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Playbook {
    pub agent: AgentId,
    pub name: Arc<str>,
    pub span: Span,
    pub parameters: Vec<Parameter>,
    pub description: String,
    /// The triggers that say what the playbook is for.
    pub purposes: Vec<String>,
    pub notes: String,
    pub public: bool,
    pub starts: bool,
    pub cli_entry: bool,
    /// Its steps were written for a host that gates every call, so naming a tool in one grants nothing.
    #[serde(default)]
    pub is_verbatim: bool,
    #[serde(default)]
    pub charter: Charter,
    pub builtin: Option<Builtin>,
    pub meeting: Option<Meeting>,
    pub model: Option<ModelName>,
    pub body: Body,
}

/// `model: provider/name`
#[derive(Debug, Serialize, Deserialize)]
pub struct ModelName {
    pub name: String,
    pub span: Span,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Body {
    pub steps: Vec<Step>,
    pub code: Vec<Instruction>,
    /// The index in `code` of each [`Label`].
    pub labels: Vec<usize>,
    pub advice: Advice,
    pub expects: BTreeMap<String, Expect>,
}

/// The number of a step that the runtime puts before the author's, as to fill in a placeholder.
const DESCRIPTION_STEP: &str = "0";

#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    /// `2`, or `2.1` for its first sub-step.
    pub number: Arc<str>,
    #[serde(default)]
    pub title: Option<String>,
    pub text: String,
    pub span: Span,
    pub line: usize,
    /// What the model is needed for, if anything.
    pub judgement: Option<String>,
    /// The `If`, or the route, that deals with this step's failure.
    pub rescue: Option<Label>,
    pub is_routed: bool,
    /// The index of the instruction after it and its sub-steps, and how many loops over items are open there.
    pub end: usize,
    pub loops: usize,
    /// What it says is for the user, even in a meeting.
    pub is_for_user: bool,
    pub exit: Option<Exit>,
    /// How many forks it is within. No failure jumps out of one.
    pub forks: usize,
    /// The other agent that does it.
    pub performer: Option<AgentId>,
}

impl Step {
    /// Its title, if it has one, and its text.
    pub fn titled(&self) -> String {
        self.title.as_ref().map_or_else(|| self.text.clone(), |title| format!("{title}: {}", self.text))
    }

    /// Whether it is the author's, and not one that the runtime has put first.
    pub fn is_written(&self) -> bool {
        &*self.number != DESCRIPTION_STEP
    }
}

/// The way out of the meeting's loop that a step is in, where that many loops over items are open.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Exit {
    pub to: Label,
    pub loops: usize,
}

impl Program {
    /// The place of the step that an event names.
    pub fn span_of_step(&self, playbook: &str, line: usize) -> Option<Span> {
        let mut steps = self.playbooks.iter().filter(|own| &*own.name == playbook).flat_map(|own| &own.body.steps);
        steps.find(|step| step.line == line).map(|step| step.span)
    }

    pub fn agent_ids(&self) -> impl Iterator<Item = AgentId> + use<> {
        (0..self.agents.len()).map(AgentId)
    }

    /// The models that agents and playbooks name for themselves.
    pub fn models(&self) -> impl Iterator<Item = &ModelName> {
        let playbooks = self.playbooks.iter().map(|playbook| &playbook.model);
        self.agents.iter().map(|agent| &agent.model).chain(playbooks).flatten()
    }

    /// Whether its text, or its Python, names that variable.
    pub fn mentions(&self, variable: &str) -> bool {
        let text = self.source.text();
        text.match_indices(variable).any(|(offset, _)| {
            let is_cued = ["$", "state.", "state[\"", "state['"].iter().any(|cue| text[..offset].ends_with(cue));
            is_cued && word(&text[offset..]) == variable
        })
    }

    /// Those of all its remote agents.
    pub fn tools(&self) -> impl Iterator<Item = Callee> {
        self.agent_ids()
            .flat_map(|agent| self[agent].tools.iter().map(move |tool| Callee::Tool { agent, name: tool.name.clone() }))
    }

    pub fn toolbox(&self, agent: AgentId) -> Option<Toolbox> {
        self[agent].remote.as_ref()?.toolbox()
    }

    pub fn has_remote_agent(&self) -> bool {
        self.agents.iter().any(|agent| agent.remote.is_some())
    }

    /// The agents that need a Python process.
    pub fn coded(&self) -> BTreeSet<AgentId> {
        let calls =
            self.playbooks.iter().flat_map(|playbook| &playbook.body.code).flat_map(|instruction| &instruction.calls);
        let evaluating = calls.filter(|callee| **callee == Callee::Playbook(self[self.owner(callee)].evaluate));
        let fenced = self.agent_ids().filter(|&agent| !self[agent].fences.is_empty());
        evaluating.map(|callee| self.owner(callee)).chain(fenced).collect()
    }

    /// Whether its steps are meant to act on the world, and not only to be spoken.
    pub fn can_act(&self) -> bool {
        self.has_remote_agent() || self.has_code || self.playbooks.iter().any(|playbook| playbook.is_verbatim)
    }

    /// Whether its exact steps can run code, read a file or call a tool.
    pub fn reaches_out(&self) -> bool {
        let mut code = self.playbooks.iter().flat_map(|playbook| &playbook.body.code);
        let reads = code.any(|instruction| instruction.calls.contains(&self.callee_of(Builtin::Loadfile)));
        reads || self.has_remote_agent() || self.has_code || !self.coded().is_empty()
    }

    /// The channels of each `Notify` step, with its place.
    pub fn notifications(&self) -> impl Iterator<Item = (&[String], Span)> {
        let code = self
            .playbooks
            .iter()
            .flat_map(|own| own.body.code.iter().map(|code| (&code.op, own.body.steps[code.step].span)));
        code.filter_map(|(op, span)| if let Op::Notify { via, .. } = op { Some((&via[..], span)) } else { None })
    }

    pub fn owner(&self, callee: &Callee) -> AgentId {
        match callee {
            Callee::Playbook(playbook) => self[*playbook].agent,
            Callee::Tool { agent, .. } => *agent,
        }
    }

    pub fn tool(&self, callee: &Callee) -> Option<&Tool> {
        let Callee::Tool { agent, name } = callee else { return None };
        self[*agent].tools.iter().find(|tool| tool.name == *name)
    }

    /// The built-ins, each with its name.
    pub fn builtins(&self) -> impl Iterator<Item = (&str, Callee)> {
        let playbooks = self.playbooks.iter().enumerate().rev().take_while(|(_, playbook)| playbook.builtin.is_some());
        playbooks.map(|(index, playbook)| (&*playbook.name, Callee::Playbook(PlaybookId(index))))
    }

    pub fn callee_of(&self, builtin: Builtin) -> Callee {
        Callee::Playbook(PlaybookId(self.playbooks.len() - builtin::COUNT + builtin as usize))
    }

    pub fn builtin(&self, callee: &Callee) -> Option<Builtin> {
        if let Callee::Playbook(playbook) = callee { self[*playbook].builtin } else { None }
    }

    /// Each parameter's name, and whether it is required. A tool's are unknown until its server has been asked.
    pub fn parameters(&self, callee: &Callee) -> Option<Vec<(&str, bool)>> {
        if let Callee::Playbook(id) = callee {
            return Some(
                self[*id]
                    .parameters
                    .iter()
                    .map(|parameter| {
                        (parameter.name.as_str(), parameter.default.is_none() && !parameter.terms.is_secret)
                    })
                    .collect(),
            );
        }
        let tool = self.tool(callee)?;
        Some(tool.parameters().map(|(name, _)| (name, tool.required().any(|required| required == name))).collect())
    }

    /// `Agent.Playbook` or `Agent.tool`.
    pub fn name_of(&self, callee: &Callee) -> String {
        let name = match callee {
            Callee::Playbook(playbook) if self[*playbook].builtin.is_some() => return self[*playbook].name.to_string(),
            Callee::Playbook(playbook) => &*self[*playbook].name,
            Callee::Tool { name, .. } => name,
        };
        format!("{}.{name}", self[self.owner(callee)].name)
    }

    /// What `place` must hold, as seen from `playbook`.
    pub fn expect(&self, playbook: PlaybookId, place: &Place) -> Option<Expect> {
        let playbook = &self[playbook];
        let expects = if place.local { &playbook.body.expects } else { &self[playbook.agent].expects };
        expects.get(&place.name).copied()
    }
}

impl Index<AgentId> for Program {
    type Output = Agent;

    fn index(&self, id: AgentId) -> &Agent {
        &self.agents[id.0]
    }
}

impl Index<PlaybookId> for Program {
    type Output = Playbook;

    fn index(&self, id: PlaybookId) -> &Playbook {
        &self.playbooks[id.0]
    }
}
