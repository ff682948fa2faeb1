//! The store itself: its versions, its faults and its secrets.

use std::process::Child;

use rusqlite::Connection;
use serde_json::json;

use crate::support::{Response, Server, Service, Test, assert_lacks, path, read};

const STORE: &str = ".store/playbooks.db";

fn parked() -> Test {
    let test = Test::steps("- $x = Ask \"?\"\n- Say $x");
    test.run(3);
    test
}

/// `tests/stores/README.md` says how these were made.
fn earlier(version: u32) -> Test {
    Test::new().file(STORE, std::fs::read(path(&format!("tests/stores/v{version}.db"))).unwrap())
}

#[test]
fn the_runs_of_each_earlier_version_go_on() {
    for version in [1, 2] {
        let test = earlier(version);
        let mut runs = test.exits(0, "runs --json").events();
        runs.retain(|run| run["status"] != "waiting");
        let statuses: Vec<_> = runs.iter().map(|run| run["status"].as_str().unwrap()).collect();
        assert_eq!(statuses, ["crashed", "parked"]);
        for (run, option) in runs.iter().zip(["tea --skip", "tea"]) {
            let id = run["run"].as_str().unwrap();
            test.exits(0, &format!("show {id}"));
            test.exits(0, &format!("resume {id} {option}")).prints("[2,4]\n").notes("2 tea");
        }
    }
}

#[test]
fn what_an_earlier_server_kept_goes_on() {
    let hook = Server::new(|_, _| Response::json(200, json!({})));
    let settings = format!("notify.webhook.url = \"{}\"", hook.url);
    let test = earlier(2).file("served.md", read("tests/stores/served.md")).file("playbooks.toml", settings);
    let folder = test.path("").canonicalize().unwrap();
    for (table, column) in [("folders", "path"), ("setups", "origin")] {
        let moved = format!("UPDATE {table} SET {column} = replace({column}, '/tmp/playbooks-fixture/served', ?)");
        Connection::open(test.path(STORE)).unwrap().execute(&moved, [folder.to_str()]).unwrap();
    }
    let service = Service::of(&test);
    let run = service.get("/v1/runs")[0]["id"].as_str().unwrap().to_owned();
    service.event("paid", json!({ "id": 7, "by": "card" }));
    service.until(&format!("/v1/runs/{run}"), |run| run["notifications"][1]["status"] == "sent");
    assert_eq!(Vec::from_iter(hook.bodies().iter().map(|body| &body["data"]["text"])), ["ordered 7", "paid by card"]);
}

#[test]
fn a_newer_or_damaged_store_is_refused_and_left_alone() {
    let newer = parked();
    Connection::open(newer.path(STORE)).unwrap().pragma_update(None, "user_version", 99).unwrap();
    for (test, message) in [(newer, "has version 99"), (parked().file(STORE, "rubbish ".repeat(900)), "is damaged")] {
        let before = std::fs::read(test.path(STORE)).unwrap();
        for line in ["run main.md", "runs", "resume last x", "prune"] {
            test.exits(2, line).notes(message);
        }
        assert_eq!(std::fs::read(test.path(STORE)).unwrap(), before);
    }
}

#[test]
fn a_write_that_fails_stops_the_run_before_its_next_action() {
    let test = Test::steps("- $x = Ask \"?\"\n- Run `echo $x >> log`");
    test.run(3);
    let store = Connection::open(test.path(STORE)).unwrap();
    store
        .execute_batch("CREATE TRIGGER refuse BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'no room'); END")
        .unwrap();
    test.exits(1, "resume last one").notes("no room");
    store.execute_batch("DROP TRIGGER refuse").unwrap();
    test.exits(0, "resume last two");
    assert_eq!(test.read("log"), "two\n");
}

#[test]
fn many_processes_make_and_share_one_store() {
    let test = Test::steps("- Repeat 20 times, Run `true`\n- $memory = put($memory, $run.id, 1)\n- Say len($memory)");
    let children: Vec<Child> = (0..8).map(|_| test.command("run main.md").spawn().unwrap()).collect();
    children.into_iter().for_each(|child| assert!(child.wait_with_output().unwrap().status.success()));
    test.run(0).prints("9\n");
}

#[test]
fn a_secret_is_in_no_byte_of_the_store_and_comes_back_on_resuming() {
    const SECRET: &str = "hunter2-hunter2";
    let test = Test::steps("- $key = Ask \"Key?\"\n- $memory.key = $key\n- $x = Ask \"?\"\n- Run `echo $key > sent`");
    let test = test.env("SHOP_TOKEN", SECRET).input(SECRET);
    test.run(3);
    for entry in walkdir::WalkDir::new(test.path(".store")).into_iter().flatten().filter(|entry| entry.path().is_file())
    {
        assert_lacks(&String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()), SECRET);
    }
    assert_lacks(&test.exits(0, "show last").stdout, SECRET);
    let test = test.env("SHOP_TOKEN", "another-value");
    test.exits(2, "resume last x").notes("`SHOP_TOKEN`");
    let test = test.env("SHOP_TOKEN", SECRET);
    test.exits(0, "resume last x");
    assert_eq!(test.read("sent").trim(), SECRET);
}

#[test]
fn a_password_that_is_a_word_of_the_format_does_no_harm() {
    let test = Test::steps("- $x = Ask \"?\"\n- Say $x").env("PGPASSWORD", "playbooks");
    test.run(3);
    test.exits(0, "resume last hi").prints("hi\n");
    test.exits(0, "show last");
}
