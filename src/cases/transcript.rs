//! What a run did that anyone could see, a line for each thing. It has no line numbers and no
//! prompts, so it changes only when behaviour does.

use super::format::flow;
use crate::machine::{Event, Given, Millis, Source, Status, Told};

/// What starts a line that gives the time.
const CLOCK: &str = "@ ";

pub fn of(events: &[(Millis, Event)]) -> String {
    let (mut text, mut second) = (String::new(), 0);
    for (at, line) in events.iter().filter_map(|(at, event)| Some((at / 1_000, line(event)?))) {
        if std::mem::replace(&mut second, at) != at {
            text += &format!("{CLOCK}{at} s\n");
        }
        text.extend([line.trim_end(), "\n"]);
    }
    text
}

/// Its lines, without those that give the time.
pub fn untimed(transcript: &str) -> impl Iterator<Item = &str> {
    transcript.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(CLOCK))
}

/// How `actual` differs from `expected`, if it does.
pub fn diff(expected: &str, actual: &str) -> Option<String> {
    let [expected, actual] = [expected, actual].map(|text| -> String {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.flat_map(|line| [line, "\n"]).collect()
    });
    let diff = || similar::TextDiff::from_lines(&expected, &actual).unified_diff().header("case", "run").to_string();
    (expected != actual).then(diff)
}

pub fn line(event: &Event) -> Option<String> {
    let whom = |to: &Option<_>| to.as_ref().map_or(String::new(), |to| format!(" {to}"));
    Some(match event {
        Event::Said { agent, text, to: None, .. } | Event::Discussed { agent, text, .. } => {
            format!("{agent}: {}", words(text))
        }
        Event::Said { agent, text, to: Some(to), .. } | Event::MessageSent { agent, to, text } => {
            format!("{agent} to {to}: {}", words(text))
        }
        Event::Asked { agent, text, to } => format!("{agent} asks{}: {}", whom(to), words(text)),
        Event::Heard { text } => format!("> {}", words(text)),
        Event::QuestionWithdrawn { agent } => format!("{agent} withdraws the question"),
        Event::Called { agent, callee, arguments } => format!("{agent} calls {callee} {}", flow(arguments)),
        Event::Returned { callee, value, .. } => format!("{callee} returns {}", flow(value)),
        Event::Answered(answer) if answer.query.source == Source::Command && answer.outcome != Given::Never => {
            let with = answer.query.with.as_ref().map_or(String::new(), |with| format!(" with {}", flow(with)));
            format!("{} does {}{with}", answer.query.agent, words(&answer.query.text))
        }
        Event::Remembered { agent, key, value } => format!("{agent} remembers {} as {}", words(key), flow(value)),
        Event::Triggered { agent, playbook } => format!("{agent} is triggered to run {playbook}"),
        Event::AgentCreated { agent, created, .. } => format!("{agent} creates {created}"),
        Event::StepSkipped { agent, reason, .. } => format!("{agent} passes a step over: {}", words(reason)),
        Event::ApprovalRequested { agent, tool: None, arguments, .. } => {
            format!("{agent} asks for approval of {}", flow(arguments))
        }
        Event::ApprovalDecided { changes: Some(changes), .. } => format!("> approved with {}", flow(changes)),
        Event::ApprovalRequested { agent, tool: Some(tool), arguments, .. } => {
            format!("{agent} asks to call {tool} {}", flow(arguments))
        }
        Event::ApprovalDecided { approved, .. } => format!("> {}", if *approved { "approved" } else { "denied" }),
        Event::MeetingStarted { agent, meeting, attendees } => {
            format!("{agent} holds {} with {}", words(meeting), attendees.join(", "))
        }
        Event::MeetingEnded { agent, meeting } => format!("{agent} ends {}", words(meeting)),
        Event::Checked { agent, verdict, reason, .. } => {
            format!("{agent} checks: {}, {}", format!("{verdict:?}").to_lowercase(), words(reason))
        }
        Event::Notified { agent, via, text } if via.is_empty() => format!("{agent} notifies: {}", words(text)),
        Event::Notified { agent, via, text } => format!("{agent} notifies {}: {}", via.join(", "), words(text)),
        Event::Told { told: Told::Message(text) } => format!("> {}", words(text)),
        Event::Told { told: Told::Event(_) } => "(a further event)".to_owned(),
        Event::RunEnded { status: Status::Waiting, .. } => return None,
        Event::StepFailed { agent, reason, .. } => format!("{agent} fails a step: {}", words(reason)),
        Event::RunEnded { status, reason: Some(reason), .. } => format!("({}: {})", status.name(), words(reason)),
        Event::RunEnded { status, .. } => format!("({})", status.name()),
        _ => return None,
    })
}

/// `text` as it is, unless it would not keep to one line.
fn words(text: &str) -> String {
    let quoted = flow(&text);
    let is_plain = quoted.len() == text.len() + 2 + text.matches(['"', '\\']).count() && text.trim() == text;
    if is_plain { text.to_owned() } else { quoted }
}
