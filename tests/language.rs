//! Exact steps, values and the spellings of a file. None of this needs a model.

use playbooks::machine::Status;
use playbooks::program::{Catalog, compile};
use playbooks::syntax::Source;

use crate::support::{Simulation, assert_has, main_with};

#[track_caller]
fn says(steps: &str, expected: &[&str]) {
    Simulation::steps(steps).run().says(expected);
}

fn is_exact(step: &str) -> bool {
    let source = main_with(&format!("- $name = \"Ada\"\n- $n = 1\n- {step}\n\n## Greet\n- Say Hi"));
    let (program, _) = compile(Source::new("test.md", &source), &Catalog::new());
    program.playbooks[0].body.steps[2..].iter().all(|step| step.judgement.is_none())
}

#[test]
fn a_step_is_exact_if_all_of_it_fits_a_form() {
    for step in [
        "Say \"Hi\"",
        "say Hello World!",
        "Tell the user “Hi”.",
        "Say $name",
        "$x = Ask \"Why?\"",
        "Set $n to $n + 1",
        "Greet()",
        "Run Greet",
        "Call the greet",
        "Return",
        "Wait 2 days",
        "Exit the program",
        "If $n > 1, Say \"Big\"",
    ] {
        assert!(is_exact(step), "{step}");
    }
}

#[test]
fn a_half_match_is_prose() {
    for step in [
        "Say \"bye\" and cancel the order",
        "Say hello to the user",
        "Say Name",
        "Say $name and $n",
        "Call the customer",
        "$x = 2025-10-15",
        "$x = 555-0100",
        "$x = 15%",
        "$x = the user's name",
        "Return the parcel",
        "End the call",
        "If $name is not valid, Say \"No\"",
        "Set thermostat to 70",
    ] {
        assert!(!is_exact(step), "{step}");
    }
}

#[test]
fn expressions_follow_python() {
    for (expression, expected) in [
        ("1 + 2 * 3", "7"),
        ("7 / 2", "3.5"),
        ("-7 // 2", "-4"),
        ("-7 % 3", "2"),
        ("1 < 2 <= 2", "true"),
        ("0 or \"x\"", "x"),
        ("not [] and 2 in [1, 2.0]", "true"),
        ("{\"a\": [1, {\"b\": 5}]}.a[-1][\"b\"]", "5"),
        ("len(\"héllo\")", "5"),
        ("\"-\".join(sorted(\"b a c\".split()))", "a-b-c"),
        ("max([1, 2.5]) + min(3, 4) + sum(range(4))", "11.5"),
        ("round(2.5) + round(2.675, 2)", "4.67"),
        ("int(\"12\") + float(\"0.5\")", "12.5"),
        ("{\"a\": 1}.get(\"b\", \"none\").upper()", "NONE"),
        ("f\"{{{1 + 1}}} {2 / 3:.2f}\"", "{2} 0.67"),
    ] {
        says(&format!("- $x = {expression}\n- Say $x"), &[expected]);
    }
}

#[test]
fn a_bad_operation_fails_with_its_line() {
    for (expression, message) in [
        ("\"10\" > 5", "cannot compare the text \"10\" with the number 5"),
        ("\"5\" == 5", "cannot compare"),
        ("1 / 0", "division by zero"),
        ("9223372036854775807 + 1", "too large"),
        ("[1][1]", "there is no item 1"),
        ("{\"name\": 1}.nmae", "did you mean `name`?"),
        ("\"x\" * 100000000", "larger than 16 MiB"),
        ("range(100000000000)", "larger than 16 MiB"),
    ] {
        assert_has(&Simulation::steps(&format!("- $x = {expression}")).run().fails(message).error, "test.md:6:3");
    }
}

#[test]
fn markdown_leaves_a_steps_text_alone() {
    says("- $a_b_c = 2\n- $b = 3\n- Say $a_b_c * $b * 2\n- If $a_b_c <$b, Say \"*less*\"", &["12", "*less*"]);
}

#[test]
fn text_is_filled_in_once() {
    Simulation::steps("- $secret = 1\n- $x = Ask \"?\"\n- Say \"$x costs $100 {not one!} {$secret + 1}\"")
        .input("{$secret} $secret")
        .run()
        .says(&["{$secret} $secret costs $100 {not one!} 2"]);
}

#[test]
fn branches_take_one_arm() {
    let steps = "- For each $n in [1, 2, 3]\n  - If $n == 1\n    - Say \"one\"\n  - Otherwise, if $n == 2\n    - Say \"two\"\n  \
                 - Else\n    - Say \"many\"\n  - Unless $n < 3, Say \"last\"";
    says(steps, &["one", "two", "many", "last"]);
}

#[test]
fn loops_repeat_break_and_continue() {
    says("- Repeat 2 times\n  - Say \"x\"", &["x", "x"]);
    says(
        "- $n = 0\n- While True\n  - $n = $n + 1\n  - If $n == 2, Continue\n  - If $n > 3, Break\n  - Say $n",
        &["1", "3"],
    );
    says("- $n = 5\n- Repeat until $n > 1\n  - Say \"never\"", &[]);
    says(
        "- For each $a in [1, 2]\n  - For each $b in [1, 2]\n    - If $b == 2, Break\n    - Say \"$a$b\"",
        &["11", "21"],
    );
    Simulation::steps("- Repeat until $word == \"stop\"\n  - $word = Ask \"Word?\"\n- Say Done")
        .input("go")
        .input("stop")
        .run()
        .says(&["Done"]);
}

#[test]
fn parameters_belong_to_the_call_and_variables_to_the_agent() {
    let steps = "- $calls = 0\n- Say Fib(10)\n- Say $calls\n\n## Fib($n:int)\n- $calls = $calls + 1\n- If $n < 2, Return $n\n\
                 - Return Fib($n - 1) + Fib($n - 2)";
    says(steps, &["55", "177"]);
}

#[test]
fn a_typed_question_is_asked_until_the_answer_fits() {
    let record =
        Simulation::steps("- $n:int = Ask \"Age?\"\n- Say $n + 1").input("old").input(" 41 ").run().says(&["42"]);
    assert_eq!(record.all("asked", "text"), ["Age?", "Please answer with a whole number. Age?"]);
}

#[test]
fn a_declared_type_is_checked_on_each_assignment() {
    Simulation::steps("- $n:int = 1\n- $n = \"two\"").run().fails("`$n` must be a whole number");
}

#[test]
fn the_end_of_input_parks_a_question() {
    Simulation::steps("- $x = Ask \"Name?\"").run().ends(Status::Parked, "input ended");
}

#[test]
fn a_timer_waits() {
    assert_eq!(
        Simulation::steps("- Wait 2 minutes\n- Say Awake").run().timed("said", "text"),
        [(120, "Awake".to_owned())]
    );
}

#[test]
fn an_if_about_a_failure_deals_with_it() {
    let pay = "\n\n## Pay\n- Fail \"no funds\"";
    says(&format!("- Pay()\n- If $error\n  - Say $error.message\n- Say Next{pay}"), &["no funds", "Next"]);
    let record = Simulation::steps(&format!("- Pay()\n- Say Next{pay}")).run().fails("no funds");
    assert!(record.all("said", "text").is_empty());
}

#[test]
fn endless_recursion_is_stopped() {
    Simulation::steps("- Main()").run().fails("nested more than 200 deep");
    Simulation::steps("- B.Ping()\n\n## Pong\npublic: true\n- B.Ping()\n\n# B\n## Ping\npublic: true\n- A.Pong()")
        .run()
        .fails("nested more than 200 deep");
}

#[test]
fn a_growing_value_is_stopped() {
    Simulation::steps("- $x = \"ab\"\n- While True\n  - $x = $x + $x").run().fails("larger than 16 MiB");
    Simulation::steps("- $x = []\n- While True\n  - $x = [$x]").run().fails("nested more than 64 deep");
}

#[test]
fn a_file_means_the_same_however_it_was_saved_or_typed() {
    let clean = "---\nallow: []\n---\n# A\n## Main\n### Trigger\n- When program starts\n### Steps\n- If 1 > 2\n  - Say \"no\"\n\
                 - Say \"it's {B.Two()}\"\n\n# B\n## Two\npublic: true\n### Steps\n- Return 2\n";
    for variant in [
        clean.to_owned(),
        format!("\u{feff}{clean}"),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("#!/usr/bin/env playbooks\n{clean}"),
        clean.replace("  - ", "\t- "),
        clean.replace("- ", "* "),
        clean.replace("- ", "1. "),
        clean.replace("- ", "-\u{a0}"),
        clean.replace("### Steps", "#### STEPS:").replace("Say", "SAY").replace("public: true", "Public: True"),
        clean.replace("\"it's {B.Two()}\"", "“it’s {B.Two()}”"),
        clean.replace("- When", "When").replace("- Say \"it", "<!-- - Say \"hidden\" -->\n- Say \"it"),
    ] {
        Simulation::new(&variant).run().says(&["it's 2"]);
    }
}

#[test]
fn with_no_trigger_the_marked_or_only_playbook_starts() {
    Simulation::new("# A\n## Only\n- Say Only").run().says(&["Only"]);
    Simulation::new("# A\n## One\n- Say One\n## Two\ncli_entry: true\n- Say Two").run().says(&["Two"]);
}

#[test]
fn a_condition_about_the_error_sees_only_the_step_before() {
    let divide = "\n\n## Divide($n)\n- Return 1 / $n";
    let run = |steps: &str| Simulation::steps(&format!("{steps}{divide}")).run();
    run("- Divide(0)\n- If $error, Say Failed\n- Divide(1)\n- If not $error, Say Fine").says(&["Failed", "Fine"]);
    run("- Divide(0)\n- If $error == null\n  - Say Fine\n- Otherwise\n  - Say Failed").says(&["Failed"]);
    run("- Divide(1)\n- If \"zero\" in $error.message, Say Failed").says(&[]);
    run("- Divide(0)\n- If not $error, Say Fine").fails("division by zero");
    run("- Divide(0)\n- If $error.message == \"other\"\n  - Say Failed\n- Otherwise\n  - Say Fine")
        .fails("division by zero");
    run("- Divide(0)\n- If $error\n  - Say Sorry\n  - If \"zero\" in $error.message, Say Zero")
        .says(&["Sorry", "Zero"]);
    run("- Divide(0)\n- If $error\n  - Divide(1)\n  - If $error, Say Again").says(&[]);
}

#[test]
fn a_variable_is_updated_without_changing_its_copies() {
    let steps = "- $n = 1\n- $n += 2\n- $a = [1]\n- $b = $a\n- $a.append($n)\n- $a[0] = 0\n- $d = {}\n- $d.x = 1\n- $d[\"y\"] = $a\n\
                 - Say [$b, $d]";
    says(steps, &[r#"[[1],{"x":1,"y":[0,3]}]"#]);
    Simulation::steps("- $a = []\n- While True\n  - $a.append(\"x\" * 100000)").run().fails("larger than 16 MiB");
}

#[test]
fn numbers_are_formatted() {
    says(
        "- $x = -1234567.891\n- Say \"{$x:,.2f} {100 * 10:,} {100 + 0:,} {1 / 8:.1%}\"",
        &["-1,234,567.89 1,000 100 12.5%"],
    );
}

#[test]
fn an_answer_that_is_used_as_a_number_is_read_as_one() {
    Simulation::steps("- $age = Ask \"Age?\"\n- If $age >= 18, Say Adult").input("20").run().says(&["Adult"]);
}
