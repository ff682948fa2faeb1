//! Adaptive waiting.

use playbooks::machine::{Failure, Status};
use playbooks::runtime::ModelError;
use serde_json::{Value as Json, json};

use crate::support::{Simulation, assert_has, assert_lacks};

/// `A` waits for `Slow`, which answers after that many seconds. `more` follows their playbooks.
fn waiting(seconds: u64, more: &str) -> Simulation {
    Simulation::steps(&format!(
        "- $answer = Slow.Work()\n- Say $answer\n### Notes\n- Cache has a recent answer, if you give up.\n\n\
         # Slow\n## Work\npublic: true\n- Wait {seconds} seconds\n- Say Worked\n- Return \"answer\"\n\n\
         # Cache\n## Look\npublic: true\n- Return \"cached\"\n\n{more}"
    ))
}

fn plan(at: u64, kind: &str, text: &str) -> Json {
    json!({ "plan": [{ "at": at, "do": kind, "text": text, "reason": text }] })
}

#[test]
fn a_quick_answer_costs_nothing() {
    let record = waiting(4, "").settings(|settings| settings.has_model = true).run().says(&["Worked", "answer"]);
    assert_eq!((record.requests.len(), record.times("wait_notified").len()), (0, 0));
}

#[test]
fn notifications_come_every_five_seconds_with_no_model() {
    let record = waiting(17, "").run().says(&["Worked", "answer"]);
    assert_eq!(record.all("wait_notified", "elapsed_s"), ["5", "10", "15"]);
    assert_eq!(record.times("wait_notified"), [5, 10, 15]);
}

#[test]
fn a_tool_call_is_a_wait_too() {
    let record = Simulation::steps("- Say Weather.get_sky(1)\n\n# Weather\nremote:\n  command: server")
        .tool("get_sky", 11, Ok(json!("clear")))
        .run()
        .says(&["clear"]);
    assert_eq!(record.times("wait_notified"), [5, 10]);
}

#[test]
fn a_quiet_hour_takes_few_requests() {
    let record = waiting(3_600, "").settings(|settings| settings.has_model = true).run().says(&["Worked", "answer"]);
    assert!((5..=30).contains(&record.requests.len()), "{}", record.requests.len());
    assert!(record.times("wait_notified").len() >= 719);
}

#[test]
fn the_runtime_keeps_a_plans_clock() {
    let record = waiting(20, "").reply(plan(12, "say", "Soon")).run().says(&["Soon", "Worked", "answer"]);
    assert_eq!(record.times("said"), [12, 20, 20]);
    assert_has(&record.requests[0].instructions, "Cache has a recent answer");
}

#[test]
fn the_answer_resumes_the_run_in_the_middle_of_a_decision() {
    let record = waiting(8, "").reply_after(60, plan(0, "say", "Stale")).run().says(&["Worked", "answer"]);
    assert_eq!(record.times("run_ended"), [8]);
}

#[test]
fn the_answer_withdraws_an_open_offer() {
    let record = waiting(20, "").attended().reply(plan(10, "ask", "Escalate?")).run().says(&["Worked", "answer"]);
    assert_eq!((record.times("asked"), record.times("question_withdrawn")), (vec![10], vec![20]));
}

#[test]
fn an_offer_that_nobody_can_answer_leaves_the_wait_going() {
    waiting(20, "").reply(plan(10, "ask", "Escalate?")).run().says(&["Worked", "answer"]);
}

#[test]
fn the_users_words_go_to_the_model_at_once() {
    let record = waiting(4, "").types_at(2, "How long?").reply(plan(0, "say", "Not long")).run();
    assert_eq!(record.timed("said", "text")[0], (2, "Not long".to_owned()));
    assert_has(&record.requests[0].prompt, "How long?");
}

#[test]
fn another_agents_message_goes_to_the_model_at_once() {
    let pager = "# Pager\n## Go\n### Trigger\n- When program starts\n### Steps\n- Wait 2 seconds\n- Tell A \"Outage\"";
    let record = waiting(4, pager).reply(plan(0, "say", "There is an outage")).run();
    assert_eq!(record.times("said"), [2, 4, 4]);
    assert_has(&record.requests[0].prompt, "Pager sent you \"Outage\"");
}

#[test]
fn giving_up_fails_the_step() {
    let record = waiting(60, "").reply(plan(10, "give_up", "too slow")).run();
    assert_eq!(record.fails("gave up waiting for Slow.Work after 10 s: too slow").times("run_ended"), [10]);
}

#[test]
fn the_model_cannot_give_up_unless_the_notes_or_someone_says_so() {
    let patient = || Simulation::steps("- Say B.Work()\n\n# B\n## Work\npublic: true\n- Wait 20 seconds\n- Return 1");
    patient().reply(plan(5, "give_up", "bored")).run().says(&["1"]);
    patient().types_at(2, "Forget it").reply(plan(2, "give_up", "as asked")).run().fails("as asked");
}

#[test]
fn another_calls_result_can_stand_in_and_the_first_is_called_off() {
    let record = waiting(60, "")
        .reply(json!({ "plan": [{ "at": 10, "do": "call", "name": "Cache.Look" }] }))
        .reply(json!({ "plan": [{ "at": 10, "do": "use_result" }] }))
        .run()
        .says(&["cached"]);
    assert_eq!(record.times("run_ended"), [10]);
    assert_lacks(record.requests[0].prompt.split("\n\n").next().unwrap(), "Slow.Work");
}

#[test]
fn a_decision_that_fails_leaves_the_wait_going() {
    let down = ModelError::Permanent(Failure::new("down").fatal());
    waiting(8, "").model_error(down).run().says(&["Worked", "answer"]);
}

#[test]
fn there_is_no_maximum() {
    assert_eq!(waiting(1_000_000, "").run().status, Status::Interrupted);
}

#[test]
fn a_plan_repeats_a_call_only_if_the_notes_say_so_and_never_in_a_tight_loop() {
    for (notes, expected) in [("Call Pager's Page.", vec![5]), ("Call Pager's Page again and again.", vec![5, 10, 15])]
    {
        let steps = format!(
            "- B.Work()\n### Notes\n{notes}\n# B\n## Work\npublic: true\n- Wait 19 seconds\n\
                             # Pager\n## Page\npublic: true\n- Say Paged"
        );
        let page = |simulation: Simulation, _| {
            simulation.reply(json!({ "plan": [{ "at": 0, "do": "call", "name": "Page" }] }))
        };
        assert_eq!((0..=expected.len()).fold(Simulation::steps(&steps), page).run().times("said"), expected);
    }
}
