//! Agents that are created while the program runs.

use serde_json::json;

use crate::support::{Simulation, Test, assert_has};

const WORKER: &str = "\n\n# Worker\n## Who\npublic: true\n- Return $name";

#[test]
fn each_created_agent_has_the_variables_that_it_was_given() {
    let steps = "- $a = CreateAgent(\"Worker\", \"Ann\", rate=2)\n- $b = CreateAgent(Worker, name=\"Bob\", rate=3)\n\
                 - Say \"{$a.Bill(10)} {$b.Bill(10)} $a.id $b.name\"\n\n# Worker\n## Bill($hours)\npublic: true\n- Return $hours * $rate";
    let record = Simulation::steps(steps).run().says(&["20 30 Worker#1 Bob"]);
    assert_eq!(record.all("called", "callee"), ["Worker#1.Bill", "Worker#2.Bill"]);
}

#[test]
fn a_created_agent_runs_its_start_playbooks_and_is_shown_like_any_other() {
    let steps = "- CreateAgent(\"B\", greeting=\"hi\")\n\n# B\nstartup_mode: standby\n## Go($greeting)\n### Trigger\n- At the start\n### Steps\n- Say $greeting";
    assert_eq!(Simulation::steps(steps).run().says(&["hi"]).all("said", "agent"), ["B#1"]);
    Simulation::steps(&steps.replace(", greeting=\"hi\"", "")).run().fails("`B.Go` needs `greeting`");
}

#[test]
fn a_heading_means_the_latest_agent_created_from_it_or_the_creator() {
    let steps = "- $x = \"mine\"\n- Create a new Worker\n- Worker.Go()\n- Say Worker.Back()\n\n## X\npublic: true\n- Return $x\n\
                 # Worker\n## Go\npublic: true\n- Say Going\n## Back\npublic: true\n- Return A.X()";
    assert_eq!(Simulation::steps(steps).run().says(&["Going", "mine"]).all("said", "agent"), ["Worker#1", "A"]);
}

#[test]
fn a_message_finds_an_agent_by_its_handle_its_id_or_its_name() {
    let steps = "- $w = CreateAgent(\"Echo\", \"Ann\")\n- For each $to in [$w, $w.id, \"ann\", \"agent Echo#1\"]\n  - SendMessage($to, \"hi\")\n  \
                 - Say WaitForMessage($w)[0].sender\n- End program\n\n# Echo\n## Go\n### Trigger\n- At the start\n### Steps\n- Repeat forever\n  \
                 - $m = WaitForMessage(\"*\")[0]\n  - SendMessage($m.sender, $m.content)";
    Simulation::steps(steps).run().says(&["Echo#1"; 4]);
    Simulation::steps(&format!("- Say(\"Worker#7\", \"hi\"){WORKER}"))
        .run()
        .fails("no agent named `Worker#7` has been created");
}

#[test]
fn a_prose_step_is_not_done_until_it_has_created_and_then_picks_whom_to_call() {
    let create = |name| json!({ "step1": { "do": "call", "name": "CreateAgent", "args": { "agent_klass": "Worker", "name": name } } });
    let record = Simulation::steps(&format!(
        "- Create two worker agents\n- $who = what Worker's Who gives for the first\n- Say $who{WORKER}"
    ))
    .reply(json!({ "step1": { "do": "done" } }))
    .reply(create("Ann"))
    .reply(create("Bob"))
    .reply(json!({ "step1": { "do": "done" } }))
    .reply(json!({ "step2": { "do": "call", "name": "Worker.Who" } }))
    .reply(json!({ "step2": { "do": "call", "name": "Worker.Who", "on": "Worker#1" } }))
    .reply(json!({ "step2": { "do": "done", "set": { "who": "$result" } } }))
    .run()
    .says(&["Ann"]);
    let reasons = record.all("reply_rejected", "reason");
    assert_has(&reasons[0], "until you call CreateAgent");
    assert_has(&reasons[1], "which Worker");
}

#[test]
fn creating_agents_without_end_fails_at_its_line() {
    Simulation::steps("- Create an A").run().fails("may create no more\n --> test.md:6:3");
}

#[test]
fn python_creates_agents_and_each_keeps_its_own_state() {
    let program = "# Boss\n```python\n@playbook(triggers=['At the start'])\nasync def Main():\n    a = await CreateAgent('Worker', n=1)\n    \
                   await CreateAgent('Worker')\n    b = agents.by_id('Worker#2')\n    \
                   await Say('user', [await a.Show(), await b.Show(), len(agents.by_klass('Worker'))])\n```\n\
                   # Worker\n```python\n@playbook(public=True)\ndef Show():\n    return [self.id, self.state.get('n')]\n```";
    Test::new().file("main.md", program).run(0).prints("[[\"Worker#1\",1],[\"Worker#2\",null],3]\n");
}
