//! Going back, and where a step goes on failure.

use crate::support::{Simulation, Test};

const FLAKY: &str = "\n\n## Flaky($good)\n- $tries += 1\n- If $tries < $good, Fail \"not yet\"";

#[test]
fn a_failed_step_goes_back_within_the_targets_attempts() {
    let retrying = |good: u32| {
        let steps = format!(
            "- $tries = 0\n- **Get ready.** Say Ready\n  - Allow 3 attempts\n- Flaky({good})\n  \
                             - On failure, go back to Get ready\n- Say Done{FLAKY}"
        );
        Simulation::steps(&steps).run()
    };
    retrying(3).says(&["Ready", "Ready", "Ready", "Done"]);
    assert_eq!(retrying(4).fails("not yet, and step 2 has had its 3 attempts").all("said", "text").len(), 3);
}

#[test]
fn a_route_covers_the_sub_steps_and_leaves_their_loops() {
    let steps = "- For each $a in [1, 2]\n  - For each $b in [1, 2]\n    - Fail \"at $a$b\"\n    - On failure, continue\n  - Say $error.message";
    Simulation::steps(steps).run().says(&["at 11", "at 21"]);
}

#[test]
fn going_back_is_bounded_and_counted_afresh_on_each_pass() {
    let steps =
        "- Repeat 2 times\n  - $n = 0\n  - $n += 1\n  - If $n < 3, go back to step 1.2, up to 2 times\n  - Say $n";
    Simulation::steps(steps).run().says(&["3", "3"]);
    assert_eq!(
        Simulation::steps("- Say Again\n- Go back to step 1").run().fails("its 5 attempts").all("said", "text").len(),
        5
    );
}

#[test]
fn a_route_that_leads_nowhere_is_refused() {
    let steps = "- **Build.** Say Hi\n  - Allow 99 attempts\n- If True\n  - Say Hi\n- Go back to step 2.1\n- Go back to Biuld\n\
                 - Go back to the main menu\n- On failure, continue";
    snapshot!("diagnostics-routes", Test::steps(steps).exits(2, "check main.md").stderr);
}

#[test]
fn a_routed_step_that_succeeds_clears_the_error() {
    let steps = "- For each $n in [1, 0, 2]\n  - $x = 1 / $n\n    - On failure, continue\n  - If $error, Say $n";
    Simulation::steps(steps).run().says(&["0"]);
}
