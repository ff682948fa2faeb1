//! `playbooks check`. It starts no server and asks no model.

use std::path::{Path, PathBuf};

use super::arguments::Check;
use super::explain::explain;
use super::{Exit, Refused, file, note, print, refuse};
use crate::program::{Catalog, compile};
use crate::syntax::text::count;
use crate::syntax::{self, Diagnostic, Source};

#[derive(Default)]
struct Tally {
    programs: usize,
    errors: usize,
    warnings: usize,
    skipped: usize,
}

pub fn check(arguments: &Check) -> Result<Exit, Refused> {
    let mut tally = Tally::default();
    for paths in arguments.paths.chunks(if arguments.together { usize::MAX } else { 1 }) {
        for source in sources(&paths[0], &paths[1..], &mut tally.skipped) {
            tally.programs += 1;
            let Ok(source) = source else {
                tally.errors += 1;
                continue;
            };
            let (program, diagnostics) = compile(source, &Catalog::new());
            tally.errors += diagnostics.errors();
            tally.warnings += diagnostics.warnings();
            if file::show(&diagnostics, &program.source).is_ok() && arguments.explain {
                print(&explain(&program));
            }
        }
    }
    if tally.programs == 0 {
        let hint = "in a folder, a program is a .pb file, or a .md file with an agent and a `Steps` section";
        return Err(refuse(&Diagnostic::error("found no program").hint(hint), None));
    }
    let Tally { programs, errors, warnings, skipped } = tally;
    let skipped =
        if skipped > 0 { format!("; skipped {} with no `Steps`", count(skipped, "file")) } else { String::new() };
    note(&format!(
        "checked {}: {}, {}{skipped}",
        count(programs, "program"),
        count(errors, "error"),
        count(warnings, "warning")
    ));
    Ok(if errors == 0 { Exit::Done } else { Exit::Refused })
}

/// The file at `path`, or the programs in that folder. Its other Markdown is only counted.
fn sources(path: &Path, others: &[PathBuf], skipped: &mut usize) -> impl Iterator<Item = Result<Source, Refused>> {
    let is_folder = path.is_dir() && others.is_empty();
    let walk = is_folder.then(|| file::walk(path));
    let found = walk.into_iter().flatten().filter_map(|entry| {
        let Ok(path) = entry else { return Some(Err(Refused)) };
        let extension = path.extension().filter(|_| path.is_file())?.to_ascii_lowercase();
        let source = (extension == "md" || extension == "pb").then(|| file::read(&path))?;
        if extension == "md" && source.as_ref().is_ok_and(|source| !syntax::has_sections(source)) {
            *skipped += 1;
            return None;
        }
        Some(source.and_then(|source| file::splice(source, &path, &[])))
    });
    (!is_folder).then(|| file::program(path, others)).into_iter().chain(found)
}
