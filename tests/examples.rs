//! The transcript of each program in programs/.

use serde_json::{Value as Json, json};

use crate::support::{Response, Server, Simulation, Test, files, path, read};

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

fn setting(step: &str, name: &str, value: impl Into<Json>) -> Json {
    json!({ step: { "do": "done", "set": { name: value.into() } } })
}

#[test]
fn design_review() {
    let record = example("design-review")
        .reply(setting("step1", "concern", "Any script on the page could read them."))
        .reply(json!({ "step1": { "answer": false } }))
        .reply(setting("step5", "decision", "Reject, since scripts could steal sessions."))
        .run();
    snapshot!("design-review", record.transcript());
}

#[test]
fn negotiation() {
    let record = example("negotiation")
        .reply(setting("step1", "price", 190))
        .reply(setting("step2.4", "offer", 165))
        .reply(setting("step1", "price", 165))
        .run();
    snapshot!("negotiation", record.transcript());
}

#[test]
fn triage() {
    let record = example("triage")
        .reply_after(2, setting("step2.1", "value", "bug"))
        .reply_after(1, setting("step2.1", "value", "feature"))
        .reply_after(3, setting("step2.1", "value", "question"))
        .reply(json!({ "step4.1": { "do": "say", "text": "The crash on rotation is the most urgent." } }))
        .run();
    snapshot!("triage", record.transcript());
}

#[test]
fn loan_calculator() {
    let terms = json!({ "amount": 200_000, "yearly_percent": 6, "years": 30 });
    let replies = [json!({ "do": "ask", "text": "What are the terms?" }), json!({ "do": "done", "set": terms })];
    let server = Server::scripted(replies.map(|reply| Response::text(json!({ "step1": reply }).to_string())));
    let test = Test::new().file("main.md", read("programs/loan-calculator.md")).model(&server);
    let output = test.input("200,000 at 6% over 30 years\n").exits(0, "run main.md --snoop true");
    snapshot!("loan-calculator", output.stderr + &output.stdout);
}
