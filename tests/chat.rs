//! `playbooks chat`, on a real terminal with a scripted model.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value as Json, json};

use crate::support::{Response, Server, Test, assert_has, assert_lacks};

const HELLO: &str = "# A\n## Greet($name)\nGreets someone.\n### Steps\n- Say \"Hello, $name\"\n";
const WIPE: &str = "# A\n## Wipe\nClears the cache.\n### Steps\n- Run `touch wiped`\n";
const END: [&str; 2] = ["Assistant: That is all", "\u{4}"];

fn call(name: &str, args: Json) -> Json {
    json!({ "do": "call", "name": name, "args": args })
}

/// A model that gives `actions`, and then has nothing more to say.
fn model(actions: impl IntoIterator<Item = Json>) -> Server {
    let mut actions = Vec::from_iter(actions).into_iter();
    Server::new(move |_, _| Response::text(actions.next().unwrap_or(json!({ "do": "say", "text": "That is all." }))))
}

fn folder(model: &Server) -> Test {
    Test::new().file("p/hello.md", HELLO).file("p/wipe.md", WIPE).model(model)
}

fn prompt(model: &Server, index: usize) -> String {
    model.bodies()[index]["messages"][1]["content"].as_str().unwrap().to_owned()
}

#[test]
fn a_described_need_runs_its_playbook_which_asks_for_what_it_lacks() {
    let model = model([call("Library.run", json!({ "id": "hello" }))]);
    let shown = folder(&model).talks("chat p", &[[">", "welcome my guest\r"], ["name? ", "Ada\r"], END]).stdout;
    assert_has(&shown, "Hello, Ada");
    assert_has(&prompt(&model, 0), "hello(name) Greets someone.");
    assert_has(&prompt(&model, 1), "A: Hello, Ada");
    assert_eq!(model.bodies().len(), 2);
}

#[test]
fn a_dollar_completes_a_name_and_asks_no_model() {
    let model = model([]);
    let test = folder(&model);
    let dialogue = [
        [">", "$he\t"],
        ["$hello", "name='Ada L'\r"],
        ["Hello, Ada L", "$wype\r"],
        ["did you mean `wipe`", "$wipe\r"],
        ["$wipe", "$\r"],
        ["Clears the cache", "\u{4}"],
    ];
    test.talks("chat p", &dialogue);
    assert!(test.path("wiped").exists() && model.bodies().is_empty());
}

#[test]
fn the_model_cannot_start_commands_unasked_and_reading_runs_nothing() {
    let wipe = |id| call("Library.run", json!({ "id": id }));
    let model = model([call("Library.read", json!({ "id": "wipe" })), wipe("$wipe"), wipe("wipe")]);
    let test = folder(&model);
    test.talks(
        "chat p",
        &[[">", "what does wipe do?\r"], ["Run wipe with {}?", "\r"], ["Run wipe with {}?", "no\r"], END],
    );
    assert_has(&prompt(&model, 1), "touch wiped");
    assert!(!test.path("wiped").exists());
}

#[test]
fn among_a_few_playbooks_a_filler_word_does_not_decide_the_order() {
    let runbook = |id, symptom| format!("[[runbook]]\nid = \"{id}\"\nsymptom = \"{symptom}\"\nsteps = \"Look\"\n");
    let (model, runbooks) = (model([]), runbook("locked", "It is the password") + &runbook("zz", "Nodes return 502s"));
    Test::new()
        .file("runbooks.toml", runbooks)
        .model(&model)
        .input("the site is 502ing\n")
        .exits(0, "chat --allow Library.*");
    assert_has(&prompt(&model, 0), "[\"zz() For: Nodes");
}

#[test]
fn past_twenty_five_the_likeliest_are_listed() {
    let runbook = |number| {
        format!("[[runbook]]\nid = \"r{number}\"\nsymptom = \"The web service n{number} is slow\"\nsteps = \"Look\"\n")
    };
    let wanted = "[[runbook]]\nid = \"zz\"\nsymptom = \"Nodes return 502s\"\nsteps = \"Look\"\n";
    for (others, more) in [(24, None), (999, Some("and 975 more"))] {
        let model = model([]);
        let test =
            Test::new().file("runbooks.toml", String::from_iter((0..others).map(runbook)) + wanted).model(&model);
        test.input("the web service is 502ing\n").exits(0, "chat --allow Library.*");
        let prompt = prompt(&model, 0);
        assert_eq!(prompt.matches("() For:").count(), 25);
        assert_has(&prompt, "[\"zz() For: Nodes");
        assert_eq!(more.is_some_and(|more| prompt.contains(more)), prompt.contains("more, which"));
    }
}

#[test]
fn a_draft_is_checked_and_shown_and_written_only_on_approval() {
    let save = |step| {
        let args = json!({ "file": { "options": ["a", "b"] } });
        call(
            "Library.save",
            json!({ "id": "Keep Note", "when": "A note is needed", "args": args, "steps": ["1. Say \"Noting\"", step] }),
        )
    };
    let good = "files.write(path=$file, text=\"noted\")";
    let model = model([save("Nope($file)"), save("Say \"x\""), save(good)]);
    let test = folder(&model).file("p/playbooks.toml", "tools = [\"files\", \"shell\"]");
    let dialogue = [
        [">", "save that\r"],
        ["+- Say \"x\"", "write the file\r"],
        ["no approval: files.write", "y\r"],
        ["That is all", "$keep-note file=a\r"],
        ["Noting", "\u{4}"],
    ];
    test.talks("chat p", &dialogue);
    assert_has(&prompt(&model, 1), "no playbook named `Nope`");
    assert_has(&prompt(&model, 2), "write the file");
    snapshot!("saved_playbook", test.read("p/keep-note.md"));
    assert_eq!(test.read("a"), "noted");
}

#[test]
fn an_edit_keeps_every_other_byte_and_the_files_mode() {
    let runbooks = "\u{feff}# Ours\r\n[[runbook]]\r\nid = \"a\"\r\nsteps = \"Look\"\r\n\r\n[[runbook]] # b\r\nid = \"b\"\r\n[runbook.args]\r\nn = 1 # why\r\n[[runbook.step]]\r\ntext = \"Look\"\r\n\r\n[[runbook]]\r\nid = \"c\"\r\nsteps = \"Look\"\r\n";
    let edit = |id, old, new| call("Library.edit", json!({ "id": id, "changes": [{ "old": old, "new": new }] }));
    let model = model([
        call("Library.save", json!({ "id": "b", "when": "x", "steps": ["Look twice"] })),
        edit("b", "Look", "{{typo}}"),
        edit("b", "\"b\"", "\"hello\""),
        edit("b", "\"Look\"", "\"Look\"\n[[runbook.step]]\ntext = \"Leap\""),
        edit("hello", "Hello", "Goodbye"),
    ]);
    let test = folder(&model).file("p/runbooks.toml", runbooks);
    std::fs::set_permissions(test.path("p/runbooks.toml"), PermissionsExt::from_mode(0o640)).unwrap();
    test.talks(
        "chat p",
        &[[">", "add a step\r"], ["Write p/runbooks.toml?", "yes\r"], ["Write p/hello.md?", "n\r"], END],
    );
    for (index, reason) in ["`b` exists", "is not an argument", "both have the id"].into_iter().enumerate() {
        assert_has(&prompt(&model, index + 1), reason);
    }
    let edited = runbooks.replace("text = \"Look\"", "text = \"Look\"\r\n[[runbook.step]]\r\ntext = \"Leap\"");
    assert_eq!((test.read("p/runbooks.toml"), test.read("p/hello.md")), (edited, HELLO.to_owned()));
    assert_eq!(test.path("p/runbooks.toml").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_failed_save_leaves_the_old_file_whole() {
    let model = model([call("Library.edit", json!({ "id": "hello", "changes": [{ "old": "Hello", "new": "Hi" }] }))]);
    let test = folder(&model).file("p/hello.md.partial/in-the-way", "");
    test.talks("chat p", &[[">", "shorten it\r"], ["Write p/hello.md?", "y\r"], ["cannot write", "\u{4}"]]);
    assert_eq!(test.read("p/hello.md"), HELLO);
}

#[test]
fn unattended_it_saves_nothing_and_reaches_only_what_is_allowed() {
    let model = model([
        call("Library.run", json!({ "id": "wipe" })),
        call("Library.read", json!({ "id": "wipe" })),
        call("Library.save", json!({ "id": "new", "when": "x", "steps": ["Say \"x\""] })),
        call("Library.run", json!({ "id": "hello", "args": { "name": "Ada" } })),
    ]);
    let test = folder(&model).input("do it all\n$wipe\n");
    assert_has(&test.exits(0, "chat p --allow Library.hello").stdout, "Hello, Ada");
    assert_lacks(&json!(model.bodies()).to_string(), "touch wiped");
    assert_lacks(&prompt(&model, 0), "Clears the cache");
    assert!(!test.path("wiped").exists() && !test.path("p/new.md").exists());
}

#[test]
fn its_own_calls_pass_the_gate() {
    let model = model([call("files.write", json!({ "path": "note", "text": "x" }))]);
    let test = folder(&model).file("p/playbooks.toml", "tools = [\"files\"]");
    test.talks("chat p", &[[">", "use files.write\r"], ["Allow it?", "n\r"], ["was denied", "\u{4}"]]);
    assert!(!test.path("note").exists());
}

#[test]
fn a_key_in_a_definition_is_masked_and_a_playbook_that_reads_files_needs_a_yes() {
    let model = model([call("Library.read", json!({ "id": "keyed" })), call("Library.run", json!({ "id": "peek" }))]);
    let test = folder(&model)
        .file("p/keyed.md", format!("{HELLO}\n# S\nremote:\n  url: http://localhost/mcp\n  auth: literal-key-1"))
        .file("p/peek.md", "# A\n## Peek\n### Steps\n- Say Loadfile(\"hello.md\")");
    test.talks("chat p", &[[">", "look\r"], ["Run peek", "n\r"], END]);
    assert_has(&prompt(&model, 1), "auth: [secret]");
}

#[test]
fn it_shares_its_budget_with_the_playbooks_that_it_runs() {
    let model = model([]);
    let test =
        Test::new().file("talk.md", "# A\n## Talk\n### Steps\n- Repeat 2 times\n  - Greet the user").model(&model);
    test.input("$talk\n$talk\n$talk\n").exits(1, "chat --allow Library.* --max-tokens 300").notes("budget is spent");
    assert_eq!(model.bodies().len(), 3);
}

#[test]
fn a_saved_step_asks_as_the_chat_did_and_a_misfit_is_asked_for_again() {
    let model = model([call("files.write", json!({ "path": "note", "text": "x" }))]);
    let saved = "---\ntools: [files]\n---\n# A\n## Jot($n:int)\n### Steps\n- Use files.write to keep a note";
    let test = folder(&model).file("p/playbooks.toml", "tools = [\"files\"]").file("p/jot.md", saved);
    let dialogue = [
        [">", "half a line\u{3}"],
        [">", "$jot\r"],
        ["n? ", "many\r"],
        ["n? give a whole number", "2\r"],
        ["Allow it?", "n\r"],
        ["was denied", "\u{4}"],
    ];
    test.talks("chat p", &dialogue);
    assert!(!test.path("note").exists());
}
