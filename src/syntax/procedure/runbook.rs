//! `runspec_runbooks.toml`: a playbook for each `[[runbook]]`.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value as Json;
use toml::Spanned;

use super::slots;
use crate::syntax::{Diagnostic, Diagnostics, Item, Playbook, Source, Span, args, name};

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    runbook: Vec<Runbook>,
}

#[derive(Deserialize)]
struct Runbook {
    id: Spanned<String>,
    title: Option<String>,
    symptom: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    step: Vec<Step>,
    /// The older form, as one text.
    steps: Option<Spanned<String>>,
    #[serde(default)]
    args: IndexMap<String, Spanned<Json>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    title: Option<String>,
    text: Spanned<String>,
}

fn span<T>(spanned: &Spanned<T>) -> Span {
    Span { start: spanned.span().start, end: spanned.span().end }
}

pub fn parse(source: &Source, diagnostics: &mut Diagnostics) -> Vec<Playbook> {
    let error = match toml::from_str(source.text()) {
        Ok(File { runbook }) if runbook.is_empty() => Diagnostic::error("the file has no runbook"),
        Ok(File { runbook }) => {
            return runbook.into_iter().map(|runbook| playbook(runbook, source, diagnostics)).collect();
        }
        Err(error) => {
            let place = error.span().unwrap_or_default();
            Diagnostic::error(error.message().trim()).at(Span { start: place.start, end: place.end })
        }
    };
    diagnostics
        .push(error.hint("a `[[runbook]]` has an `id`, and each `[[runbook.step]]` a `text`, in straight quotes"));
    Vec::new()
}

fn playbook(runbook: Runbook, source: &Source, diagnostics: &mut Diagnostics) -> Playbook {
    let Runbook { id, title, symptom, tags, step, steps: legacy, args } = runbook;
    let parameters: Vec<_> =
        args.iter().map(|(name, spec)| args::parameter(name, spec.get_ref(), span(spec), diagnostics)).collect();
    let titled = |Step { title, text }: Step| {
        let title = title.filter(|title| !title.is_empty());
        let lead = title.as_ref().map(|title| format!("{title}: ")).unwrap_or_default();
        Item { text: lead + text.get_ref().trim(), span: span(&text), title, ..Item::default() }
    };
    let mut steps: Vec<Item> = step.into_iter().map(titled).collect();
    let mut notes = String::new();
    if let Some(text) = legacy.filter(|_| steps.is_empty()) {
        (notes, steps) = numbered(&text, source);
    }
    if steps.is_empty() {
        let error = Diagnostic::error("this runbook has no steps").at(span(&id));
        diagnostics.push(error.hint("add a `[[runbook.step]]` with a `text` under it"));
    }
    let names = || parameters.iter().map(|parameter| parameter.name.as_str());
    for step in &steps {
        for (place, name) in slots(&step.text).filter(|(_, name)| !names().any(|known| known == name)) {
            let written = &step.text[place.start..place.end];
            let error = Diagnostic::error(format!("`{written}` is not an argument of this runbook"));
            let error = error.at(source.narrow(step.span, written)).hint("declare it under `[runbook.args]`");
            diagnostics.push(error.suggest(name::nearest(&name, names())));
        }
    }
    let tags = (!tags.is_empty()).then(|| format!("Tags: {}", tags.join(", ")));
    let about: Vec<String> =
        [title, symptom.map(|symptom| format!("For: {symptom}")), tags].into_iter().flatten().collect();
    Playbook {
        span: span(&id),
        name: id.into_inner(),
        description: about.join("\n"),
        parameters,
        steps,
        notes,
        ..Playbook::default()
    }
}

/// What comes before the first numbered line, and a step for each. With none, all of it is one step.
fn numbered(text: &Spanned<String>, source: &Source) -> (String, Vec<Item>) {
    let (mut lead, mut steps, mut rest) = (String::new(), Vec::<Item>::new(), span(text));
    for line in text.get_ref().lines() {
        let number = steps.len() + 1;
        let start =
            [format!("{number}. "), format!("{number}) ")].iter().find_map(|mark| line.trim_start().strip_prefix(mark));
        match (start, steps.last_mut()) {
            (Some(words), _) => {
                let place = source.narrow(rest, words);
                rest.start = place.start;
                steps.push(Item { text: words.to_owned(), span: place, ..Item::default() });
            }
            (None, Some(step)) => step.text.extend(["\n", line]),
            (None, None) => lead.extend([line, "\n"]),
        }
    }
    steps.iter_mut().for_each(|step| step.text.truncate(step.text.trim_end().len()));
    match lead.trim().to_owned() {
        whole if steps.is_empty() && !whole.is_empty() => {
            (String::new(), vec![Item { text: whole, span: span(text), ..Item::default() }])
        }
        lead => (lead, steps),
    }
}
