//! `playbooks check`. It starts no server and asks no model.

use super::arguments::Check;
use super::explain::explain;
use super::{Exit, print};
use crate::host::{Refused, file, note};
use crate::program::{Catalog, compile};
use crate::syntax::text::count;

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
        for source in file::programs(&paths[0], &paths[1..], &mut tally.skipped) {
            tally.programs += 1;
            let Ok(source) = source.inspect_err(|refused| note(refused.styled())) else {
                tally.errors += 1;
                continue;
            };
            let (program, diagnostics) = compile(source, &Catalog::new());
            tally.errors += diagnostics.errors();
            tally.warnings += diagnostics.warnings();
            if file::show(&diagnostics, &program.source).inspect_err(|refused| note(refused.styled())).is_ok()
                && arguments.explain
            {
                print(&explain(&program));
            }
        }
    }
    if tally.programs == 0 {
        return Err(file::no_program());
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
