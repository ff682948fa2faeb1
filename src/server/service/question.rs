//! What a parked run asks.

use serde::Serialize;
use serde_json::{Value as Untyped, json};
use utoipa::ToSchema;

use crate::adapters::store::{Record, Result, Store};
use crate::host::remark::{addressed, with_values};
use crate::machine::{Event, Source};
use crate::syntax::text::gist;

#[derive(Serialize, ToSchema)]
pub struct Question {
    pub is_approval: bool,
    text: String,
    /// Those of the call that needs approval.
    pub arguments: Option<Untyped>,
}

impl Question {
    pub fn gist(&self) -> String {
        format!("it asks{}: {}", if self.is_approval { " for approval" } else { "" }, gist(&self.text))
    }
}

/// The question that a parked run has put, and has had no answer to.
pub fn question(store: &Store, record: &Record) -> Result<Option<Question>> {
    let open = |event| match event {
        Event::Asked { text, to, .. } => {
            Some(Some(Question { is_approval: false, text: addressed(&text, to.as_deref()), arguments: None }))
        }
        Event::ApprovalRequested { tool: Some(text), arguments, .. } => {
            Some(Some(Question { is_approval: true, text, arguments: Some(json!(arguments)) }))
        }
        Event::ApprovalRequested { arguments, values, .. } => Some(Some(Question {
            is_approval: true,
            text: with_values(arguments.to_string(), &values),
            arguments: None,
        })),
        Event::Heard { .. } | Event::ApprovalDecided { .. } | Event::QuestionWithdrawn { .. } => Some(None),
        _ => None,
    };
    if record.status != "parked" {
        return Ok(None);
    }
    let is_asking = |event| match event {
        Event::Answered(answer) => Some(answer.query.source == Source::User).filter(|is_user| *is_user),
        Event::RunEnded { .. } => None,
        _ => Some(false),
    };
    // A step that waits for the user's words puts no question.
    let unworded = Question { is_approval: false, text: String::new(), arguments: None };
    let is_asking = store.latest(record, is_asking)? == Some(true);
    Ok(store.latest(record, open)?.flatten().or(Some(unworded)).filter(|_| is_asking))
}
