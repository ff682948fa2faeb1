//! Asking the model for judgement, and holding it to the step.
//!
//! A request has one [`Slot`] for each step in it. The slot says what the reply may do there,
//! and the prompt, the schema and the check of the reply are all made from it.

mod action;
mod apply;
mod callables;
mod data;
mod json;
mod offer;
mod prompt;
mod read;
mod schema;
mod slot;

use std::num::NonZero;

use serde::{Deserialize, Serialize};

pub use action::{Action, Planned};
pub use json::whole as reply_object;
pub use prompt::marked;
use slot::{Purpose, Slot};

use super::call::{Arguments, missing};
use super::eval::Stop;
use super::task::State;
use super::turn::Turn;
use super::{Answer, Event, Failure, Given, Job, Millis, Query, Rejected, Reply, Request, Ticket};
use crate::program::{Address, Callee, Piece, Place, Trigger, Value};
use crate::syntax::text::count;

const DEFAULT_TURNS: u32 = 20;
pub const MAX_REPAIRS: usize = 2;
/// No model's window takes more, so a larger request is refused unsent.
const MAX_REQUEST_BYTES: usize = 4 * 1024 * 1024;

/// A request in flight, and what its reply may say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thinking {
    pub ticket: Ticket,
    since: Millis,
    request: Request,
    slots: Vec<Slot>,
}

impl<'a> Turn<'a> {
    /// The model that the program names for the step in hand. A performer uses its own.
    pub fn model(&self) -> Option<&'a str> {
        let playbook = &self.program[self.task.frame.playbook];
        let own = playbook.model.as_ref().filter(|_| playbook.agent == self.agent.address.agent);
        own.or(self.persona().model.as_ref()).or(self.heading().model.as_ref()).map(|model| model.name.as_str())
    }

    fn fuses(&self) -> bool {
        self.settings.habits(self.model()).fuse
    }

    /// Asks for a summary of the oldest history, if that has outgrown its room, and says whether it did.
    /// The step in hand then begins again.
    pub fn summarise(&mut self) -> Result<bool, Failure> {
        let room = self.room();
        let overflow = self.history().overflow(room);
        overflow.map_or(Ok(false), |(old, mark)| self.condense(&old, mark, None).map(|()| true))
    }

    fn condense(&mut self, old: &[String], mark: usize, unfinished: Option<&str>) -> Result<(), Failure> {
        self.think(vec![Slot {
            text: self.summary_prompt(old, unfinished),
            purpose: Purpose::Summary(mark),
            ..Slot::default()
        }])
    }

    /// Once the step has had a round's turns, asks for notes to take the place of all the history, and says whether it did.
    fn start_afresh(&mut self) -> Result<bool, Failure> {
        let (caps, progress) = (self.program[self.task.frame.playbook].charter.budget, &mut self.task.frame.progress);
        let Some(turns) = caps
            .turns
            .map(NonZero::get)
            .or(caps.rounds.map(|_| DEFAULT_TURNS))
            .filter(|turns| progress.turns >= *turns)
        else {
            return Ok(false);
        };
        (progress.turns, progress.restarts) = (0, progress.restarts + 1);
        if progress.restarts >= caps.rounds.map_or(1, NonZero::get) {
            let message =
                format!("the step is not done after {} of {}", count(progress.restarts, "round"), count(turns, "turn"));
            return Err(Failure::new(message).hint("raise `rounds` or `turns` under `budget`"));
        }
        let (old, mark) = self.history().whole();
        self.condense(&old, mark, Some(&self.current().text)).map(|()| true)
    }

    /// Asks about the prose instruction in hand, and those that can share its request.
    pub fn judge(&mut self) -> Result<(), Stop> {
        let Some(prose) = self.prose() else { return Ok(()) };
        if self.start_afresh()? || self.summarise()? {
            return Ok(());
        }
        let text = self.evaluation().text(&prose.text, |value| prompt::marked(&value.json()))?;
        let slots = self.slots(text);
        self.task.frame.progress.turns += 1;
        Ok(self.think(slots)?)
    }

    /// Asks which of `triggers` hold. The prose instruction in hand shares the request if it can.
    pub fn judge_triggers(&mut self, triggers: &[&Trigger]) -> Result<(), Failure> {
        let mut slots = vec![self.triggers_slot(triggers)];
        if let Some([Piece::Literal(text)]) = self.prose().filter(|_| self.fuses()).map(|prose| &prose.text[..]) {
            slots.extend(self.slots(text.clone()));
        }
        self.think(slots)
    }

    /// Asks for a variable that an exact step found unset, since the conversation may hold it.
    pub fn recall(&mut self, place: Place) -> Result<(), Failure> {
        if !self.settings.has_model {
            return Err(Failure::new(format!("`${}` has no value yet", place.name))
                .hint("set it on every path that leads to this step"));
        }
        self.think(vec![self.recall_slot(place)])
    }

    /// Asks for the arguments that an exact call lacks.
    pub fn supply(&mut self, agent: Address, callee: Callee, given: Arguments) -> Result<(), Failure> {
        let lacking = missing(self.program, &callee, &given).join(", ");
        self.think(vec![self.supply_slot(agent, callee, given, &lacking)])
    }

    /// Asks what to do about the wait in hand, if there is a model to ask.
    pub fn ask_for_plan(&mut self) -> Option<Thinking> {
        self.send(vec![self.plan_slot()?], true).ok()
    }

    /// Sends `prompt` with nothing around it.
    pub fn ask_raw(&mut self, prompt: &[Piece]) -> Result<(), Stop> {
        let text = self.evaluation().text(prompt, Value::to_string)?;
        Ok(self.think(vec![Slot { text, purpose: Purpose::Raw, ..Slot::default() }])?)
    }

    fn think(&mut self, slots: Vec<Slot>) -> Result<(), Failure> {
        self.task.state = State::Thinking(Box::new(self.send(slots, false)?));
        Ok(())
    }

    fn send(&mut self, slots: Vec<Slot>, background: bool) -> Result<Thinking, Failure> {
        if !self.settings.has_model {
            return Err(Failure::no_model());
        }
        let (instructions, prompt, schema) = match &slots[0] {
            Slot { purpose: Purpose::Raw | Purpose::Summary(_), text, .. } => {
                (String::new(), text.clone(), serde_json::Value::Null)
            }
            _ => (self.instructions(), self.prompt(&slots), schema::of(&slots, self.program, self.fuses())),
        };
        let request = Request {
            span: self.current().span,
            source: slots[0].source(),
            key: slots[0].key.clone(),
            model: self.model().map(str::to_owned),
            instructions,
            prompt,
            schema,
            rejected: Vec::new(),
            background,
        };
        if request.instructions.len() + request.prompt.len() > MAX_REQUEST_BYTES {
            let failure =
                Failure::new(format!("the request for this step is larger than {} MiB", MAX_REQUEST_BYTES >> 20));
            return Err(failure.hint("take the part that matters out of the large value with an exact step").fatal());
        }
        Ok(Thinking { ticket: self.start(Job::Model(Box::new(request.clone()))), since: self.now, request, slots })
    }

    /// Makes known what the model gave for `slot`, which took from `since` until now.
    fn record(&mut self, slot: &Slot, outcome: Given, since: Millis) {
        if let Some(source) = slot.source() {
            let query = Query::new(self.agent.address, self.site(), source, self.program);
            self.emit(Event::Answered(Answer { query, outcome, after_ms: self.now.saturating_sub(since) }.into()));
        }
    }

    /// Leaves the first slot only the ways to end its step, if it can end yet.
    fn narrow(&self, thinking: &mut Thinking) {
        if thinking.slots[0].finish().is_some() || thinking.slots[0].purpose == Purpose::Check {
            thinking.slots[0].kinds.retain(|kind| kind.ends_step());
            thinking.request.prompt = self.prompt(&thinking.slots);
            thinking.request.schema = schema::of(&thinking.slots, self.program, self.fuses());
        }
    }

    /// Sends a reply back with the reason that it was not accepted.
    pub fn repair(&mut self, mut thinking: Thinking, reply: Reply, reason: String) -> Result<Thinking, Failure> {
        self.emit(Event::ReplyRejected { agent: self.name(), reason: reason.clone() });
        if thinking.request.rejected.len() >= MAX_REPAIRS {
            let hint = if reply.cut {
                "raise `max_completion_tokens` under `[model]` in playbooks.toml"
            } else {
                "reword the step, or try a more capable model"
            };
            return Err(Failure::new(format!("the model gave no usable reply in {} tries: {reason}", MAX_REPAIRS + 1))
                .hint(hint));
        }
        thinking.request.rejected.push(Rejected { reply, reason });
        thinking.ticket = self.start(Job::Model(Box::new(thinking.request.clone())));
        Ok(thinking)
    }
}
