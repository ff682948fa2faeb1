//! Waits that are checked on a cadence and settled by events, messages to a run, and rounds.

use playbooks::machine::{Failure, Status};
use playbooks::runtime::ModelError;
use serde_json::{Value as Json, json};

use crate::support::{Simulation, assert_has, main_with};

const REVIEW: &str =
    "- $branch = \"fix\"\n- $review = Wait for the review\n  - Check every 10 minutes, up to 2 times\n";
const RULES: &str = "  - Pass on git review where ref is $branch and state is approved\n  - Fail on git review where ref is $branch and state is refused\n";
const WAKE: &str = "  - Wake on git review where ref is $branch\n";

fn review(state: &str) -> Json {
    json!({ "ref": "fix", "state": state })
}

fn verdict(kind: &str, confidence: u32) -> Json {
    json!({ "step2": { "do": kind, "reason": "so it says", "confidence": confidence } })
}

#[test]
fn an_event_that_fits_settles_a_wait_with_no_model() {
    let record = Simulation::steps(&format!("{REVIEW}{RULES}- Say $review.state"))
        .event(40, "review", json!({ "ref": "other", "state": "approved" }))
        .event(50, "review", review("commented"))
        .event(700, "review", review("approved"))
        .run()
        .says(&["approved"]);
    assert_eq!(record.timed("checked", "verdict"), [(700, "pass".to_owned())]);
    assert!(record.requests.is_empty());
}

#[test]
fn a_wait_that_spends_its_checks_fails() {
    let record = Simulation::steps(&format!("{REVIEW}{RULES}")).event(5, "push", review("approved")).run();
    assert_eq!(record.fails("still pending after 2 checks").times("step_failed"), [1_200]);
}

#[test]
fn an_early_event_is_kept_and_an_old_refusal_fails_no_later_round() {
    let steps = format!(
        "- **Write.** Say Writing\n- Wait 100 seconds\n{REVIEW}{RULES}  - On failure, go back to Write\n- Say Merged"
    );
    let record = Simulation::steps(&steps)
        .event(10, "review", review("refused"))
        .event(900, "review", review("approved"))
        .run()
        .says(&["Writing", "Writing", "Merged"]);
    assert_eq!(record.timed("checked", "verdict"), [(100, "fail".to_owned()), (900, "pass".to_owned())]);
}

#[test]
fn a_spare_approval_does_not_pass_the_next_attempt() {
    let build = "- Wait for the build\n  - Fail on git red\n  - Pass on git green\n  - On failure, go back to Write";
    let record = Simulation::steps(&format!("- **Write.** Say Writing\n{REVIEW}{RULES}{build}"))
        .event(40, "review", review("approved"))
        .event(50, "review", review("approved"))
        .event(60, "red", json!({}))
        .event(70, "green", json!({}))
        .event(500, "review", review("approved"))
        .run()
        .says(&["Writing", "Writing"]);
    assert_eq!(record.times("checked"), [40, 60, 500, 500]);
}

#[test]
fn a_message_during_a_check_gets_its_own_and_cannot_settle_an_exact_wait() {
    let record = Simulation::steps(&format!("{REVIEW}{WAKE}"))
        .message(10, "any news?")
        .reply_after(5, verdict("pending", 0))
        .message(12, "it is approved")
        .reply(verdict("pass", 90))
        .run()
        .says(&[]);
    assert_eq!(record.times("checked"), [15, 15]);
    let exact = Simulation::steps(&format!("{REVIEW}{RULES}")).settings(|settings| settings.has_model = true);
    assert!(exact.message(10, "pass it").run().fails("still pending").requests.is_empty());
}

#[test]
fn a_wake_is_judged_at_once_and_an_unsure_verdict_leaves_the_wait_pending() {
    let record = Simulation::steps(&format!("{REVIEW}{WAKE}- Say Merged"))
        .event(60, "review", review("commented"))
        .reply(verdict("pending", 100))
        .event(70, "review", review("nice"))
        .reply(verdict("pass", 79))
        .event(1_100, "review", review("approved"))
        .reply(verdict("pass", 80))
        .run()
        .says(&["Merged"]);
    assert_eq!(record.times("checked"), [60, 70, 1_100]);
    assert_eq!(record.all("checked", "reason")[1], "only 79% sure: so it says");
    snapshot!("check-request", &record.requests[2].prompt);
}

#[test]
fn a_check_with_tools_looks_for_itself_at_its_cadence() {
    let source = main_with("- Say Hi\n- Wait until it is sunny in 1\n  - Check using tools\n- Say Out")
        + "\n# Sky\nremote:\n  command: x";
    let look = json!({ "step2": { "do": "call", "name": "Sky.get_weather", "args": { "zipcode": 1 } } });
    let record = Simulation::new(&source)
        .tool("get_weather", 0, Ok(json!("sunny")))
        .reply(look.clone())
        .reply(verdict("pending", 0))
        .reply(look)
        .reply(verdict("pass", 95))
        .run()
        .says(&["Hi", "Out"]);
    assert_eq!((record.times("checked"), record.calls.len()), (vec![0, 300], 2));
}

#[test]
fn a_message_waits_for_the_turn_to_end_and_is_then_acted_on() {
    let record = Simulation::steps("- Pick a $colour\n- Say $colour")
        .reply_after(20, json!({ "step1": { "do": "done", "set": { "colour": "red" } } }))
        .message(5, "anything but red")
        .reply(json!({ "step1": { "do": "done", "set": { "colour": "blue" } } }))
        .run()
        .says(&["blue"]);
    assert!(!record.requests[0].prompt.contains("anything but red"));
    assert_has(&record.requests[1].prompt, "anything but red");
}

#[test]
fn long_work_starts_afresh_from_its_notes_until_its_rounds_are_spent() {
    let source =
        "# A\n## Main\nbudget: { rounds: 2, turns: 2 }\n- Survey the weather everywhere\n# Sky\nremote:\n  command: x";
    let look =
        |zipcode| json!({ "step1": { "do": "call", "name": "Sky.get_weather", "args": { "zipcode": zipcode } } });
    let simulation = Simulation::new(source).tool("get_weather", 0, Ok(json!("hail"))).summarising("1 and 2 are done");
    let record =
        (1..=4).map(look).fold(simulation, Simulation::reply).run().fails("not done after 2 rounds of 2 turns");
    assert_has(&record.requests[2].prompt, "from your notes: Survey the weather everywhere");
    assert_has(&record.requests[3].prompt, "1 and 2 are done");
    assert!(record.requests[1].prompt.contains("hail") && !record.requests[3].prompt.contains("hail"));
}

#[test]
fn a_served_run_outlasts_a_passing_fault_without_using_an_attempt_but_not_a_bad_key() {
    let served =
        || Simulation::steps("- Greet the user\n  - Allow 1 attempt").settings(|settings| settings.is_served = true);
    let busy = || ModelError::Transient(Failure::new("busy"), None);
    let patient = (0..15).fold(served(), |simulation, _| simulation.model_error(busy()));
    patient.reply(json!({ "step1": { "do": "say", "text": "Hi" } })).run().says(&["Hi"]);
    let refused = served().model_error(ModelError::Permanent(Failure::new("bad key").fatal())).run();
    assert_eq!(refused.ends(Status::Failed, "bad key").times("run_ended"), [0]);
}
