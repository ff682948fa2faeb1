//! Wording that asks for something this runtime does not do.
//!
//! Left to the model as prose, such a step would be reported as done without having happened.

use crate::syntax::text::{strip_any, unpunctuated};
use crate::syntax::{Agent, Diagnostic, Diagnostics, Header, Item, Span, Target};

pub fn check(agent: &Agent, diagnostics: &mut Diagnostics) {
    let mut refuse = |span: Span, what: &str, hint: &str| {
        diagnostics.push(Diagnostic::error(format!("{what} are not supported")).at(span).hint(hint));
    };
    if agent.name.to_lowercase().replace(' ', "").ends_with(":human") {
        refuse(agent.span, "`:Human` agents", "remove it: steps reach the person as \"the user\"");
    }
    let descriptions = agent
        .playbooks
        .iter()
        .flat_map(|playbook| [(playbook.span, &playbook.description), (playbook.span, &playbook.notes)]);
    for (span, text) in descriptions.chain([(agent.span, &agent.description)]) {
        if text.lines().any(|line| line.starts_with("@playbook")) {
            refuse(span, "playbooks in Python", "serve the functions from an MCP server");
        }
        if text.lines().any(|line| line.starts_with("!import ")) {
            refuse(span, "`!import` lines", "paste that file's text in place");
        }
    }
    for playbook in &agent.playbooks {
        if let Some(entry) = playbook.metadata.iter().find(|entry| entry.key == "meeting" && entry.value != false) {
            refuse(entry.span, "meetings", "ask each agent in turn");
        }
        Item::walk(&playbook.steps, &mut |item| {
            let text = Target::split(&item.text).map_or(item.text.as_str(), |(_, value)| value);
            let text = Header::parse(text).and_then(|header| Some(header.cuts().last()?.1)).unwrap_or(text);
            let quoted_after = |verb| strip_any(text, &[verb]).is_some_and(|rest| rest.starts_with('"'));
            if strip_any(text, &["run"]).is_some_and(|rest| rest.starts_with('`')) {
                refuse(item.span, "shell commands", "call a tool of an MCP server");
            } else if text.contains("!import ") {
                refuse(item.span, "`!import` lines", "paste that file's text in place");
            } else if strip_any(text, &["go back to", "on failure"]).is_some() {
                refuse(item.span, "routes between steps", "use a `While` loop, or an `If` about the failure");
            } else if quoted_after("notify") {
                refuse(item.span, "notifications", "use `Say`, or call a tool of an MCP server");
            } else if quoted_after("skip") {
                refuse(item.span, "skipped runs", "use `Say`, then `End program`");
            } else if unpunctuated(text).eq_ignore_ascii_case("needs approval") {
                refuse(item.span, "approvals of steps", "ask first, as in `$ok:bool = Ask \"Go ahead?\"`");
            }
        });
    }
}
