//! The text of each page.

use std::path::Path;

use super::PAGES;
use super::chart::chart;
use crate::cli::usage;
use crate::host::markup::inert;
use crate::host::{Entry, Library};
use crate::program::{Agent, Program, Transport};
use crate::syntax::text::printable;

pub fn index(library: &Library) -> String {
    let rows = library
        .playbooks
        .iter()
        .map(|(id, entry)| format!("| [{id}]({PAGES}/{id}.md) | {} |\n", inert(&entry.purpose())));
    format!(
        "# Playbooks\n\n| Playbook | When to use it |\n| --- | --- |\n{}\nSee also the [agents and their tools](agents.md).",
        String::from_iter(rows)
    )
}

pub fn agents(library: &Library) -> String {
    let mut parts = vec!["# Agents and tools".to_owned()];
    for program in library.programs.values() {
        let rows: String = program
            .agents
            .iter()
            .map(|agent| {
                let playbooks = agent.playbooks.iter().map(|&playbook| &*program[playbook].name);
                let members: Vec<&str> = playbooks.chain(agent.tools.iter().map(|tool| tool.name.as_str())).collect();
                format!("\n| {} | {} | {} |", inert(&agent.name), inert(&nature(agent)), inert(&members.join(", ")))
            })
            .collect();
        parts.push(format!(
            "## {}\n\n| Agent | Is | Has |\n| --- | --- | --- |{rows}",
            inert(&file(program, &library.folder))
        ));
    }
    parts.join("\n\n")
}

pub fn playbook(id: &str, entry: &Entry, root: &Path) -> String {
    let (program, own, playbook, name) = (&*entry.program, entry.playbook, entry.playbook(), entry.name());
    let parameters = playbook.parameters.iter().map(|parameter| {
        let need = if parameter.default.is_none() { "required" } else { "optional" };
        format!("- **{}** ({need}): {}\n", inert(&parameter.name), inert(&usage::help(program, own, parameter)))
    });
    let steps = playbook.body.steps.iter().enumerate().filter(|(_, step)| step.is_written());
    let gated = playbook.body.gated();
    let steps = steps.map(|(index, step)| {
        let (margin, text) = ("  ".repeat(step.number.matches('.').count()), step.titled());
        let (head, body) = text.split_once('\n').unwrap_or((&text, ""));
        let gate = if gated.contains(&index) { " *(needs approval)*" } else { "" };
        let body: String =
            fenced(body).lines().map(|line| format!("{margin}  {line}").trim_end().to_owned() + "\n").collect();
        format!("{margin}- **{}** {}{gate}\n{body}", step.number, inert(head))
    });
    let sections = [
        (
            "When to use it",
            Some(inert(&entry.purpose()))
                .filter(|text| !text.is_empty())
                .map(|text| format!("> {text}"))
                .unwrap_or_default(),
        ),
        ("Parameters", parameters.collect()),
        ("What it does", steps.collect()),
        ("Flow", chart(&playbook.body)),
        ("Notes", fenced(&playbook.notes)),
    ];
    let sections = sections
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(title, text)| format!("\n\n## {title}\n\n{}", text.trim_end()));
    format!("# {id}\n\nIt is {} in {}.{}", inert(&name), inert(&file(program, root)), String::from_iter(sections))
}

/// A server's address and arguments are left out, since they may hold a key.
fn nature(agent: &Agent) -> String {
    match agent.remote.as_ref().map(|remote| &remote.transport) {
        Some(Transport::Builtin(_)) => "Built in".to_owned(),
        Some(Transport::Http { .. }) => "An MCP server, over HTTP".to_owned(),
        Some(_) => "An MCP server, over stdio".to_owned(),
        None if agent.is_human => "A person".to_owned(),
        None => agent.description.clone(),
    }
}

/// Its path within the folder, alike on any machine.
fn file(program: &Program, root: &Path) -> String {
    let path = Path::new(program.source.name());
    let parts = path.strip_prefix(root).unwrap_or(path).iter().map(|part| part.to_string_lossy());
    parts.collect::<Vec<_>>().join("/")
}

/// `text` in a fence that nothing in it can close.
fn fenced(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    if text.trim().is_empty() {
        String::new()
    } else {
        format!("{fence}text\n{}\n{fence}", printable(text.trim_matches('\n')))
    }
}
