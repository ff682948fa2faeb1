//! Calls of playbooks and tools, and the gate in front of those that the model chooses.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::effect::Letter;
use super::task::OpenAsk;
use super::turn::Turn;
use super::variables::admitted;
use super::wait::Awaited;
use super::{Effect, Event, Failure, Input, Job, Ticket, ToolCall, contacts};
use crate::program::{Address, Builtin, Callee, Invocation, Liberty, Named, Op, Place, Program, Value, When};
use crate::syntax::name;

const MAX_CALL_DEPTH: usize = 200;

pub type Arguments = IndexMap<String, Value>;

/// A call that is about to be made, or waits for its result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Intent {
    pub target: Target,
    /// The model chose it, so its result goes to the model and not into an expression.
    pub chosen: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    Callee(Address, Callee, Arguments),
    /// A question to an agent, in words.
    Agent(Address, String),
}

impl Target {
    pub fn agent(&self) -> Address {
        let (Self::Callee(agent, ..) | Self::Agent(agent, _)) = self;
        *agent
    }

    pub fn name(&self, program: &Program) -> String {
        match self {
            Self::Callee(agent, Callee::Playbook(id), _) if program[*id].builtin.is_none() => {
                format!("{}.{}", agent.name(program), program[*id].name)
            }
            Self::Callee(_, callee, _) => program.name_of(callee),
            Self::Agent(agent, _) => agent.name(program).to_string(),
        }
    }
}

impl Intent {
    pub fn agent(&self) -> Address {
        self.target.agent()
    }

    pub fn name(&self, program: &Program) -> String {
        self.target.name(program)
    }

    fn is_tool(&self) -> bool {
        matches!(self.target, Target::Callee(_, Callee::Tool { .. }, _))
    }

    /// The effect that calls off this call, which was made under `ticket`.
    pub fn recall(&self, ticket: Ticket) -> Effect {
        if self.is_tool() { Effect::Cancel(ticket) } else { Effect::Send(self.agent(), Input::Abandoned(ticket)) }
    }
}

/// The required parameters that `arguments` lacks.
pub fn missing<'p>(program: &'p Program, callee: &Callee, arguments: &Arguments) -> Vec<&'p str> {
    let parameters = program.parameters(callee).into_iter().flatten();
    parameters.filter(|(name, required)| *required && !arguments.contains_key(*name)).map(|(name, _)| name).collect()
}

/// `arguments` as `callee` takes them: checked, and with defaults filled in.
pub fn checked(program: &Program, callee: &Callee, mut arguments: Arguments) -> Result<Arguments, Failure> {
    let Callee::Playbook(id) = *callee else {
        let objection = program.tool(callee).and_then(|tool| tool.objection(&serde_json::to_value(&arguments).ok()?));
        return objection.map_or(Ok(arguments), |objection| {
            Err(Failure::new(format!("`{}` does not take these arguments: {objection}", program.name_of(callee)))
                .hint("pass what the tool's schema asks for; `int`, `float` and `str` convert values"))
        });
    };
    let mut bound = Arguments::new();
    for parameter in &program[id].parameters {
        let name = &parameter.name;
        let value = match (arguments.shift_remove(name), &parameter.default) {
            _ if parameter.terms.is_secret => parameter.reference(),
            (Some(Value::Null), Some(default)) | (None, Some(default)) => default.clone(),
            (Some(value), _) => admitted(name, program.expect(id, &Place { name: name.clone(), local: true }), value)?,
            (None, None) => return Err(Failure::new(format!("`{}` needs `{name}`", program.name_of(callee)))),
        };
        let refuse = |objection| {
            Failure::new(format!("`{}` does not allow this `{name}`: {objection}", program.name_of(callee)))
        };
        bound.insert(name.clone(), parameter.admit(value).map_err(refuse)?);
    }
    match arguments.keys().next() {
        _ if program[id].builtin == Some(Builtin::CreateAgent) => {
            bound.extend(arguments);
            contacts::starts(program, &bound).map(|_| bound)
        }
        Some(extra) => Err(Failure::new(format!("`{}` has no parameter `{extra}`", program.name_of(callee)))),
        None => Ok(bound),
    }
}

impl Turn<'_> {
    /// A call that the author wrote. The model supplies only what it lacks.
    pub fn call_exactly(&mut self, on: Option<Value>, callee: Callee, arguments: Arguments) -> Result<(), Failure> {
        let (agent, callee) = match on {
            Some(on) => self.member(&on, &callee)?,
            None => (self.agent.owner(self.task, &callee, self.program), callee),
        };
        if !missing(self.program, &callee, &arguments).is_empty() && !matches!(self.op(), Some(Op::Python)) {
            return self.supply(agent, callee, arguments);
        }
        let arguments = checked(self.program, &callee, arguments)?;
        if let Some(builtin) = self.program.builtin(&callee) {
            return self.builtin(builtin, &arguments);
        }
        self.call_if_allowed(Intent { target: Target::Callee(agent, callee, arguments), chosen: false }, None)
    }

    /// The agent that `on` names, and its public playbook that has the name of `like`.
    fn member(&mut self, on: &Value, like: &Callee) -> Result<(Address, Callee), Failure> {
        let (program, agent) = (self.program, self.party(on)?);
        let wanted = if let Callee::Playbook(like) = like { &*program[*like].name } else { "" };
        let found = agent.and_then(|agent| {
            let mut public = program[agent.agent].playbooks.iter().filter(|&&id| program[id].public);
            Some((agent, Callee::Playbook(*public.find(|&&id| name::key(&program[id].name) == name::key(wanted))?)))
        });
        found.ok_or_else(|| {
            Failure::new(format!("`{}` has no public playbook `{wanted}`", on.field("id").unwrap_or(on)))
                .hint("call it on an agent whose heading has it")
        })
    }

    /// Makes the call for the instruction in hand.
    pub fn call(&mut self, intent: Intent) -> Result<(), Failure> {
        if let Target::Callee(_, callee, arguments) = &intent.target
            && self.fire_triggers(|when| matches!(when, When::Before(own) if own == callee), arguments)?
        {
            self.task.frame.progress.held = Some(intent);
            return Ok(());
        }
        self.call_now(intent)
    }

    pub fn call_now(&mut self, intent: Intent) -> Result<(), Failure> {
        if self.task.depth() >= MAX_CALL_DEPTH {
            let failure = Failure::new(format!("calls are nested more than {MAX_CALL_DEPTH} deep"));
            return Err(failure.hint("give the recursion an `If` that ends it, or use a loop").fatal());
        }
        if let Target::Callee(agent, Callee::Playbook(playbook), arguments) = &intent.target
            && *agent == self.agent.address
        {
            self.announce(&intent);
            let invocation = Invocation { playbook: *playbook, arguments: arguments.clone() };
            self.task.frame.progress.pending = Some(intent);
            if let Some(builtin) = self.program[invocation.playbook].builtin {
                return self.builtin(builtin, &invocation.arguments);
            }
            self.enter_playbook(invocation);
            return Ok(());
        }
        if let Target::Agent(agent, _) = intent.target {
            self.check_audience(agent)?;
        }
        let is_deferred =
            intent.chosen && !self.is_supervised(&intent) && self.prose().is_some_and(|prose| prose.deferred);
        let ticket = match &intent.target {
            Target::Agent(member, text) if self.is_present(*member) => {
                self.ask_member(*member, text.clone());
                None
            }
            _ => Some(self.dispatch(&intent)),
        };
        if is_deferred {
            self.reach(&intent);
            self.task.frame.asks.extend(ticket.map(|ticket| OpenAsk { ticket, intent, answer: None }));
            if self.is_discharged() {
                self.advance();
            }
        } else {
            let name = intent.name(self.program);
            self.task.frame.progress.pending = Some(intent);
            if let Some(ticket) = ticket {
                self.wait(Awaited::Call(ticket), name);
            }
        }
        Ok(())
    }

    /// Sets the call going elsewhere. Its result comes back under the ticket.
    pub fn dispatch(&mut self, intent: &Intent) -> Ticket {
        self.announce(intent);
        let caller = self.caller();
        self.effects.push(match intent.target.clone() {
            Target::Callee(_, Callee::Tool { agent, name }, arguments) => Effect::Start(
                caller.ticket,
                Job::Tool(ToolCall { agent, name, arguments: Value::Dict(arguments.into()) }),
            ),
            Target::Callee(agent, Callee::Playbook(playbook), arguments) => {
                Effect::Send(agent, Input::Call { caller, invocation: Invocation { playbook, arguments } })
            }
            Target::Agent(agent, text) => {
                Effect::Send(agent, Input::Letter(Letter { from: self.agent.address, text, caller: Some(caller) }))
            }
        });
        caller.ticket
    }

    fn announce(&mut self, intent: &Intent) {
        let name = intent.name(self.program);
        let (event, detail) = match &intent.target {
            Target::Callee(.., arguments) => {
                let arguments = Value::Dict(arguments.clone().into());
                (Event::Called { agent: self.name(), callee: name.clone(), arguments: arguments.clone() }, arguments)
            }
            Target::Agent(to, text) => (
                Event::MessageSent { agent: self.name(), to: to.name(self.program), text: text.clone() },
                text.as_str().into(),
            ),
        };
        self.emit(event);
        if self.is_memorable(intent) {
            let verb = if matches!(detail, Value::Dict(_)) { "called" } else { "asked" };
            self.remember_value(|| format!("you {verb} {name}"), &detail);
        }
    }

    /// A call whose value an expression uses is left out of the history, which a loop of them would flood.
    fn is_memorable(&self, intent: &Intent) -> bool {
        intent.chosen || matches!(self.op(), Some(Op::Evaluate { into: None, .. } | Op::Consult { .. }))
    }

    /// Makes a call's result known.
    pub fn note_result(&mut self, intent: &Intent, result: &Result<Value, Failure>) -> Result<(), Failure> {
        let name = intent.name(self.program);
        if self.is_memorable(intent) {
            match result {
                Ok(Value::Null) => self.remember(|| format!("{name} finished")),
                Ok(value) => self.remember_value(|| format!("{name} answered"), value),
                Err(failure) => self.remember_value(|| format!("{name} failed:"), &failure.message().into()),
            }
        }
        if let Ok(value) = result {
            self.emit(Event::Returned { agent: self.name(), callee: name, value: value.clone() });
        }
        if let (Target::Callee(_, callee, arguments), Ok(_)) = (&intent.target, result) {
            self.fire_triggers(|when| matches!(when, When::After(own) if own == callee), arguments)?;
        }
        Ok(())
    }

    /// The call that the instruction in hand waited for has ended.
    pub fn returned(&mut self, result: Result<Value, Failure>) -> Result<(), Failure> {
        match (result, self.task.frame.progress.pending.as_ref().filter(|intent| self.is_supervised(intent)).cloned()) {
            (Ok(value), Some(intent)) => self.hold_for_review(&intent, value),
            (result, _) => self.take_result(result)?,
        }
        Ok(())
    }

    pub(super) fn take_result(&mut self, result: Result<Value, Failure>) -> Result<(), Failure> {
        let Some(intent) = self.task.frame.progress.pending.take() else { return Ok(()) };
        self.note_result(&intent, &result)?;
        let tolerant = self.prose().is_some_and(|prose| prose.liberties.contains(&Liberty::Tolerate));
        let value = match result {
            Ok(value) => value,
            // A tool's complaint may be one that other arguments would meet.
            Err(failure) if intent.chosen && !failure.fatal && (tolerant || intent.is_tool()) => {
                if tolerant {
                    self.reach(&intent);
                } else {
                    self.task.frame.progress.setback = Some(failure);
                }
                return Ok(());
            }
            Err(failure) => return Err(failure),
        };
        self.reach(&intent);
        let frame = &mut self.task.frame;
        frame.answered = Some((intent.agent(), value.clone()));
        if intent.chosen {
            (frame.progress.result, frame.progress.setback) = (Some(value), None);
        } else {
            frame.progress.log.push(value);
        }
        Ok(())
    }

    fn reach(&mut self, intent: &Intent) {
        let callee =
            if let Target::Callee(_, callee, _) = &intent.target { Some(Named::Callee(callee.clone())) } else { None };
        self.task.frame.progress.reached.extend(callee.into_iter().chain([Named::Agent(intent.agent().agent)]));
    }
}
