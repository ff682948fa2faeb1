//! Playbooks in Python. The function is a coroutine elsewhere, and each exchange with it is one
//! piece of work: it ends with a result, a failure, or a call for this agent to make.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Failure;
use super::call::Arguments;
use super::effect::Work;
use super::turn::Turn;
use crate::program::{CURRENT_MEETING, Callee, Place, Value};

type Call = (Option<Value>, Callee, Arguments);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Coroutine {
    id: u64,
    /// The call that it is suspended in.
    calling: Option<Call>,
    /// The calls that it has made, each with its result or its failure's message.
    finished: VecDeque<(String, Result<Value, String>)>,
    /// Those of an earlier start, which are answered from here and not made again.
    earlier: VecDeque<(String, Result<Value, String>)>,
    /// It is to start again as soon as its call, if any, has ended.
    pub is_lost: bool,
}

impl Coroutine {
    pub fn is_running(&self) -> bool {
        self.calling.is_none()
    }

    /// It has failed, perhaps because its last calls did, so those are to be made again.
    pub fn forget_failures(&mut self) {
        while self.finished.pop_back_if(|(_, result)| result.is_err()).is_some() {}
    }

    fn recall(&mut self, call: &Call) -> Option<Result<Value, String>> {
        let wanted = (!self.earlier.is_empty()).then(|| key(call))?;
        self.earlier.remove(self.earlier.iter().position(|(made, _)| *made == wanted)?).map(|(_, result)| result)
    }
}

fn key(call: &Call) -> String {
    serde_json::json!(call).to_string()
}

impl Turn<'_> {
    /// Goes on with the Python function in hand. Whatever it last waited for is in the log.
    pub fn python(&mut self) -> Result<(), Failure> {
        let progress = &mut self.task.frame.progress;
        let (arrived, Some(coroutine)) = (progress.log.pop(), &mut progress.coroutine) else {
            self.start_function();
            return Ok(());
        };
        match (coroutine.calling.clone(), arrived) {
            (Some(call), None) => match coroutine.recall(&call) {
                Some(result) => self.answer_call(result),
                None => self.call_exactly(call.0, call.1, call.2)?,
            },
            (Some(_), Some(value)) => self.answer_call(Ok(value)),
            (None, _) if coroutine.is_lost => self.start_function(),
            (None, message) => self.take_message(&message.unwrap_or_default())?,
        }
        Ok(())
    }

    /// Raises `failure` in the function, if it comes from a call that the function made.
    pub fn raise(&mut self, failure: &Failure) -> bool {
        let coroutine = self.task.frame.progress.coroutine.as_ref();
        let raises = !failure.fatal && coroutine.is_some_and(|coroutine| !coroutine.is_running());
        if raises {
            self.answer_call(Err(failure.message().to_owned()));
        }
        raises
    }

    fn start_function(&mut self) {
        let frame = &mut self.task.frame;
        let Coroutine { mut finished, earlier, .. } = frame.progress.coroutine.take().unwrap_or_default();
        finished.extend(earlier);
        frame.progress.coroutine =
            Some(Coroutine { id: self.agent.next_serial(), earlier: finished, ..Coroutine::default() });
        let arguments = Value::Dict(frame.locals.clone().into());
        let function = Value::Text(self.program[frame.playbook].name.clone());
        self.exchange([("function", function), ("arguments", arguments)]);
    }

    fn answer_call(&mut self, result: Result<Value, String>) {
        let Some(coroutine) = &mut self.task.frame.progress.coroutine else { return };
        coroutine.finished.extend(coroutine.calling.take().map(|call| (key(&call), result.clone())));
        match result {
            _ if coroutine.is_lost => self.start_function(),
            Ok(value) => self.exchange([("value", value)]),
            Err(message) => self.exchange([("error", message.into())]),
        }
    }

    fn exchange<const N: usize>(&mut self, fields: [(&str, Value); N]) {
        let Some(coroutine) = &self.task.frame.progress.coroutine else { return };
        let (id, name) = (coroutine.id, self.program[self.task.frame.playbook].name.to_string());
        let mut variables: Vec<_> =
            self.agent.shared(self.task).map(|(name, value)| (name.to_owned(), value.clone())).collect();
        variables
            .push(("_".to_owned(), self.task.callers.last().map(|caller| caller.last.clone()).unwrap_or_default()));
        variables.extend(self.task.meeting().is_none().then(|| (CURRENT_MEETING.to_owned(), Value::Null)));
        // The run fills in `created`, since it alone knows of them all.
        let (agent, message, created) = (self.agent.address, Value::dict(fields), Value::Null);
        self.work(Work::Python { agent, id, message, variables, created }, &name);
    }

    fn take_message(&mut self, message: &Value) -> Result<(), Failure> {
        let field = |key: &str| message.field(key).cloned();
        if let Some(Value::Dict(changes)) = field("state") {
            for (name, value) in changes.iter() {
                let place = Place { name: name.clone(), local: false };
                self.borrow(&place);
                self.assign(&place, value.clone())?;
            }
        }
        if let Some(error) = field("error") {
            let mut failure = Failure::new(error.to_string()).hint("the Python function raised this");
            let rows = if let Some(Value::List(rows)) = field("rows") { rows } else { Default::default() };
            let spans = rows.iter().filter_map(|row| self.program.source.span_of(row.as_number()? as usize));
            spans.for_each(|span| failure.pass(span));
            return Err(failure);
        }
        let (Some(name), Some(Value::List(listed)), Some(Value::Dict(named))) =
            (field("call"), field("listed"), field("named"))
        else {
            self.leave(Ok(field("value").unwrap_or_default()));
            return Ok(());
        };
        let callee = self.heading().python_names.get(&name.to_string());
        let callee = callee.ok_or_else(|| Failure::new(format!("no playbook named `{name}`")))?;
        // One too many gets a name that no parameter has, and so is refused.
        let parameters = self.program.parameters(callee).unwrap_or_default();
        let name = |index: usize| {
            parameters.get(index).map_or_else(|| format!("#{}", index + 1), |(name, _)| (*name).to_owned())
        };
        let mut arguments: Arguments =
            listed.iter().enumerate().map(|(index, value)| (name(index), value.clone())).collect();
        arguments.extend((*named).clone());
        if let Some(coroutine) = &mut self.task.frame.progress.coroutine {
            coroutine.calling = Some((field("on"), callee.clone(), arguments));
        }
        Ok(())
    }
}
