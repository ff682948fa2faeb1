//! What needs a person's approval: a call, its result, or a step.

use super::call::{Intent, Target, checked};
use super::effect::QuestionKind;
use super::task::State;
use super::turn::Turn;
use super::{Autonomy, Failure, Ticket};
use crate::program::{Named, SECRET_PREFIX, Value};
use crate::syntax::text::word;

impl Turn<'_> {
    fn autonomy(&self, intent: &Intent) -> Option<Autonomy> {
        let Target::Callee(_, callee, _) = &intent.target else { return None };
        self.settings.autonomy(self.program, callee)
    }

    pub fn is_supervised(&self, intent: &Intent) -> bool {
        self.autonomy(intent) == Some(Autonomy::Supervised)
    }

    /// Asks for approval of a call, if it needs any. `named` is what the author named in this
    /// place, or `None` if they wrote all of the call.
    pub fn gate(&mut self, intent: &Intent, named: Option<&[Named]>) -> Option<Ticket> {
        let Target::Callee(_, callee, arguments) = &intent.target else { return None };
        let (tool, agent) = (self.program.tool(callee)?, self.program.owner(callee));
        let arguments = Value::Dict(arguments.clone().into());
        let has_password = named.is_some() && arguments.json().contains(SECRET_PREFIX);
        let is_granted = |named: &[Named]| {
            let is_named = named.contains(&Named::Agent(agent)) || named.contains(&Named::Callee(callee.clone()));
            // Runbooks, skills and SOPs have only such tools, and what a chat saves must ask as the chat did.
            let is_declared_beside =
                self.program.source.servers.iter().any(|(name, _)| **name == *self.program[agent].name);
            let naming_grants =
                !self.settings.is_outside && !is_declared_beside && !self.program[self.task.frame.playbook].is_verbatim;
            !tool.destructive && (tool.read_only && !has_password || is_named && naming_grants)
        };
        let is_free = self.settings.allows(self.program, callee)
            || self.autonomy(intent).is_none() && named.is_none_or(is_granted);
        (!is_free).then(|| {
            self.question(None, QuestionKind::Approval { tool: Some(callee.clone()), arguments, values: Value::Null })
        })
    }

    /// Makes a call once it has passed the gate.
    pub fn call_if_allowed(&mut self, intent: Intent, named: Option<&[Named]>) -> Result<(), Failure> {
        self.refuse_manual(&intent)?;
        match self.gate(&intent, named) {
            Some(ticket) => self.task.state = State::Approving(ticket, intent),
            None => self.call(intent)?,
        }
        Ok(())
    }

    pub fn refuse_manual(&self, intent: &Intent) -> Result<(), Failure> {
        if self.autonomy(intent) != Some(Autonomy::Manual) {
            return Ok(());
        }
        let failure = Failure::new(format!("`{}` is manual, so only a person may run it", intent.name(self.program)));
        Err(failure.hint("run it yourself, and then resume with `--skip`"))
    }

    /// `intent` with the arguments that a person has changed in approving it.
    pub fn amended(&mut self, mut intent: Intent, changes: &Value) -> Result<Intent, Failure> {
        if let (Target::Callee(_, callee, arguments), Value::Dict(changed)) = (&mut intent.target, changes) {
            arguments.extend((**changed).clone());
            *arguments = checked(self.program, callee, std::mem::take(arguments))?;
        }
        self.remember_value(|| "the user approved your call, with these changes".to_owned(), changes);
        Ok(intent)
    }

    pub fn approved(&mut self, intent: Intent, approved: bool) -> Result<(), Failure> {
        // The level may have been raised while the run was parked.
        self.refuse_manual(&intent)?;
        if approved { self.call(intent) } else { Err(denial(&format!("the call of `{}`", intent.name(self.program)))) }
    }

    pub fn ask_consent(&mut self) {
        let text = &self.current().text;
        let named: Vec<&str> = text.split('$').skip(1).map(word).collect();
        let values = self.agent.visible(self.task).filter(|(name, _)| named.contains(name));
        let values = values.map(|(name, value)| (name.to_owned(), value.clone())).collect();
        self.await_consent(text.as_str().into(), values, None);
    }

    /// Holds a result back until a person has seen it.
    pub fn hold_for_review(&mut self, intent: &Intent, result: Value) {
        self.await_consent(
            Value::dict([(&format!("the result of {}", intent.name(self.program)), result.clone())]),
            Value::Null,
            Some(result),
        );
    }

    fn await_consent(&mut self, subject: Value, values: Value, result: Option<Value>) {
        let ticket = self.question(None, QuestionKind::Approval { tool: None, arguments: subject, values });
        self.task.state = State::Consenting(ticket, result);
    }

    /// `held` is the result under review, if this is about one.
    pub fn consented(&mut self, held: Option<Value>, approved: bool) -> Result<(), Failure> {
        match (held, approved) {
            (Some(result), true) => self.take_result(Ok(result))?,
            (None, true) => self.advance(),
            (Some(_), false) => return Err(denial("the call's result")),
            (None, false) => return Err(denial("this step")),
        }
        Ok(())
    }
}

fn denial(subject: &str) -> Failure {
    Failure::new(format!("{subject} was denied"))
        .hint("resume with `--skip` to go on without it, or with guidance to try another way")
}
