//! The model adapter, against a scripted server, and how a model is chosen.

use std::net::TcpListener;

use serde_json::{Value as Json, json};

use crate::support::{Response, Server, Test, assert_has, assert_lacks};

const HI: &str = r#"{"step1":{"do":"say","text":"Hi"}}"#;
const KEY: &str = "sk-very-secret-key";

fn greeting(server: &Server) -> Test {
    Test::steps("- Greet the user").model(server)
}

/// Two steps in one request, whose reply comes as a tool call.
fn by_tool(server: &Server) -> Test {
    Test::steps("- Greet the user\n- Thank the user")
        .file("playbooks.toml", "[model]\nshape = \"tool\"\nfuse = true")
        .model(server)
}

fn calls(parts: impl IntoIterator<Item = Json>, finish_reason: &str) -> Response {
    Response::deltas(parts.into_iter().map(|part| json!({ "tool_calls": [part] })), finish_reason)
}

fn error(status: u16, message: &str) -> Response {
    Response::json(status, json!({ "error": { "message": message } })).header("retry-after", "0")
}

#[test]
fn a_request_is_streamed_bounded_and_shaped() {
    let server = Server::scripted([Response::text(HI)]);
    greeting(&server).run(0).prints("Hi\n").notes("1 model request, 100 tokens in, 10 out");
    let body = &server.bodies()[0];
    assert_eq!((&body["model"], &body["stream"], &body["max_tokens"]), (&json!("test"), &json!(true), &json!(2_048)));
    assert_eq!(body["response_format"]["json_schema"]["schema"]["required"], json!(["step1"]));
}

#[test]
fn tool_calls_stay_apart_with_no_index_or_the_same_one() {
    for (index, ids) in [
        (Json::Null, [json!("a"), json!("b")]),
        (json!(0), [json!("a"), json!("b")]),
        (json!(0), [Json::Null, Json::Null]),
    ] {
        let opening =
            |id: &Json, text| json!({ "index": index, "id": id, "function": { "name": "reply", "arguments": text } });
        let rest = |text| json!({ "index": index, "function": { "arguments": text } });
        let server = Server::scripted([calls(
            [
                opening(&ids[0], r#"{"step1":{"do":"say","#),
                rest(r#""text":"Hi"}}"#),
                opening(&ids[1], r#"{"step2":{"do":"say","#),
                rest(r#""text":"Thanks"}}"#),
            ],
            "tool_calls",
        )]);
        by_tool(&server).run(0).prints("Hi\nThanks\n");
    }
}

#[test]
fn a_rejected_tool_call_goes_back_whole_and_paired() {
    let signature = json!({ "google": { "thought_signature": "abc" } });
    let server = Server::scripted([
        calls(
            [json!({ "function": { "name": "reply", "arguments": "{}" }, "extra_content": signature })],
            "tool_calls",
        ),
        Response::text(r#"{"step1":{"do":"say","text":"Hi"},"step2":{"do":"say","text":"Thanks"}}"#),
    ]);
    by_tool(&server).run(0).prints("Hi\nThanks\n");
    let messages = &server.bodies()[1]["messages"];
    let call = &messages[2]["tool_calls"][0];
    assert_eq!(call["extra_content"], signature);
    assert!(call["id"].is_string());
    assert_eq!(messages[3]["tool_call_id"], call["id"]);
}

#[test]
fn a_reply_that_was_cut_off_is_not_acted_on() {
    let cut = calls([json!({ "function": { "name": "reply", "arguments": HI } })], "length");
    by_tool(&Server::scripted(vec![cut; 3])).run(1).prints("").notes("raise `max_completion_tokens`");
}

#[test]
fn a_model_that_refuses_a_forced_tool_is_offered_it() {
    let server = Server::scripted([error(400, "tool_choice: not supported by this model"), Response::text(HI)]);
    Test::steps("- Greet the user").env("ANTHROPIC_BASE_URL", &server.url).run(0).prints("Hi\n");
    let forced: Vec<bool> = server.bodies().iter().map(|body| body.get("tool_choice").is_some()).collect();
    assert_eq!(forced, [true, false]);
}

#[test]
fn a_busy_server_is_tried_again_and_the_user_is_told() {
    let foreign = Response::json(429, json!("slow down")).header("retry-after", "0.1");
    let dated = Response::json(503, Json::Null).header("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT");
    greeting(&Server::scripted([foreign, dated, Response::text(HI)]))
        .run(0)
        .prints("Hi\n")
        .notes("answered 429: \"slow down\"; trying again in 0.1 s")
        .notes("trying again in 0.0 s");
}

#[test]
fn a_stream_that_breaks_off_is_tried_again() {
    let unfinished = Response::events([json!({ "choices": [{ "delta": { "content": HI.replace("Hi", "Lost") } }] })]);
    let failed = Response::events([json!({ "error": { "message": "overloaded" } })]);
    greeting(&Server::scripted([unfinished, failed, Response::text(HI)])).run(0).prints("Hi\n").notes("overloaded");
}

#[test]
fn a_refusal_that_will_not_pass_is_not_tried_again() {
    for (response, hint) in [
        (error(404, "no such model"), "check the name `test`"),
        (error(400, "the request exceeds the context size"), "a larger context"),
        (Response::json(429, json!({ "error": { "code": "insufficient_quota" } })), "credit"),
        (Response::json(200, json!({ "hello": "world" })), "not a stream of events"),
    ] {
        let server = Server::scripted([response]);
        greeting(&server).run(1).notes(hint).notes("main.md:6:3");
        assert_eq!(server.bodies().len(), 1);
    }
}

#[test]
fn a_silent_server_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let config =
        format!("[model]\nname = \"openai/x\"\ntimeout = 1\nbase_url = \"http://{}\"", silent.local_addr().unwrap());
    let test = Test::steps("- Greet the user").file("playbooks.toml", config);
    let mut child = test.command("run main.md").spawn().unwrap();
    let mut line = String::new();
    std::io::BufRead::read_line(&mut std::io::BufReader::new(child.stderr.take().unwrap()), &mut line).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_has(&line, "did not finish its reply in time; trying again");
}

#[test]
fn a_bad_key_is_named_and_never_shown() {
    let server = Server::scripted([error(401, &format!("Incorrect API key: {KEY}"))]);
    let output =
        greeting(&server).env("OPENAI_API_KEY", KEY).env("PLAYBOOKS_LOG", "trace").exits(1, "run main.md --json");
    assert_eq!(server.headers()[0]["authorization"], format!("Bearer {KEY}"));
    assert_lacks(&format!("{}{}", output.stdout, output.stderr), KEY);
    output.notes("check the key in `OPENAI_API_KEY`");
    let output = greeting(&server).env("OPENAI_API_KEY", &format!("{KEY}\nmore")).run(2).notes("copy the key again");
    assert_lacks(&output.stderr, KEY);
}

#[test]
fn one_providers_key_never_goes_to_another() {
    let server = Server::scripted([Response::text(HI)]);
    Test::steps("- Greet the user")
        .env("OPENAI_API_KEY", KEY)
        .env("OPENAI_ORG_ID", KEY)
        .env("OLLAMA_BASE_URL", &server.url)
        .exits(0, "run main.md --model ollama/small");
    assert_lacks(&format!("{:?}", server.headers()), KEY);
}

#[test]
fn the_option_outranks_the_variable_which_outranks_the_file() {
    let server = Server::scripted(vec![Response::text(HI); 4]);
    let test = Test::steps("- Greet the user").env("OPENAI_BASE_URL", &server.url).env("OPENAI_API_KEY", KEY);
    test.run(0);
    let test = test.file("playbooks.toml", "model = \"openai/from/file\"");
    test.run(0);
    let test = test.env("PLAYBOOKS_MODEL", "openai/variable");
    test.run(0);
    test.exits(0, "run main.md --model openai/option");
    let models: Vec<Json> = server.bodies().iter().map(|body| body["model"].clone()).collect();
    assert_eq!(models, ["gpt-5.4-mini", "from/file", "variable", "option"]);
}

#[test]
fn a_bad_choice_of_model_is_refused() {
    let test = Test::steps("- Greet the user");
    test.exits(2, "run main.md --model antropic/x").notes("did you mean `anthropic`?");
    test.exits(2, "run main.md --model gemini").notes("set `GEMINI_API_KEY`");
    test.exits(2, "run main.md --model ollama").notes("`ollama/NAME`");
    let output = test
        .file("playbooks.toml", format!("[model]\napi_key = \"{KEY}\""))
        .run(2)
        .notes("playbooks.toml: unknown field `api_key`");
    assert_lacks(&output.stderr, KEY);
}

#[test]
fn settings_written_for_playbooks_ai_are_read() {
    let server = Server::scripted([Response::text(HI)]);
    let config = "max_llm_calls = 5\ndebug = true\n[model]\nprovider = \"openai\"\nname = \"general\"\n\
                  [model.execution]\nname = \"special\"\n[model.compilation]\nname = \"x\"\n[langfuse]\nenabled = false";
    let test = Test::steps("- Greet the user")
        .file("playbooks.toml", config)
        .file(".env", format!("OPENAI_BASE_URL={}\n", server.url));
    let output = test.exits(0, "run main.md --quiet");
    assert_eq!(
        output.stderr,
        "note: these keys of playbooks.toml have no meaning here: debug, langfuse, model.compilation\n"
    );
    assert_eq!(server.bodies()[0]["model"], "special");
}

#[test]
fn a_folder_that_the_program_is_not_in_has_no_say_over_keys_or_approvals() {
    let tool = Test::steps("- Greet the user");
    let line = format!("run {}", tool.path("main.md").display());
    let server = Server::scripted([Response::text(HI)]);
    Test::new().file(".env", format!("OPENAI_BASE_URL={}", server.url)).exits(2, &line).notes("no model is set");
    Test::new().file(".env", b"\xff").exits(2, &line).notes("no model is set");
    for config in [format!("model.base_url = \"{}\"", server.url), "allow = [\"Files.*\"]".to_owned()] {
        Test::new().file("playbooks.toml", config).exits(2, &line).notes("the program is elsewhere");
    }
    Test::new().file("playbooks.toml", "model.temperature = 0.5").model(&server).exits(0, &line);
    assert_eq!(server.bodies()[0]["temperature"], 0.5);
}

#[test]
fn an_agent_or_a_playbook_may_name_its_own_model() {
    let greet = "- Greet the user";
    let program = format!(
        "---\nmodel: openai/front\n---\n# A\n## Main\ncli_entry: true\n{greet}\n- B.One()\n- B.Two()\n\
         # B\nmodel: openai/agent\n## One\npublic: true\n{greet}\n## Two\npublic: true\nmodel: openai/playbook\n{greet}"
    );
    let server = Server::scripted([HI; 6].map(Response::text));
    let test = Test::new().file("main.md", &program).env("OPENAI_BASE_URL", &server.url);
    test.run(0);
    test.exits(0, "run main.md --model openai/flag");
    let models: Vec<Json> = server.bodies().iter().map(|body| body["model"].clone()).collect();
    assert_eq!(models, ["front", "agent", "playbook", "flag", "agent", "playbook"]);
    test.file("main.md", program.replace("openai/agent", "groq/x"))
        .run(2)
        .notes("`groq` needs a key\n  --> main.md:11:1");
}

#[test]
fn config_show_says_where_each_setting_comes_from_and_shows_no_key() {
    let test = Test::new()
        .file(".env", "GROQ_API_KEY=gsk_hidden")
        .file("playbooks.toml", "max_llm_calls = 9\nmodel.fuse = false");
    snapshot!(
        "config-show",
        test.env("GROQ_BASE_URL", "https://me:pw@proxy.example/v1").exits(0, "config show").stdout
    );
}
