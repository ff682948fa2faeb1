//! The person's attention: one question at a time, in the order asked.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::machine::call::checked;
use crate::machine::effect::{Question, QuestionKind};
use crate::machine::{Event, Outcome, Query, Source, Ticket};
use crate::program::{Expect, Program, Value};
use crate::syntax::Type;

/// Why a line is being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Prompt {
    Answer,
    /// Nothing that was typed before the question may count.
    Approval,
    /// Nothing was asked, but the person may speak up during a wait.
    Interruption,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Desk {
    questions: VecDeque<(Ticket, Question)>,
    /// Whether the first question has been put.
    shown: bool,
}

impl Desk {
    pub fn push(&mut self, ticket: Ticket, question: Question) {
        // An agent that merely listens gives way to one that has something to ask.
        let listens = |question: &Question| matches!(question.kind, QuestionKind::Listening);
        let place = self.questions.partition_point(|(_, other)| !listens(other) || listens(&question));
        self.shown &= place > 0;
        self.questions.insert(place, (ticket, question));
    }

    pub fn first(&self) -> Option<&(Ticket, Question)> {
        self.questions.front()
    }

    /// The event that puts the first question, if it has not been put and has any words.
    pub fn show(&mut self, program: &Program) -> Option<Event> {
        let (_, question) = self.questions.front().filter(|_| !self.shown)?;
        self.shown = true;
        let (agent, to) = (question.from.name(program), question.to.map(|person| program[person].name.clone()));
        match question.kind.clone() {
            QuestionKind::Needed(Some(text)) | QuestionKind::Offer(text) => Some(Event::Asked { agent, text, to }),
            QuestionKind::Approval { tool, arguments, values } => Some(Event::ApprovalRequested {
                agent,
                tool: tool.map(|tool| program.name_of(&tool)),
                arguments,
                values,
            }),
            // One of several people must be told whose words are wanted.
            QuestionKind::Needed(None) | QuestionKind::Listening => {
                to.is_some().then(|| Event::Asked { agent, text: String::new(), to })
            }
        }
    }

    /// The first question is to be put again.
    pub fn hide(&mut self) {
        self.shown = false;
    }

    /// What the question under `ticket` is to a replay.
    pub fn source(&self, ticket: Ticket) -> Option<Source> {
        let (_, question) = self.questions.iter().find(|(asked, _)| *asked == ticket)?;
        Some(if matches!(question.kind, QuestionKind::Offer(_)) { Source::Aside } else { Source::User })
    }

    /// Those that a step is blocked on.
    pub fn queries(&self, program: &Program) -> impl Iterator<Item = Query> {
        let needed = self.questions.iter().filter(|(_, question)| !matches!(question.kind, QuestionKind::Offer(_)));
        needed.map(|(ticket, _)| Query::new(ticket.agent, ticket.site, Source::User, program))
    }

    /// Removes the question, and says whether the person had seen it.
    pub fn withdraw(&mut self, ticket: Ticket) -> bool {
        let index = self.questions.iter().position(|(asked, _)| *asked == ticket);
        index.and_then(|index| self.questions.remove(index));
        index == Some(0) && std::mem::take(&mut self.shown)
    }

    /// If `line` is a slip in changing a call's arguments, what to say of it. The question is then put again.
    pub fn query_slip(&mut self, program: &Program, line: &str) -> Option<Event> {
        let (_, question) = self.questions.front().filter(|_| line.trim_start().starts_with('{'))?;
        let QuestionKind::Approval { tool: Some(tool), arguments: Value::Dict(arguments), .. } = &question.kind else {
            return None;
        };
        let slip = match Expect::Declared(Type::Dict).read(line) {
            Some(Value::Dict(changes)) => {
                let changed = arguments.iter().chain(changes.iter()).map(|(name, value)| (name.clone(), value.clone()));
                checked(program, tool, changed.collect()).err()?.message().to_owned()
            }
            _ => "that is not a JSON object".to_owned(),
        };
        self.shown = false;
        Some(Event::Asked {
            agent: question.from.name(program),
            text: format!("Please answer again: {slip}"),
            to: None,
        })
    }

    /// Answers the first question. Anything but a yes, or JSON with arguments to change, denies an approval.
    pub fn answer(&mut self, program: &Program, line: &str) -> Option<(Ticket, Outcome, Event)> {
        let (ticket, question) = self.questions.pop_front()?;
        self.shown = false;
        Some(match question.kind {
            QuestionKind::Approval { tool, .. } => {
                let changes = tool.as_ref().and_then(|_| Expect::Declared(Type::Dict).read(line));
                let approved = changes.is_some() || Expect::Declared(Type::Bool).read(line) == Some(Value::Bool(true));
                let outcome = changes.clone().map_or(Outcome::Approved(approved), Outcome::Amended);
                let (agent, tool) = (ticket.agent.name(program), tool.map(|tool| program.name_of(&tool)));
                (ticket, outcome, Event::ApprovalDecided { agent, tool, changes, approved })
            }
            _ => (ticket, Outcome::Typed(Some(line.to_owned())), Event::Heard { text: line.to_owned() }),
        })
    }
}
