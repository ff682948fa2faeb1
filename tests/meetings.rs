//! Meetings.

use playbooks::machine::Status;
use serde_json::json;

use crate::support::{Simulation, Test, assert_has, assert_lacks, main_with};

/// `A` hosts with `steps`, and each guest is a heading with the steps that it joins through.
fn meeting(attendees: &str, steps: &str, guests: &[(&str, &str)]) -> String {
    let guests: String =
        guests.iter().map(|(name, steps)| format!("\n# {name}\n## Join\nmeeting: true\n{steps}")).collect();
    main_with(&format!(
        "- $r = Talk()\n- If $error, Say $error.message\n- Otherwise, Say $r\n## Talk\nmeeting: true\n{attendees}\n{steps}{guests}"
    ))
}

const BOTH: &str = "required_attendees: [Bea, Cal]";
const ECHO: &str = "- While the meeting is active\n  - $m = Wait for a message from A\n  - Say \"heard\"";

#[test]
fn each_has_a_turn_in_order_and_whoever_is_named_goes_first() {
    let steps =
        "- Say \"Votes?\"\n- Wait for all\n- Say \"Cal, you start\"\n- $votes = Wait for all\n- Return len($votes)";
    let record = Simulation::new(&meeting(BOTH, steps, &[("Bea", ECHO), ("Cal", ECHO)])).run().says(&["2"]);
    assert_eq!(record.all("discussed", "agent"), ["A", "Bea", "Cal", "A", "Cal", "Bea"]);
}

#[test]
fn guests_that_only_answer_each_other_do_not_shut_out_the_host() {
    let rally = |other| format!("- While the meeting is active\n  - Say \"{other}?\"");
    let steps = "- Repeat 3 times\n  - Wait for a message\n- Return \"stopped\"";
    let record = Simulation::new(&meeting(BOTH, steps, &[("Bea", &rally("Cal")), ("Cal", &rally("Bea"))])).run();
    assert!(record.says(&["stopped"]).all("discussed", "agent").len() < 40);
}

#[test]
fn all_share_one_state_and_it_ends_with_the_meeting() {
    let bump = "- Repeat 2 times\n  - $shared_state.n = $shared_state.n + 1\n  - Say \"done\"\n  - Wait for a message";
    let steps =
        "- $shared_state.n = 0\n- While the meeting is active\n  - Wait for a message\n- Return $shared_state.n";
    Simulation::new(&meeting(BOTH, steps, &[("Bea", bump), ("Cal", bump)])).run().says(&["4"]);
}

#[test]
fn a_question_gets_that_members_answer_and_a_message_is_private() {
    let spy = "- While the meeting is active\n  - $m = Wait for a message\n  - If \"secret\" in $m, Fail \"overheard\"";
    let steps = "- Tell Bea \"secret\"\n- $n:int = Ask Bea \"How long?\"\n- Return $n + 1";
    Simulation::new(&meeting(BOTH, steps, &[("Bea", "- $m = Wait for A\n- Say len($m)"), ("Cal", spy)]))
        .run()
        .says(&["7"]);
}

#[test]
fn guests_finish_their_playbooks_before_the_host_goes_on() {
    let guest = "- While the meeting is active\n  - For each $n in [1]\n    - Wait for a message\n- Tell the user \"bye\"\n- Wait for a message\n- Tell the user \"never\"";
    Simulation::new(&meeting(BOTH, "- End the meeting\n- Return \"over\"", &[("Bea", guest), ("Cal", guest)]))
        .run()
        .says(&["bye", "bye", "over"]);
}

#[test]
fn a_required_attendee_that_never_joins_or_fails_fails_the_meeting_and_an_optional_one_does_not() {
    let steps = "- Say \"hi\"\n- Wait for all\n- Return \"held\"";
    for (cal, reason) in [
        ("\n# Cal", "`Cal` is required, and never joined: it has no meeting playbook to join through"),
        ("\n# Cal\n## Join\nmeeting: true\n- Fail \"ill\"", "ill"),
    ] {
        Simulation::new(&(meeting(BOTH, steps, &[("Bea", ECHO)]) + cal)).run().says(&[reason]);
        let lists = "required_attendees: Bea\noptional_attendees: Cal";
        Simulation::new(&(meeting(lists, steps, &[("Bea", ECHO)]) + cal)).run().says(&["held"]);
    }
}

#[test]
fn a_guest_with_several_meeting_playbooks_picks_one_or_declines() {
    let program = meeting(
        "required_attendees: Bea",
        "- Return \"held\"",
        &[("Bea", "- Tell the user \"one\"\n## Other\nmeeting: true\n- Tell the user \"two\"")],
    );
    Simulation::new(&program)
        .reply(json!({ "step1": { "do": "call", "name": "Bea.Other" } }))
        .run()
        .says(&["two", "held"]);
    Simulation::new(&program)
        .reply(json!({ "step1": { "do": "fail", "reason": "not mine" } }))
        .run()
        .says(&["`Bea` never joined: the model could not do this step: not mine"]);
}

#[test]
fn a_wait_that_nobody_will_end_fails() {
    Simulation::new(&meeting(BOTH, "- Wait for Bea", &[("Bea", "- Wait for Cal"), ("Cal", "- Return")]))
        .run()
        .says(&["this step waits, but nobody in the meeting has more to say"]);
}

#[test]
fn people_hear_the_meeting_and_speak_when_asked_or_when_it_is_silent() {
    let steps = "- Say \"Ada, any views?\"\n- $views = []\n- While the meeting is active\n  - $m = Wait for a message\n  - $views.append($m)\n- Return $views";
    let program =
        meeting("required_attendees: [Bea, Ada]", steps, &[("Bea", "- $m = Wait for a message\n- Say \"Fine\"")]);
    Test::new()
        .file("main.md", program + "\n# Ada:Human")
        .input("Ship it\nToday\n")
        .run(0)
        .prints("A: Ada, any views?\nBea: Fine\n[\"Ship it\",\"Fine\",\"Today\"]\n")
        .notes("@Ada Your turn.");
}

#[test]
fn a_question_to_a_person_who_attends_is_heard_by_all() {
    let guest = "- $m = Wait for the user\n- Say \"got $m\"";
    let steps = "- $x = Ask \"Colour?\"\n- Return Wait()\n## Wait\n- $m = Wait for Bea\n- Return $m";
    let program = meeting("required_attendees: [Bea, user]", steps, &[("Bea", guest)]);
    Simulation::new(&program).input("red").run().says(&["got red", "got red"]);
    Simulation::new(&program).run().ends(Status::Parked, "input ended");
}

#[test]
fn prose_speaks_to_the_meeting_patches_the_shared_state_and_costs_nothing_while_it_waits() {
    let steps = "- $shared_state.game = {\"turn\": 1, \"board\": \"empty\"}\n- Ask Bea to move\n- Wait for Bea\n- Return $shared_state.game\n### Notes\n- Be quick";
    let guest =
        "- Wait for A to ask for a move\n- Wait 1 minute\n- Update the turn in the shared state\n- Announce the move";
    let record = Simulation::new(&meeting("required_attendees: Bea", steps, &[("Bea", guest)]))
        .reply(json!({ "step2": { "do": "say", "text": "Your move" } }))
        .reply(json!({ "step1": { "answer": true } }))
        .reply(json!({
            "step3": { "do": "done", "set": { "shared_state": { "game": { "turn": 2 } } } },
            "step4": { "do": "say", "text": "Moved" },
        }))
        .run()
        .says(&["{\"turn\":2,\"board\":\"empty\"}"]);
    assert_eq!(record.requests.len(), 3);
    assert_has(&record.requests[1].prompt, "A said in the meeting \"Your move\"");
    assert_lacks(&record.requests[1].instructions, "Your move");
}

#[test]
fn created_agents_attend_and_more_can_be_invited_from_python() {
    let program = "# Host\n```python\n@playbook(meeting=True)\nasync def Talk():\n    meeting = self.current_meeting\n    meeting.shared_state.seen = []\n    \
        await InviteToMeeting(meeting.id, [await CreateAgent('Guest')])\n    await Say(f'meeting {meeting.id}', 'hello')\n    \
        while await WaitForMessage('meeting'):\n        pass\n    return [meeting.topic, self.current_meeting.shared_state.seen]\n```\n\
        ## Main\ncli_entry: true\n- Create a Guest\n- Say Talk(\"plans\", [\"Guest\"])\n\
        # Guest\n```python\n@playbook(meeting=True)\nasync def Join():\n    self.current_meeting.shared_state.seen.append(self.id)\n    await Say('meeting', 'here')\n```";
    Test::new()
        .file("main.md", program)
        .run(0)
        .prints("[\"plans\",[\"Guest#1\",\"Guest#2\"]]\n")
        .notes("Guest#2: here");
}

#[test]
fn a_pause_passes_the_floor_and_parts_of_the_shared_state_can_be_updated() {
    let steps = "- $shared_state = {\"n\": 0, \"votes\": {}}\n- While $shared_state.n < 2, Wait 1 second\n- Return [$shared_state.votes, $attendees]";
    let guest = |name| format!("- $shared_state.n += 1\n- $shared_state.votes[\"{name}\"] = 1");
    Simulation::new(&meeting(BOTH, steps, &[("Bea", &guest("b")), ("Cal", &guest("c"))]))
        .run()
        .says(&["[{\"b\":1,\"c\":1},[\"Bea\",\"Cal\"]]"]);
}

#[test]
fn parallel_steps_hold_meetings_and_speak_in_them_but_cannot_ask() {
    let host =
        |step| format!("- $shared_state.t = $topic\n- In parallel\n  - {step}\n- $m = Wait for Bea\n- Return $m");
    let program = |step| {
        let program = meeting(
            "required_attendees: Bea",
            &host(step),
            &[("Bea", "- $m = Wait for A\n- Say $m + $shared_state.t")],
        );
        program.replace("$r = Talk()", "$r = For each $t in [\"x\", \"y\"], in parallel, Talk($t)")
    };
    Simulation::new(&program("Tell Bea \"hi \"")).run().says(&["[\"hi x\",\"hi y\"]"]);
    Simulation::new(&program("$a = Ask Bea \"?\""))
        .run()
        .says(&["a parallel step cannot ask `Bea`, who speaks only in its turn"]);
}

#[test]
fn a_meeting_neither_loses_a_guests_mail_nor_changes_what_its_names_mean() {
    let program = meeting("required_attendees: Bea", "- Post.Send()\n- Return \"over\"", &[("Bea", "- Wait for A")]);
    let record = Simulation::new(&(program + "\n# Post\n## Send\npublic: true\n- Tell Bea \"refund 7\""))
        .reply(json!({ "step1": { "do": "return", "value": null } }))
        .run();
    assert_has(&record.requests[0].prompt, "refund 7");
    let steps = "- Bea.Hire()\n- $w = CreateAgent(\"W\", \"hosts\")\n- Talk(attendees=[\"Bea\", $w])\n- Say Bea.Who()\n## Talk\nmeeting: true\n- Return\n\
                 # Bea\n## Hire\npublic: true\n- CreateAgent(\"W\", \"beas\")\n## Who\npublic: true\n- Return W.Name()\n## Talk\nmeeting: true\n- Return\n\
                 # W\n## Name\npublic: true\n- Return $name\n## Talk\nmeeting: true\n- Return";
    Simulation::steps(steps).run().says(&["beas"]);
}
