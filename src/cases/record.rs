//! From the events of a run to a case.

use super::case::{Answers, answers_for};
use super::{Case, Entry, Mode, Nobody, Stage, transcript};
use crate::machine::{Answer, Event, Given, Millis, Remedy, Source, Status};
use crate::program::{Program, Value};
use crate::syntax::Diagnostic;

/// `blank` with the answers in `events`, and the transcript of their replay. Says too whether that
/// replay does what the run did.
pub async fn recorded(
    program: &Program,
    blank: &Case,
    events: &[(Millis, Event)],
) -> Result<(Case, bool), Box<Diagnostic>> {
    let events = unbroken(events);
    let original = transcript::of(&events);
    let sorted = |transcript: &str| {
        let mut lines: Vec<String> = transcript::untimed(transcript).map(str::to_owned).collect();
        lines.sort();
        lines
    };
    let wanted = sorted(&original);
    // Most runs do not turn on who answered first, and their cases read better without the times.
    let mut is_exact = false;
    loop {
        let mut case = Case { answers: answers(&events, is_exact), ..blank.clone() };
        let played = Stage::new(program, &case)?.play(&case, Mode::Replay, &mut Nobody).await;
        let text = transcript::of(&played.events);
        let is_faithful = played.gap.is_none() && played.unused.is_empty() && sorted(&text) == wanted;
        if is_faithful || is_exact {
            case.transcript = Some(text);
            return played.gap.map_or(Ok((case, is_faithful)), Err);
        }
        is_exact = true;
    }
}

/// `case` with the answers of a run that did not get to its end, so that the next recording need not get them again.
pub fn topped_up(mut case: Case, events: &[(Millis, Event)]) -> Case {
    let is_had = |answer: &Answer| answer.outcome != Given::Never && !is_end_of_input(answer);
    let had: Vec<_> = events
        .iter()
        .filter(|(_, event)| matches!(event, Event::Answered(answer) if is_had(answer)))
        .cloned()
        .collect();
    let mut new = answers(&had, false);
    for (_, event) in &had {
        let Event::Answered(answer) = event else { continue };
        let (old, new) = (answers_for(&mut case.answers, &answer.query), answers_for(&mut new, &answer.query));
        if new.len() >= old.len() {
            *old = std::mem::take(new);
        }
    }
    case
}

/// Why the run that has these events cannot be made a case.
pub fn obstacle(events: &[(Millis, Event)]) -> Option<&'static str> {
    let mut status = None;
    for (_, event) in events {
        match event {
            Event::RunResumed { resumption, .. }
                if status.take() == Some(Status::Failed) || resumption.remedy == Some(Remedy::Skip) =>
            {
                return Some("was taken over, or had a step skipped");
            }
            Event::Told { .. } => return Some("was sent a message or a further event"),
            Event::RunEnded { status: ended, .. } => status = Some(*ended),
            _ => {}
        }
    }
    matches!(status, None | Some(Status::Waiting | Status::Interrupted | Status::Cancelled))
        .then_some("did not get to its end")
}

/// The events as they would have been had the run never stopped and been resumed.
fn unbroken(events: &[(Millis, Event)]) -> Vec<(Millis, Event)> {
    let mut kept: Vec<(Millis, Event)> = Vec::new();
    let mut open_question = None;
    for (at, event) in events {
        match event {
            Event::RunResumed { .. } => {
                let is_ending = |(_, event): &mut (Millis, Event)| {
                    matches!(event, Event::RunEnded { .. })
                        || matches!(event, Event::Answered(answer) if answer.outcome == Given::Never)
                };
                while kept.pop_if(is_ending).is_some() {}
                kept.retain(|(_, event)| !matches!(event, Event::Answered(answer) if is_end_of_input(answer)));
                continue;
            }
            Event::Asked { .. } | Event::ApprovalRequested { .. } if open_question.replace(event) == Some(event) => {
                continue;
            }
            Event::Heard { .. } | Event::ApprovalDecided { .. } | Event::QuestionWithdrawn { .. } => {
                open_question = None
            }
            _ => {}
        }
        kept.push((*at, event.clone()));
    }
    kept
}

fn is_end_of_input(answer: &Answer) -> bool {
    [Source::User, Source::Aside].contains(&answer.query.source) && answer.outcome == Given::Value(Value::Null)
}

fn answers(events: &[(Millis, Event)], is_exact: bool) -> Answers {
    let mut answers = Answers::new();
    for (_, event) in events {
        let Event::Answered(answer) = event else { continue };
        let Answer { query, outcome, after_ms } = &**answer;
        let after_ms = match query.source {
            _ if is_exact => *after_ms,
            Source::Model | Source::Plan | Source::Triggers | Source::User => 0,
            _ => after_ms / 1_000 * 1_000,
        };
        let entry = Entry {
            source: query.source,
            given: outcome.clone(),
            with: query.with.clone(),
            pass: query.pass,
            after_ms,
        };
        answers_for(&mut answers, query).push(entry);
    }
    // A replay plans nothing once the plans run out, so only the first need say so.
    let is_idle =
        |entry: &Entry| entry.source == Source::Plan && matches!(&entry.given, Given::Value(plan) if !plan.is_truthy());
    for entries in
        answers.values_mut().flat_map(|playbooks| playbooks.values_mut()).flat_map(|steps| steps.values_mut())
    {
        let is_plan = |entry: &Entry| entry.source == Source::Plan;
        let last = entries
            .iter()
            .rposition(|entry| is_plan(entry) && !is_idle(entry))
            .or_else(|| entries.iter().position(is_plan));
        let mut places = 0..;
        entries.retain(|entry| places.next() <= last || !is_idle(entry));
    }
    answers
}
