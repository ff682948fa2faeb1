//! Parallel blocks, loops that collect, and `@Agent` performers.

use serde_json::json;

use crate::support::{Simulation, assert_has, assert_lacks};

const SLOW: &str = "\n## Slow($n)\n- $scratch = $n\n- Wait $n seconds\n- Return $scratch * 10";

#[test]
fn branches_run_side_by_side_and_their_assignments_come_back() {
    let steps = format!(
        "- In parallel:\n  - $a = Slow(3)\n  - b = Slow(2)\n  - If True\n    - $c = 1\n  - Otherwise\n    - $c = 2\n- Say [$a, b, $c]{SLOW}"
    );
    assert_eq!(Simulation::steps(&steps).run().says(&["[30,20,1]"]).times("said"), [3]);
}

#[test]
fn a_loop_collects_in_order_however_it_is_spelt() {
    for (line, seconds) in [
        ("$all = For each $n in [3, 1, 2], in parallel", 3),
        ("$all = In parallel, for each $n in [3, 1, 2]:", 3),
        ("$all = For each $n in [3, 1, 2]", 5),
    ] {
        let steps = format!("- {line}\n  - If $n == 1, Continue\n  - $x = Slow($n)\n  - $x + 1\n- Say $all{SLOW}");
        assert_eq!(Simulation::steps(&steps).run().says(&["[31,21]"]).times("said"), [seconds], "{line}");
    }
}

#[test]
fn at_most_eight_passes_run_at_once() {
    let steps = format!("- $all = For each $n in range(17), in parallel, Slow(1)\n- Say len($all){SLOW}");
    assert_eq!(Simulation::steps(&steps).run().says(&["17"]).times("said"), [3]);
}

#[test]
fn requests_overlap_and_no_pass_sees_anothers_history() {
    let reply = |text| json!({ "step1.2": { "do": "done", "set": { "value": text } } });
    let record = Simulation::steps(
        "- $all = For each $x in [\"oak\", \"elm\"], in parallel\n  - Say $x\n  - Describe $x\n- Say $all",
    )
    .reply_after(5, reply("hard"))
    .reply_after(4, reply("tall"))
    .run()
    .says(&["oak", "elm", "[\"hard\",\"tall\"]"]);
    assert_eq!(record.times("run_ended"), [5]);
    assert_has(&record.requests[1].prompt, "you told the user \"elm\"");
    assert_lacks(&record.requests[1].prompt, "oak");
}

#[test]
fn after_a_failure_the_running_passes_finish_and_no_more_start() {
    let body = "- For each $n in range(20), in parallel\n  - If $n == 1, Fail \"one\"\n  - Wait 1 second\n  - Say $n";
    let said = ["0", "2", "3", "4", "5", "6", "7", "one"];
    Simulation::steps(&format!("{body}\n- If $error, Say $error.message")).run().says(&said);
    Simulation::steps(&format!("{body}\n  - On failure, continue\n- Say $error.message")).run().says(&said);
}

#[test]
fn a_change_that_would_be_lost_is_a_failure() {
    let bump = "\n## Bump\n- $n += 1";
    Simulation::steps(&format!("- $n = 0\n- For each $x in [1, 2], in parallel, Bump(){bump}"))
        .run()
        .fails("each pass has its own `$n`");
    Simulation::steps(&format!("- $n = 0\n- For each $x in [1], in parallel\n  - In parallel\n    - Bump(){bump}"))
        .run()
        .fails("its own `$n`");
    Simulation::steps(&format!("- $n = 0\n- In parallel\n  - Bump()\n  - Bump(){bump}"))
        .run()
        .fails("two parallel steps change `$n`");
    Simulation::steps(&format!("- $n = 0\n- In parallel\n  - Bump()\n  - $m = $n\n- Say [$n, $m]{bump}"))
        .run()
        .says(&["[1,0]"]);
}

#[test]
fn parallel_recursion_without_end_is_refused() {
    Simulation::steps("- For each $x in range(8), in parallel, Main()").run().fails("things under way at once");
}

#[test]
fn a_performer_does_the_step_with_its_own_description_and_sees_only_what_the_step_names() {
    let steps = "- $budget = 900\n- $issue = \"typo\"\n- @Senior coder fix $issue on a new $branch\n- $n = @SeniorCoder Count()\n- Say [$branch, $n]\n\n\
                 # Senior coder\nWrites Rust.\n## Count\n- $budget = 1\n- Return $budget";
    let record = Simulation::steps(&steps.replace("$n]", "$n, $budget]"))
        .reply(json!({ "step3.1": { "do": "done", "set": { "branch": "fix-typo" } } }))
        .run()
        .says(&["[\"fix-typo\",1,900]"]);
    assert_eq!(record.all("model_called", "agent"), ["Senior coder"]);
    assert_has(&record.requests[0].instructions, "Writes Rust.");
    assert_has(&record.requests[0].prompt, "$issue = \"typo\"");
    assert_lacks(&format!("{:?}", record.requests[0]), "900");
}

#[test]
fn a_performers_failure_is_its_steps_and_a_wait_for_it_can_be_given_up() {
    Simulation::steps("- @B Fail \"no\"\n- If $error, Say $error.message\n\n# B").run().says(&["no"]);
    Simulation::steps("- @B Go()\n  - On failure, continue\n- Wait 2 minutes\n- Say Alone\n### Notes\n- Give up after 10 seconds\n# B\n## Go\n- Wait 1 minute\n- Say Late")
        .reply(json!({ "plan": [{ "at": 10, "do": "give_up", "reason": "slow" }] }))
        .run()
        .says(&["Alone"]);
}

#[test]
fn a_passs_value_outlasts_a_route_and_an_inner_loop() {
    for mode in ["", ", in parallel"] {
        let steps =
            format!("- $r = For each $n in [1, 0, 2]{mode}\n  - $x = 10 / $n\n    - On failure, continue\n- Say $r");
        Simulation::steps(&steps).run().says(&["[10.0,null,5.0]"]);
        let steps = format!(
            "- $r = For each $row in [[1, 2], [3, 4]]{mode}\n  - $sum = 0\n  - For each $k in $row, $sum += $k\n- Say $r"
        );
        Simulation::steps(&steps).run().says(&["[3,7]"]);
    }
}

#[test]
fn each_pass_means_the_agent_that_it_created() {
    let steps = "- $r = For each $k in [4, 5], in parallel\n  - CreateAgent(\"W\", k=$k)\n  - Wait 1 second\n  - W.Go()\n- Say $r\n# W\n## Go\npublic: true\n- Return $k";
    Simulation::steps(steps).run().says(&["[4,5]"]);
}

#[test]
fn a_blind_write_through_a_call_is_not_lost_and_hides_no_failure() {
    let others = "\n## Mark\n- $n = 100\n## Bump\n- $n += 1\n## Crash\n- $n += 1\n- Fail \"disk full\"";
    Simulation::steps(&format!("- $n = 0\n- For each $x in [1], in parallel, Mark(){others}"))
        .run()
        .fails("its own `$n`");
    for (first, second, message) in
        [("Bump", "Mark", "two parallel"), ("Mark", "Bump", "two parallel"), ("Bump", "Crash", "disk full")]
    {
        Simulation::steps(&format!("- $n = 0\n- In parallel\n  - {first}()\n  - {second}(){others}"))
            .run()
            .fails(message);
    }
}

#[test]
fn nothing_private_crosses_between_a_performer_and_its_caller() {
    let steps = "- $budget = 900\n- $key = \"mine\"\n- @B Tell the user that any budget suits\n- @B In parallel\n  - Work()\n- Greet the user\n- Say [$key, B.Key()]\n\
                 # B\nYour floor is {Floor()}\n## Floor\n- Return 42\n## Work\n- $key = \"theirs\"\n## Key\npublic: true\n- Return $key";
    let record = Simulation::steps(steps)
        .reply(json!({ "step3.1": { "do": "say", "text": "Any" } }))
        .reply(json!({ "step5": { "do": "say", "text": "Hi" } }))
        .run()
        .says(&["Any", "Hi", "[\"mine\",\"theirs\"]"]);
    assert_has(&record.requests[0].prompt, "{Floor()} = 42");
    assert_lacks(&record.requests[0].prompt, "900");
    assert_lacks(&record.requests[1].prompt, "42");
}
