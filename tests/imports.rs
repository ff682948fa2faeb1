//! `!import`.

use crate::support::Test;

#[test]
fn an_import_is_put_in_place_at_its_indentation() {
    let test = Test::steps("- If 1 > 2\n  !import parts/a.md\n!import parts/a.md\n- Say Last")
        .file("parts/a.md", "\u{feff}- Say First\r\n!import b.md\r\n")
        .file("parts/b.md", "---\ntitle: b\n---\n- Say Second");
    test.run(0).prints("First\nSecond\nLast\n");
    let events = test.exits(0, "run main.md --json").events();
    let lines: Vec<_> = events
        .iter()
        .filter(|event| event["type"] == "step_started")
        .filter_map(|event| event["line"].as_u64())
        .collect();
    assert_eq!(lines, [6, 1, 4, 9]);
}

#[test]
fn an_error_points_into_the_file_that_has_it() {
    let test = Test::steps("- Helper()\n!import more.md").file("more.md", "## Helper\n- Fail \"here\"");
    snapshot!("diagnostics-imports", test.exits(1, "run main.md --no-store").stderr);
}

#[test]
fn a_missing_circular_deep_or_huge_import_is_refused() {
    Test::steps("!import gone.md").run(2).notes("`gone.md` does not exist").notes("main.md:6:1");
    Test::steps("!import a/b.md")
        .file("a/b.md", "!import ../main.md")
        .run(2)
        .notes("main.md → a/b.md → main.md")
        .notes("a/b.md:1:1");
    let chain = |length: u32, copies: usize| {
        let link = |test: Test, n: u32| test.file(&format!("{n}.md"), format!("!import {}.md\n", n + 1).repeat(copies));
        (0..length).fold(Test::steps("!import 0.md"), link).file(&format!("{length}.md"), "- Return")
    };
    chain(20, 1).run(2).notes("nested more than 16 deep");
    chain(12, 10).run(2).notes("or 10000 imports");
}

#[test]
fn several_files_make_one_program() {
    let test =
        Test::steps("- B.Go()").file("b.md", "---\ntitle: B\n---\n# B\n## Go\npublic: true\n- Say Hi\n- Fail \"no\"");
    test.exits(1, "run main.md b.md").prints("Hi\n").notes("b.md:8:3");
    test.exits(0, "check --together main.md b.md").notes("1 program: 0 errors");
}
