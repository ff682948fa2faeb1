//! Seeded tests of what must hold for any program, any reply and any order of events.

use std::collections::{BTreeMap, VecDeque};

use fastrand::Rng;
use playbooks::machine::{Agent, Ending, Failure, Habits, Job, Order, Outcome, Reply, Report, Run, Settings, Status};
use playbooks::program::{AgentId, Catalog, Program, Tool, Value, compile};
use playbooks::syntax::Source;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::support::files;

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
    "Cal.Serve()",
    "Create a Cal",
    "Talk(attendees=[\"Ann\", \"Bob\", \"Cal\"])",
    "Talk(attendees=[\"Bob\", \"Cal\", \"user\"])",
    "$y = Ask Bob \"?\"",
    "Wait for all",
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
        (false, indent) => format!("{indent}- {}\n", rng.choice(STEPS).unwrap()),
    };
    (0..4 - depth).map(step).collect()
}

fn program(rng: &mut Rng) -> Program {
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

fn restored<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

/// Every order of a run whose deliveries, jobs and input come in an order that `seed` picks.
/// If `restoring`, each machine is saved and loaded again before each transition.
fn orders(program: &Program, seed: u64, restoring: bool) -> (Vec<Json>, Status) {
    let mut rng = Rng::with_seed(seed);
    let settings = Settings {
        has_model: true,
        habits: Habits { fuse: rng.bool(), context_bytes: 300 },
        attended: rng.bool(),
        ..Settings::default()
    };
    let mut agents = BTreeMap::new();
    let (mut run, mut now, mut log) = (Run::default(), 0, Vec::new());
    let (mut mail, mut handled, mut jobs, mut reading) = (VecDeque::new(), VecDeque::new(), Vec::new(), false);
    let mut report = Report::Started { run: String::new(), entry: program.entry(None, &[]).unwrap() };
    loop {
        if restoring {
            run = restored(&run);
        }
        for order in run.handle(program, &settings, report) {
            log.push(json!(order));
            match order {
                Order::Deliver(agent, input) => mail.push_back((agent, input)),
                Order::Start(ticket, job) => jobs.push((ticket, job)),
                // A cancelled job may still report, as it can in a race.
                Order::Cancel(ticket) => jobs.retain(|(other, _)| *other != ticket || rng.bool()),
                Order::Read(prompt) => reading = prompt.is_some(),
                Order::Finish(ending) => return (log, ending.status),
                Order::Emit(_) => {}
            }
        }
        // Actors run ahead of the supervisor, in any order but that of their own mailboxes.
        while !mail.is_empty() && (handled.is_empty() || rng.bool()) {
            let (id, _) = mail[rng.usize(..mail.len())];
            let (_, input) = mail.remove(mail.iter().position(|(other, _)| *other == id).unwrap()).unwrap();
            let agent = agents.entry(id).or_insert_with(|| Agent::new(id));
            if restoring {
                *agent = restored(agent);
            }
            handled.push_back(agent.handle(program, &settings, now, input));
        }
        let sources = [!handled.is_empty(), !handled.is_empty(), !jobs.is_empty(), reading];
        let source = rng.choice((0..4).filter(|&index| sources[index]).collect::<Vec<_>>());
        report = match source.unwrap_or_else(|| panic!("seed {seed} hangs:\n{}", program.source.text())) {
            _ if log.len() > 600 => {
                let steps = log[300..]
                    .iter()
                    .filter(|order| order["Emit"]["type"] == "step_started" || order["Emit"]["type"] == "model_called");
                assert!(steps.count() > 0, "seed {seed} spins:\n{}", program.source.text());
                Report::Stopped(Ending::INTERRUPTED)
            }
            0 | 1 => Report::Handled(handled.pop_front().unwrap()),
            2 => match jobs.remove(rng.usize(..jobs.len())) {
                (ticket, Job::Model(request)) => {
                    let reply = Reply { text: instance(&request.schema, &mut rng).to_string(), ..Reply::default() };
                    Report::Finished(ticket, Outcome::Replied(Ok(reply)))
                }
                (ticket, Job::Timer { until, .. }) => {
                    now = now.max(until);
                    Report::Finished(ticket, Outcome::Elapsed)
                }
                (ticket, Job::Tool(_) | Job::Work(_)) => {
                    let result = if rng.bool() { Ok(Value::Null) } else { Err(Failure::new("lost")) };
                    Report::Finished(ticket, Outcome::Returned(result))
                }
            },
            _ => {
                reading = false;
                Report::Typed((rng.u8(..10) > 0).then(|| "yes".to_owned()))
            }
        };
    }
}

#[test]
fn a_run_never_hangs_and_goes_the_same_way_when_saved_and_restored() {
    let mut endings = Vec::new();
    for seed in 0..300 {
        let program = program(&mut Rng::with_seed(seed));
        let (plain, status) = orders(&program, seed, false);
        assert!(plain == orders(&restored(&program), seed, true).0, "seed {seed}:\n{}", program.source.text());
        endings.push(status);
    }
    assert!([Status::Done, Status::Failed, Status::Parked].iter().all(|status| endings.contains(status)));
}

#[test]
fn any_damage_to_a_file_gives_diagnostics_that_point_into_it() {
    const SCRAPS: &[&str] = &[
        "\n", "\n- ", "\n  - ", "\n# ", "\n## ", "\"", "“", "é", "$", "{", "(", ")", "<!--", "-->", "```", "---\n",
        "\t", ": ", ", ",
    ];
    let (examples, mut rng, mut errors) = (files("programs", "md"), Rng::with_seed(2), 0);
    for _ in 0..1_500 {
        let mut text = rng.choice(&examples).unwrap().1.clone();
        for _ in 0..rng.u8(1..8) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            text.replace_range(start..text.floor_char_boundary(start + rng.usize(..12)), rng.choice(SCRAPS).unwrap());
        }
        let (program, diagnostics) = compile(Source::new("damaged.md", &text), &Catalog::new());
        errors += diagnostics.errors();
        for diagnostic in diagnostics.iter() {
            assert!(diagnostic.render(Some(&program.source), false).contains("damaged.md"), "{text}");
            assert!(diagnostic.hint.is_some(), "{}", diagnostic.message);
        }
    }
    assert!(errors > 100);
}
