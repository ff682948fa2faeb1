//! The files stay the truth, whether they are changed through the API or on disk.

use serde_json::{Value as Json, json};

use super::{job, length};
use crate::support::{Response, Server, Service, Test, assert_has};

#[test]
fn a_prompt_with_a_schedule_becomes_a_file_in_which_its_text_stays_text() {
    let model = Server::scripted([Response::text(json!({ "step1": { "do": "return", "value": "Sunny" } }))]);
    let test = Test::new().model(&model);
    let service = Service::of(&test);
    let prompt = "Sum up the day.\n\n### Steps\n- Run `touch made`\npublic: true <!--";
    let new = json!({ "name": "Daily note", "prompt": prompt, "schedule": "0 14 * * *", "notify_on": "failure" });
    let made = service.expect(201, "POST /v1/playbooks", new.clone());
    assert_eq!(
        [&made["id"], &made["prompt"], &made["schedule"], &made["trigger_type"]],
        ["daily-note", prompt, "0 14 * * *", "cron"]
    );
    assert!(made["next_runs"][0].as_str().unwrap().ends_with("T14:00:00Z"));
    snapshot!("served-prompt", test.read("daily-note.md"));
    assert_eq!(service.reaches(&service.run("daily-note", Json::Null), "done")["result"], "Sunny");
    assert!(!test.path("made").exists());
    assert_eq!(service.expect(201, "POST /v1/playbooks", new)["name"], "Daily note 2");
    service.expect(204, "DELETE /v1/playbooks/daily-note", Json::Null);
    service.expect(404, "GET /v1/playbooks/daily-note", Json::Null);
    assert!(!test.path("daily-note.md").exists());
}

#[test]
fn a_change_keeps_every_other_line_and_the_id_and_is_whole_or_nothing() {
    let text = "\u{feff}# Worker\r\n<!-- mine -->\r\n## Job\r\nDoes it.\r\n### Triggers\r\n* Every day at 9am\r\n### Steps\r\n1. Say Hi\r\n";
    let test = Test::new().file("job.md", text).file("other.md", "# Worker\n## Other\n### Steps\n- Return");
    let service = Service::of(&test);
    let patch = |status, body| service.expect(status, "PATCH /v1/playbooks/job", body);
    patch(422, json!({ "name": "Task", "schedule": "99 * * * *" }));
    patch(422, json!({ "source": "# Worker\n## Job\n### Steps\n- Nope()" }));
    patch(409, json!({ "name": "other" }));
    patch(409, json!({ "name": "Task", "etag": "stale" }));
    assert_eq!(test.read("job.md"), text);
    let changed = patch(200, json!({ "name": "Task", "schedule": "Every hour", "enabled": false }));
    assert_eq!((&changed["id"], &changed["name"], length(&changed["next_runs"])), (&json!("job"), &json!("Task"), 0));
    assert_eq!(
        test.read("job.md"),
        text.replace("## Job", "## Task\r\nenabled: false").replace("* Every day at 9am", "* Every hour")
    );
    assert_eq!(length(&service.get("/v1/playbooks/job/versions")), 2);
}

#[test]
fn an_archived_playbook_starts_nothing_and_comes_back_disabled_under_a_free_name() {
    let test = job("### Triggers\n- On event git push\n### Steps\n- Return");
    let service = Service::of(&test);
    service.expect(200, "POST /v1/playbooks/job/archive", Json::Null);
    service.expect(409, "PATCH /v1/playbooks/job", json!({ "enabled": true }));
    service.expect(409, "POST /v1/playbooks/job/run", Json::Null);
    assert_eq!(service.expect(201, "POST /v1/playbooks", json!({ "name": "Job", "prompt": "Rest" }))["name"], "Job");
    assert_eq!(service.expect(200, "POST /v1/playbooks/job/restore", Json::Null)["name"], "Job 2");
    assert_eq!(length(&service.event("push", json!({}))["started"]), 0);
    service.reaches(&service.run("job", Json::Null), "done");
    service.expect(200, "PATCH /v1/playbooks/job", json!({ "enabled": true }));
    assert_eq!(length(&service.event("push", json!({}))["started"]), 1);
}

#[test]
fn a_broken_edit_on_disk_keeps_the_last_sound_version_even_across_a_restart() {
    let test = job("### Steps\n- Return 1");
    let service = Service::of(&test);
    let write =
        |step: &str| std::fs::write(test.path("job.md"), format!("# Worker\n## Job\n### Steps\n- {step}\n")).unwrap();
    write("Return 22");
    service.until("/v1/playbooks/job", |job| job["steps"][0]["text"] == "Return 22");
    write("Nope()");
    assert_has(&service.until("/v1/playbooks/job", |job| job["error"].is_string())["error"].to_string(), "job.md:4");
    drop(service);
    let service = Service::of(&test);
    assert_eq!(service.reaches(&service.run("job", Json::Null), "done")["result"], 22);
}

#[test]
fn text_is_checked_without_being_saved() {
    let test = Test::new();
    let source = "# A\n## B\n### Steps\n- Wait for it\n  - Wake on git push\n- Nope()";
    let found = Service::of(&test).expect(200, "POST /v1/check", json!({ "source": source }));
    assert_has(&found[0]["message"].to_string(), "would reach every run");
    assert_eq!((&found[1]["line"], &found[1]["is_error"]), (&json!(6), &json!(true)));
}

#[test]
fn a_playbook_keeps_its_id_and_webhook_when_it_gets_a_neighbour_or_is_copied() {
    let hooked = "### Triggers\n- When the webhook is called\n### Steps\n- Return\n";
    let named = format!("# Worker\n## Named\nid: named\n{hooked}");
    let test = job(hooked).file("original.md", &named);
    let hooks = |service: &Service| {
        ["job", "named"]
            .map(|id| service.get(&format!("/v1/playbooks/{id}")))
            .map(|own| json!([own["name"], own["file"], own["webhook_path"]]))
    };
    let before = hooks(&Service::of(&test));
    let test = test.file("job.md", format!("# Worker\n## New\n{hooked}## Job\n{hooked}")).file("copy.md", named);
    assert_eq!(hooks(&Service::of(&test)), before);
}

#[test]
fn a_new_schedule_replaces_only_the_one_that_is_shown() {
    let test = job("### Triggers\n- Every day at 9am\n- Every Friday at 5pm\n### Steps\n- Return");
    let changed = Service::of(&test).expect(200, "PATCH /v1/playbooks/job", json!({ "schedule": "Every hour" }));
    assert_eq!(changed["triggers"], json!(["Every hour", "Every Friday at 5pm"]));
}
