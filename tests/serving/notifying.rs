//! Notifications, to stand-ins that answer as each service's docs say, and to a real SMTP server.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};

use super::{job, length};
use crate::support::{Response, Server, Service, Test, assert_has, path};

const SAYING: &str = "### Triggers\n- When the webhook is called\n### Steps\n- Notify \"$event\"";

/// The notifications of a run with that event, once none is pending.
fn notified(service: &Service, event: &str) -> Json {
    let run = service.run("job", json!({ "event": event }));
    let is_settled = |run: &Json| {
        let is_over = run["status"] == "done" || run["status"] == "failed";
        is_over && run["notifications"].as_array().unwrap().iter().all(|own| own["status"] != "pending")
    };
    service.until(&format!("/v1/runs/{}", run.as_str().unwrap()), is_settled)["notifications"].clone()
}

fn accepting() -> Server {
    Server::new(|_, _| Response::json(200, json!({ "ok": true })))
}

#[test]
fn slack_gets_no_markup_and_is_tried_again_after_a_rate_limit() {
    let slack =
        Server::scripted([Response::json(429, Json::Null).header("retry-after", "0"), Response::json(200, Json::Null)]);
    let test = job(SAYING).file("playbooks.toml", format!("notify.slack.url = \"{}\"", slack.url));
    let sent = notified(&Service::of(&test), "<!channel> *a* & b");
    assert_eq!((&sent[0]["status"], &sent[0]["attempts"]), (&json!("sent"), &json!(2)));
    assert_eq!(
        (&slack.bodies()[1]["text"], &slack.bodies()[1]["mrkdwn"]),
        (&json!("&lt;!channel&gt; *a* &amp; b"), &json!(false))
    );
}

#[test]
fn telegram_gets_parts_that_it_takes_and_a_refusal_is_final_and_shows_no_token() {
    let telegram = Server::new(|_, body| match body["text"].as_str().unwrap() {
        text if text.encode_utf16().count() <= 4_096 && text != "no" => Response::json(200, json!({ "ok": true })),
        _ => Response::json(
            400,
            json!({ "ok": false, "error_code": 400, "description": "Bad Request: bot123:secret-token" }),
        ),
    });
    let settings =
        format!("notify.telegram = {{ token = \"123:secret-token\", chat = 7, api = \"{}\" }}", telegram.url);
    let (test, text) = (job(SAYING).file("playbooks.toml", settings), "😀".repeat(2_049));
    let service = Service::of(&test);
    assert_eq!(length(&notified(&service, &text)), 2);
    assert_eq!(String::from_iter(telegram.bodies().iter().map(|body| body["text"].as_str().unwrap())), text);
    assert!(telegram.bodies()[0].get("parse_mode").is_none());
    let refused = &notified(&service, "no")[0];
    assert_eq!((&refused["status"], &refused["attempts"]), (&json!("failed"), &json!(1)));
    assert!(refused["fault"].to_string().contains("Bad Request") && !refused.to_string().contains("secret-token"));
}

#[test]
fn each_occasion_notifies_of_its_own_endings() {
    for (occasion, expected) in [("never", [0, 0]), ("completion", [1, 0]), ("failure", [0, 1]), ("always", [1, 1])] {
        let hook = accepting();
        let test = job(&format!(
            "notify: {{ on: {occasion} }}\n### Triggers\n- When the webhook is called\n### Steps\n- If $event == \"bad\", Fail \"broke\"\n- Return \"fine\""
        ))
        .file("playbooks.toml", format!("notify.webhook.url = \"{}\"", hook.url));
        let service = Service::of(&test);
        assert_eq!(["good", "bad"].map(|event| length(&notified(&service, event))), expected, "{occasion}");
        let texts = String::from_iter(hook.bodies().iter().map(|body| body["data"]["text"].to_string()));
        assert_eq!(["fine", "Job failed: broke"].map(|part| usize::from(texts.contains(part))), expected);
    }
}

#[test]
fn the_outbox_outlasts_a_kill_and_a_webhook_is_signed_and_keeps_its_key() {
    let [down, up] = [Server::new(|_, _| Response::json(503, Json::Null)), accepting()];
    let settings = |server: &Server| format!("notify.webhook = {{ url = \"{}\", secret = \"s\" }}", server.url);
    let test = job(SAYING).file("playbooks.toml", settings(&down));
    let service = Service::of(&test);
    let run = format!("/v1/runs/{}", service.run("job", json!({ "event": "hi" })).as_str().unwrap());
    service.until(&run, |run| run["notifications"][0]["fault"].is_string());
    drop(service);
    let test = test.file("playbooks.toml", settings(&up));
    Service::of(&test).until(&run, |run| run["notifications"][0]["status"] == "sent");
    let signature = playbooks::adapters::notify::signature("s", up.bodies()[0].to_string().as_bytes());
    assert_eq!(up.headers()[0]["x-playbooks-signature-256"], signature);
    assert_eq!(up.headers()[0]["idempotency-key"], down.headers()[0]["idempotency-key"]);
}

#[test]
fn a_plain_run_sends_at_once_and_names_a_channel_that_is_missing() {
    let hook = accepting();
    let settings = format!("notify.team = {{ type = \"webhook\", url = \"{}\" }}", hook.url);
    let to = |channel| Test::steps(&format!("- Notify \"a\" via {channel}")).file("playbooks.toml", &settings);
    to("taem").run(2).notes("did you mean `team`?");
    to("team").run(0);
    assert_eq!(hook.bodies()[0]["data"]["text"], "a");
}

#[test]
#[ignore = "needs aiosmtpd"]
fn a_mail_arrives_as_it_was_written_and_its_text_makes_no_header() {
    let mut smtp = Command::new("python3")
        .arg(path("tests/servers/smtp.py"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(smtp.stdout.take().unwrap()).lines().map(Result::unwrap);
    let settings = format!(
        "notify.email = {{ smtp = \"smtp://127.0.0.1:{}\", from = \"a@example.com\", to = \"b@example.com\" }}",
        lines.next().unwrap()
    );
    let (test, text) = (job(SAYING).file("playbooks.toml", settings), "Grüße\r\nBcc: c@example.com\r\n.\r\n<b>end</b>");
    assert_eq!(notified(&Service::of(&test), text)[0]["attempts"], 2);
    let mail: Json = serde_json::from_str(&lines.next().unwrap()).unwrap();
    assert_eq!(
        [&mail["to"], &mail["subject"], &mail["type"]],
        [&json!(["b@example.com"]), &json!("Grüße"), &json!("text/plain")]
    );
    assert_has(mail["text"].as_str().unwrap(), text);
    smtp.wait().unwrap();
}

#[test]
fn a_folders_own_channel_is_not_held_up_by_anothers_and_gets_no_secret() {
    let [down, up] = [Server::new(|_, _| Response::json(503, json!("no /hook/key-in-the-path"))), accepting()];
    let settings = |server: &Server| format!("notify.webhook.url = \"{}/hook/key-in-the-path\"", server.url);
    let test = Test::new()
        .file("a/other.md", "# A\n## Other\n### Steps\n- Notify \"first\"")
        .file("a/playbooks.toml", settings(&down))
        .file("b/job.md", format!("# A\n## Job\n{SAYING}"))
        .file("b/playbooks.toml", settings(&up))
        .file("b/.env", "SHOP_API_KEY=a-key-of-the-shop");
    let service = Service::of(&test);
    let other = format!("/v1/runs/{}", service.run("other", Json::Null).as_str().unwrap());
    assert!(!service.until(&other, |run| run["notifications"][0]["fault"].is_string()).to_string().contains("key-in"));
    notified(&service, "got a-key-of-the-shop");
    assert_eq!(up.bodies()[0]["data"]["text"], "got [secret]");
}
