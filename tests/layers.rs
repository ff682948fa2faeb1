//! The rules of the source's layout.

use crate::support::{files, path};

/// Each may import only from those before it.
const LAYERS: [&str; 9] = ["syntax", "program", "machine", "runtime", "cases", "adapters", "host", "server", "cli"];
/// Crates, and the first layer that may use them.
const CRATES: [(&str, &str); 10] = [
    ("tokio", "runtime"),
    ("fastrand", "runtime"),
    ("reqwest", "adapters"),
    ("rusqlite", "adapters"),
    ("rmcp", "adapters"),
    ("async_openai", "adapters"),
    ("clap", "host"),
    ("axum", "server"),
    ("reedline", "cli"),
    ("crossterm", "cli"),
];

#[test]
fn imports_point_toward_syntax() {
    let folders = std::fs::read_dir(path("src")).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(folders.count(), LAYERS.len(), "give each folder of src/ its place in LAYERS");
    for (index, layer) in LAYERS.iter().enumerate() {
        let later = &LAYERS[index + 1..];
        let crates = CRATES.iter().filter(|(_, first)| later.contains(first)).map(|(name, _)| format!("{name}::"));
        let banned: Vec<String> =
            later.iter().map(|layer| format!("crate::{layer}")).chain(crates).chain(["crate::{".to_owned()]).collect();
        for (file, text) in files(&format!("src/{layer}"), "rs") {
            assert_eq!(banned.iter().find(|name| text.contains(*name)), None, "in {file:?}");
        }
    }
}

#[test]
fn adapters_know_nothing_of_each_other() {
    let adapters = ["local", "mcp", "notify", "openai", "store"];
    for own in adapters {
        for (file, text) in files(&format!("src/adapters/{own}"), "rs") {
            assert!(adapters.iter().all(|other| *other == own || !text.contains(&format!("{other}::"))), "{file:?}");
        }
    }
}

#[test]
fn each_file_opens_with_its_job() {
    for (file, text) in files("src", "rs").into_iter().chain(files("tests", "rs")) {
        assert!(text.starts_with("//! "), "{file:?}");
    }
}
