//! `playbooks test`.

use serde_json::json;

use crate::support::{Response, Server, Test, assert_has, main_with};

const STEPS: &str = "- $name = Ask \"Name?\"\n- Run `echo $name >> log`\n- If the name is short\n  - Greet the user\n- Wait 2 days\n- Say Bye";

/// A model that gives `verdicts` in turn, and greets whenever it is asked to.
fn model(verdicts: &[bool]) -> Server {
    let mut verdicts = Vec::from(verdicts).into_iter();
    Server::new(move |_, body| match body["response_format"].to_string().contains("\"say\"") {
        true => Response::text(json!({ "do": "say", "text": "Hi" })),
        false => Response::text(json!({ "answer": verdicts.next().unwrap() })),
    })
}

fn recorded(server: &Server) -> Test {
    let test = Test::steps(STEPS).model(server).input("Al\n");
    test.exits(0, "test main.md --record");
    test.input("")
}

#[test]
fn a_replay_asks_nobody_and_does_nothing() {
    let server = model(&[true]);
    let test = recorded(&server);
    test.exits(0, "test").prints("ok    main.case.yaml\n");
    assert_eq!((server.bodies().len(), test.read("log")), (2, "Al\n".to_owned()));
    snapshot!("case", test.read("main.case.yaml"));
}

#[test]
fn moving_steps_keeps_their_answers_and_rewording_one_records_it_alone() {
    let server = model(&[true]);
    let test = recorded(&server).file("main.md", main_with(&format!("- $unused = 1\n{STEPS}")));
    test.exits(0, "test");
    let test = test.file("main.md", main_with(&STEPS.replace("Greet the user", "Greet the user warmly")));
    assert_has(&test.exits(1, "test").stdout, "no `model` answer left");
    test.exits(0, "test --record");
    test.exits(0, "test");
    assert_eq!((server.bodies().len(), test.read("log")), (3, "Al\n".to_owned()));
}

#[test]
fn a_mismatch_shows_the_step_and_a_diff_in_both_reports() {
    let test = recorded(&model(&[true])).file("main.md", main_with(&STEPS.replace("Say Bye", "Say \"<Bye>\"")));
    snapshot!("case-mismatch", test.exits(1, "test --junit report.xml").stdout + &test.read("report.xml"));
}

#[test]
fn a_stored_run_becomes_a_case_though_it_parked_on_the_way() {
    let server = model(&[false]);
    let test = Test::steps(&STEPS.replace("- Wait 2 days\n", "")).model(&server);
    test.run(3);
    test.exits(0, "resume last Bartholomew");
    test.exits(0, "test main.md --record --case long --from last");
    assert_has(&test.exits(0, "test --coverage").stdout, "never reached: Greet the user");
    assert_eq!((server.bodies().len(), test.read("log")), (1, "Bartholomew\n".to_owned()));
}

#[test]
fn a_live_trial_counts_the_runs_that_agree() {
    let server = model(&[true, true, false, true]);
    let test = recorded(&server);
    assert_has(&test.exits(1, "test --live --repeat 3").stdout, "same path 2/3, same calls 3/3");
    assert_eq!(test.read("log"), "Al\n");
}

#[test]
fn a_case_gives_the_time_and_the_memory() {
    let case = "now: 2027-03-27T23:30:00+01:00[+01:00]\nmemory: {A: {k: 1}}\ntranscript: |\n  @ 3600 s\n  A: 2027-03-28 1\n  (skipped: late)\n";
    let test = Test::steps("- Wait 1 hour\n- Say \"$today $memory.k\"\n- Skip \"late\"");
    test.file("main.case.yaml", format!("\u{feff}{}", case.replace('\n', "\r\n"))).exits(0, "test");
}

#[test]
fn a_bad_case_is_an_error_and_so_is_none() {
    Test::steps("- Say Hi").exits(2, "test").notes("found no case");
    for (case, message) in [
        ("version: 2", "upgrade"),
        ("answer: {}", "main.case.yaml:1"),
        ("answers: {A: {Main: {x: [{mode: 1}]}}}", "just one of"),
    ] {
        Test::steps("- Say Hi").file("main.case.yaml", case).exits(2, "test").notes(message);
    }
}

#[test]
fn a_lost_check_a_lost_memory_and_a_new_pause_each_fail_a_case() {
    let (check, memory) = ("- Run `true`\n- If the day is fine\n  - $x = 1\n", "- $memory.sent = true\n");
    let server = model(&[true]);
    let test = Test::steps(&format!("{check}{memory}")).model(&server);
    test.exits(0, "test main.md --record");
    let changes = [
        (format!("- Run `true`\n{memory}"), "no step used the answers"),
        (check.to_owned(), "-A remembers sent as true"),
        (format!("{check}- Wait 3 days\n{memory}"), "+@ 259200 s"),
    ];
    changes.into_iter().fold(test, |test, (steps, message)| {
        let test = test.file("main.md", main_with(&steps));
        assert_has(&test.exits(1, "test").stdout, message);
        test
    });
}

#[test]
fn a_recording_that_stops_early_repeats_nothing_when_it_goes_on() {
    let test = Test::steps("- Run `echo a >> log`\n- $x = Ask \"?\"\n- Run `echo $x > $run.dir/x`");
    test.exits(3, "test main.md --record").notes("keeps the answers so far");
    let test = test.input("yes\n");
    test.exits(0, "test --record");
    test.exits(0, "test");
    assert_eq!(test.read("log"), "a\n");
    assert_has(&test.read("main.case.yaml"), "with [\"yes\",\"<run.dir>\"]\n  (done)");
}

#[test]
fn a_run_that_was_taken_over_is_no_case() {
    let test = Test::steps("- Run `false`");
    test.run(1);
    test.exits(0, "resume last --skip");
    test.exits(2, "test main.md --record --from last").notes("was taken over");
}
