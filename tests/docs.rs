//! Runs the examples in the README and docs/, and holds their tables to the code.

use std::path::{Path, PathBuf};
use std::process::Command;

use playbooks::adapters::openai::PROVIDERS;
use playbooks::program::Function;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::support::{Test, assert_has, files, path, read};

fn pages() -> Vec<(PathBuf, String)> {
    [vec![(path("README.md"), read("README.md"))], files("docs", "md")].concat()
}

/// The info string and the text of each fenced block.
fn blocks(page: &str) -> Vec<(String, String)> {
    let events: Vec<Event> = Parser::new(page).collect();
    let block = |pair: &[Event]| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), Event::Text(text)] => {
            Some((info.to_string(), text.to_string()))
        }
        _ => None,
    };
    events.windows(2).filter_map(block).collect()
}

#[cfg(unix)]
#[test]
fn each_example_prints_what_it_shows() {
    let binaries = Path::new(env!("CARGO_BIN_EXE_playbooks")).parent().unwrap();
    let search_path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut ran = 0;
    for (file, page) in pages() {
        let mut test = Test::steps("- Return").weather_server("programs/servers");
        for (info, text) in blocks(&page) {
            match info.split_once(' ').unwrap_or((&info, "")) {
                ("markdown", "") => assert_has(&read("programs/refund-desk.md"), &text),
                ("toml", "") => drop(Test::steps("- Return").file("playbooks.toml", text).run(0)),
                ("markdown" | "yaml" | "toml", name) => test = test.file(name, text),
                ("console", _) => {
                    let (line, expected) = text.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
                    let mut shell = Command::new("sh");
                    shell
                        .args(["-c", &format!("{line} 2>&1")])
                        .current_dir(test.path(""))
                        .env_clear()
                        .env("PATH", &search_path)
                        .env("PLAYBOOKS_HOME", test.path(".store"));
                    assert_eq!(String::from_utf8(shell.output().unwrap().stdout).unwrap(), expected, "{file:?}");
                    ran += 1;
                }
                _ => {}
            }
        }
    }
    assert!(ran >= 6);
}

#[test]
fn each_link_leads_somewhere() {
    for (file, page) in pages() {
        for event in Parser::new(&page) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else { continue };
            let (target, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if target.is_empty() { file.clone() } else { file.with_file_name(target) };
            assert!(target.exists(), "{dest_url} in {file:?}");
            if !anchor.is_empty() {
                assert_has(
                    &std::fs::read_to_string(target)
                        .unwrap()
                        .to_lowercase()
                        .replace('-', " ")
                        .replace(['`', '|', '…', '[', ']'], ""),
                    &format!("# {}\n", anchor.replace('-', " ")),
                );
            }
        }
    }
}

#[test]
fn each_provider_and_function_is_listed() {
    for provider in PROVIDERS {
        let model = provider.default_model.map(|model| format!(" `{model}`")).unwrap_or_default();
        assert_has(&read("docs/models.md"), &format!("| `{}` |{model} | `{}` |", provider.name, provider.base_url));
    }
    for (_, name, ..) in Function::ALL {
        assert_has(&read("docs/language.md"), &format!("`{name}`"));
    }
}
