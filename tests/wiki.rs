//! `playbooks docs`.

use crate::support::{Test, main_with};

const RUNBOOK: &str = "[[runbook]]\nid = \"Fix it\"\nsymptom = \"a | b\"\nargs.n = { default = 2, range = [1, 3] }\n[[runbook.step]]\ntext = \"Look\\n```\\n<b>\"";

fn library() -> Test {
    let steps = "- For each $n in [1, 2]\n  - If $n > 1\n    - Say \"<b>]\"\n      - Needs approval\n  - Otherwise\n    - Return\n- Run `make`\n  - On failure, go back to step 1";
    Test::new()
        .file("team/shop.md", main_with(steps))
        .file("team/ops/runspec_runbooks.toml", RUNBOOK)
        .file("team/ops/playbooks.toml", "tools = [\"files\"]")
}

fn pages(test: &Test) -> String {
    ["README.md", "agents.md", "playbooks/shop.md", "playbooks/fix-it.md"]
        .map(|page| test.read(&format!("team/wiki/{page}")))
        .join("\n")
}

#[test]
fn the_same_playbooks_give_the_same_pages_from_anywhere() {
    let test = library();
    test.exits(0, "docs team --out team/wiki");
    let first = pages(&test);
    assert!(test.command("docs . --out wiki").current_dir(test.path("team")).output().unwrap().status.success());
    assert_eq!(pages(&test), first);
    snapshot!("wiki", first);
}

#[test]
fn only_its_own_pages_are_replaced_or_deleted() {
    let test = library().file("out/playbooks/mine.md", "Mine").file("README.md", "Mine");
    test.exits(2, "docs team --out .").notes("was not written by this command");
    test.exits(0, "docs team --out out");
    test.exits(0, "docs team/ops --out out");
    assert_eq!(["mine", "shop"].map(|page| test.path(&format!("out/playbooks/{page}.md")).exists()), [true, false]);
}

#[test]
fn two_playbooks_with_one_id_are_an_error_that_names_both_files() {
    let test = library().file("team/fix-it.md", main_with("- Say Hi"));
    test.exits(2, "docs team --out out")
        .notes("team/fix-it.md:2 and team/ops/runspec_runbooks.toml:2 both have the id `fix-it`");
}

#[test]
fn parallel_branches_fan_out_and_join() {
    let test = Test::steps("- In parallel\n  - Say \"a\"\n  - Say \"b\"\n- Say \"c\"");
    test.exits(0, "docs . --out wiki");
    let edges = "  s0 --> s1\n  s0 --> s2\n  s1 --> s3\n  s2 --> s3\n";
    crate::support::assert_has(&test.read("wiki/playbooks/main.md"), edges);
}
