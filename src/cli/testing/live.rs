//! `playbooks test --live`: how often a real model does what a case's model did.

use std::collections::BTreeMap;
use std::path::Path;

use super::subject::Subject;
use crate::cases::{Mode, Nobody, Played, Stage, transcript};
use crate::cli::arguments::Test;
use crate::cli::print;
use crate::host::remark::dollars;
use crate::host::{Launch, Refused, Surroundings, refuse};
use crate::machine::{Event, Settings, Source, Usage};
use crate::syntax::Diagnostic;
use crate::syntax::text::{count, printable};

/// What each agent did, in each of its branches. Who got there first is of no account.
type Trace = BTreeMap<(String, u64), Vec<String>>;

/// How the case fails, if any of its runs went another way.
pub async fn trial(name: &Path, subject: Subject, arguments: &Test) -> Result<Option<String>, Refused> {
    let expected = subject.stage()?.play(&subject.case, Mode::Replay, &mut Nobody).await;
    if let Some(failure) = super::mismatch(&subject, &expected) {
        return Ok(Some(failure));
    }
    let Subject { case, files, program } = subject;
    let runtime = Launch::offline(program, Surroundings::of(&files[0], None)?, &arguments.terms)?.runtime();
    let (mut stage, real) = (Stage::new(&runtime.program, &case)?, runtime.settings.clone());
    if stage.settings.has_model && !real.has_model {
        return Err(refuse(
            &Diagnostic::error("`--live` needs a model").hint("name one with `--model provider/name`"),
            None,
        ));
    }
    let Settings { habits, other_habits, artifact_bytes, budget, .. } = real;
    stage.settings = Settings { habits, other_habits, artifact_bytes, budget, ..stage.settings };
    let (runs, mut same, mut usage, mut first) = (arguments.repeat.get(), [0, 0], None::<Usage>, None);
    for _ in 0..runs {
        let played = stage.play(&case, Mode::Live(&runtime), &mut Nobody).await;
        for (tally, trace) in same.iter_mut().zip([path, calls]) {
            let difference = played
                .gap
                .as_ref()
                .map(|gap| gap.message.clone())
                .or_else(|| difference(&trace(&expected), &trace(&played)));
            *tally += u32::from(difference.is_none());
            first = first.or(difference);
        }
        for (_, event) in &played.events {
            if let Event::ModelReplied { usage: Some(more), .. } = event {
                usage.get_or_insert_default().add(*more);
            }
        }
    }
    let price = usage.map(|usage| {
        let cost = usage.usd.map(|usd| format!(" and {}", dollars(usd / f64::from(runs)))).unwrap_or_default();
        format!(", {}{cost} a run", count(usage.tokens() / u64::from(runs), "token"))
    });
    let summary = format!("same path {}/{runs}, same calls {}/{runs}{}", same[0], same[1], price.unwrap_or_default());
    if first.is_none() {
        print(&printable(&format!("ok    {}: {summary}", name.display())));
    }
    Ok(first.map(|first| format!("{summary}\n      first difference: {first}")))
}

fn path(played: &Played) -> Trace {
    let mut trace = Trace::new();
    for (_, event) in &played.events {
        match event {
            Event::StepStarted { agent, playbook, step, pass, .. } => {
                trace.entry((agent.to_string(), *pass)).or_default().push(format!("step {step} of {playbook}"));
            }
            Event::RunEnded { status, .. } => trace.entry(("the run".to_owned(), 0)).or_default().push(status.name()),
            _ => {}
        }
    }
    trace
}

fn calls(played: &Played) -> Trace {
    let mut trace = Trace::new();
    for (_, event) in &played.events {
        let agent = match event {
            Event::Called { agent, .. } => agent,
            Event::Answered(answer) if answer.query.source == Source::Command => &answer.query.agent,
            _ => continue,
        };
        trace.entry((agent.to_string(), 0)).or_default().extend(transcript::line(event));
    }
    trace
}

fn difference(expected: &Trace, actual: &Trace) -> Option<String> {
    expected.keys().chain(actual.keys()).find_map(|key| {
        let [expected, actual] = [expected, actual].map(|trace| trace.get(key).map_or(&[][..], Vec::as_slice));
        let index = (0..expected.len().max(actual.len())).find(|&index| expected.get(index) != actual.get(index))?;
        let [expected, actual] =
            [expected, actual].map(|items| items.get(index).map_or("nothing more", String::as_str));
        Some(format!("{}: {actual}, in place of {expected}", key.0))
    })
}
