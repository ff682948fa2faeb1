//! What the tests share.

mod binary;
pub mod generated;
mod server;
mod service;
mod simulation;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use binary::Test;
pub use server::{Response, Server};
pub use service::{Service, TOKEN};
pub use simulation::Simulation;

/// Compares `text` with `snapshots/<name>.snap`.
macro_rules! snapshot {
    ($name:expr, $text:expr) => {
        insta::with_settings!({ snapshot_path => $crate::support::path("snapshots"), prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!($name, $text);
        })
    };
}

/// A program whose agent `A` starts with `steps`, which begin on line 6. More may follow them.
pub fn main_with(steps: &str) -> String {
    format!("# A\n## Main\n### Trigger\n- When program starts\n### Steps\n{steps}\n")
}

pub fn path(relative: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(relative)
}

pub fn read(relative: &str) -> String {
    std::fs::read_to_string(path(relative)).unwrap()
}

/// The path and the text of each file with `extension` under `folder`.
pub fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let entries = walkdir::WalkDir::new(path(folder)).sort_by_file_name().into_iter();
    let paths = entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|own| own == extension));
    let files: Vec<_> = paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!files.is_empty(), "no .{extension} file in {folder}");
    files
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}

/// Asserts that each process whose id is in the file has ended or been killed. Only Linux's `/proc` can show one.
#[track_caller]
pub fn assert_ended(pids: &Path) {
    for pid in std::fs::read_to_string(pids).unwrap().split_whitespace() {
        let is_alive =
            || std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|state| !state.contains(") Z "));
        // A process that has been sent SIGKILL needs a moment on a processor to die.
        let lingers = (0..500).all(|_| is_alive().then(|| std::thread::sleep(Duration::from_millis(10))).is_some());
        assert!(!lingers, "{pid} is still running");
    }
}
