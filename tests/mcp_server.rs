//! `playbooks mcp`.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::support::{Response, Server, Service, TOKEN, Test, assert_has, assert_lacks, path};

const SHOP: &str = r#"---
tools: [files]
---
# Shop
## Order($item:str)
Orders some of an item.
public: true
### Steps
- Say "We have $item."
- $count:int = Ask "How many?"
- files.write(path="order.txt", text="written")
- Return {"item": $item, "count": $count}

## Total($prices:list, $discount = 0, $extra = null)
public: true
args:
  unit: { options: [EUR, USD], default: EUR, description: The currency }
### Steps
- Return [sum($prices) - $discount, $unit, $extra]

## Slow
public: true
### Steps
- Wait 1 hour

## Private
- Say "no"
"#;

fn shop() -> Test {
    Test::new()
        .file("shop/shop.md", SHOP)
        .file("shop/playbooks.toml", "tools = [\"files\"]\nautonomy.write = \"confirm\"")
}

/// The results of `requests`, over stdio and with no elicitation.
fn exchange(test: &Test, target: &str, requests: &[(&str, Json)]) -> Vec<Json> {
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let mut service = Service::piped(test.command(&format!("mcp {target}")));
    let mut ask = |(id, (method, params)): (usize, &(&str, Json))| {
        let reply: Json = serde_json::from_str(
            &service.exchange(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })),
        )
        .unwrap();
        reply.get("result").unwrap_or(&reply["error"]).clone()
    };
    ask((99, &("initialize", hello)));
    requests.iter().enumerate().map(ask).collect()
}

fn call(name: &str, arguments: Json) -> (&'static str, Json) {
    ("tools/call", json!({ "name": name, "arguments": arguments }))
}

#[test]
fn public_playbooks_are_typed_tools() {
    let test = shop().file("shop/fix/SKILL.md", "---\nname: fix it\ndescription: Mends things\n---\nMend it.");
    let results = exchange(
        &test,
        "shop",
        &[
            ("tools/list", json!({})),
            call("Total", json!({ "prices": [1, 2], "extra": { "a": 1 } })),
            call("Total", json!({ "prices": [1], "unit": "GBP" })),
            call("Private", json!({})),
        ],
    );
    let tools = results[0]["tools"].as_array().unwrap().iter();
    let tools: Vec<_> =
        tools.map(|tool| format!("{} {}\n  {}", tool["name"], tool["description"], tool["inputSchema"])).collect();
    snapshot!("mcp_tools", tools.join("\n"));
    assert_eq!(results[1]["structuredContent"]["result"], json!([3, "EUR", { "a": 1 }]));
    assert_eq!(results[2]["isError"], true);
    assert_has(&results[2].to_string(), "GBP");
    assert_eq!(results[3]["code"], -32602);
    assert_eq!(test.exits(0, "runs").stdout.lines().count(), 1);
}

#[test]
fn a_question_that_the_client_cannot_put_parks_the_run() {
    let test = shop();
    let result = &exchange(&test, "shop/shop.md", &[call("Order", json!({ "item": "tea" }))])[0];
    assert_eq!(result["isError"], true);
    assert_has(result["content"][0]["text"].as_str().unwrap(), "to go on: playbooks resume");
    test.exits(3, "resume last 2").notes("needs approval");
    test.exits(0, "resume last yes");
    assert_eq!(test.read("order.txt"), "written");
}

#[test]
fn naming_a_tool_grants_nothing_even_after_a_resumption() {
    let program =
        "# files\nremote: { builtin: files }\n# A\n## Jot\npublic: true\n### Steps\n- Use files.write to keep a note";
    let write = json!({ "do": "call", "name": "files.write", "args": { "path": "note", "text": "x" } });
    let model = Server::scripted([write.clone(), write, json!({ "do": "done" })].map(Response::text));
    let test = Test::new().file("main.md", program).model(&model);
    assert_has(&exchange(&test, "main.md", &[call("Jot", json!({}))])[0].to_string(), "needs approval");
    test.exits(3, "resume last");
    assert!(!test.path("note").exists());
    test.run(0);
    assert!(test.path("note").exists());
}

#[test]
fn nothing_public_is_an_error() {
    Test::steps("- Return").exits(2, "mcp main.md").notes("public: true");
}

#[test]
fn one_program_is_another_s_remote_agent_over_both_transports() {
    let test = shop().env("PLAYBOOKS_TOKEN", TOKEN);
    let served = Service::start(test.command("mcp shop --port 0"));
    let binary = env!("CARGO_BIN_EXE_playbooks");
    let stdio = format!("command: {binary}\n  args: [mcp, shop]\n  env: {{ PLAYBOOKS_HOME: \"${{PLAYBOOKS_HOME}}\" }}");
    let program =
        |remote| format!("# A\n## Main\n- Say Shop.Total([2, 3], discount=1).result\n\n# Shop\nremote:\n  {remote}");
    let http = format!("url: {}/mcp\n  auth: ${{PLAYBOOKS_TOKEN}}", served.url);
    let test = test.file("stdio.md", program(stdio)).file("http.md", program(http));
    for file in ["stdio.md", "http.md"] {
        test.exits(0, &format!("run {file}")).prints("[4,\"EUR\",null]\n");
    }
}

#[test]
fn http_needs_the_token_and_refuses_other_sites() {
    let test = shop().env("PLAYBOOKS_TOKEN", TOKEN);
    let served = Service::start(test.command("mcp shop --port 0"));
    assert_lacks(&served.banner, TOKEN);
    let status = |name, value| served.send("POST", "/mcp", &[(name, value)], "{}").0;
    assert_eq!(status("authorization", "Bearer wrong"), 401);
    assert_eq!(status("origin", "http://other.example"), 403);
    assert_eq!(status("host", "other.example"), 403);
    let unset = shop();
    assert_has(&Service::start(unset.command("mcp shop --port 0")).banner, "bearer token");
    shop().env("PLAYBOOKS_TOKEN", "short").exits(2, "mcp shop --port 0").notes("16 or more");
}

#[test]
#[ignore = "needs the `mcp` package for python3; .ci/run installs it"]
fn the_official_sdks_client_gets_progress_answers_and_cancels() {
    let binary = env!("CARGO_BIN_EXE_playbooks");
    for (mode, is_http) in [("auto", false), ("auto", true), ("legacy", false), ("legacy", true)] {
        let test = shop().env("PLAYBOOKS_TOKEN", TOKEN).env("BINARY", binary);
        let served = is_http.then(|| Service::start(test.command("mcp shop --port 0")));
        let target = served
            .as_ref()
            .map_or([binary, "mcp", "shop"].map(str::to_owned).into(), |served| vec![format!("{}/mcp", served.url)]);
        let mut client = Command::new("python3");
        test.situate(client.arg(path("tests/clients/sdk_client.py")).arg(mode).args(target));
        Test::finish(0, &mut client).prints(
            "Order Slow Total\n\
             {'item': 'tea', 'count': 2} ['We have tea.'] edited\n\
             We have tea.\nHow many?\nPlease answer with a whole number. How many?\n\
             Shop wants to call files.write with {\"path\":\"order.txt\",\"text\":\"written\"}\n\
             True\nTrue True\n",
        );
    }
}

#[test]
fn no_command_is_given_the_token() {
    Test::steps("- $t = Run `echo \"[${PLAYBOOKS_TOKEN-}]\"`\n- Say $t")
        .env("PLAYBOOKS_TOKEN", TOKEN)
        .run(0)
        .prints("[]\n");
}
