//! The transcript of each program in programs/.

use serde_json::json;

use crate::support::{Simulation, files, path, read};

fn example(name: &str) -> Simulation {
    Simulation::new(&read(&format!("programs/{name}.md")))
}

#[test]
fn each_example_has_a_transcript() {
    for (program, _) in files("programs", "md") {
        assert!(path("snapshots").join(program.file_name().unwrap()).with_extension("snap").exists(), "{program:?}");
    }
}

#[test]
fn hello() {
    snapshot!("hello", example("hello").run().transcript());
}

#[test]
fn two_agents() {
    snapshot!("two-agents", example("two-agents").run().transcript());
}

#[test]
fn weather() {
    let call = json!({ "do": "call", "name": "Weather Service.get_weather", "args": { "zipcode": 98053 } });
    let record = example("weather")
        .tool("get_weather", 1, Ok(json!({ "sky": "cloudy", "fahrenheit": 68 })))
        .reply(json!({ "step1": { "do": "ask", "text": "What is your zipcode?" } }))
        .input("98053")
        .reply(json!({ "step1": { "do": "done" }, "step2": call }))
        .reply(json!({ "step2": { "do": "done" }, "step3": { "do": "say", "text": "It is cloudy and 68 °F." } }))
        .run();
    snapshot!("weather", record.transcript());
    let last = record.requests.last().unwrap();
    snapshot!("weather-request", format!("{}\n\n{}\n\n{:#}", last.instructions, last.prompt, last.schema));
}

#[test]
fn refund_desk() {
    let order = json!({ "order_id": "A-17" });
    let record = example("refund-desk")
        .reply(json!({ "step1": { "do": "ask", "text": "What is your order id?" } }))
        .input("A-17")
        .reply(json!({
            "step1": { "do": "done", "set": order },
            "step2": { "do": "call", "name": "Verifier.Verify", "args": order },
        }))
        .reply(json!({ "plan": [
            { "at": 15, "do": "say", "text": "This is taking longer than usual." },
            { "at": 30, "do": "ask", "text": "Shall I escalate to a supervisor?" },
        ] }))
        .types_at(32, "Yes, please")
        .reply(json!({ "plan": [{ "at": 32, "do": "call", "name": "Supervisor.Escalate", "args": order }] }))
        .run();
    snapshot!("refund-desk", record.transcript());
}

#[test]
fn analytics_report() {
    let record = example("analytics-report")
        .reply(json!({ "step1": { "do": "call", "name": "Warehouse.Weekly", "args": {} } }))
        .reply(json!({ "plan": [{ "at": 15, "do": "call", "name": "Monitor.Status", "args": {} }] }))
        .reply(json!({ "plan": [{ "at": 15, "do": "ask", "text": "Queries are queueing. Shall I open a ticket?" }] }))
        .attended()
        .reply(json!({ "step3": { "do": "say", "text": "18,250 visitors placed 412 orders, up 6%." } }))
        .run();
    snapshot!("analytics-report", record.transcript());
}
