//! Each diagnostic, as its reader sees it.

use playbooks::program::{Catalog, compile};
use playbooks::syntax::Source;

use crate::support::{assert_has, main_with};

fn diagnose(text: &str) -> String {
    let (program, diagnostics) = compile(Source::new("test.md", text), &Catalog::new());
    let shown: Vec<String> =
        diagnostics.iter().map(|diagnostic| diagnostic.render(Some(&program.source), false)).collect();
    shown.join("\n\n")
}

#[test]
fn names() {
    let steps = "- $order = 1\n- Gret()\n- Run Gret\n- Billing.Refund($order)\n- Biling.Pay()\n- Greet($ordr)\n- Greet(1, 2)\n\
                 - Greet(nmae=1)\n- Say $oder\n\n## Greet($name)\n- Say Hi\n## greet\n- Say Hi\n\n# Billing\n## Refund($id)\n- Return\n\
                 # The Billing Agent";
    snapshot!("diagnostics-names", diagnose(&main_with(steps)));
}

#[test]
fn blocks() {
    snapshot!(
        "diagnostics-blocks",
        diagnose(&main_with(
            "- $n:int = 1\n- Otherwise\n  - Break\n- If $n > 1\n- $n:str = \"a\"\n- Say len(1, 2)\n- $error = 1\n- Say \"{$n:>5}\"\n- For each $k, $v in $n\n  - Return\n- Wait for the user for 30 seconds"
        ))
    );
}

#[test]
fn outline() {
    let text = "## Orphan\n# A\n### Steps\n## One($a, $a)\npubic: true\n### Stpes\n- Say Hi\n## Two($a:integer)\npublic: maybe\n\
                ### Trigger\n- On schedule `0 8 * * *`\n### Steps\n##Three\n## Empty\n";
    snapshot!("diagnostics-outline", diagnose(text));
}

#[test]
fn remotes() {
    let text = "---\nallow: 3\n---\n# A\nremote:\n  urll: x\n# B\nremote:\n  transport: sse\n  url: http://x\n# C\nremote:\n  url: [\n\
                # D\nremote:\n  command: x\n## Own\n- Return\n# E\nremote:\n  type: mcp\n";
    snapshot!("diagnostics-remotes", diagnose(text));
}

#[test]
fn unsupported() {
    let steps = "- Run `make` and report\n- Needs approval\n- Notify \"done\" via slack";
    snapshot!("diagnostics-unsupported", diagnose(&main_with(steps)));
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested: Vec<String> = (0..400).map(|depth| format!("{}- If True", "  ".repeat(depth))).collect();
    for (steps, message) in [
        (nested.join("\n"), "steps are nested more than 32 deep"),
        (format!("- $x = {}1{}", "(".repeat(5_000), ")".repeat(5_000)), "brackets are nested more than 32 deep"),
        (format!("- {}Return", "If True, ".repeat(500)), "nests too many conditions"),
        (format!("- Say {}", "a".repeat(70_000)), "longer than 64 KiB"),
    ] {
        assert_has(&diagnose(&main_with(&steps)), message);
    }
}

#[test]
fn parties() {
    let steps = "- CreateAgent(\"Gest\")\n\n## Talk\nmeeting: true\nrequired_attendees: [Gest, Guest, Ada]\n- Return\n\
                 ## Plain\noptional_attendees: Guest\n- Return\n# Guest\n# Ada:Human\n## Own\n- Return";
    snapshot!("diagnostics-parties", diagnose(&main_with(steps)));
}

#[test]
fn forks() {
    let steps = "- $n = 0\n- In parallel\n  - $a = 1\n  - $a = 2\n  - Return\n- For each $x in [1], in parallel\n  - $n += $x\n  - Break\n\
                 - @Codr fix it\n\n# Coder\nmodel: the red one";
    snapshot!("diagnostics-forks", diagnose(&main_with(steps)));
}
