//! Wording that asks for something this runtime does not do.
//!
//! Left to the model as prose, such a step would be reported as done without having happened.

use crate::syntax::text::{strip_any, unpunctuated};
use crate::syntax::{Agent, Diagnostic, Diagnostics, Form, Header, Item, Span, Target};

pub fn check(agent: &Agent, diagnostics: &mut Diagnostics) {
    let mut refuse = |span: Span, what: &str, hint: &str| {
        diagnostics.push(Diagnostic::error(format!("{what} are not supported")).at(span).hint(hint));
    };
    for playbook in agent.playbooks.iter().filter(|playbook| !playbook.is_verbatim) {
        Item::walk(&playbook.steps, &mut |item| {
            let text =
                Header::parse(&item.text).and_then(|header| Some(header.cuts().first()?.1)).unwrap_or(&item.text);
            let text = Target::split(text).map_or(text, |(_, value)| value);
            let quoted_after = |verb| strip_any(text, &[verb]).is_some_and(|rest| rest.starts_with('"'));
            let is_command = || Form::candidates(text).any(|form| matches!(form, Form::Command(_)));
            if strip_any(text, &["run"]).is_some_and(|rest| rest.starts_with('`')) && !is_command() {
                refuse(
                    item.span,
                    "commands in this form",
                    "write ``Run `…` `` with no other words, or `Run` above a fence marked `sh`",
                );
            } else if strip_any(text, &["on failure"]).is_some() {
                refuse(
                    item.span,
                    "routes such as this",
                    "the routes are `halt`, `continue` and `go back to …`, as a sub-bullet of the step",
                );
            } else if quoted_after("notify") && !Form::candidates(text).any(|form| matches!(form, Form::Notify { .. }))
            {
                refuse(item.span, "notifications in this form", "write `Notify \"…\" via slack` with no other words");
            } else if unpunctuated(text).eq_ignore_ascii_case("needs approval") {
                refuse(item.span, "approvals of no step", "indent it under the step that needs it");
            }
        });
    }
}
