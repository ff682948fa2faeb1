//! `:Human` agents.

use serde_json::json;

use crate::support::{Simulation, Test};

const PEOPLE: &str = "\n\n# Buyer:Human\n# Seller : human\n# User:Human";

#[test]
fn each_person_is_named_when_addressed() {
    let steps = "- Tell Seller \"Welcome\"\n- $bid:int = Ask Buyer \"Your bid?\"\n- $word = Wait for Seller\n- Say \"{$bid + 1} $word\"";
    Test::steps(&format!("{steps}{PEOPLE}"))
        .input("ten\n10\nsold\n")
        .run(0)
        .prints("@Seller Welcome\n11 sold\n")
        .notes("@Buyer Your bid?\n@Buyer Please answer with a whole number. Your bid?\n@Seller \n");
}

#[test]
fn no_model_ever_answers_for_a_person() {
    let ask = |agent| json!({ "step1": { "do": "ask_agent", "agent": agent, "text": "Price?" } });
    let record = Simulation::steps(&format!(
        "- Ask Buyer and Seller for a price\n- Wait for all the $prices\n- Say $prices{PEOPLE}"
    ))
    .reply(ask("Buyer"))
    .reply(ask("Seller"))
    .reply(json!({ "step1": { "do": "done" } }))
    .types_at(20, "5")
    .types_at(40, "9")
    .run()
    .says(&["[\"5\",\"9\"]"]);
    assert_eq!(record.all("asked", "to"), ["Buyer", "Seller"]);
    assert_eq!(record.all("asked", "agent"), ["A", "A"]);
}
