//! Playbooks in Python, against a real interpreter.

use serde_json::json;

use crate::support::{Response, Server, Test, assert_ended, assert_has, read};

/// The code starts on line 3.
fn coded(code: &str, steps: &str) -> Test {
    Test::new().file("main.md", format!("# A\n```python\n{}\n```\n## Main\ncli_entry: true\n{steps}\n", code.trim()))
}

#[test]
fn calls_go_both_ways_and_nest() {
    let code = "
import asyncio
@playbook
def Double(n: int, by=2):
    print('noise')
    return n * by
@playbook(
    public=True,  # a comment, with a ) in it
)
async def Both(n: int):
    return await asyncio.gather(Quadruple(n), OtherAgent.Negate(m=await Double(n)))";
    let steps = "- Say Both(3)\n## Quadruple($n)\n- Return Double(Double($n))\n# Other Agent\n## Negate($m)\npublic: true\n- Return -$m";
    coded(code, steps).run(0).prints("[12,-6]\n").notes("noise");
}

#[test]
fn state_is_the_agents_variables() {
    let code = "
@playbook
async def Bump():
    cart = agent.state.cart
    await Peek()
    cart.append(self.state.n)
    agent.state.fresh = {'deep': 1}
    agent.state.fresh = Box(agent.state.fresh).deep";
    coded(code, "- $cart = [0]\n- Bump()\n- Say [$cart, $fresh]\n## Peek\n- $n = 7").run(0).prints("[[0,7],1]\n");
}

#[test]
fn built_ins_work_in_python_and_in_steps() {
    let code = "
@playbook(triggers='When program starts')
async def Start(greeting: str = 'Hi'):
    await Say('user', 'Name?')
    messages = await WaitForMessage('human')
    await Say('user', f'{greeting}, {messages[0].content}')
    await Main()
    await EndProgram()
    await Say('user', 'Never')";
    let test = coded(code, "- Say(user, Loadfile(\"note.txt\"))").file("note.txt", "noted").input("Ada\n");
    test.run(0).prints("Name?\nHi, Ada\nnoted\n");
    test.exits(0, "run main.md --greeting Yo").prints("Name?\nYo, Ada\nnoted\n");
}

#[test]
fn a_failure_crosses_in_both_directions() {
    let code = "
@playbook
async def Careful():
    try:
        await Broken()
    except PlaybookError as error:
        return f'caught {error}'
@playbook
def Divide():
    return 1 / 0";
    let test = coded(
        code,
        "- Say Careful()\n- Divide()\n- If $error, Say $error.message\n- Divide()\n## Broken\n- Fail \"it\"",
    );
    let output = test.exits(1, "run main.md --no-store").prints("caught it\nZeroDivisionError: division by zero\n");
    snapshot!("python-traceback", output.stderr);
}

#[test]
fn bad_code_or_a_bad_interpreter_is_reported_with_its_line() {
    coded("@playbook\ndef F():\n    return (", "- F()").run(1).notes("SyntaxError").notes("main.md:5:5");
    coded("@playbook\ndef F():\n    import os; os._exit(9)", "- F()")
        .run(1)
        .notes("process has ended")
        .notes("main.md:3:1");
    coded("@playbook\ndef F():\n    return float('nan')", "- F()").run(1).notes("ValueError");
    coded("@playbook\nimport os", "- Return").run(2).notes("not followed by a function");
    let absent = |steps| coded("@playbook\ndef F(): pass", steps).env("PLAYBOOKS_PYTHON", "no-such-python");
    absent("- F()").run(1).notes("cannot start `no-such-python`");
    absent("- Say Unused").run(0).prints("Unused\n");
}

#[test]
fn check_lists_the_functions_and_runs_none() {
    let test = coded("open('ran', 'w')\n@playbook(public=True)\ndef F(): pass", "- F()");
    assert_has(&test.exits(0, "check main.md --explain").stdout, "## F  (public)");
    assert!(!test.path("ran").exists());
}

#[test]
fn the_model_sees_a_functions_signature_and_docstring() {
    let model = Server::scripted([
        Response::text(json!({ "step1": { "do": "call", "name": "Add", "args": { "a": 1 } } })),
        Response::text(json!({ "step1": { "do": "say", "text": "Two" } })),
    ]);
    let code = "@playbook\ndef Add(a: int, b: int = 1):\n    \"\"\"Adds numbers.\"\"\"\n    return a + b";
    coded(code, "- Tell the user what comes after one").model(&model).run(0).prints("Two\n");
    let prompt = model.bodies()[1]["messages"][1]["content"].to_string();
    assert_has(&prompt, "A.Add(a: a whole number, b?: a whole number) \\\"Adds numbers.\\\"");
    assert_has(&prompt, "A.Add answered 2");
}

#[test]
fn no_process_is_left_and_nothing_is_imported_from_the_current_folder() {
    let code = "
import os, subprocess
@playbook
def F():
    open('pids', 'w').write(f'{os.getpid()} {subprocess.Popen([\"sleep\", \"600\"]).pid}')";
    let test = coded(code, "- F()").file("json.py", "raise SystemExit('shadowed')");
    test.run(0);
    assert_ended(&test.path("pids"));
}

#[test]
fn the_word_count_example_is_a_command_line_tool() {
    let test =
        Test::new().file("word-count.md", read("programs/word-count.md")).input("The cat and the hat.\nAnd the bat.\n");
    let shown = test.exits(0, "word-count.md --help").stdout;
    snapshot!("usage", shown);
    test.exits(0, "word-count.md --top 2").prints("3 the\n2 and\n");
}

#[test]
fn a_call_that_python_stops_waiting_for_upsets_no_other() {
    let code = "
import asyncio
@playbook
async def Impatient(more: bool):
    try:
        await asyncio.wait_for(Slow(), 0.01)
    except asyncio.TimeoutError:
        return await Quick() if more else 'gave up'
@playbook
async def Cancelled():
    raise asyncio.CancelledError";
    let steps = "- Say Impatient(True)\n- Say Impatient(False)\n- Cancelled()\n## Slow\n- Wait 500 ms\n- Return \"slow\"\n## Quick\n- Return \"quick\"";
    coded(code, steps).run(1).prints("quick\ngave up\n").notes("CancelledError");
}

#[test]
fn a_call_between_two_functions_fires_its_triggers() {
    let code = "@playbook\ndef Pay(): return 1\n@playbook\nasync def Shop(): return await Pay()";
    let guard = "- Say Shop()\n## Guard\n### Trigger\n- Before calling Pay\n### Steps\n- Fail \"not allowed\"";
    coded(code, guard).run(1).prints("").notes("not allowed");
}

#[test]
fn nothing_is_lost_or_changed_in_silence() {
    let code = "@playbook\ndef F():\n    agent.state.items.append(2)\n    raise ValueError";
    coded(code, "- $items = [1]\n- F()\n  - On failure, continue\n- Say $items").run(0).prints("[1,2]\n");
    coded("@playbook\ndef F(): return 2 ** 70", "- F()").run(1).notes("64 bits");
    coded("@playbook\nasync def F(): return Main()", "- F()").run(1).notes("missing its `await`");
}

#[test]
fn a_placeholder_that_is_python_is_evaluated_by_it() {
    let program = "# A\n```python\nimport math\nRATE = 2\n@playbook\ndef Unused(): pass\n```\n## Main($name = \"ada lovelace\")\ncli_entry: true\n\
                   - $n = 9\n- Say \"{math.sqrt($n):.1f} {RATE} {$name.title()} {self.klass} {self.state.n} {agent.name} {other.x}\"\n- Say \"{math.sqrt(-1)}\"";
    Test::new()
        .file("main.md", program)
        .run(1)
        .prints("3.0 2 Ada Lovelace A 9 {agent.name} {other.x}\n")
        .notes("main.md:12:3");
    let code =
        "{$x[:1]} {$n ** 2} {'big' if $n > 3 else 'small'} {$x.replace('a', '$n').title()} {[c * 2 for c in $x]}";
    let text = "{a: $n} {call $x now} {$n +} {$5}";
    Test::steps(&format!("- $x = \"ab\"\n- $n = 4\n- Say \"{code}\"\n- Say \"{text}\""))
        .run(0)
        .prints("a 16 big $Nb [\"aa\",\"bb\"]\n{a: 4} {call ab now} {4 +} {$5}\n");
}
