//! The server as other people's software finds it.

use std::process::Command;

use crate::support::{Service, TOKEN, Test, path, read};

#[test]
#[ignore = "needs Playwright and Chromium"]
fn a_person_writes_runs_and_steers_a_playbook_on_the_page_at_a_desk_and_on_a_phone() {
    let test = Test::new();
    let service = Service::of(&test);
    let mut browser = Command::new("python3");
    Test::finish(0, browser.arg(path("tests/clients/page.py")).arg(format!("{}/#token={TOKEN}", service.url)));
}

#[test]
#[ignore = "needs schemathesis"]
fn requests_made_up_from_the_openapi_document_get_answers_that_fit_it() {
    let test = Test::new().file("hello.md", read("programs/hello.md"));
    let (service, scratch) = (Service::of(&test), Test::new());
    let mut tester = Command::new("schemathesis");
    tester.args([
        "run",
        &format!("{}/openapi.json", service.url),
        "--header",
        &format!("Authorization: Bearer {TOKEN}"),
    ]);
    tester.args(["--checks", "not_a_server_error,response_schema_conformance,content_type_conformance"]);
    Test::finish(0, tester.args(["--seed", "1", "--max-examples", "15"]).current_dir(scratch.path("")));
}
