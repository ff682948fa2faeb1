//! A playbook as a Mermaid flowchart.

use crate::program::{Body, Edge};
use crate::syntax::text::clip;

const MAX_LABEL_BYTES: usize = 60;

pub fn chart(body: &Body) -> String {
    let is_written = |step: usize| body.steps[step].is_written();
    let edges: Vec<Edge> =
        body.edges().into_iter().filter(|edge| is_written(edge.from) && edge.to.is_none_or(is_written)).collect();
    let gated = body.gated();
    let mut lines = vec!["```mermaid".to_owned(), "flowchart TD".to_owned()];
    for (index, step) in body.steps.iter().enumerate().filter(|(index, _)| is_written(*index)) {
        let gate = if gated.contains(&index) { "<br>needs approval" } else { "" };
        lines.push(format!("  s{index}[\"{}: {}{gate}\"]", step.number, label(&step.titled())));
    }
    for Edge { from, to, when } in edges {
        let when = if when.is_empty() { String::new() } else { format!("|{when}|") };
        lines.push(format!("  s{from} -->{when} {}", to.map_or("done([End])".to_owned(), |to| format!("s{to}"))));
    }
    lines.join("\n") + "\n```"
}

/// Mermaid reads `#34;` as that character, and so as nothing of its own syntax.
fn label(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    let start = clip(line, MAX_LABEL_BYTES);
    let coded = start
        .chars()
        .map(|c| if c.is_alphanumeric() || " .,'-?=".contains(c) { c.to_string() } else { format!("#{};", c as u32) });
    coded.chain((start.len() < line.len()).then(|| "…".to_owned())).collect()
}
