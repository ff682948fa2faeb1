//! The MCP adapter, against real processes and sockets.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};

use crate::support::{Response, Server, Test, assert_ended, assert_lacks, main_with, path, read};

/// A program in `app/` whose agent `Q` is the quirky server beside it. `more` ends its `remote` block.
fn quirky(steps: &str, fault: &str, more: &str) -> Test {
    let program = main_with(&format!(
        "{steps}\n\n# Q\nremote:\n  type: mcp\n  command: python3\n  args: [quirky.py, {fault}]\n{more}"
    ));
    Test::new().file("app/main.md", program).file("app/quirky.py", read("tests/servers/quirky.py"))
}

const RUN: &str = "run app/main.md";

fn over_http(steps: &str, url: &str, more: &str) -> Test {
    Test::steps(&format!(
        "{steps}\n\n# Q\nremote:\n  type: mcp\n  transport: streamable-http\n  url: {url}/mcp\n{more}"
    ))
}

#[test]
fn a_server_is_found_beside_the_program_and_all_its_pages_are_read() {
    let steps = format!("- Say Q.echo(\"plain\")\n- Say Q.{}()\n- Say Q.plot({{\"x\": 3}}).x", "a".repeat(70));
    let test = quirky(&steps, "none", "");
    test.exits(0, RUN).prints(&format!("plain\n{}\n3\n", "a".repeat(70)));
    assert_ended(&test.path("app/pids"));
}

#[test]
fn text_is_read_as_json_only_if_it_is_an_object_or_a_list() {
    let steps = "- Say Q.echo('[1, 2]')[1]\n- Say Q.echo(\"007\") + \"!\"\n- Say Q.two()[1].n";
    quirky(steps, "none", "").exits(0, RUN).prints("2\n007!\n2\n");
}

#[test]
fn the_model_can_call_a_tool_whatever_its_name_or_schema() {
    for (name, args) in [
        ("files.read".to_owned(), json!({})),
        ("a".repeat(70), json!({})),
        ("plot".to_owned(), json!({ "at": { "x": 1 } })),
    ] {
        let model = Server::scripted([
            Response::text(json!({ "step1": { "do": "call", "name": format!("Q.{name}"), "args": args } })),
            Response::text(json!({ "step1": { "do": "done" } })),
        ]);
        let events = quirky("- Use the Q agent", "none", "").model(&model).exits(0, &format!("{RUN} --json")).events();
        assert!(events.iter().any(|event| event["type"] == "returned" && event["callee"] == format!("Q.{name}")));
        assert_lacks(&model.bodies()[0]["response_format"].to_string(), "$ref");
    }
}

#[test]
fn arguments_are_checked_before_the_call() {
    quirky("- Q.plot({\"x\": \"far\"})", "none", "").exits(1, RUN).notes("`at/x`: \"far\" is not of type \"integer\"");
}

#[test]
fn an_unknown_tool_is_refused_before_the_first_step() {
    let test = quirky("- Say Started\n- Q.eccho()", "none", "");
    test.exits(2, RUN).prints("").notes("did you mean");
    assert_ended(&test.path("app/pids"));
}

#[test]
fn an_error_result_is_a_failure_and_never_a_value() {
    let test = quirky("- Say Q.refuse()", "none", "");
    test.exits(1, RUN).prints("").notes("`Q.refuse` failed: the quota is used up");
    assert_ended(&test.path("app/pids"));
}

#[test]
fn a_cursor_that_repeats_is_an_error() {
    quirky("- Say Started", "endless", "").exits(1, RUN).notes("its list of tools never ends");
}

#[test]
fn a_dead_server_is_reported_with_its_last_words() {
    quirky("- Say Started", "dead", "")
        .exits(1, RUN)
        .prints("")
        .notes("cannot connect to `Q`")
        .notes("no module named flask");
    quirky("- Q.crash()", "none", "").exits(1, RUN).notes("`Q.crash` got no answer").notes("out of memory");
    Test::steps("- Say Started\n\n# Q\nremote:\n  command: no-such-command").run(1).notes("its command does not start");
    let output = over_http("- Say Started", &Server::scripted([]).url.clone(), "").exits(1, "run main.md --json");
    assert_eq!(output.notes("check that an MCP server runs at").events()[1]["status"], "failed");
}

#[test]
fn a_timeout_bounds_a_call() {
    let test = quirky("- Q.hang()", "none", "  timeout: 3");
    test.exits(1, RUN).notes("`Q.hang` got no answer in 3s");
    assert_ended(&test.path("app/pids"));
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_no_process() {
    let test = quirky("- Say Started\n- Q.hang()", "parent", "");
    let mut child = test.command(RUN).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_ended(&test.path("app/pids"));
}

#[test]
fn a_server_gets_only_the_secrets_given_to_it_and_they_do_not_come_back() {
    let steps = "- Say Q.variable(\"OPENAI_API_KEY\")\n- Say Q.variable(\"GIVEN\")";
    let test = quirky(steps, "none", "  env:\n    GIVEN: key ${TOKEN}").env("OPENAI_API_KEY", "sk-model-key");
    test.exits(2, RUN).notes("needs `TOKEN`, which is not set");
    let test = test.env("TOKEN", "hunter2-hunter2");
    test.exits(0, RUN).prints("unset\nkey [secret]\n");
    let folder = test.path("app").display().to_string();
    test.env("TOKEN", &folder).exits(0, RUN).prints(&format!("unset\nkey {folder}\n"));
}

#[test]
fn an_expired_session_is_renewed_and_the_call_is_made_once() {
    let mut sessions = 0;
    let server = Server::new(move |headers, request| {
        let result =
            |result: Json| Response::json(200, json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }));
        match request["method"].as_str().unwrap() {
            "initialize" => {
                sessions += 1;
                let info = json!({ "name": "q", "version": "1" });
                result(json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": info }))
                    .header("mcp-session-id", &sessions.to_string())
            }
            "server/discover" => Response::json(
                400,
                json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32600, "message": "no session" } }),
            ),
            "tools/list" => result(json!({ "tools": [{ "name": "pay", "inputSchema": { "type": "object" } }] })),
            "tools/call" if headers["mcp-session-id"] == "1" => Response::json(404, Json::Null),
            "tools/call" => result(json!({ "content": [{ "type": "text", "text": "paid" }] })),
            _ => Response::json(202, Json::Null),
        }
    });
    over_http("- Say Q.pay()", &server.url, "  auth: ${TOKEN}").env("TOKEN", "open-sesame").run(0).prints("paid\n");
    let requests = server.bodies().into_iter().zip(server.headers());
    let calls: Vec<_> =
        requests.filter(|(body, _)| body["method"] == "tools/call").map(|(_, headers)| headers).collect();
    assert_eq!(calls.iter().map(|headers| &headers["mcp-session-id"]).collect::<Vec<_>>(), ["1", "2"]);
    assert_eq!(calls[1]["authorization"], "Bearer open-sesame");
}

#[test]
fn a_secret_follows_no_redirect_and_shows_in_no_error() {
    let elsewhere = Server::scripted([]);
    let target = elsewhere.url.clone();
    let server = Server::new(move |_, _| Response::json(307, json!("bad key open-sesame")).header("location", &target));
    let output =
        over_http("- Say Started", &server.url, "  headers:\n    X-Key: ${TOKEN}").env("TOKEN", "open-sesame").run(1);
    assert_lacks(&output.stderr, "open-sesame");
    assert!(elsewhere.bodies().is_empty());
}

/// Runs the weather example against a model that needs its server's answer, which has `sky` in it.
#[track_caller]
fn assert_weather_runs(test: Test, file: &str, sky: &str) {
    let call = json!({ "do": "call", "name": "get_weather", "args": { "zipcode": 98053 } });
    let model = Server::scripted([
        Response::text(json!({ "step1": { "do": "ask", "text": "Zipcode?" } })),
        Response::text(json!({ "step1": { "do": "done" }, "step2": call })),
        Response::text(json!({ "step2": { "do": "done" }, "step3": { "do": "say", "text": "Grey." } })),
    ]);
    let test = test.file("playbooks.toml", "model.fuse = true").model(&model).input("98053\n");
    test.exits(0, &format!("run {file}")).prints("Grey.\n");
    assert!(model.bodies()[2]["messages"][1]["content"].as_str().unwrap().contains(sky));
}

#[test]
fn the_weather_example_starts_its_own_server() {
    let test = Test::new().file("p/weather.md", read("programs/weather.md")).weather_server("p/servers");
    assert_weather_runs(test, "p/weather.md", "cloudy");
}

#[test]
#[ignore = "needs the `mcp` package for python3; .ci/run installs it"]
fn the_official_sdks_server_works_over_both_transports() {
    let example = read("programs/weather.md");
    let stdio = Test::new().file("main.md", &example).file("servers/weather.py", read("tests/servers/sdk_weather.py"));
    assert_weather_runs(stdio, "main.md", "drizzle");

    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut command = Command::new("python3");
    let mut server =
        command.arg(path("tests/servers/sdk_weather.py")).arg(port.to_string()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(server.stderr.take().unwrap()).lines();
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        assert!(log.any(|line| line.unwrap().contains("Uvicorn running")));
        let remote = format!("streamable-http\n  url: http://127.0.0.1:{port}/mcp");
        let program = example.replace("stdio\n  command: python3\n  args: [servers/weather.py]", &remote);
        assert_weather_runs(Test::new().file("main.md", program), "main.md", "drizzle");
    }));
    server.kill().and_then(|()| server.wait()).unwrap();
    outcome.unwrap();
}

#[test]
fn a_memory_url_runs_the_files_server_or_else_the_file() {
    let holder = "import runpy, sys\nsys.path.append('.')\nclass Server:\n    def run(self): runpy.run_path('weather.py')\nmcp = other = Server()\n\
                  if __name__ == '__main__': raise SystemExit('this would serve HTTP')";
    for url in ["weather.py", "./mcp.py", "mcp.py?var=other"] {
        Test::steps(&format!(
            "- Say Q.get_weather(98053).sky\n\n# Q\nremote:\n  transport: memory\n  url: memory://{url}"
        ))
        .weather_server(".")
        .file("mcp.py", holder)
        .run(0)
        .prints("cloudy\n");
    }
}
