//! Calls and messages between agents.

use serde_json::json;

use crate::support::Simulation;

const STARTS: &str = "### Trigger\n- When program starts\n### Steps";

#[test]
fn agents_that_call_each_other_do_not_deadlock() {
    let steps = "- Say B.Outer()\n\n## Inner\npublic: true\n- Return \"inner\"\n\n# B\n## Outer\npublic: true\n- Return A.Inner() + \"!\"";
    Simulation::steps(steps).run().says(&["inner!"]);
}

#[test]
fn a_served_call_does_not_overwrite_the_waiting_playbooks_variables() {
    let steps = "- $x = \"mine\"\n- B.Outer()\n- Say $x\n\n## Inner\npublic: true\n- $x = \"served\"\n- Say $x\n\n\
                 # B\n## Outer\npublic: true\n- A.Inner()";
    Simulation::steps(steps).run().says(&["served", "mine"]);
}

#[test]
fn each_agent_has_its_own_variables() {
    Simulation::steps("- $x = 1\n- B.Set()\n- Say $x\n\n# B\n## Set\npublic: true\n- $x = 2").run().says(&["1"]);
}

#[test]
fn agents_run_side_by_side() {
    let record = Simulation::steps(&format!(
        "- Wait 3 seconds\n- Say Slow\n\n# B\n## Go\n{STARTS}\n- Wait 2 seconds\n- Say Quick"
    ))
    .run();
    assert_eq!(record.timed("said", "text"), [(2, "Quick".to_owned()), (3, "Slow".to_owned())]);
}

#[test]
fn the_end_waits_for_other_agents_to_finish_or_wait() {
    let steps = format!(
        "- End program\n\n# B\n## Go\n{STARTS}\n- Repeat 3000 times\n  - $x = 1\n- Say Finished\n- Wait 1 hour\n- Say Never"
    );
    Simulation::steps(&steps).run().says(&["Finished"]);
}

#[test]
fn a_failure_in_another_agent_reaches_its_caller() {
    Simulation::steps("- B.Go()\n- If $error, Say $error.message\n\n# B\n## Go\npublic: true\n- Fail \"broken\"")
        .run()
        .says(&["broken"]);
}

#[test]
fn a_message_ends_a_wait_for_it() {
    let steps = format!(
        "- $m = Wait for a message from B\n- Say $m\n\n# B\n## Go\n{STARTS}\n- Wait 1 second\n- Tell A \"ready\""
    );
    Simulation::steps(&steps).run().says(&["ready"]);
}

#[test]
fn a_wait_that_nothing_can_end_fails_at_once() {
    let steps = format!("- Wait for a message from B\n\n# B\n## Go\n{STARTS}\n- Wait for a message from A");
    let record = Simulation::steps(&steps).run().fails("`A` waits for B, and `B` waits for A");
    assert_eq!(record.times("run_ended"), [0]);
}

#[test]
fn the_steps_between_an_ask_and_its_wait_run_meanwhile() {
    let steps = "- Ask the Clerk agent for the total\n- Say Meanwhile\n- Wait for the $total\n- Say $total\n\n\
                 # Clerk\n## Add\npublic: true\n- Wait 3 seconds\n- Return 7";
    let record = Simulation::steps(steps).reply(json!({ "step1": { "do": "call", "name": "Clerk.Add" } })).run();
    assert_eq!(record.timed("said", "text"), [(0, "Meanwhile".to_owned()), (3, "7".to_owned())]);
}

#[test]
fn an_agent_answers_a_question_from_its_description() {
    let record = Simulation::steps(
        "- $city = Ask the Atlas agent for the capital of Peru\n- Say $city\n\n# Atlas\nKnows capitals.",
    )
    .reply(json!({ "step1": { "do": "ask_agent", "agent": "Atlas", "text": "Capital of Peru?" } }))
    .reply(json!({ "step1": { "do": "return", "value": "Lima" } }))
    .reply(json!({ "step1": { "do": "done", "set": { "city": "$result" } } }))
    .run()
    .says(&["Lima"]);
    assert!(record.requests[1].instructions.contains("Knows capitals."));
}

#[test]
fn with_nothing_to_start_the_first_agent_listens_until_input_ends() {
    Simulation::new("# Desk\n## Open\n- Say Opened\n## Close\n- Say Closed")
        .input("close it")
        .reply(json!({ "step2": { "do": "call", "name": "Desk.Close" } }))
        .reply(json!({ "step2": { "do": "done" } }))
        .run()
        .says(&["Closed"]);
}

#[test]
fn a_wait_is_not_satisfied_by_an_unrelated_call_or_answer() {
    let others = "\n\n# Clerk\n## Add\npublic: true\n- Return 7\n# Manager\nApproves things.";
    Simulation::steps(&format!("- Clerk.Add()\n- Wait for approval\n- Say Deployed{others}"))
        .run()
        .fails("nothing can ever end");
    Simulation::steps(&format!("- Ask Clerk for the total\n- Wait for the Manager's verdict\n- Say Deployed{others}"))
        .reply(json!({ "step1": { "do": "call", "name": "Clerk.Add" } }))
        .run()
        .fails("`A` waits for Manager");
}

#[test]
fn a_wait_for_an_event_goes_on_until_a_message_reports_it() {
    let record = Simulation::steps("- Wait for the payment to clear\n- Say Shipped")
        .input("hello?")
        .reply(json!({ "step1": { "answer": false } }))
        .input("it has cleared")
        .reply(json!({ "step1": { "answer": true } }))
        .run();
    assert_eq!(record.says(&["Shipped"]).all("heard", "text").len(), 2);
}

#[test]
fn the_failure_of_an_ask_that_is_never_collected_fails_the_run() {
    for pause in ["Wait 1 second", "Say Asked"] {
        let steps = format!(
            "- Have Bank charge the card\n- {pause}\n- If True, Return\n- Wait for the result\n\n\
                             # Bank\n## Charge\npublic: true\n- Fail \"declined\""
        );
        Simulation::steps(&steps)
            .reply(json!({ "step1": { "do": "call", "name": "Bank.Charge" } }))
            .run()
            .fails("declined");
    }
}

#[test]
fn a_message_is_kept_for_the_step_that_waits_for_it_even_with_a_model() {
    Simulation::steps(
        "- Tell B \"hi\"\n- Say B.Read()\n\n# B\n## Read\npublic: true\n- $m = Wait for a message\n- Return $m",
    )
    .settings(|settings| settings.has_model = true)
    .run()
    .says(&["hi"]);
}
