//! Messages between agents, and the steps that wait for them.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::agent::Transition;
use super::effect::{Letter, QuestionKind, TaskId};
use super::task::{OpenAsk, Origin, State};
use super::turn::Turn;
use super::wait::Awaited;
use super::{Agent, Effect, Event, Failure, Input, Ticket};
use crate::program::{Address, AgentId, Await, Invocation, Sender, Value};

const MAX_UNREAD: usize = 100_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inbox {
    /// Those whose senders wait for an answer.
    questions: VecDeque<Letter>,
    messages: VecDeque<Letter>,
    /// How many of `messages` a decision about a wait has seen. A `Wait for …` may still take them.
    seen: usize,
}

impl Inbox {
    pub fn forget(&mut self, ticket: Ticket) {
        self.questions.retain(|letter| letter.caller.is_none_or(|caller| caller.ticket != ticket));
    }

    fn take(&mut self, from: Sender) -> Option<Letter> {
        if let Some(index) = self.messages.iter().position(|letter| from.covers(letter.from)) {
            self.seen -= usize::from(index < self.seen);
            return self.messages.remove(index);
        }
        self.questions.remove(self.questions.iter().position(|letter| from.covers(letter.from))?)
    }
}

impl Agent {
    pub(super) fn receive(&mut self, letter: Letter, transition: &mut Transition) {
        if self.inbox.messages.len() >= MAX_UNREAD {
            let agent = &transition.program[self.address.agent];
            let mut failure = Failure::new(format!("`{}` has more than {MAX_UNREAD} unread messages", agent.name))
                .hint("look for a loop that keeps telling it things");
            failure.pass(agent.span);
            return transition.effects.push(Effect::Fail(failure));
        }
        let taker = self.waits().find(|(_, on)| matches!(on, Awaited::Message(from) if from.covers(letter.from)));
        if letter.caller.is_some() { &mut self.inbox.questions } else { &mut self.inbox.messages }.push_back(letter);
        if let Some((id, _)) = taker {
            self.turn(id, transition, |turn| _ = turn.end_wait());
        }
    }

    fn waits(&self) -> impl Iterator<Item = (TaskId, Awaited)> {
        self.tasks
            .values()
            .filter_map(|task| if let State::Waiting(wait) = &task.state { Some((task.id, wait.on)) } else { None })
    }

    /// Finds a use for the mail, now that no task is running.
    pub(super) fn sort_mail(&mut self, transition: &mut Transition) {
        if self.inbox.messages.is_empty() && self.inbox.questions.is_empty() {
            return;
        }
        // A member of a meeting decides nothing between its turns, so its mail keeps.
        let waiter = self.waits().find(|(_, on)| *on != Awaited::Floor);
        let idle = self.tasks.is_empty()
            && transition.settings.has_model
            && !transition.program[self.address.agent].keeps_mail;
        if idle {
            self.inbox.messages.drain(..std::mem::take(&mut self.inbox.seen));
        } else if let Some((id, _)) =
            waiter.filter(|_| self.inbox.seen < self.inbox.messages.len() && transition.settings.has_model)
        {
            let news: Vec<Letter> = self.inbox.messages.range(self.inbox.seen..).cloned().collect();
            self.inbox.seen += news.len();
            self.turn(id, transition, |turn| {
                news.iter().for_each(|letter| turn.note_letter(letter));
                turn.waiting().into_iter().for_each(|wait| wait.planner.addressed = true);
                turn.stir();
            });
        }
        if let Some(letter) = self.inbox.questions.pop_front().or_else(|| self.inbox.messages.pop_front_if(|_| idle)) {
            let sender = Value::Text(letter.from.name(transition.program));
            let arguments = [("sender".to_owned(), sender), ("message".to_owned(), letter.text.into())].into();
            self.spawn(
                letter.caller.map_or(Origin::Letter, Origin::Call),
                Invocation { playbook: transition.program[self.address.agent].answer, arguments },
            );
        }
    }
}

impl Turn<'_> {
    /// Which agent of that heading a step means: one that waits for this task's answer, or else the latest.
    pub fn correspondent(&self, agent: AgentId) -> Address {
        let owed = self.task.owed.iter().map(|ticket| ticket.agent).find(|asker| asker.agent == agent);
        owed.unwrap_or_else(|| self.agent.latest(self.task, agent))
    }

    /// Sends a message. It is the answer if `to` has asked this task something.
    pub fn tell(&mut self, to: Address, text: String) {
        if self.program[to.agent].is_human {
            return self.say_to(Some(to.agent), text);
        }
        if self.task.aside().is_some_and(|aside| aside.members.contains(&to)) {
            return self.task.set_aside(Some(to), text);
        }
        let name = to.name(self.program);
        self.remember_value(|| format!("you told {name}"), &Value::from(text.as_str()));
        self.emit(Event::MessageSent { agent: self.name(), to: name, text: text.clone() });
        match self.task.owed.iter().position(|ticket| ticket.agent == to) {
            Some(index) => {
                let ticket = self.task.owed.remove(index);
                self.answer(ticket, Ok(text.into()));
            }
            None if self.is_present(to) => self.whisper(to, &text),
            None => self
                .effects
                .push(Effect::Send(to, Input::Letter(Letter { from: self.agent.address, text, caller: None }))),
        }
    }

    fn note_letter(&mut self, letter: &Letter) {
        let sender = letter.from.name(self.program);
        self.remember_value(|| format!("{sender} sent you"), &Value::from(letter.text.as_str()));
    }

    /// `Wait for …`: takes the oldest open ask, or else the next message.
    pub fn collect(&mut self, wanted: &Await) -> Result<(), Failure> {
        let (program, into) = (self.program, wanted.into.as_ref());
        if let Some(heard) = self.task.frame.progress.heard.take() {
            return self.conclude(into, self.read_as(into, heard));
        }
        if wanted.from == Sender::User && wanted.paired {
            return self.conclude(into, self.task.last_heard.clone());
        }
        let is_open = self.task.frame.asks.iter().any(|ask| wanted.from.covers(ask.intent.agent()));
        if !is_open
            && !(wanted.paired && (wanted.all || self.task.frame.answered.is_some()))
            && self.is_met(wanted.from)
        {
            return self.collect_words(wanted);
        }
        if wanted.from == Sender::User {
            self.ask(QuestionKind::Needed(None));
            return Ok(());
        }
        let frame = &mut self.task.frame;
        let oldest = frame.asks.iter().position(|ask| wanted.from.covers(ask.intent.agent()));
        let range = if wanted.all {
            Some(0..frame.asks.len()).filter(|all| !all.is_empty())
        } else {
            oldest.map(|index| index..index + 1)
        };
        if let Some(range) = range {
            if let Some(open) = frame.asks[range.clone()].iter().find(|ask| ask.answer.is_none()) {
                let (awaited, name) = (Awaited::Ask(open.ticket), open.intent.name(program));
                self.wait(awaited, name);
                return Ok(());
            }
            frame.answered = None;
            let asks: Vec<OpenAsk> = frame.asks.drain(range).collect();
            let answers = asks.into_iter().filter_map(|OpenAsk { intent, answer, .. }| {
                answer.map(|answer| self.note_result(&intent, &answer).and(answer))
            });
            let answers = answers.collect::<Result<Vec<Value>, Failure>>()?;
            return self.conclude(into, if wanted.all { answers.into_iter().collect() } else { answers[0].clone() });
        }
        let answered =
            frame.answered.take_if(|(agent, _)| wanted.paired && wanted.from.covers(*agent)).map(|(_, value)| value);
        if answered.is_some() || wanted.all && wanted.paired {
            return self.conclude(into, answered.unwrap_or_default());
        }
        self.take_letter(wanted.from).map_or(Ok(()), |(_, text)| self.conclude(into, self.read_as(into, text)))
    }

    /// The next message from `from`. If there is none, the task waits for one.
    pub fn take_letter(&mut self, from: Sender) -> Option<(Address, Value)> {
        if let Some(person) = from.address().filter(|sender| self.program[sender.agent].is_human) {
            self.ask_person(Some(person.agent), QuestionKind::Needed(None));
            return None;
        }
        let Some(letter) = self.agent.inbox.take(from) else {
            let name = from.address().map_or("a message".into(), |sender| sender.name(self.program));
            self.wait(Awaited::Message(from), name.to_string());
            return None;
        };
        self.note_letter(&letter);
        self.task.owed.extend(letter.caller.map(|caller| caller.ticket));
        Some((letter.from, letter.text.into()))
    }
}
