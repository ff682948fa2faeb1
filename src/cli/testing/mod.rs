//! `playbooks test`.

mod junit;
mod live;
mod record;
mod subject;

use std::path::PathBuf;

use indexmap::IndexMap;
use subject::Subject;

use super::arguments::Test;
use super::{Exit, block_on, print};
use crate::cases::{Coverage, Mode, Nobody, Played, transcript};
use crate::host::{Refused, file, note, refuse};
use crate::machine::Event;
use crate::program::Program;
use crate::syntax::Diagnostic;
use crate::syntax::text::{count, printable};

pub struct Verdict {
    case: PathBuf,
    /// What went wrong: a line, and then the details.
    failure: Option<String>,
    /// The case or its program could not be read.
    is_broken: bool,
}

pub fn test(arguments: &Test) -> Result<Exit, Refused> {
    block_on(async {
        if arguments.record {
            return record::record(arguments).await;
        }
        let cases = arguments.paths.iter().map(|path| subject::cases(path)).collect::<Result<Vec<_>, _>>()?.concat();
        if cases.is_empty() {
            return Err(refuse(
                &Diagnostic::error("found no case").hint("make one with `playbooks test FILE --record`"),
                None,
            ));
        }
        let (mut verdicts, mut covered) = (Vec::new(), IndexMap::<Vec<PathBuf>, (Program, Coverage)>::new());
        for case in cases {
            let failure = match Subject::load(&case) {
                Ok(subject) if arguments.live => live::trial(&case, subject, arguments).await,
                Ok(subject) => replay(subject, arguments.coverage.then_some(&mut covered)).await,
                Err(refused) => Err(refused),
            };
            let is_broken = failure.is_err();
            let failure = failure.unwrap_or_else(|refused| {
                note(refused.styled());
                Some(format!("it cannot be run: {}", refused.summary()))
            });
            if let Some(failure) = &failure {
                print(&printable(&format!("FAIL  {}: {failure}\n", case.display())));
            } else if !arguments.live {
                print(&printable(&format!("ok    {}", case.display())));
            }
            verdicts.push(Verdict { case, failure, is_broken });
        }
        covered.values().for_each(|(program, coverage)| show_coverage(program, coverage));
        arguments.junit.as_ref().map(|path| file::write(path, &junit::report(&verdicts))).transpose()?;
        let failed = verdicts.iter().filter(|verdict| verdict.failure.is_some()).count();
        note(&format!("{}: {} passed, {failed} failed", count(verdicts.len(), "case"), verdicts.len() - failed));
        Ok(match failed {
            0 => Exit::Done,
            _ if verdicts.iter().any(|verdict| verdict.is_broken) => Exit::Refused,
            _ => Exit::Failed,
        })
    })
}

/// How the case fails, if it does.
async fn replay(
    subject: Subject,
    covered: Option<&mut IndexMap<Vec<PathBuf>, (Program, Coverage)>>,
) -> Result<Option<String>, Refused> {
    let played = subject.stage()?.play(&subject.case, Mode::Replay, &mut Nobody).await;
    let failure = mismatch(&subject, &played);
    if let Some(covered) = covered {
        covered.entry(subject.files).or_insert((subject.program, Coverage::default())).1.add(&played.events);
    }
    Ok(failure)
}

fn mismatch(Subject { program, case, .. }: &Subject, played: &Played) -> Option<String> {
    let shown = |diagnostic: &Diagnostic| diagnostic.render(Some(&program.source), false).replacen("error: ", "", 1);
    if let Some(gap) = &played.gap {
        let unused = played.unused.first().map(|step| format!("\nthe first answer that is still unused is for {step}"));
        return Some(shown(gap) + &unused.unwrap_or_default());
    }
    let Some(expected) = &case.transcript else {
        return Some("it has no `transcript`; `--record` writes one".to_owned());
    };
    let Some(diff) = transcript::diff(expected, &transcript::of(&played.events)) else {
        let unused = (!played.unused.is_empty()).then(|| played.unused.join("\n  "))?;
        return Some(format!(
            "no step used the answers for these; if that is meant, `--record` drops them\n  {unused}"
        ));
    };
    // The step in hand when the first line came that the case does not have.
    let (mut lines, mut step) = (transcript::untimed(expected), None);
    for (_, event) in &played.events {
        if let Event::StepStarted { playbook, line, .. } = event {
            step = Some((playbook, *line));
        } else if transcript::line(event).is_some_and(|line| Some(line.trim()) != lines.next()) {
            break;
        }
    }
    let span = step.and_then(|(playbook, line)| program.span_of_step(playbook, line));
    let error = Diagnostic { span, ..Diagnostic::error("the transcript differs, from this step on") };
    Some(format!("{}\n{}", shown(&error.hint("if the change is meant, `--record` accepts it")), diff.trim_end()))
}

fn show_coverage(program: &Program, coverage: &Coverage) {
    let steps = coverage.steps(program);
    let whole = steps.iter().filter(|(_, missing)| missing.is_none()).count();
    print(&printable(&format!("\n{}: {whole} of {} covered", program.source.name(), count(steps.len(), "step"))));
    for (step, missing) in steps.into_iter().filter_map(|(step, missing)| Some((step, missing?))) {
        let text = step.text.lines().next().unwrap_or_default();
        print(&printable(&format!("  {}  {missing}: {text}", program.source.place(step.span))));
    }
}
