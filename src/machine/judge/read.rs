//! Checking a reply against its slots. Each error is a sentence for the model to act on.

use serde_json::{Map, Value as Json};

use super::action::{Action, Assignments, Field, Kind, Planned};
use super::schema::MAX_PLANNED;
use super::slot::{Need, Purpose, Slot, Wanted, trigger_key};
use super::{Thinking, json};
use crate::machine::call::{Arguments, Target, checked};
use crate::machine::meeting::invitees;
use crate::machine::task::{State, Task};
use crate::machine::turn::Turn;
use crate::machine::{Agent, Given, Reply, Standing, Ticket};
use crate::program::{Address, Callee, Expect, Invocation, Place, Program, Value};
use crate::syntax::Type;

type Read<T> = Result<T, String>;

pub struct Reader<'a> {
    pub program: &'a Program,
    pub agent: &'a Agent,
    pub task: &'a Task,
}

pub fn object(reply: &Reply, slots: &[Slot]) -> Read<Map<String, Json>> {
    // A small model may repeat itself up to the limit, and a summary is clipped in any case.
    if reply.cut && !matches!(slots[0].purpose, Purpose::Summary(_)) {
        return Err("the reply was cut off at the limit on its length; write less".to_owned());
    }
    if let [Slot { purpose: Purpose::Raw | Purpose::Summary(_), key, .. }] = slots {
        return Ok(Map::from_iter([(key.clone(), json::without_thinking(&reply.text).trim().into())]));
    }
    let object = json::whole(&reply.text)?;
    // A model that is asked for one slot often leaves out the key around it.
    match slots {
        [only]
            if !object.contains_key(&only.key)
                && ["do", "answer", "items"].iter().any(|key| object.contains_key(*key)) =>
        {
            Ok(Map::from_iter([(only.key.clone(), object.into())]))
        }
        _ => Ok(object),
    }
}

impl Reader<'_> {
    pub fn slot(&self, slot: &Slot, object: &Map<String, Json>) -> Read<Action> {
        let json = object.get(&slot.key).ok_or_else(|| format!("the reply has no \"{}\"", slot.key))?;
        match slot.purpose {
            Purpose::Condition => {
                match self.typed(json.get("answer").unwrap_or(json), Some(Expect::Declared(Type::Bool))) {
                    Some(Value::Bool(verdict)) => Ok(Action::Verdict(verdict, self.assignments(slot, json)?)),
                    _ => Err("\"answer\" must be true or false".to_owned()),
                }
            }
            Purpose::Triggers => {
                let fired = (0..slot.callables.len()).filter_map(|index| self.fired(slot, index, json).transpose());
                fired.collect::<Read<_>>().map(Action::Fire)
            }
            Purpose::Summary(mark) => match json.as_str() {
                None | Some("") => Err("the summary is empty".to_owned()),
                Some(summary) => Ok(Action::Condense(mark, summary.to_owned())),
            },
            Purpose::Raw => Ok(Action::Return(json.into(), None, Vec::new())),
            Purpose::Items => self
                .typed(json.get("items").unwrap_or(json), Some(Expect::List))
                .map(Action::Items)
                .ok_or_else(|| "\"items\" must be a list".to_owned()),
            _ => self.action(slot, json),
        }
    }

    /// What to start, if `verdicts` says that the trigger at `index` holds.
    fn fired(&self, slot: &Slot, index: usize, verdicts: &Json) -> Read<Option<Invocation>> {
        let (name, key) = (self.program.name_of(&slot.callables[index]), trigger_key(index));
        let verdict = &verdicts[&key];
        let holds = verdict["answer"].as_bool().or(verdict.as_bool());
        if !holds.ok_or_else(|| format!("\"triggers\" needs \"{key}\", with an \"answer\" of true or false"))? {
            return Ok(None);
        }
        Ok(match self.call(slot, &name, verdict)? {
            Target::Callee(_, Callee::Playbook(playbook), arguments) => Some(Invocation { playbook, arguments }),
            _ => None,
        })
    }

    fn action(&self, slot: &Slot, json: &Json) -> Read<Action> {
        let kind = kind(slot, json)?;
        let words =
            |field: Field| json[field.key()].as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
        let needs = |field: Field| format!("\"{}\" needs its \"{}\"", kind.word(), field.key());
        let text = |field| words(field).ok_or_else(|| needs(field));
        let remark = words(Field::Remark).filter(|_| slot.may_remark);
        Ok(match kind {
            Kind::Done => Action::Done(self.assignments(slot, json)?, words(Field::Note).filter(|_| slot.may_note)),
            Kind::Say => Action::Say(text(Field::Text)?, self.assignments(slot, json)?),
            Kind::Return => {
                let value = json
                    .get(Field::Value.key())
                    .and_then(|value| self.typed(value, None))
                    .ok_or_else(|| needs(Field::Value))?;
                Action::Return(value, remark, self.assignments(slot, json)?)
            }
            Kind::Ask => Action::Ask(text(Field::Text)?),
            Kind::Call => Action::Call(self.call(slot, &text(Field::Name)?, json)?, remark),
            Kind::AskAgent => {
                Action::Call(Target::Agent(self.correspondent(slot, &text(Field::Agent)?)?, text(Field::Text)?), None)
            }
            Kind::TellAgent => Action::Tell(self.correspondent(slot, &text(Field::Agent)?)?, text(Field::Text)?),
            Kind::Search => Action::Search(text(Field::Query)?),
            Kind::Sleep => Action::Sleep(
                json[Field::Seconds.key()]
                    .as_f64()
                    .filter(|seconds| *seconds >= 0.0)
                    .ok_or_else(|| needs(Field::Seconds))?,
            ),
            Kind::Break => Action::Break(remark, self.assignments(slot, json)?),
            Kind::Skip => Action::Skip(text(Field::Reason)?),
            Kind::End => Action::End(remark),
            Kind::Fail | Kind::GiveUp => Action::Fail(text(Field::Reason)?),
            Kind::UseResult => Action::UseResult,
            Kind::Pending => {
                Action::Check(Standing::Pending, words(Field::Reason).unwrap_or_default(), 0.0, Vec::new())
            }
            Kind::Passed | Kind::Failed => {
                let sure = json[Field::Confidence.key()].as_f64().ok_or_else(|| needs(Field::Confidence))?;
                // Models give a share as often as a percentage.
                let percent = if sure <= 1.0 { sure * 100.0 } else { sure };
                match kind {
                    Kind::Passed => {
                        Action::Check(Standing::Pass, text(Field::Reason)?, percent, self.assignments(slot, json)?)
                    }
                    _ => Action::Check(Standing::Fail, text(Field::Reason)?, percent, Vec::new()),
                }
            }
        })
    }

    /// What is wrong with `action`, if it only does again what the step has just done.
    pub fn repetition(&self, slot: &Slot, action: &Action) -> Option<&'static str> {
        let progress = &self.task.frame.progress;
        match action {
            _ if slot.may_repeat => None,
            Action::Ask(text) if progress.question.as_ref() == Some(text) => {
                Some("the user has answered that very question; go on from their answer, or say what it lacks")
            }
            Action::Call(target, _) if progress.last_call.as_ref() == Some(target) => {
                Some("you have just made that very call; go on from its outcome")
            }
            _ => None,
        }
    }

    /// `json` as a value of that type. Text such as `"$email"` stands for that variable.
    fn typed(&self, json: &Json, expect: Option<Expect>) -> Option<Value> {
        let reference = json.as_str().and_then(|text| text.strip_prefix('$')).and_then(|name| {
            let variable = self.agent.visible(self.task).find(|(known, _)| *known == name).map(|(_, value)| value);
            self.task.frame.progress.result.as_ref().filter(|_| name == "result").or(variable)
        });
        let value = reference.cloned().unwrap_or_else(|| json.into()).bounded().ok()?;
        let Some(expect) = expect else { return Some(value) };
        expect.admit(&value).or_else(|| match (expect, &value) {
            (Expect::Declared(Type::List) | Expect::List, _) => None,
            (_, Value::Text(_) | Value::Int(_) | Value::Float(_)) => expect.read(&value.to_string()),
            _ => None,
        })
    }

    fn assignments(&self, slot: &Slot, json: &Json) -> Read<Assignments> {
        let has_reason = json[Field::Reason.key()].as_str().is_some_and(|reason| !reason.trim().is_empty());
        let assignment = |Wanted { place, expect, need }: &Wanted| {
            let name = &place.name;
            let set = &json[Field::Set.key()];
            let value = match (set.get(name).or_else(|| set.get(format!("${name}"))), need) {
                (None | Some(Json::Null), Need::Optional) => return None,
                (Some(Json::Null), Need::Nullable) if has_reason => Ok(Value::Null),
                (Some(Json::Null), Need::Nullable) => {
                    Err(format!("\"{name}\" is null, so the action needs a \"reason\""))
                }
                (None | Some(Json::Null), _) => Err(format!("\"set\" must give \"{name}\" a value")),
                (Some(Json::String(text)), _)
                    if text.strip_prefix('$') == Some(name)
                        && self.agent.read(self.task, place).is_none()
                        && name != "result" =>
                {
                    Err(format!("\"{name}\" must be set to its value, not to its name"))
                }
                (Some(json), _) => self.typed(json, *expect).ok_or_else(|| {
                    format!("\"{name}\" must be {}", expect.map_or("a smaller value", Expect::describe))
                }),
            };
            Some(value.map(|value| (place.clone(), value)))
        };
        slot.wanted.iter().filter_map(assignment).collect()
    }

    fn call(&self, slot: &Slot, name: &str, action: &Json) -> Read<Target> {
        let (program, args) = (self.program, &action[Field::Args.key()]);
        let exact = slot.callables.iter().find(|callee| program.name_of(callee) == name);
        let mut short = slot.callables.iter().filter(|callee| program.name_of(callee).ends_with(&format!(".{name}")));
        let callee = exact
            .or_else(|| short.next().filter(|_| short.next().is_none()))
            .ok_or_else(|| format!("\"{name}\" is not among the things that this step can call"))?;
        if !args.is_object() && !args.is_null() {
            return Err("\"args\" must be an object".to_owned());
        }
        let mut arguments = Arguments::new();
        for (key, json) in args.as_object().into_iter().flatten() {
            let (key, expect) = match callee {
                Callee::Playbook(id) => {
                    let name = key.trim_start_matches('$');
                    (name, program.expect(*id, &Place { name: name.to_owned(), local: true }))
                }
                Callee::Tool { .. } => (key.as_str(), None),
            };
            let value = self.typed(json, expect).or_else(|| json.is_null().then_some(Value::Null));
            arguments.insert(
                key.to_owned(),
                value.ok_or_else(|| {
                    format!("\"{key}\" must be {}", expect.map_or("a smaller value", Expect::describe))
                })?,
            );
        }
        let on = action[Field::On.key()].as_str().and_then(|name| Address::read(name, program));
        let mut agent = self.agent.owner(self.task, callee, program);
        if let Purpose::Supply(written, given) = &slot.purpose {
            agent = *written;
            arguments.extend(given.clone());
        } else if matches!(callee, Callee::Playbook(id) if program[*id].public)
            && slot.owners.iter().any(|owner| owner.agent == agent.agent)
        {
            let chosen = on.filter(|on| on.agent == agent.agent && slot.owners.contains(on));
            agent = chosen.ok_or_else(|| format!("\"on\" must say which {} to call", program[agent.agent].name))?;
        }
        let arguments = checked(program, callee, arguments).map_err(|failure| failure.message().to_owned())?;
        if let (&Callee::Playbook(playbook), None) = (callee, &self.task.invitation)
            && agent == self.agent.address
        {
            invitees(self.agent, self.task, program, playbook, &arguments)
                .map_err(|failure| failure.message().to_owned())?;
        }
        Ok(Target::Callee(agent, callee.clone(), arguments))
    }

    fn correspondent(&self, slot: &Slot, name: &str) -> Read<Address> {
        let meant = self.agent.find(self.task, &name.into(), self.program).unwrap_or_default();
        let found = slot.agents.iter().find(|agent| *agent.name(self.program) == *name || meant == [**agent]);
        found.copied().ok_or_else(|| format!("\"{name}\" is not an agent that this step can write to"))
    }
}

fn kind(slot: &Slot, json: &Json) -> Read<Kind> {
    slot.kinds.iter().copied().find(|kind| json["do"] == kind.word()).ok_or_else(|| {
        let words: Vec<&str> = slot.kinds.iter().map(|kind| kind.word()).collect();
        let first = slot
            .outstanding
            .as_ref()
            .map(|outstanding| format!("the step is not complete until you {outstanding}, so "))
            .unwrap_or_default();
        format!("{first}\"do\" in \"{}\" must be one of {}", slot.key, words.join(", "))
    })
}

impl Turn<'_> {
    pub(super) fn reader(&self) -> Reader<'_> {
        Reader { program: self.program, agent: self.agent, task: self.task }
    }

    pub fn read_plan(&mut self, thinking: &Thinking, reply: &Reply) -> Read<Vec<Planned>> {
        let (slot, object) = (&thinking.slots[0], object(reply, &[])?);
        let actions = object.get(&slot.key).and_then(Json::as_array).filter(|actions| actions.len() <= MAX_PLANNED);
        let actions = actions.ok_or_else(|| format!("\"plan\" must be a list of at most {MAX_PLANNED} actions"))?;
        let planned = |json: &Json| {
            let at_s = json["at"].as_f64().ok_or("each action needs its \"at\"")?;
            Ok(Planned { at_s: at_s as u64, action: self.reader().action(slot, json)? })
        };
        let mut plan = actions.iter().map(planned).collect::<Read<Vec<_>>>()?;
        plan.sort_by_key(|planned| planned.at_s);
        self.record(slot, Given::Value((&object[&slot.key]).into()), thinking.since);
        Ok(plan)
    }
}

impl Agent {
    /// The words for the user in a reply that is still arriving. A slot's words are included
    /// only once the slots before it are whole and valid.
    pub fn preview(&self, program: &Program, ticket: Ticket, partial: &str) -> Option<Vec<String>> {
        let task = self.tasks.get(&ticket.task)?;
        let State::Thinking(thinking) = &task.state else { return None };
        let object = json::partial(partial).filter(|_| thinking.ticket == ticket && !task.is_parallel())?;
        let mut texts = Vec::new();
        for slot in &thinking.slots {
            let Some(json) = object.get(&slot.key) else { break };
            if matches!(kind(slot, json), Ok(Kind::Say | Kind::Ask))
                && task.meeting().is_none_or(|meeting| meeting.is_attended())
            {
                texts.extend(json[Field::Text.key()].as_str().map(|text| text.trim().to_owned()));
            }
            match (Reader { program, agent: self, task }).slot(slot, &object) {
                Ok(Action::Done(..) | Action::Say(..)) => {}
                Ok(Action::Fire(fired)) if fired.is_empty() => {}
                _ => break,
            }
        }
        Some(texts)
    }
}
