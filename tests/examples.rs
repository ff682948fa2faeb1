//! The programs in programs/, each held to its cases.

use serde_json::json;

use crate::support::{Simulation, Test, files, path, read};

#[test]
fn each_example_passes_its_cases() {
    for (program, _) in files("programs", "md").into_iter().chain([(path("programs/web-triage"), String::new())]) {
        let output = Test::new().command("test").arg(&program).output().unwrap();
        assert!(
            output.status.success(),
            "{program:?}: {}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    }
}

#[test]
fn the_weather_example_takes_three_requests() {
    let call = json!({ "do": "call", "name": "Weather Service.get_weather", "args": { "zipcode": 98053 } });
    let record = Simulation::new(&read("programs/weather.md"))
        .tool("get_weather", 1, Ok(json!({ "sky": "cloudy", "fahrenheit": 68 })))
        .reply(json!({ "step1": { "do": "ask", "text": "What is your zipcode?" } }))
        .input("98053")
        .reply(json!({ "step1": { "do": "done" }, "step2": call }))
        .reply(json!({ "step2": { "do": "done" }, "step3": { "do": "say", "text": "It is cloudy and 68 °F." } }))
        .run()
        .says(&["It is cloudy and 68 °F."]);
    let [_, _, last] = &record.requests[..] else { panic!("{} requests", record.requests.len()) };
    snapshot!("weather-request", format!("{}\n\n{}\n\n{:#}", last.instructions, last.prompt, last.schema));
}
