//! The command's contract: its streams, options and exit codes.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::{Test, assert_lacks, main_with, read};

#[test]
fn stdout_holds_only_what_agents_say() {
    let output =
        Test::steps("- $name = Ask \"Name?\"\n- Say \"Hi, $name\"").input("Ada\r\n").run(0).prints("Hi, Ada\n");
    assert_eq!(output.stderr, "Name?\n");
}

#[test]
fn json_gives_one_event_a_line() {
    let events = Test::steps("- Say \"two\\nlines\"").exits(0, "run main.md --json").events();
    assert!(events[0]["type"] == "run_started" && events[0]["run"].is_string());
    assert_eq!(events[1], json!({ "type": "step_started", "agent": "A", "playbook": "Main", "step": "1", "line": 6 }));
    assert_eq!(events[2], json!({ "type": "said", "agent": "A", "text": "two\nlines" }));
    assert_eq!(events[3], json!({ "type": "run_ended", "status": "done", "requests": 0, "usage": null }));
}

#[test]
fn the_exit_code_says_how_the_run_ended() {
    Test::steps("- Fail \"no\"").run(1).notes("main.md:6:3");
    Test::steps("- Say Started\n- Nowhere()").run(2).prints("");
    Test::steps("- Ask \"Name?\"").run(3).notes("input ended");
}

#[test]
fn a_program_that_needs_a_model_is_refused_before_its_first_step() {
    snapshot!("no-model", Test::steps("- Say Started\n- Greet the user\n- Say $name").run(2).prints("").stderr);
}

#[test]
fn with_nothing_to_start_and_no_model_the_remedy_is_a_trigger() {
    Test::new().file("main.md", "# A\n## One\n- Return\n## Two\n- Return").run(2).notes("`--playbook NAME`");
}

#[test]
fn options_become_parameters() {
    let test = Test::new().file(
        "main.md",
        "# A\n## Other\n- Say Other\n## Add($first_n:int, $model = 1)\ncli_entry: true\n- Say $first_n + $model",
    );
    test.exits(0, "run main.md --first-n 2").prints("3\n");
    test.exits(0, "run --first_n=-2 main.md -- --model 5").prints("3\n");
    test.exits(0, "run main.md --playbook other").prints("Other\n");
    test.run(2).notes("pass `--first_n VALUE`");
    test.exits(2, "run main.md --first-n two").notes("give a whole number");
    test.exits(2, "run main.md --frist 2").notes("the program takes --first_n, --model");
    test.exits(2, "run main.md --jsno").notes("unknown option `--jsno`");
    test.exits(2, "run main.md --playbook Ohter").notes("did you mean `Other`?");
}

#[test]
fn a_file_that_is_no_program_is_refused() {
    Test::new().run(2).notes("`main.md` does not exist");
    Test::new().exits(2, "run .").notes("is a folder");
    for (content, message) in [
        (b"".to_vec(), "the file is empty"),
        (b"# A\n\x89PNG".to_vec(), "is not UTF-8 text at line 2"),
        (b"#\0 \0A\0".to_vec(), "is not UTF-8 text at line 1"),
        (vec![b'a'; 4 * 1024 * 1024 + 1], "is larger than 4 MiB"),
    ] {
        Test::new().file("main.md", content).run(2).notes(message);
    }
}

#[test]
fn input_that_is_not_a_line_of_text_fails_the_run() {
    Test::steps("- Ask \"?\"").input(b"\xff\n").run(1).notes("cannot read the input");
    Test::steps("- Ask \"?\"").input(vec![b'a'; 16 * 1024 * 1024 + 1]).run(1).notes("longer than 16 MiB");
}

#[test]
fn an_endless_loop_is_stopped() {
    Test::steps("- While True\n  - Continue").run(1).notes("steps without waiting for anything");
}

#[test]
fn a_closed_pipe_stops_the_run_quietly() {
    let test = Test::steps("- While True\n  - Say Again");
    let mut child = test.command("run main.md --no-store").spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(130), Vec::new()));
}

#[test]
fn a_question_cannot_command_the_terminal() {
    let output = Test::steps("- $x = Ask \"?\"\n- Ask $x").input("a\x08\rb\x1b[2J\n\n").run(0);
    assert_eq!(output.stderr, "?\na\u{fffd}\u{fffd}b\u{fffd}[2J\n");
}

#[test]
fn check_reads_a_folders_programs_and_runs_nothing() {
    let test = Test::new()
        .file("a/good.md", main_with("- Say Ran\n\n# Q\nremote:\n  command: touch\n  args: [started]"))
        .file("a/README.md", "# About\n## Nothing")
        .file("a/.hidden/bad.pb", "");
    test.exits(0, "check a").prints("").notes("checked 1 program: 0 errors, 0 warnings; skipped 1 file");
    assert!(!test.path("a/started").exists());
    let output =
        test.file("a/b/bad.pb", main_with("- One()\n- Two()")).exits(2, "check a missing.md").notes("3 errors");
    assert_lacks(&output.stderr, "good.md");
}

#[test]
fn explain_shows_how_each_step_is_read() {
    snapshot!(
        "explain",
        Test::new().file("main.md", read("programs/refund-desk.md")).exits(0, "check main.md --explain").stdout
    );
}

#[test]
fn a_message_is_the_first_answer_or_the_startup_message() {
    Test::steps("- $a = Ask \"?\"\n- $b = Ask \"?\"\n- Say $a + $b")
        .input("2\n")
        .exits(0, "run main.md --message 1")
        .prints("12\n");
    Test::steps("<!-- $startup_message -->\n- Ask \"?\"").input("a\n").run(0);
    Test::steps("- Say \"got $startup_message\"").input("a\n").run(0).prints("got a\n");
    let test = Test::steps("- Say [$startup_message]");
    test.run(0).prints("[null]\n");
    test.input("a\nb\n").exits(0, "run main.md --message c").prints("[\"a\\nb\\n\\nc\"]\n");
}

#[test]
fn a_non_interactive_run_parks_at_a_question() {
    Test::steps("- Ask \"Name?\"").input("Ada\n").exits(3, "run main.md --non-interactive");
}

#[test]
fn snoop_shows_what_agents_send_each_other() {
    let test = Test::steps("- B.One()\n# B\n## One\npublic: true\n- Return 1");
    assert_eq!(test.exits(0, "run main.md --snoop true").stderr, "A → B.One {}\nA ← B.One 1\n");
    assert_eq!(test.exits(0, "run main.md --snoop false --stream false").stderr, "");
}
