//! `playbooks serve`, through its API.

mod clients;
mod editing;
mod guards;
mod notifying;
mod starting;
mod steering;

use serde_json::Value as Json;

use crate::support::Test;

/// A folder with the playbook `job`, which has these lines under its heading.
fn job(lines: &str) -> Test {
    Test::new().file("job.md", format!("# Worker\n## Job\n{lines}\n"))
}

fn length(list: &Json) -> usize {
    list.as_array().unwrap().len()
}
