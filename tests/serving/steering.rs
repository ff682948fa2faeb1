//! Following a run, and what a person can do to it.

use serde_json::{Value as Json, json};

use super::{job, length};
use crate::support::{Response, Server, Service, assert_has};

#[test]
fn a_question_and_an_approval_are_answered_once_and_on_the_version_that_the_run_began_with() {
    let steps = "### Steps\n- $name = Ask \"Who?\"\n- Say \"Hi $name\"\n  - Needs approval\n- Return \"old $name\"";
    let test = job(steps);
    let service = Service::of(&test);
    let run = service.run("job", Json::Null);
    let asking = service.reaches(&run, "parked");
    assert_eq!(asking["question"]["text"], "Who?");
    service.expect(
        200,
        "PATCH /v1/playbooks/job",
        json!({ "source": "# Worker\n## Job\n### Steps\n- Return \"new\"" }),
    );
    service.steer(409, &run, "approve", json!({ "approve": true }));
    service.steer(202, &run, "answer", json!({ "text": "Ada" }));
    assert_eq!(service.reaches(&run, "parked")["question"]["text"], "Say \"Hi $name\" with {\"name\":\"Ada\"}");
    service.steer(409, &run, "answer", json!({ "text": "yes" }));
    service.steer(409, &run, "take-over", json!({ "text": "yes" }));
    service.steer(409, &run, "approve", json!({ "approve": true, "position": asking["position"] }));
    service.steer(202, &run, "approve", json!({ "approve": true }));
    assert_eq!(service.reaches(&run, "done")["result"], "old Ada");
    service.steer(409, &run, "cancel", Json::Null);
    assert_has(service.get(&format!("/v1/runs/{}/export", run.as_str().unwrap())).as_str().unwrap(), "approved");
    assert_eq!(service.reaches(&service.run("job", Json::Null), "done")["result"], "new");
}

#[test]
fn a_failed_run_and_a_waiting_one_can_be_taken_over() {
    let test = job("### Steps\n- Run `ls ready`\n- Wait 3 days\n- Return 7");
    let service = Service::of(&test);
    let run = service.run("job", Json::Null);
    assert_has(&service.reaches(&run, "failed")["timeline"].to_string(), "it last wrote: ls:");
    std::fs::write(test.path("ready"), "").unwrap();
    service.steer(202, &run, "take-over", json!({ "remedy": "retry" }));
    let waiting = service.reaches(&run, "waiting");
    let [created, until] =
        ["created", "until"].map(|key| waiting[key].as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
    assert_eq!(until.duration_since(created).as_hours(), 72);
    service.steer(202, &run, "take-over", json!({ "remedy": "skip" }));
    assert_eq!(service.reaches(&run, "done")["result"], 7);
}

#[test]
fn a_run_can_be_cancelled_as_it_works_or_waits_or_by_the_command() {
    let test = job("args: { how: { type: str } }\n### Steps\n- If $how == \"work\", Run `sleep 600`\n- Wait 1 week");
    let service = Service::of(&test);
    for (start, message) in [(json!({}), "how"), (json!({ "event": 1 }), "takes no event")] {
        assert_has(&service.expect(422, "POST /v1/playbooks/job/run", start)["error"].to_string(), message);
    }
    for (how, status) in [("work", "running"), ("wait", "waiting")] {
        let run = service.run("job", json!({ "args": { "how": how } }));
        service.reaches(&run, status);
        service.steer(202, &run, "cancel", Json::Null);
        service.reaches(&run, "cancelled");
    }
    let run = service.run("job", json!({ "args": { "how": "wait" } }));
    service.reaches(&run, "waiting");
    test.exits(0, &format!("cancel {}", run.as_str().unwrap()));
    service.reaches(&run, "cancelled");
}

#[test]
fn the_stream_of_events_ends_with_the_run_and_goes_on_from_an_id() {
    let test = job("### Steps\n- Say One\n- Run `true`\n- Say Two");
    let service = Service::of(&test);
    let path = format!("/v1/runs/{}/events", service.run("job", Json::Null).as_str().unwrap());
    let all = service.send("GET", &path, &[], "").1;
    ["run_started", "One", "Two", "run_ended"].into_iter().for_each(|part| assert_has(&all, part));
    let first = all.lines().find_map(|line| line.strip_prefix("id: ")).unwrap();
    let rest = service.send("GET", &path, &[("last-event-id", first)], "").1;
    assert!(all.ends_with(&rest) && rest.contains("Two") && !rest.contains("run_started"), "{rest}");
}

#[test]
fn a_message_has_a_wait_checked_at_once() {
    let model =
        Server::scripted([Response::text(json!({ "step1": { "do": "pass", "reason": "told so", "confidence": 99 } }))]);
    let test = job("### Steps\n- Wait for the all-clear\n  - Check every day\n  - Wake on git note").model(&model);
    let service = Service::of(&test);
    let run = service.run("job", Json::Null);
    service.reaches(&run, "waiting");
    service.steer(202, &run, "messages", json!({ "text": "all is clear" }));
    assert_eq!(service.reaches(&run, "done")["tokens"], 110);
    assert_has(&model.bodies()[0].to_string(), "all is clear");
    assert_eq!(length(&service.get("/v1/runs?status=waiting")), 0);
}

#[test]
fn a_run_that_a_command_has_resumed_can_still_be_cancelled() {
    let test = job("### Steps\n- $x = Ask \"?\"\n- Run `sleep 600`");
    let service = Service::of(&test);
    let run = service.run("job", Json::Null);
    assert_eq!(service.reaches(&run, "parked")["reason"], "it asks: ?");
    let mut command = test.start_until("resume last go", "\"line\":5");
    service.steer(202, &run, "cancel", Json::Null);
    service.reaches(&run, "cancelled");
    assert_eq!(command.wait().unwrap().code(), Some(130));
}

#[test]
fn the_servers_cap_does_not_raise_a_playbooks_own() {
    let model = Server::new(|_, _| Response::text(json!({ "answer": true, "step1": { "answer": true } })));
    let test = job("budget: { requests: 2 }\n### Steps\n- While it rains\n  - $x = 1").model(&model);
    let service = Service::with(&test, ". --max-requests 9");
    assert_eq!(service.reaches(&service.run("job", Json::Null), "parked")["requests"], 2);
}
