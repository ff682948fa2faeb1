//! `playbooks docs`. The same playbooks give the same bytes.

mod chart;
mod pages;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Exit;
use crate::host::{Library, Refused, file, note, refuse};
use crate::syntax::Diagnostic;
use crate::syntax::text::count;

/// The first line of each page. No file without it is replaced or deleted.
const MARK: &str = "<!-- Written by `playbooks docs`. Edit the playbooks, not this page. -->\n";
const PAGES: &str = "playbooks";

pub fn write(path: &Path, out: &Path) -> Result<Exit, Refused> {
    let (library, folder) = (Library::read(path)?, out.join(PAGES));
    if library.playbooks.is_empty() {
        return Err(file::no_program());
    }
    let mut pages = BTreeMap::from([
        (out.join("README.md"), pages::index(&library)),
        (out.join("agents.md"), pages::agents(&library)),
    ]);
    for (id, entry) in &library.playbooks {
        pages.insert(folder.join(format!("{id}.md")), pages::playbook(id, entry, &library.folder));
    }
    let is_ours = |path: &PathBuf| std::fs::read_to_string(path).is_ok_and(|text| text.starts_with(MARK.trim_end()));
    if let Some(theirs) = pages.keys().find(|path| path.exists() && !is_ours(path)) {
        let error = Diagnostic::error(format!("{} was not written by this command", theirs.display()));
        return Err(refuse(&error.hint("give `--out` a folder of its own"), None));
    }
    let failed = |error| refuse(&Diagnostic::error(format!("cannot write in {}: {error}", folder.display())), None);
    std::fs::create_dir_all(&folder).map_err(failed)?;
    pages.iter().try_for_each(|(path, text)| file::write(path, &format!("{MARK}{text}\n")))?;
    for old in file::walk(&folder).flatten().filter(|old| !pages.contains_key(old) && is_ours(old)) {
        std::fs::remove_file(old).map_err(failed)?;
    }
    note(&format!("wrote {} in {}", count(pages.len(), "page"), out.display()));
    Ok(Exit::Done)
}
