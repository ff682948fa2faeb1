//! The programs in programs/, each held to its cases.

use serde_json::json;

use crate::support::{Simulation, Test, files, read};

#[test]
fn each_example_passes_its_cases() {
    let examples = files("programs", "md");
    let test = examples
        .iter()
        .chain(&files("programs", "yaml"))
        .fold(Test::new(), |test, (path, text)| test.file(path.file_name().unwrap().to_str().unwrap(), text));
    for (program, _) in examples {
        test.exits(0, &format!("test {}", program.file_name().unwrap().display())).notes(" 0 failed");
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
