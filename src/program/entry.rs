//! Where a run starts, and whether it can do without a model.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Address, Agent, Callee, Charter, Expect, On, Op, Parameter, Place, PlaybookId, Program, Value, When};
use crate::syntax::{Diagnostic, Span, Type, fault, name};

/// A playbook to start, with its arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invocation {
    pub playbook: PlaybookId,
    pub arguments: IndexMap<String, Value>,
}

impl Program {
    /// The playbooks that authors wrote, in the order of the file.
    pub fn written(&self) -> impl Iterator<Item = PlaybookId> {
        self.agents.iter().flat_map(|agent| agent.playbooks.iter().copied())
    }

    /// What a run starts, given the name of a playbook and values for parameters. Text is read as its parameter's type.
    pub fn entry(&self, chosen: Option<&str>, typed: &[(String, Value)]) -> Result<Vec<Invocation>, Box<Diagnostic>> {
        let playbooks = self.starting(chosen)?;
        let known = || {
            playbooks.iter().flat_map(|&playbook| &self[playbook].parameters).map(|parameter| parameter.name.as_str())
        };
        if let Some((flag, _)) = typed.iter().find(|(flag, _)| !known().any(|name| is_flag_of(flag, name))) {
            let flags: Vec<String> = known().map(|name| format!("--{name}")).collect();
            let hint = if flags.is_empty() {
                "the program takes no parameters; see `playbooks run --help`".to_owned()
            } else {
                format!("the program takes {}", flags.join(", "))
            };
            return Err(Diagnostic::error(format!("unknown option `--{flag}`")).hint(hint).into());
        }
        let is_repeated =
            |(index, (flag, _)): &(usize, &(String, Value))| typed[..*index].iter().any(|(other, _)| other == flag);
        if let Some((_, (flag, _))) = typed.iter().enumerate().find(is_repeated) {
            return Err(Diagnostic::error(format!("`--{flag}` is given twice")).hint("give a list as `a,b`").into());
        }
        playbooks.iter().map(|&playbook| self.invocation(playbook, typed)).collect()
    }

    /// `typed`, with `true` for each flag that stands alone.
    pub fn spelt_out(
        &self,
        chosen: Option<&str>,
        typed: &[(String, Option<String>)],
    ) -> Result<Vec<(String, Value)>, Box<Diagnostic>> {
        let playbooks = self.starting(chosen)?;
        let takes_value = |flag: &str| {
            let mut parameters =
                playbooks.iter().flat_map(|&playbook| self[playbook].parameters.iter().map(move |own| (playbook, own)));
            parameters.any(|(playbook, own)| {
                is_flag_of(flag, &own.name) && self.type_of(playbook, own) != Some(Expect::Declared(Type::Bool))
            })
        };
        let spell = |(flag, value): &(String, Option<String>)| match value {
            None if takes_value(flag) => fault(format!("`--{flag}` needs a value"), format!("write `--{flag} VALUE`")),
            value => Ok((flag.clone(), value.as_deref().unwrap_or("true").into())),
        };
        typed.iter().map(spell).collect()
    }

    /// Its declared type, or else that of its default.
    pub fn type_of(&self, playbook: PlaybookId, parameter: &Parameter) -> Option<Expect> {
        let declared = self.expect(playbook, &Place { name: parameter.name.clone(), local: true });
        declared.or_else(|| parameter.default.as_ref().and_then(Value::expect))
    }

    /// The parameters that need a value, and have none in `typed`.
    pub fn lacking(&self, chosen: Option<&str>, typed: &[(String, Value)]) -> Vec<(PlaybookId, &Parameter)> {
        let parameters = self
            .starting(chosen)
            .into_iter()
            .flatten()
            .flat_map(|playbook| self[playbook].parameters.iter().map(move |own| (playbook, own)));
        let is_given =
            |own: &Parameter| own.terms.is_secret || typed.iter().any(|(flag, _)| is_flag_of(flag, &own.name));
        parameters.filter(|(_, own)| own.default.is_none() && !is_given(own)).collect()
    }

    /// The playbook named `chosen`, or else those that start by default. There is at least one.
    pub fn starting(&self, chosen: Option<&str>) -> Result<Vec<PlaybookId>, Box<Diagnostic>> {
        if let Some(chosen) = chosen {
            return Ok(vec![self.named(chosen)?]);
        }
        let mut playbooks: Vec<_> =
            self.written().filter(|&playbook| self[playbook].starts && !self[self[playbook].agent].stands_by).collect();
        if playbooks.is_empty() {
            let only = self.written().next().filter(|_| self.written().count() == 1);
            let listener =
                self.agents.iter().find(|agent| agent.remote.is_none() && !agent.is_human).map(|agent| agent.listen);
            let entry =
                self.written().find(|&playbook| self[playbook].cli_entry).or(only).or(self.only_served()).or(listener);
            playbooks.push(entry.ok_or_else(|| {
                Diagnostic::error("the program has only remote agents and people")
                    .hint("add an agent with a playbook that uses them")
            })?);
        } else {
            let hears = |agent: &&Agent| agent.triggers.iter().any(|trigger| matches!(trigger.when, When::Heard));
            playbooks.extend(self.agents.iter().find(hears).map(|agent| agent.listen));
        }
        Ok(playbooks)
    }

    /// The playbook that is plainly meant to be served, if just one is.
    fn only_served(&self) -> Option<PlaybookId> {
        let is_served =
            |own: &Charter| own.cues.iter().any(|cue| !matches!(cue.on, On::Judged(_))) || !own.one_run_per.is_empty();
        let mut served = self.written().filter(|&playbook| is_served(&self[playbook].charter));
        served.next().filter(|_| served.next().is_none())
    }

    fn named(&self, chosen: &str) -> Result<PlaybookId, Box<Diagnostic>> {
        let full = |playbook| self.name_of(&Callee::Playbook(playbook));
        let fits = |&playbook: &PlaybookId| {
            [name::key(&self[playbook].name), name::key(&full(playbook))].contains(&name::key(chosen))
        };
        let list = |playbooks: Vec<PlaybookId>| playbooks.into_iter().take(12).map(full).collect::<Vec<_>>().join(", ");
        match self.written().filter(fits).collect::<Vec<_>>() {
            found if found.len() == 1 => Ok(found[0]),
            found if found.is_empty() => Err(Diagnostic::error(format!("no playbook named `{chosen}`"))
                .hint(format!("the program has {}", list(self.written().collect())))
                .suggest(name::nearest(chosen, self.written().map(|playbook| &*self[playbook].name)))
                .into()),
            found => Err(Diagnostic::error(format!("several playbooks are named `{chosen}`"))
                .hint(format!("choose one of {}", list(found)))
                .into()),
        }
    }

    fn invocation(&self, playbook: PlaybookId, typed: &[(String, Value)]) -> Result<Invocation, Box<Diagnostic>> {
        let mut arguments = IndexMap::new();
        for parameter in &self[playbook].parameters {
            let name = &parameter.name;
            let fault = |message: String, hint: String| Diagnostic::error(message).at(self[playbook].span).hint(hint);
            let expect = self.type_of(playbook, parameter);
            let value = match (typed.iter().rfind(|(flag, _)| is_flag_of(flag, name)), expect) {
                (Some(_), _) if parameter.terms.is_secret => {
                    let problem = format!("`${name}` is a password, which others could see on a command line");
                    return Err(fault(problem, format!("set `{}` in the environment", parameter.variable())).into());
                }
                (None, _) if parameter.terms.is_secret => parameter.reference(),
                (Some((_, Value::Null)), _) if parameter.default.is_some() => {
                    parameter.default.clone().unwrap_or_default()
                }
                (Some((_, given)), None) => given.clone(),
                (Some((_, given)), Some(expect)) => expect.read(&given.to_string()).ok_or_else(|| {
                    fault(format!("`{given}` does not fit `--{name}`"), format!("give {}", expect.describe()))
                })?,
                (None, _) => parameter.default.clone().ok_or_else(|| {
                    fault(
                        format!("`${name}` needs a value"),
                        format!("pass `--{name} VALUE`, after `--` if `run` has an option of that name"),
                    )
                })?,
            };
            let value = parameter.admit(value).map_err(|objection| {
                Diagnostic::error(format!("`--{name}`: {objection}"))
                    .at(parameter.terms.span)
                    .hint("give a value that this allows")
            })?;
            arguments.insert(name.clone(), value);
        }
        Ok(Invocation { playbook, arguments })
    }

    /// The steps and triggers that need the run's model, among those that `entry` can reach without one.
    /// Each has its reason, which is empty for prose.
    pub fn judged_lines(&self, entry: &[Invocation]) -> Vec<(Span, &str)> {
        let (mut reached, mut agents) = (BTreeSet::new(), BTreeSet::new());
        let mut pending: Vec<PlaybookId> = entry.iter().map(|invocation| invocation.playbook).collect();
        while let Some(playbook) = pending.pop() {
            if self[playbook].builtin.is_some() || !reached.insert(playbook) {
                continue;
            }
            if agents.insert(self[playbook].agent) {
                pending.extend(self[self[playbook].agent].triggers.iter().map(|trigger| trigger.playbook));
            }
            let attendees = self[playbook].meeting.iter().flat_map(|meeting| &meeting.attendees);
            pending.extend(attendees.filter_map(|(name, _)| self.way_in(Address::read(name, self)?.agent, playbook)));
            for instruction in &self[playbook].body.code {
                pending.extend(instruction.calls.iter().filter_map(|callee| match callee {
                    Callee::Playbook(playbook) => Some(*playbook),
                    Callee::Tool { .. } => None,
                }));
                if let Op::Tell { agent, .. } | Op::Consult { agent, .. } = instruction.op {
                    pending.extend(
                        Some(self[agent].answer).filter(|_| !self[agent].keeps_mail && !self.attends_meetings(agent)),
                    );
                }
            }
        }
        // An agent that listens needs a model for its triggers, and those say so better.
        reached.retain(|&playbook| playbook != self[self[playbook].agent].listen);
        agents.retain(|&agent| self[agent].model.is_none());
        reached.retain(|&playbook| self[playbook].model.is_none() && agents.contains(&self[playbook].agent));
        let steps = reached.into_iter().flat_map(|playbook| &self[playbook].body.steps);
        let triggers = agents.into_iter().flat_map(|agent| &self[agent].triggers).filter(|trigger| trigger.is_judged());
        let steps = steps.filter(|step| step.performer.is_none_or(|agent| self[agent].model.is_none()));
        let steps = steps.filter_map(|step| Some((step.span, step.judgement.as_deref()?)));
        steps.chain(triggers.map(|trigger| (trigger.span, "the model says when this holds"))).collect()
    }
}

fn is_flag_of(flag: &str, parameter: &str) -> bool {
    flag.replace('-', "_") == parameter
}
