//! Runs that stop and go on, and what a run is given.

use serde_json::json;

use crate::support::{Response, Server, Test, assert_has, assert_lacks};

/// Its second command kills the run, the first time.
fn crashed() -> Test {
    let test = Test::steps(
        "- Run `echo a >> log`\n- Run `echo b >> log; test -e again || { touch again; kill -9 $PPID; }`\n- Say Last",
    );
    assert_eq!(test.command("run main.md").output().unwrap().status.code(), None);
    assert_has(&test.exits(0, "runs").stdout, "crashed");
    test.exits(3, "resume last").notes("may or may not have happened").notes("main.md:7");
    test
}

fn greeting() -> Response {
    Response::text(json!({ "do": "say", "text": "Hi" }))
}

#[test]
fn a_step_in_doubt_waits_to_be_retried_or_skipped() {
    for (option, log) in [("--skip", "a\nb\n"), ("--retry", "a\nb\nb\n")] {
        let test = crashed();
        test.exits(0, &format!("resume last {option}")).prints("Last\n");
        assert_eq!(test.read("log"), log);
        test.exits(2, "resume last").notes("has ended for good");
    }
}

#[test]
fn a_parked_run_keeps_its_program_and_its_place_in_loops_and_calls() {
    let test =
        Test::steps("- For each $n in [1, 2], Inner($n)\n## Inner($n)\n- Say $n\n- $a = Ask \"?\"\n- Say \"$n $a\"");
    test.run(3).prints("1\n").notes("to go on: playbooks resume ");
    let test = test.file("main.md", "gone");
    test.exits(3, "resume last one").prints("1 one\n2\n");
    test.input("two\n").exits(0, "resume last").prints("2 two\n");
}

#[test]
fn a_failed_run_is_taken_over_at_the_innermost_step() {
    let failed = || {
        let test = Test::steps(
            "- B.Work()\n- Say Last\n# B\n## Work\npublic: true\n- Say Begun\n- Run `test -e ready`\n- Say Ended",
        );
        test.run(1).prints("Begun\n");
        test.exits(1, "resume last").prints("");
        test
    };
    failed().file("ready", "").exits(0, "resume last").prints("Ended\nLast\n");
    failed().exits(0, "resume last --skip").prints("Ended\nLast\n");
}

#[test]
fn guidance_reaches_the_prose_step_that_failed() {
    let server = Server::scripted([Response::json(401, json!({ "error": "bad key" })), greeting()]);
    let test = Test::steps("- Greet the user").model(&server);
    test.run(1);
    test.exits(0, "resume last briefly").prints("Hi\n");
    assert_has(&server.bodies()[1].to_string(), "briefly");
}

#[test]
fn only_one_process_drives_a_run_and_another_can_cancel_it() {
    let test = Test::steps("- Say Begun\n- Wait 1 hour");
    let mut child = test.start_until("run main.md", "Begun");
    test.exits(2, "resume last").notes("another process is driving");
    test.exits(0, "prune --older-than 0s --unfinished").notes("deleted 0 runs");
    assert_has(&test.exits(0, "runs").stdout, "running");
    test.exits(0, "cancel last");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    test.exits(2, "resume last").notes("as cancelled");
}

#[test]
fn each_budget_parks_the_run_and_no_request_is_made_twice() {
    for cap in ["--max-requests 2", "--max-tokens 200", "--max-usd 0.0002"] {
        let server = Server::new(|_, _| greeting());
        let test = Test::steps("- Repeat 3 times\n  - Greet the user").model(&server);
        let test = test.file("playbooks.toml", "prices.\"openai/test\" = { input = 1, output = 4 }");
        test.exits(3, &format!("run main.md {cap}")).prints("Hi\nHi\n").notes("is spent");
        test.exits(0, "resume last --max-tokens 999 --max-usd 1").prints("Hi\n").notes("$0.0004");
        assert_eq!(server.bodies().len(), 3);
    }
}

#[test]
fn a_cap_on_money_needs_a_price() {
    let server = Server::scripted([]);
    Test::steps("- Greet the user").model(&server).exits(2, "run main.md --max-usd 1").notes("has no known price");
}

#[test]
fn the_audit_record_has_each_step_and_keeps_text_as_text() {
    let server = Server::scripted([Response::text(json!({ "answer": false }))]);
    let test = Test::steps("- $x = Ask \"?\"\n- If it rains\n  - Say Wet").model(&server).input("a | <b>\n");
    test.run(0);
    let record = test.exits(0, "show last --markdown").stdout;
    for part in ["sha256:", "openai/test", "| A (model) | 7 | false |", "| 110 |", r"a \| \<b\>"] {
        assert_has(&record, part);
    }
    assert_lacks(&record, "Wet");
}

#[test]
fn memory_outlives_a_run_and_belongs_to_its_program() {
    let test = Test::steps("- $memory.runs = $memory.get(\"runs\", 0) + 1\n- Say $memory.runs");
    test.run(0).prints("1\n");
    test.run(0).prints("2\n");
    test.exits(0, "run main.md --no-store").prints("1\n");
    let text = test.read("main.md");
    test.file("other.md", text).exits(0, "run other.md").prints("1\n");
}

#[test]
fn a_runs_folder_lasts_until_it_is_pruned() {
    let test = Test::steps("- Say $run.dir\n- $x = Ask \"?\"");
    let folder = std::path::PathBuf::from(test.run(3).stdout.trim());
    test.exits(0, "prune --older-than 0s").notes("deleted 0 runs");
    test.exits(0, "resume last x");
    test.exits(0, "prune").notes("deleted 0 runs");
    assert!(folder.is_dir());
    test.exits(0, "prune --older-than 0s").notes("deleted 1 run");
    assert!(!folder.exists());
}

#[test]
fn a_resumed_run_leaves_alone_what_others_have_remembered_since() {
    let test =
        Test::steps("- $memory.seen = $memory.get(\"seen\", []) + [1]\n- Say len($memory.seen)\n- $x = Ask \"?\"");
    test.run(3).prints("1\n");
    test.run(3).prints("2\n");
    test.exits(0, &format!("resume {} x", test.exits(0, "runs --json").events()[1]["run"].as_str().unwrap()));
    test.run(3).prints("3\n");
}

#[test]
fn a_python_playbook_starts_again_without_repeating_its_calls() {
    let code = "```python\nimport os\n@playbook\nasync def Work():\n    await Pay()\n    name = await Name()\n    assert os.path.exists('ready')\n    return name\n```";
    let test = Test::steps(&format!(
        "- Say Work()\n## Pay\n- Run `echo paid >> log`\n## Name\n- $name = Ask \"?\"\n- Return $name\n\n{code}"
    ));
    test.run(3);
    test.exits(3, "resume last Ada").notes("may or may not");
    test.exits(1, "resume last Ada --retry").notes("AssertionError");
    test.exits(1, "resume last").notes("AssertionError");
    let test = test.file("ready", "");
    test.exits(0, "resume last").prints("Ada\n");
    assert_eq!(test.read("log"), "paid\n");
}

#[test]
fn a_skipped_step_assigns_null_and_spoils_no_list() {
    let test = Test::steps("- $all = [1]\n- $x = 1\n- $x = Run `false`\n- $all.append(1 / 0)\n- Say [$x, $all]");
    test.run(1);
    test.exits(1, "resume last --skip");
    test.exits(0, "resume last --skip").prints("[null,[1]]\n");
}

#[test]
fn a_remedy_for_a_doubt_is_not_applied_to_a_failure_beside_it() {
    let other = "# B\n## Main\n### Trigger\n- When program starts\n### Steps\n- Run `sleep 60`";
    let test = Test::steps(&format!("- Run `test -e ready && echo a > log`\n{other}"));
    test.run(1);
    let test = test.file("ready", "");
    test.exits(3, "resume last --skip").notes("sleep 60");
    test.exits(0, "resume last --skip");
    assert_eq!(test.read("log"), "a\n");
    assert_has(&test.exits(0, "show last").stdout, "skipped");
}
