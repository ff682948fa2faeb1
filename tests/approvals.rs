//! The gate in front of the calls that the model chooses.

use playbooks::machine::{Autonomy, Status};
use serde_json::json;

use crate::support::Simulation;

/// The model answers `step` by calling `tool`.
fn calling(step: &str, tool: &str) -> Simulation {
    Simulation::steps(&format!("- {step}\n\n# Post\nremote:\n  command: server"))
        .tool(tool, 0, Ok(json!("ok")))
        .reply(json!({ "step1": { "do": "call", "name": tool, "args": { "zipcode": 7 } } }))
}

#[track_caller]
fn assert_goes_through(simulation: Simulation) {
    assert_eq!(simulation.reply(json!({ "step1": { "do": "done" } })).run().says(&[]).calls.len(), 1);
}

#[track_caller]
fn assert_parks(simulation: Simulation) {
    assert!(simulation.input("yes").run().ends(Status::Parked, "needs approval").calls.is_empty());
}

#[test]
fn a_tool_that_only_reads_is_free() {
    assert_goes_through(calling("Sort it out", "get_route"));
}

#[test]
fn a_tool_is_free_if_the_step_names_it_or_its_agent() {
    assert_goes_through(calling("Use send_parcel for zipcode 7", "send_parcel"));
    assert_goes_through(calling("Have the Post agent deliver it", "send_parcel"));
}

#[test]
fn any_other_call_parks_a_piped_run_whatever_its_input() {
    assert_parks(calling("Sort it out", "send_parcel"));
    assert_parks(calling("Sort it out, but do not use send_parcel", "send_parcel"));
}

#[test]
fn naming_does_not_free_a_destructive_tool() {
    assert_parks(calling("Use delete_route for zipcode 7", "delete_route"));
}

#[test]
fn allow_covers_what_it_lists_and_no_more() {
    let allowing = |pattern: &str| {
        calling("Sort it out", "delete_route").settings(|settings| settings.allow = vec![pattern.to_owned()])
    };
    ["delete_route", "Post.delete_route", "Post.*"].map(allowing).into_iter().for_each(assert_goes_through);
    ["delete", "Other.*", "Other.delete_route"].map(allowing).into_iter().for_each(assert_parks);
}

#[test]
fn a_person_sees_the_arguments_and_decides() {
    assert_goes_through(calling("Sort it out", "send_parcel").attended().input("y"));
    for answer in ["no", "", "yes, but to 8"] {
        let record = calling("Sort it out", "send_parcel").attended().input(answer).run().fails("was denied");
        assert_eq!(record.all("approval_requested", "arguments"), ["{\"zipcode\":7}"]);
        assert!(record.calls.is_empty());
    }
}

#[test]
fn a_call_that_the_author_wrote_in_full_is_not_gated() {
    let simulation = Simulation::steps("- Post.delete_route(7)\n\n# Post\nremote:\n  command: server");
    assert_eq!(simulation.tool("delete_route", 0, Ok(json!("ok"))).run().says(&[]).calls.len(), 1);
}

fn at_level(level: Autonomy) -> Simulation {
    Simulation::steps("- Say Post.get_route(7)\n\n# Post\nremote:\n  command: server")
        .tool("get_route", 0, Ok(json!("north")))
        .settings(|settings| {
            settings.autonomy = [("Post.*".to_owned(), Autonomy::Manual), ("get_route".to_owned(), level)].into();
        })
}

#[test]
fn a_level_holds_even_for_a_call_that_is_written_in_full() {
    at_level(Autonomy::Autonomous).run().says(&["north"]);
    assert_parks(at_level(Autonomy::Confirm));
    let allowed = |level| at_level(level).settings(|settings| settings.allow = vec!["Post.*".to_owned()]);
    allowed(Autonomy::Confirm).run().says(&["north"]);
    assert_parks(allowed(Autonomy::Supervised));
    assert!(allowed(Autonomy::Manual).run().fails("is manual").calls.is_empty());
}

#[test]
fn a_supervised_result_is_used_only_once_it_is_approved() {
    at_level(Autonomy::Supervised).types_at(1, "yes").types_at(2, "yes").run().says(&["north"]);
    assert!(
        at_level(Autonomy::Supervised)
            .types_at(1, "yes")
            .types_at(2, "no")
            .run()
            .fails("result was denied")
            .times("said")
            .is_empty()
    );
}

#[test]
fn a_step_that_needs_approval_needs_it_on_each_pass() {
    let steps =
        || Simulation::steps("- For each $n in [1, 2]\n  - Say $n\n    - Needs approval\n  - If $error, Say No");
    steps().types_at(1, "yes").types_at(2, "no").run().says(&["1", "No"]);
    steps().input("yes").run().ends(Status::Parked, "this step needs approval");
}
