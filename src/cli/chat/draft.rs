//! A playbook that has been written and checked, but not saved. An edit changes the text that it names and no other byte.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value as Json;
use similar::TextDiff;

use crate::adapters::secret;
use crate::host::markup::one_line;
use crate::host::{Entry, Library, Refused, file, slug};
use crate::program::{Callee, Instruction, Op, Program, Step, Transport};
use crate::runtime::Secrets;
use crate::syntax::name::Spotter;
use crate::syntax::text::{count, gist, printable};
use crate::syntax::{Diagnostic, Format};

pub struct Draft {
    pub path: PathBuf,
    old: Option<String>,
    new: String,
    warnings: Vec<String>,
    /// As it will be.
    library: Library,
}

#[derive(Deserialize)]
pub struct Outline {
    id: String,
    when: String,
    steps: Vec<String>,
    #[serde(default)]
    args: IndexMap<String, Json>,
}

#[derive(Deserialize)]
pub struct Change {
    old: String,
    new: String,
}

fn fault<T>(message: String) -> Result<T, Refused> {
    Err(Diagnostic::error(message).into())
}

impl Draft {
    /// `servers` are those that the folder declares.
    pub fn new(
        library: &Library,
        servers: &[(String, Json)],
        Outline { id, when, steps, args }: &Outline,
    ) -> Result<Self, Refused> {
        let (id, steps) = (slug(id), steps.iter().flat_map(|step| step.lines()).filter(|step| !step.trim().is_empty()));
        let (path, steps): (_, Vec<String>) = (library.folder.join(format!("{id}.md")), steps.map(bullet).collect());
        if let Some(entry) = library.playbooks.get(&id) {
            return fault(format!(
                "`{id}` exists, so call `edit`, which keeps all that you leave alone. It is now:\n{}",
                definition(entry)?
            ));
        } else if id.is_empty() || Format::of(&path).is_some() || path.symlink_metadata().is_ok() {
            return fault(format!("{} cannot be a new playbook, so choose another id", path.display()));
        }
        let words = Spotter::new(&steps.join("\n"));
        let tools: Vec<&String> =
            servers.iter().map(|(name, _)| name).filter(|server| words.find(server).is_some()).collect();
        let args: String =
            args.iter().map(|(name, spec)| format!("\n  {}: {spec}", slug(name).replace('-', "_"))).collect();
        let parts = [
            (!tools.is_empty()).then(|| format!("---\ntools: {}\n---", serde_json::json!(tools))),
            Some(format!("# Operator\n\n## {id}\n{}", one_line(when.trim()))),
            (!args.is_empty()).then(|| format!("args:{args}")),
            Some(format!("### Steps\n{}\n", steps.join("\n"))),
        ];
        Self::checked(library, path, None, parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
    }

    pub fn edited(library: &Library, entry: &Entry, changes: &[Change]) -> Result<Self, Refused> {
        let (old, range) = locate(entry)?;
        let (mut part, ending) = (old[range.clone()].to_owned(), if old.contains("\r\n") { "\r\n" } else { "\n" });
        for change in changes {
            let [from, to] = [&change.old, &change.new].map(|text| text.replace("\r\n", "\n").replace('\n', ending));
            match part.matches(&from).count() {
                1 => part = part.replacen(&from, &to, 1),
                times => {
                    return fault(format!("the text has `{}` {}, and not once", gist(&from), count(times, "time")));
                }
            }
        }
        if part == old[range.clone()] {
            return fault("that changes nothing".to_owned());
        }
        let new = [&old[..range.start], &part, &old[range.end..]].concat();
        Self::checked(library, entry.path().to_owned(), Some(old), new)
    }

    fn checked(library: &Library, path: PathBuf, old: Option<String>, new: String) -> Result<Self, Refused> {
        let (program, diagnostics) = library.compile(&path, &new)?;
        file::accept(&diagnostics, &program.source)?;
        let mut warnings: Vec<String> =
            diagnostics.iter().map(|warning| warning.render(Some(&program.source), true)).collect();
        let is_new = |step: &&Step| old.as_ref().is_none_or(|old| !old.contains(&step.text));
        warnings.extend(
            ungated(&program)
                .filter(is_new)
                .map(|step| printable(&format!("warning: this is exact, so it asks for no approval: {}", step.text))),
        );
        let mut library = library.clone();
        library.put(program)?;
        Ok(Self { path, old, new, warnings, library })
    }

    /// What would change, and any warnings.
    pub fn shown(&self) -> String {
        let diff = TextDiff::from_lines(self.old.as_deref().unwrap_or_default(), &self.new).unified_diff().to_string();
        let coloured = |line: &str| {
            let style = match line.chars().next() {
                Some('+') => AnsiColor::Green.on_default(),
                Some('-') => AnsiColor::Red.on_default(),
                _ => Style::new().dimmed(),
            };
            format!("{style}{line}{style:#}")
        };
        printable(&diff).lines().map(coloured).chain(self.warnings.clone()).collect::<Vec<_>>().join("\n")
    }

    pub fn write(self) -> Result<Library, Refused> {
        if self.path.exists().then(|| text(&self.path)).transpose()? != self.old {
            return fault(format!(
                "{} has changed since this was drafted, so nothing was written",
                self.path.display()
            ));
        }
        file::write(&self.path, &self.new).map(|()| self.library)
    }
}

/// The steps that run a command, or a call of a tool that is written in full.
fn ungated(program: &Program) -> impl Iterator<Item = &Step> {
    let acts = |own: &&Instruction| {
        matches!(own.op, Op::Command { .. }) || own.calls.iter().any(|callee| matches!(callee, Callee::Tool { .. }))
    };
    let bodies = program.written().map(|playbook| &program[playbook].body);
    bodies.flat_map(move |body| body.code.iter().filter(acts).map(|own| &body.steps[own.step]))
}

/// A step as an item of a list, as deep as it is indented.
fn bullet(step: &str) -> String {
    let words = step.trim_start();
    let numbered = words.split_once(". ").filter(|(number, _)| number.parse::<u32>().is_ok()).map(|(_, rest)| rest);
    format!(
        "{}- {}",
        &step[..step.len() - words.len()],
        words.strip_prefix("- ").or(numbered).unwrap_or(words).trim_end()
    )
}

/// Its text, without any key that is written out in a `remote:` block.
pub fn definition(entry: &Entry) -> Result<String, Refused> {
    let (mut secrets, (text, range)) = (Secrets::default(), locate(entry)?);
    for remote in entry.program.agents.iter().filter_map(|agent| agent.remote.as_ref()) {
        let keys: Vec<&str> = match &remote.transport {
            Transport::Http { url, headers } => headers
                .values()
                .map(|value| value.trim_start_matches("Bearer "))
                .chain(url.contains(['?', '@']).then_some(&**url))
                .collect(),
            Transport::Stdio { env, .. } | Transport::Script { env, .. } => {
                env.iter().filter_map(|(name, value)| secret(name, value)).collect()
            }
            Transport::Builtin(_) => Vec::new(),
        };
        keys.into_iter().filter(|key| !key.contains("${")).for_each(|key| secrets.add(key));
    }
    Ok(secrets.text(&text[range].trim_start_matches('\u{feff}').replace("\r\n", "\n")))
}

fn text(path: &Path) -> Result<String, Refused> {
    std::fs::read_to_string(path).or_else(|error| fault(format!("cannot read {}: {error}", path.display())))
}

/// Its file as it is now, and the part that is the playbook's: a runbook's entry, and else all of it.
fn locate(entry: &Entry) -> Result<(String, Range<usize>), Refused> {
    #[derive(Deserialize)]
    struct File {
        runbook: Vec<toml::Spanned<toml::Table>>,
    }
    let (text, playbook) = (text(entry.path())?, entry.playbook());
    if entry.is_imported() {
        return fault(format!("it is imported from {}, so edit it there", entry.place()));
    }
    let mut range = 0..text.len();
    if Format::of(entry.path()) == Some(Format::Runbooks) {
        let runbooks = toml::from_str(&text).map_or(Vec::new(), |File { runbook }| runbook);
        let mut from_own = runbooks
            .iter()
            .skip_while(|own| own.get_ref().get("id").and_then(|id| id.as_str()) != Some(&playbook.name));
        let Some(own) = from_own.next() else { return fault(format!("{} no longer has it", entry.path().display())) };
        range = own.span().start..from_own.next().map_or(text.len(), |next| next.span().start);
    }
    Ok((text, range))
}
