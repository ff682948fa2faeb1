//! Seeded tests of what must hold for any program, any reply and any order of events.

use fastrand::Rng;
use playbooks::machine::{Job, Order, Remedy, Report, Resumption, Run, Status};
use playbooks::program::{Catalog, Program, compile};
use playbooks::syntax::Source;
use serde_json::{Value as Json, json};

use crate::support::files;
use crate::support::generated::{outcome, program, restored, settings};

/// Every order of a run whose jobs and input end in an order that `seed` picks, and which is resumed at its first stop.
/// If `restoring`, it is saved and loaded again before each report.
fn orders(program: &Program, seed: u64, restoring: bool) -> (Vec<Json>, Status) {
    let mut rng = Rng::with_seed(seed);
    let (settings, mut run, mut now, mut log) = (settings(&mut rng), Run::default(), 0, Vec::new());
    let (mut jobs, mut reading, mut resumptions) = (Vec::new(), false, 0);
    let mut report = Report::Started { run: String::new(), entry: program.entry(None, &[]).unwrap() };
    loop {
        if restoring {
            run = restored(&run);
        }
        let mut has_stopped = false;
        for order in run.handle(program, &settings, now, report) {
            log.push(json!(order));
            match order {
                Order::Start(ticket, job) => jobs.push((ticket, job)),
                // A cancelled job may still report, as it can in a race.
                Order::Cancel(ticket) => jobs.retain(|(other, _)| *other != ticket || rng.bool()),
                Order::Read(prompt) => reading = prompt.is_some(),
                Order::Finish(ending)
                    if ending.is_resumable && ending.status != Status::Interrupted && resumptions < 2 =>
                {
                    has_stopped = true
                }
                Order::Finish(ending) => return (log, ending.status),
                Order::Emit(_) => {}
            }
        }
        let sources = [run.is_busy(), !jobs.is_empty(), reading, has_stopped];
        let source = rng.choice((0..4).filter(|&index| sources[index]).collect::<Vec<_>>());
        report = match source.unwrap_or_else(|| panic!("seed {seed} hangs:\n{}", program.source.text())) {
            _ if has_stopped => {
                (jobs, reading, resumptions) = (Vec::new(), false, resumptions + 1);
                let remedy = rng.choice([None, Some(Remedy::Retry), Some(Remedy::Skip)]).unwrap();
                Report::Resumed(Resumption { text: rng.bool().then(|| "yes".to_owned()), remedy, is_automatic: false })
            }
            _ if log.len() > 400 => {
                let is_work =
                    |order: &Json| order["Emit"]["type"] == "step_started" || order["Emit"]["type"] == "model_called";
                assert!(log[100..].iter().any(is_work), "seed {seed} spins:\n{}", program.source.text());
                return (log, Status::Interrupted);
            }
            0 => Report::Continue,
            1 => {
                let (ticket, job) = jobs.remove(rng.usize(..jobs.len()));
                if let Job::Timer { until, .. } = job {
                    now = now.max(until);
                }
                Report::Finished(ticket, outcome(&job, &mut rng))
            }
            _ => {
                reading = false;
                Report::Typed((rng.u8(..10) > 0).then(|| "yes".to_owned()))
            }
        };
    }
}

#[test]
fn a_run_never_hangs_and_goes_the_same_way_when_saved_and_restored() {
    let mut endings = Vec::new();
    for seed in 0..140 {
        let program = program(&mut Rng::with_seed(seed));
        let (plain, status) = orders(&program, seed, false);
        if seed < 20 {
            assert!(plain == orders(&restored(&program), seed, true).0, "seed {seed}:\n{}", program.source.text());
        }
        endings.push(status);
    }
    assert!([Status::Done, Status::Failed, Status::Parked].iter().all(|status| endings.contains(status)));
}

#[test]
fn any_damage_to_a_file_gives_diagnostics_that_point_into_it() {
    const SCRAPS: &[&str] = &[
        "\n", "\n- ", "\n  - ", "\n# ", "\n## ", "\"", "“", "é", "$", "{", "(", ")", "<!--", "-->", "```", "---\n",
        "\t", ": ", ", ",
    ];
    let (examples, mut rng, mut errors) = (files("programs", "md"), Rng::with_seed(2), 0);
    for _ in 0..1_500 {
        let mut text = rng.choice(&examples).unwrap().1.clone();
        for _ in 0..rng.u8(1..8) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            text.replace_range(start..text.floor_char_boundary(start + rng.usize(..12)), rng.choice(SCRAPS).unwrap());
        }
        let (program, diagnostics) = compile(Source::new("damaged.md", &text), &Catalog::new());
        errors += diagnostics.errors();
        for diagnostic in diagnostics.iter() {
            assert!(diagnostic.render(Some(&program.source), false).contains("damaged.md"), "{text}");
            assert!(diagnostic.hint.is_some(), "{}", diagnostic.message);
        }
    }
    assert!(errors > 100);
}
