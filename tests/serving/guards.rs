//! What the server refuses.

use serde_json::{Value as Json, json};

use super::job;
use crate::support::{Response, Server, Service, Test, assert_has};

const STEPS: &str = "### Steps\n- Return";

#[test]
fn every_route_needs_the_token_but_the_webhooks_and_health() {
    let test = job(STEPS);
    let service = Service::of(&test);
    let (document, mut open) = (service.get("/openapi.json"), Vec::new());
    for (path, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            let (status, _) = service.send(&method.to_uppercase(), path, &[("authorization", "Bearer wrong")], "");
            open.extend((status != 401).then_some(path));
        }
    }
    open.sort();
    assert_eq!(open, ["/health", "/webhook/github", "/webhook/playbooks/{secret}"]);
}

#[test]
fn with_no_token_set_one_is_made_and_printed_as_a_link() {
    let test = job(STEPS);
    let service = Service::start(test.command("serve . --port 0"));
    let token = service.banner.split_once("#token=").unwrap().1;
    assert!(service.url.starts_with("http://127.0.0.1:"));
    assert_eq!(service.send("GET", "/v1/runs", &[], "").0, 401);
    assert_eq!(service.send("GET", "/v1/runs", &[("authorization", &format!("Bearer {token}"))], "").0, 200);
    test.exits(2, "serve . --port 0").notes("another process is serving");
}

#[test]
fn other_sites_large_bodies_and_ids_that_leave_the_folder_are_refused() {
    let test =
        Test::new().file("in/job.md", format!("# A\n## Job\n{STEPS}")).file("out.md", format!("# A\n## Out\n{STEPS}"));
    let service = Service::with(&test, "in");
    for header in [("host", "other.example"), ("origin", "http://other.example"), ("origin", "null")] {
        assert_eq!(service.send("POST", "/v1/playbooks/job/run", &[header], "").0, 403);
    }
    service.expect(413, "POST /v1/check", json!({ "source": "x".repeat(5 << 20) }));
    service.expect(404, "DELETE /v1/playbooks/..%2Fout", Json::Null);
    let made = service.expect(201, "POST /v1/playbooks", json!({ "name": "../out", "prompt": "Rest" }));
    assert_eq!(made["file"], "out.md");
    assert_has(&test.read("out.md"), "## Out");
}

#[test]
fn a_step_does_not_get_the_token() {
    let test = job("### Steps\n- $seen = Run `env`\n- Return $seen");
    let service = Service::of(&test);
    assert!(
        !service.reaches(&service.run("job", Json::Null), "done")["result"].to_string().contains("PLAYBOOKS_TOKEN")
    );
}

#[test]
fn a_tool_that_changes_things_waits_for_approval_of_its_exact_arguments() {
    let call = json!({ "step1": { "do": "call", "name": "files.write", "args": { "path": "a", "text": "x" } } });
    let model = Server::scripted([call, json!({ "step1": { "do": "done" } })].map(Response::text));
    let test = Test::new()
        .file("job.md", "---\ntools: [files]\n---\n# A\n## Job\n### Steps\n- Keep a note of the day")
        .file("playbooks.toml", "tools = [\"files\"]")
        .model(&model);
    let service = Service::of(&test);
    let run = service.run("job", Json::Null);
    assert_eq!(service.reaches(&run, "parked")["question"]["arguments"], json!({ "path": "a", "text": "x" }));
    service.steer(202, &run, "approve", json!({ "approve": true, "changes": { "path": "b" } }));
    service.reaches(&run, "done");
    assert_eq!((test.path("a").exists(), test.read("b")), (false, "x".to_owned()));
}
