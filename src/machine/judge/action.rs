//! The actions that a reply can take, and the fields of each.

use serde::{Deserialize, Serialize};

use crate::machine::Standing;
use crate::machine::call::Target;
use crate::program::{Address, Invocation, Place, Program, Value};

/// The variables that a reply sets.
pub type Assignments = Vec<(Place, Value)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Done,
    Say,
    Return,
    Ask,
    Call,
    AskAgent,
    TellAgent,
    Search,
    Sleep,
    Break,
    End,
    Skip,
    Fail,
    UseResult,
    GiveUp,
    Passed,
    Failed,
    Pending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Name,
    Agent,
    /// Which of several agents of one heading a call goes to.
    On,
    Args,
    Text,
    /// Words for the user that an action may come with.
    Remark,
    /// What a step that only thinks has come to.
    Note,
    Query,
    Seconds,
    Value,
    Reason,
    Confidence,
    Set,
}

impl Field {
    pub fn key(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Agent => "agent",
            Self::On => "on",
            Self::Args => "args",
            Self::Text | Self::Remark => "text",
            Self::Note => "note",
            Self::Query => "query",
            Self::Seconds => "seconds",
            Self::Value => "value",
            Self::Reason => "reason",
            Self::Confidence => "confidence",
            Self::Set => "set",
        }
    }
}

impl Kind {
    /// Its word in a reply, its fields, and what the prompt says of it.
    pub fn spec(self) -> (&'static str, &'static [Field], &'static str) {
        use Field::{Agent, Args, Confidence, Name, Note, On, Query, Reason, Remark, Seconds, Set, Text, Value};
        match self {
            Self::Done => ("done", &[Note, Set], "the step is complete"),
            Self::Say => ("say", &[Text, Set], "tell the user this, which completes the step"),
            Self::Return => ("return", &[Value, Remark, Set], "leave the playbook with this result"),
            Self::Ask => ("ask", &[Text], "ask the user, and get their answer"),
            Self::Call => ("call", &[Name, On, Args, Remark], "make the call, and get its result"),
            Self::AskAgent => ("ask_agent", &[Agent, Text], "ask an agent in words, and get its answer"),
            Self::TellAgent => ("tell_agent", &[Agent, Text], "send an agent a message that needs no answer"),
            Self::Search => ("search", &[Query], "look for more things to call"),
            Self::Sleep => ("sleep", &[Seconds], "pause"),
            Self::Break => ("break", &[Remark, Set], "leave the loop, if the step says to"),
            Self::End => ("end", &[Remark], "end the program, if the step says to"),
            Self::Skip => ("skip", &[Reason], "only if the step does not apply to this case"),
            Self::Fail => ("fail", &[Reason], "only if the step is impossible"),
            Self::UseResult => ("use_result", &[], "stop waiting, if the last call's result is what you waited for"),
            Self::Passed => {
                ("pass", &[Reason, Confidence, Set], "what it waits for has happened; confidence is 0 to 100")
            }
            Self::Failed => ("fail", &[Reason, Confidence], "it has been refused, or can no longer happen"),
            Self::Pending => ("pending", &[Reason], "it has not happened yet"),
            Self::GiveUp => ("give_up", &[Reason], "stop waiting and fail the step"),
        }
    }

    pub fn ends_step(self) -> bool {
        use Kind::{Break, Done, End, Fail, Failed, Passed, Pending, Return, Say, Skip};
        matches!(self, Done | Say | Return | Break | End | Skip | Fail | Passed | Failed | Pending)
    }

    pub fn word(self) -> &'static str {
        self.spec().0
    }
}

/// A reply's action, once it has been checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Done(Assignments, Option<String>),
    Say(String, Assignments),
    Return(Value, Option<String>, Assignments),
    Ask(String),
    Call(Target, Option<String>),
    Tell(Address, String),
    Search(String),
    Sleep(f64),
    Break(Option<String>, Assignments),
    End(Option<String>),
    Skip(String),
    Fail(String),
    UseResult,
    Verdict(bool, Assignments),
    /// With its reason, and its confidence in percent.
    Check(Standing, String, f64, Assignments),
    Items(Value),
    Fire(Vec<Invocation>),
    Condense(usize, String),
}

/// An action for a time, in seconds since its wait began.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Planned {
    pub at_s: u64,
    pub action: Action,
}

impl Planned {
    pub fn describe(&self, program: &Program) -> String {
        let quoted = |text: &str| Value::from(text).json();
        let action = match &self.action {
            Action::Say(text, _) => format!("say {}", quoted(text)),
            Action::Ask(text) => format!("ask {}", quoted(text)),
            Action::Call(Target::Agent(agent, text), _) => format!("ask {} {}", agent.name(program), quoted(text)),
            Action::Call(target, _) => format!("call {}", target.name(program)),
            Action::Tell(agent, text) => format!("tell {} {}", agent.name(program), quoted(text)),
            Action::UseResult => "use the last result".to_owned(),
            _ => "give up".to_owned(),
        };
        format!("at {} s, {action}", self.at_s)
    }
}
