//! What keeps a request small: summaries and artifacts.

use serde_json::json;

use crate::support::{Simulation, assert_has, assert_lacks};

fn small(steps: &str) -> Simulation {
    Simulation::steps(steps).settings(|settings| settings.habits.context_bytes = 4_000)
}

fn load(name: &str, part: usize) -> serde_json::Value {
    json!({ "do": "call", "name": "LoadArtifact", "args": { "artifact_name": name, "part": part } })
}

#[test]
fn a_conversation_of_500_turns_stays_small_and_each_line_reaches_a_summary() {
    let mut simulation =
        small("- Repeat 500 times\n  - Wait for the user\n  - Answer the user").summarising("The gist.");
    for turn in 0..500 {
        let reply = json!({ "step1.2": { "do": "say", "text": "That is a fine thing to say. ".repeat(4) } });
        simulation = simulation.input(&format!("This is turn {turn}.")).reply(reply);
    }
    let record = simulation.run();
    assert_eq!(record.times("said").len(), 500);
    assert!(record.requests.iter().all(|request| request.instructions.len() + request.prompt.len() < 6_000));
    let (last, summaries) =
        (record.requests.last().unwrap(), record.requests.iter().filter(|request| request.schema.is_null()));
    assert!(summaries.clone().count() < 60);
    let seen: String = summaries.chain([last]).map(|request| request.prompt.as_str()).collect();
    (0..500).for_each(|turn| assert_has(&seen, &format!("turn {turn}.")));
    assert_has(&last.prompt, "summary of what went before: \"The gist.\"");
}

#[test]
fn a_large_result_is_shown_within_its_room_and_loaded_in_parts() {
    let record = small("- Big()\n- Tell the user the last number\n## Big\n- Return range(1000, 3000)")
        .reply(json!({ "step2": load("value_1", 3) }))
        .reply(json!({ "step2": { "do": "say", "text": "2999" } }))
        .run()
        .says(&["2999"]);
    assert_lacks(&record.requests[0].prompt, "2999");
    assert_has(&record.requests[1].prompt, "2999]");
    assert!(record.requests.iter().all(|request| request.prompt.len() < 6_000));
}

#[test]
fn nothing_is_offered_to_load_while_all_is_shown() {
    let record = small("- Some()\n- Tell the user the last number\n## Some\n- Return range(1000, 1300)")
        .reply(json!({ "step2": { "do": "say", "text": "1299" } }))
        .run();
    assert_has(&record.requests[0].prompt, "1299]");
    assert_lacks(&record.requests[0].prompt, "LoadArtifact");
}

#[test]
fn a_saved_artifact_is_known_by_its_summary_and_shown_when_cited() {
    let steps = "- $r = SaveArtifact(\"report.md\", \"Sales\", \"Up 6%\")\n- Tell the user where the report is\n- Say LoadArtifact($r)\n- LoadArtifact(\"reprot.md\")";
    let record = Simulation::steps(steps)
        .reply(json!({ "step2": { "do": "say", "text": "See Artifact[\"report.md\"]." } }))
        .run()
        .fails("did you mean `report.md`?");
    assert_eq!(record.all("said", "text"), ["See Artifact[\"report.md\"].", "Up 6%", "Up 6%"]);
    assert_has(&record.requests[0].prompt, "artifact \"report.md\": \"Sales\"");
}

#[test]
fn what_a_step_only_thinks_is_there_for_the_next() {
    let record = Simulation::steps("- Decide on a move\n- $x = 1\n- Tell the user the move")
        .reply(json!({ "step1": { "do": "done", "note": "Take the centre" } }))
        .reply(json!({ "step3": { "do": "say", "text": "Centre" } }))
        .run()
        .says(&["Centre"]);
    assert_has(&record.requests[1].prompt, "you noted \"Take the centre\"");
}

#[test]
fn a_variable_that_has_no_room_is_named_and_can_be_loaded() {
    let steps: String = (0..12).map(|n| format!("- $v{n} = \"{}\"\n", "x".repeat(150))).collect();
    let record = small(&(steps + "- Greet the user")).reply(json!({ "step13": { "do": "say", "text": "Hi" } })).run();
    for part in ["$v11 =", "v1, v0", "LoadArtifact"] {
        assert_has(&record.requests[0].prompt, part);
    }
}

#[test]
fn a_branchs_own_history_is_summarised_too() {
    let steps = "- In parallel\n  - Repeat 100 times, Greet the user";
    let reply = json!({ "step1.1.1": { "do": "say", "text": "Hello. ".repeat(20) } });
    let record =
        (0..100).fold(small(steps).summarising("Greetings."), |simulation, _| simulation.reply(reply.clone())).run();
    assert!(record.requests.iter().all(|request| request.prompt.len() < 5_000));
    assert_has(&record.requests.last().unwrap().prompt, "Greetings.");
}

#[test]
fn a_summary_that_rambles_to_the_limit_is_clipped_and_not_asked_for_again() {
    let talk =
        small("- Repeat 30 times\n  - Wait for the user\n  - Answer the user").summarising(&"And so on. ".repeat(500));
    let turn = |talk: Simulation, _| talk.input(&"word ".repeat(20)).reply(json!({ "do": "say", "text": "Yes." }));
    let record = (0..30).fold(talk, turn).run().says(&["Yes."; 30]);
    assert_has(&record.requests.last().unwrap().prompt, "summary of what went before: \"And so on.");
    assert!(record.requests.iter().all(|request| request.rejected.is_empty() && request.prompt.len() < 6_000));
}
