//! What starts a run, and what does not.

use serde_json::{Value as Json, json};

use super::{job, length};
use crate::support::{Response, Server, Service, assert_has};

const HOOKED: &str = "### Triggers\n- When the webhook is called\n### Steps\n- Return $event";
const AWAITING: &str = "one_run_per: event.n\n### Triggers\n- On event git opened\n### Steps\n\
    - $merge = Wait for the merge\n  - Check every day\n  - Pass on git merged where n is $event.n\n- Return $merge.by";

fn hook(service: &Service) -> String {
    service.get("/v1/playbooks/job")["webhook_path"].as_str().unwrap().to_owned()
}

#[test]
fn a_webhook_needs_no_token_gives_its_body_as_the_event_and_runs_once_if_redelivered() {
    let test = job(HOOKED);
    let service = Service::of(&test);
    let deliver =
        |path: &str| service.send("POST", path, &[("authorization", ""), ("idempotency-key", "k")], "{\"a\":[1]}");
    let (status, first) = deliver(&hook(&service));
    assert_eq!((status, deliver(&hook(&service)).1), (202, first.clone()));
    assert_eq!(deliver("/webhook/playbooks/guess").0, 404);
    let run = &serde_json::from_str::<Json>(&first).unwrap()["started"][0];
    assert_eq!(service.reaches(run, "done")["result"], json!({ "a": [1] }));
    assert_eq!(length(&service.get("/v1/playbooks/job/runs")), 1);
}

#[test]
fn what_was_accepted_before_a_kill_is_run_after_it_and_waits_go_on() {
    let test = job(HOOKED).file("pull.md", format!("# Worker\n## Pull\n{AWAITING}"));
    let service = Service::of(&test);
    let (waiting, path) = (service.event("opened", json!({ "n": 1 }))["started"][0].clone(), hook(&service));
    service.reaches(&waiting, "waiting");
    let runs =
        Vec::from_iter((0..20).map(|n| service.expect(202, &format!("POST {path}"), json!([n]))["started"][0].clone()));
    drop(service);
    let service = Service::of(&test);
    assert_eq!(hook(&service), path);
    for (n, run) in runs.iter().enumerate() {
        assert_eq!(service.reaches(run, "done")["result"], json!([n]));
    }
    assert_eq!(service.event("merged", json!({ "n": 1, "by": "me" }))["woke"], 1);
    assert_eq!(service.reaches(&waiting, "done")["result"], "me");
}

#[test]
fn repeats_fold_into_the_open_run_and_an_event_wakes_only_its_own() {
    let test = job(AWAITING);
    let service = Service::of(&test);
    let [one, two] = [1, 2].map(|n| service.event("opened", json!({ "n": n }))["started"][0].clone());
    assert_eq!(service.event("opened", json!({ "n": 1 }))["folded"], json!([one]));
    service.event("merged", json!({ "n": 1, "by": "me" }));
    service.reaches(&one, "done");
    assert_eq!(service.reaches(&two, "waiting")["wait"]["signals"], json!(["git merged where n is 2"]));
    assert_eq!(length(&service.event("opened", json!({ "n": 1 }))["started"]), 1);
}

#[test]
fn each_free_standing_mention_gets_a_run_as_that_agent() {
    let test = job(
        "performs_as: event.body\n### Triggers\n- On event git comment\n### Steps\n- Return $performer\n# Ann\nknown_as: ann-bot\n# Bob\n# Cal",
    );
    let service = Service::of(&test);
    let outcome = service.event("comment", json!({ "body": "@ann-bot, @BOB: mail x@cal or see @cal/team" }));
    assert_eq!(length(&outcome["started"]), 2);
    assert_eq!([0, 1].map(|n| service.reaches(&outcome["started"][n], "done")["result"].clone()), ["Ann", "Bob"]);
    assert_has(&service.event("comment", json!({ "body": "hi" }))["notes"].to_string(), "names none of its agents");
}

#[test]
fn prose_triggers_are_judged_in_one_request_and_no_verdict_starts_nothing() {
    let verdict = |is_draft| json!({ "happened": "a merge", "a change is merged": true, "it is a draft": is_draft, "code lands": true });
    let model = Server::scripted([verdict(false), verdict(true)].map(Response::text));
    let test = job("### Triggers\n- When a change is merged\n  - Unless it is a draft\n### Steps\n- Return 1")
        .file("other.md", "# Worker\n## Other\n### Triggers\n- When code lands\n### Steps\n- Return 2")
        .model(&model);
    let service = Service::of(&test);
    assert_eq!([0; 2].map(|_| length(&service.event("merged", json!({}))["started"])), [2, 1]);
    let unjudged = service.event("merged", json!({}));
    assert_has(&unjudged["notes"].to_string(), "there was no verdict");
    // The ends of those runs were events too, and no model was asked about them.
    service.until("/v1/runs?status=done", |runs| length(runs) == 3);
    service.until("/metrics", |text| text.as_str().unwrap().contains("events_unsorted 0"));
    assert_eq!((length(&unjudged["started"]), model.bodies().len()), (0, 3));
}

#[test]
fn an_objective_or_a_reason_to_abandon_ends_a_run_where_it_is() {
    let model = Server::new(|_, body| {
        let has = |word| body["messages"][1]["content"].as_str().unwrap().contains(word);
        Response::text(json!({ "It is fixed.": has("\"fixed\""), "It is dropped.": has("\"dropped\"") }))
    });
    let test = job(&format!("objective: It is fixed.\nabandon_if: It is dropped.\n{AWAITING}")).model(&model);
    let service = Service::of(&test);
    for (n, kind, status) in [(1, "fixed", "done"), (2, "dropped", "cancelled")] {
        let run = service.event("opened", json!({ "n": n }))["started"][0].clone();
        service.reaches(&run, "waiting");
        assert_eq!(service.event(kind, json!({ "n": n }))["ended"], json!([run]));
        assert_has(&service.reaches(&run, status)["reason"].to_string(), kind);
    }
}

#[test]
fn a_schedule_fires_and_its_runs_do_not_overlap() {
    let test = job("### Triggers\n- Every second\n### Steps\n- $x = Ask \"?\"")
        .file("clock.md", "# Worker\n## Clock\n### Triggers\n- Every second\n### Steps\n- Return");
    let service = Service::of(&test);
    service.until("/v1/playbooks/clock/runs", |runs| length(runs) >= 3);
    let runs = service.get("/v1/playbooks/job/runs");
    assert_eq!((length(&runs), &runs[0]["cause"], &runs[0]["status"]), (1, &json!("schedule"), &json!("parked")));
}

/// The secret, the body and the signature are those that GitHub's docs give for testing.
#[test]
fn a_delivery_from_github_needs_its_signature() {
    let secret = "It's a Secret to Everybody";
    let test = job("### Triggers\n- On event github issues where action is opened\n### Steps\n- Return")
        .env("GITHUB_WEBHOOK_SECRET", secret);
    let service = Service::of(&test);
    let deliver = |signature: &str, body| {
        let headers = [
            ("x-hub-signature-256", signature),
            ("x-github-event", "issues"),
            ("x-github-delivery", "1"),
            ("authorization", ""),
        ];
        service.send("POST", "/webhook/github", &headers, body)
    };
    let (documented, body) =
        ("sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17", "{\"action\":\"opened\"}");
    assert_has(&deliver(documented, "Hello, World!").1, "content type");
    assert_eq!(deliver(documented, body).0, 401);
    let signature = playbooks::adapters::notify::signature(secret, body.as_bytes());
    assert_eq!([0; 2].map(|_| deliver(&signature, body).1.contains("\"duplicate\":true")), [false, true]);
    assert_eq!(service.until("/v1/runs?status=done", |runs| length(runs) == 1)[0]["cause"], "github issues");
}

#[test]
fn runs_past_the_bound_queue() {
    let test = job("### Steps\n- Run `cat >/dev/null <gate`");
    assert!(std::process::Command::new("mkfifo").arg(test.path("gate")).status().unwrap().success());
    let service = Service::with(&test, ". --max-runs 1");
    let [first, second] = [0; 2].map(|_| service.run("job", Json::Null));
    service.until(&format!("/v1/runs/{}", first.as_str().unwrap()), |run| length(&run["timeline"]) > 0);
    assert_eq!(length(&service.reaches(&second, "queued")["timeline"]), 0);
    let third = service.run("job", Json::Null);
    service.steer(202, &third, "cancel", Json::Null);
    service.reaches(&third, "cancelled");
    for run in [first, second] {
        std::fs::write(test.path("gate"), "").unwrap();
        service.reaches(&run, "done");
    }
}

#[test]
fn a_model_that_is_down_holds_up_only_what_it_must_judge_and_that_outlasts_a_restart() {
    let down = Server::new(|_, _| Response::json(503, Json::Null));
    let up = Server::scripted([Response::text(json!({ "code lands": true }))]);
    let judged =
        "---\nmodel: openai/own\n---\n# Worker\n## Judged\n### Triggers\n- When code lands\n### Steps\n- Return";
    let test = job("### Triggers\n- On event git merged\n### Steps\n- Return")
        .file("judged.md", judged)
        .env("OPENAI_BASE_URL", &down.url);
    let service = Service::of(&test);
    service.expect(202, "POST /v1/events", json!({ "source": "git", "type": "merged" }));
    service.until("/v1/playbooks/job/runs", |runs| runs[0]["status"] == "done" && !down.bodies().is_empty());
    drop(service);
    let test = test.env("OPENAI_BASE_URL", &up.url);
    let service = Service::of(&test);
    let events = service.until("/v1/events", |events| !events[0]["outcome"].is_null());
    assert_eq!((length(&events[0]["outcome"]["started"]), &up.bodies()[0]["model"]), (2, &json!("own")));
}

#[test]
fn a_wait_takes_an_event_that_came_before_it_but_not_one_from_before_the_run_went_back() {
    let wait = "- Wait for it\n  - Check every day\n  - Pass on git merged where ref is \"a b/c\"";
    let test = job(&format!("### Steps\n- **Start.** $x = Ask \"?\"\n{wait}\n- Go back to Start"));
    let service = Service::of(&test);
    let run = service.run("job", Json::Null);
    service.reaches(&run, "parked");
    [0; 2].into_iter().for_each(|_| drop(service.event("merged", json!({ "ref": "a b/c" }))));
    for status in ["parked", "waiting"] {
        service.steer(202, &run, "answer", json!({ "text": "go" }));
        service.reaches(&run, status);
    }
}

#[test]
fn a_comment_with_no_mention_goes_to_the_open_run_and_no_second_is_started_by_hand() {
    let test = job(&format!("performs_as: event.body\n{AWAITING}"));
    let service = Service::of(&test);
    let started = service.event("opened", json!({ "n": 1, "body": "@worker" }))["started"].clone();
    assert_eq!(service.event("opened", json!({ "n": 1, "body": "and also" }))["folded"], started);
    service.expect(409, "POST /v1/playbooks/job/run", json!({ "event": { "n": 1 } }));
}
