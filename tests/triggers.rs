//! Triggers other than the start.

use serde_json::{Value as Json, json};

use crate::support::{Simulation, Test, assert_has};

fn on(trigger: &str, signature: &str, steps: &str) -> String {
    format!("\n\n## {signature}\n### Trigger\n- {trigger}\n### Steps\n{steps}")
}

fn fires(args: Json) -> Json {
    json!({ "triggers": { "trigger1": { "answer": true, "args": args } } })
}

fn quiet() -> Json {
    json!({ "triggers": { "trigger1": { "answer": false } } })
}

#[test]
fn an_assignment_that_makes_a_condition_true_fires_it_before_the_next_step() {
    let steps = "- For each $n in [1, 20, 30, 2, 40]\n  - $x = $n\n  - Say \"set $x\"";
    let record = Simulation::steps(&(steps.to_owned() + &on("When $x > 15", "Big($x)", "- Say \"big $x\""))).run();
    record.says(&["set 1", "big 20", "set 20", "set 30", "set 2", "big 40", "set 40"]);
}

#[test]
fn a_running_playbook_is_not_triggered_again() {
    let steps = "- $x = 9\n- Say $x".to_owned() + &on("When $x > 5", "Bounce", "- $x = 0\n- $x = 7");
    Simulation::steps(&steps).run().says(&["7"]);
}

#[test]
fn the_model_judges_a_prose_condition_on_each_assignment() {
    let steps = "- $balance = 5\n- $other = 1\n- $balance = -1".to_owned()
        + &on("When $balance turns negative", "Warn", "- Say Overdrawn");
    Simulation::steps(&steps).reply(quiet()).reply(fires(json!({}))).run().says(&["Overdrawn"]);
}

#[test]
fn a_message_fires_before_the_waiting_step_which_gets_the_result() {
    let steps = "- $email = Ask \"Email?\"\n- Say $email\n- End program".to_owned()
        + &on("When the user gives an email", "Tidy($address)", "- Say Tidying\n- Return $address.lower()");
    let simulation = Simulation::steps(&steps).input("it is ADA@example.com");
    simulation.reply(fires(json!({ "address": "ADA@example.com" }))).run().says(&["Tidying", "ada@example.com"]);
}

#[test]
fn a_message_is_judged_in_the_request_that_goes_on_with_its_step() {
    let steps = "- Ask the user for their $name\n- Say $name\n- End program".to_owned()
        + &on("When the user is angry", "Calm", "- Say Sorry");
    let asked = || Simulation::steps(&steps).reply(json!({ "step1": { "do": "ask", "text": "Name?" } })).input("Ada");
    let done = |name: &str| json!({ "do": "done", "set": { "name": name } });
    assert_eq!(
        asked()
            .reply(json!({ "triggers": { "trigger1": false }, "step1": done("Ada") }))
            .run()
            .says(&["Ada"])
            .requests
            .len(),
        2
    );
    let record = asked()
        .reply(json!({ "triggers": { "trigger1": true }, "step1": done("early") }))
        .reply(json!({ "step1": done("Ada") }))
        .run();
    assert_has(&record.says(&["Sorry", "Ada"]).requests[2].prompt, "Calm is over");
}

#[test]
fn an_idle_program_listens_while_a_trigger_can_hear_the_user() {
    let steps = "- Say Ready".to_owned() + &on("When the user wants a refund", "Refund", "- Say Refunded");
    Simulation::steps(&steps)
        .input("money back")
        .reply(fires(json!({})))
        .input("thanks")
        .reply(quiet())
        .reply(json!({ "step2": { "do": "say", "text": "Welcome" } }))
        .run()
        .says(&["Ready", "Refunded", "Welcome"]);
}

#[test]
fn a_call_has_triggers_before_and_after_it() {
    let program = |limit: u32| {
        "- Pay(5)\n- Say Done\n\n## Pay($amount)\n- Say Paying".to_owned()
            + &on(
                "Before calling Pay",
                "Check($amount)",
                &format!("- If $amount > {limit}, Fail \"too much\"\n- Say Checked"),
            )
            + &on("After calling Pay", "Log", "- Say Logged")
    };
    Simulation::steps(&program(9)).run().says(&["Checked", "Paying", "Logged", "Done"]);
    assert!(Simulation::steps(&program(1)).run().fails("too much").all("said", "text").is_empty());
}

#[test]
fn the_end_fires_once_and_only_if_the_run_is_done() {
    let farewell = on("At the end", "Bye", "- Wait 1 second\n- Say Bye");
    let sleeper = "\n# B\n## Nap\n### Trigger\n- When program starts\n### Steps\n- Wait 1 hour\n- Say Never";
    Simulation::steps(&format!("- Say Hi{farewell}")).run().says(&["Hi", "Bye"]);
    Simulation::steps(&format!("- End program{farewell}\n- End program{sleeper}")).run().says(&["Bye"]);
    assert!(Simulation::steps(&format!("- Fail \"no\"{farewell}")).run().fails("no").all("said", "text").is_empty());
}

#[test]
fn a_judged_trigger_is_refused_with_no_model() {
    let test = Test::steps(&("- Say Hi".to_owned() + &on("When the user is angry", "Calm", "- Say Sorry")));
    test.run(2).prints("").notes("the model says when this holds");
}

#[test]
fn check_warns_of_a_trigger_that_can_never_fire() {
    let steps = "- $total = 1".to_owned()
        + &on("When $totl > 1", "One", "- Return")
        + &on("Every day at 08:00", "Two", "- Return");
    snapshot!(
        "diagnostics-triggers",
        Test::steps(&(steps + &on("After calling Tow", "Three", "- Return"))).exits(2, "check main.md").stderr
    );
}

#[test]
fn a_playbook_fires_once_however_many_of_its_triggers_hold() {
    Simulation::steps(&("- $n = 20".to_owned() + &on("When $n > 10\n- When $n > 15", "Big", "- Say Big")))
        .run()
        .says(&["Big"]);
}

#[test]
fn a_failure_before_a_call_is_that_steps_failure() {
    let steps = "- Pay()\n- If $error, Say $error.message\n\n## Pay\n- Say Paid".to_owned()
        + &on("Before calling Pay", "Guard", "- Fail \"no\"");
    Simulation::steps(&steps).run().says(&["no"]);
}
