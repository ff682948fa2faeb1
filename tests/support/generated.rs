//! Random programs of several agents, and random answers to what they ask for.

use fastrand::Rng;
use playbooks::machine::{Failure, Habits, Job, Outcome, Reply, Settings};
use playbooks::program::{AgentId, Catalog, Program, Tool, Value, compile};
use playbooks::syntax::Source;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

const STEPS: &[&str] = &[
    "Say \"$x\"",
    "$x = $x + 1",
    "$x = 1",
    "$y = Ask \"?\"",
    "Wait 7 seconds",
    "Greet the user",
    "Work out the $x",
    "Return $x",
    "Fail \"no\"",
    "End program",
    "Ann.Serve()",
    "$x = Bob.Serve()",
    "Tell Bob \"hi\"",
    "Tell Ann \"hi\"",
    "Ask the Bob agent for news",
    "Ask the Ann agent for news",
    "Wait for the answer",
    "Wait for a message",
    "If $error, Say Caught",
    "Ask the user for $y",
    "Post.send()",
    "$y = Run `echo $x`",
    "WaitForMessage(user)",
    "Have Post deliver it",
    "$xs = [$x]",
    "$memory.seen = [$x]",
    "Cal.Serve()",
    "Create a Cal",
    "Talk(attendees=[\"Ann\", \"Bob\", \"Cal\"])",
    "Talk(attendees=[\"Bob\", \"Cal\", \"user\"])",
    "$y = Ask Bob \"?\"",
    "Wait for all",
    "Notify \"$x\"",
    "Wait until it is merged\n  - Check every minute, up to 2 times\n  - Pass on git merged\n  - Fail on git closed\n  - Wake on git noted",
    "@Bob work out the $x",
    "For each $n in [1, 2], in parallel, Serve()",
    "$all = For each $n in [1, 2], in parallel, name a colour",
];
const TRIGGERS: &[&str] = &[
    "When you need it",
    "When $x > 0",
    "When $x is odd",
    "When the user is sad",
    "At the end",
    "Before calling Post.send",
    "After calling Post.send",
];
const HEADERS: &[&str] =
    &["If $x > 1", "If it rains", "Repeat 2 times", "For each $i in the days", "While the chat goes on"];

fn block(rng: &mut Rng, depth: usize) -> String {
    let step = |_| match (depth < 2 && rng.u8(..4) == 0, "  ".repeat(depth)) {
        (true, indent) => format!("{indent}- {}\n{}", rng.choice(HEADERS).unwrap(), block(rng, depth + 1)),
        (false, indent) => format!("{indent}- {}\n", rng.choice(STEPS).unwrap().replace('\n', &format!("\n{indent}"))),
    };
    (0..4 - depth).map(step).collect()
}

pub fn program(rng: &mut Rng) -> Program {
    let text = ["Ann", "Bob", "Cal"].map(|name| {
 let talk = block(rng, 0).replace("the chat goes on", "the meeting is active");
        let (main, serve, trigger) = (block(rng, 0), block(rng, 1), rng.choice(TRIGGERS).unwrap());
        format!("# {name}\n## Main\n### Trigger\n- At the start\n### Steps\n- $x = 0\n{main}## Serve\npublic: true\n### Trigger\n- {trigger}\n### Steps\n{serve}## Talk\nmeeting: true\n{talk}")
    });
    let send = Tool { name: "send".to_owned(), schema: json!({}), ..Tool::default() };
    let (program, diagnostics) = compile(
        Source::new("random.md", &(text.concat() + "# Post\nremote:\n  command: x")),
        &Catalog::from([(AgentId(3), vec![send])]),
    );
    assert_eq!(diagnostics.errors(), 0, "{}", text.concat());
    program
}

/// A value that fits `schema`, more or less.
fn instance(schema: &Json, rng: &mut Rng) -> Json {
    if let Some(options) = schema["enum"].as_array().or(schema["anyOf"].as_array()) {
        let option = rng.choice(options).unwrap();
        return if option.is_string() { option.clone() } else { instance(option, rng) };
    }
    match schema["type"].as_str().filter(|_| rng.u8(..40) > 0) {
        Some("object") => schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, inner)| (key.clone(), instance(inner, rng)))
            .collect(),
        Some("array") => (0..rng.u8(..3)).map(|_| instance(&schema["items"], rng)).collect(),
        Some("boolean") => rng.bool().into(),
        Some("string") => format!("text {}", rng.u8(..)).into(),
        _ => rng.u8(..20).into(),
    }
}

pub fn restored<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

pub fn settings(rng: &mut Rng) -> Settings {
    let habits = Habits { fuse: rng.bool(), context_bytes: 300 };
    Settings { has_model: true, habits, attended: rng.bool(), memory: Some(Default::default()), ..Settings::default() }
}

pub fn outcome(job: &Job, rng: &mut Rng) -> Outcome {
    match job {
        Job::Model(request) => {
            Outcome::Replied(Ok(Reply { text: instance(&request.schema, rng).to_string(), ..Reply::default() }))
        }
        Job::Timer { .. } => Outcome::Elapsed,
        Job::Lookout(_) => {
            let signal = json!({ "serial": rng.i64(1..), "source": "git", "type": rng.choice(["merged", "closed", "noted"]), "data": {} });
            Outcome::Returned(Ok((&Json::from_iter(rng.bool().then_some(signal))).into()))
        }
        Job::Tool(_) | Job::Work(_) | Job::Notify(_) => {
            Outcome::Returned(if rng.u8(..4) > 0 { Ok(Value::Int(1)) } else { Err(Failure::new("lost")) })
        }
    }
}
