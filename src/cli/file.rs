//! Reading a user's file, and reporting what is wrong with it.

use std::cell::LazyCell;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::servers::MCP_FILE;
use super::surroundings::Surroundings;
use super::{Refused, note, refuse, report};
use crate::syntax::text::count;
use crate::syntax::{Diagnostic, Diagnostics, Format, MAX_PROGRAM_BYTES, Source, has_sections, with_imports};

/// The program that `path` and `others` make, with its imports in place.
pub fn program(path: &Path, others: &[PathBuf]) -> Result<Source, Refused> {
    splice(read(path)?, path, &others.iter().map(|other| read(other)).collect::<Result<Vec<_>, _>>()?)
}

/// `source`, which was read from `path`, with its imports in place.
pub fn splice(mut source: Source, path: &Path, others: &[Source]) -> Result<Source, Refused> {
    if let Some(lone) =
        others.iter().chain([&source]).find(|file| !others.is_empty() && Format::of(file.name()).is_some())
    {
        return Err(refuse(
            &Diagnostic::error(format!("{} is a program by itself", lone.name())).hint("name just that file"),
            None,
        ));
    }
    if Format::of(path).is_some() {
        let surroundings = Surroundings::of(path)?;
        if surroundings.find(MCP_FILE).is_some_and(|found| found.is_foreign) {
            note(&format!("note: this folder's {MCP_FILE} is not used, since the program is elsewhere"));
        }
        source.servers = surroundings.servers;
        return Ok(source);
    }
    let here = LazyCell::new(|| std::env::current_dir().unwrap_or_default());
    let root = LazyCell::new(|| path.canonicalize().ok());
    let import = |importer: &str, relative: &str| {
        let joined = Path::new(importer).with_file_name(relative);
        // However a file is reached it gets one name, so that a circle of imports shows.
        match joined.canonicalize() {
            Ok(real) if root.as_ref() == Some(&real) => load(path),
            Ok(real) => load(real.strip_prefix(&*here).unwrap_or(&real)),
            Err(_) => {
                load(&joined).map_err(|error| error.hint("check the path, which is relative to this file").into())
            }
        }
    };
    with_imports(source, others, &import).map_err(|fault| refuse(&fault.0, Some(&fault.1)))
}

pub fn read(path: &Path) -> Result<Source, Refused> {
    load(path).map_err(|error| refuse(&error, None))
}

fn load(path: &Path) -> Result<Source, Box<Diagnostic>> {
    let name = path.display().to_string();
    let fault = |problem: &str, hint: &str| Box::new(Diagnostic::error(format!("`{name}` {problem}")).hint(hint));
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_PROGRAM_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(
        |error| match error.kind() {
            ErrorKind::NotFound => fault("does not exist", "check the path, which is relative to the current folder"),
            ErrorKind::IsADirectory => fault("is a folder", "name a file in it"),
            _ => fault(&format!("cannot be read: {error}"), "check the file's permissions"),
        },
    )?;
    if bytes.len() > MAX_PROGRAM_BYTES {
        let problem = format!("is larger than {} MiB", MAX_PROGRAM_BYTES >> 20);
        return Err(fault(&problem, "let `Loadfile` or a tool fetch any bulky data"));
    }
    let end = match str::from_utf8(&bytes) {
        Ok(text) if !text.contains('\0') => return Ok(Source::new(name, text)),
        Ok(text) => text.find('\0').unwrap_or_default(),
        Err(error) => error.valid_up_to(),
    };
    let line = bytes[..end].split(|&byte| byte == b'\n').count();
    Err(fault(&format!("is not UTF-8 text at line {line}"), "if it is text, save it with the encoding UTF-8"))
}

/// Shows `diagnostics`, and refuses to go on if any is an error.
pub fn show(diagnostics: &Diagnostics, source: &Source) -> Result<(), Refused> {
    for diagnostic in diagnostics.iter() {
        report(diagnostic, Some(source));
        note("");
    }
    let unseen = diagnostics.errors() + diagnostics.warnings() - diagnostics.iter().count();
    if unseen > 0 {
        note(&format!("… and {} in {}\n", count(unseen, "more problem"), source.name()));
    }
    if diagnostics.errors() == 0 { Ok(()) } else { Err(Refused) }
}

/// All that is in `folder` and is not hidden, in order.
pub fn walk(folder: &Path) -> impl Iterator<Item = Result<PathBuf, Refused>> + use<> {
    let visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(visible);
    entries.map(|entry| {
        entry.map(DirEntry::into_path).map_err(|error| refuse(&Diagnostic::error(error.to_string()), None))
    })
}

/// The file at `path`, or the programs in that folder. Its other Markdown is only counted.
pub fn programs(path: &Path, others: &[PathBuf], skipped: &mut usize) -> impl Iterator<Item = Result<Source, Refused>> {
    let is_folder = path.is_dir() && others.is_empty();
    let walk = is_folder.then(|| walk(path));
    let found = walk.into_iter().flatten().filter_map(|entry| {
        let Ok(path) = entry else { return Some(Err(Refused)) };
        if Format::of(&path).is_some() {
            return Some(program(&path, &[]));
        }
        let extension = path.extension().filter(|_| path.is_file())?.to_ascii_lowercase();
        let source = (extension == "md" || extension == "pb").then(|| read(&path))?;
        if extension == "md" && source.as_ref().is_ok_and(|source| !has_sections(source)) {
            *skipped += 1;
            return None;
        }
        Some(source.and_then(|source| splice(source, &path, &[])))
    });
    (!is_folder).then(|| program(path, others)).into_iter().chain(found)
}

pub fn no_program() -> Refused {
    let hint = "in a folder, a program is a skill, an SOP, a file of runbooks, a .pb file, or a .md file with an agent and a `Steps` section";
    refuse(&Diagnostic::error("found no program").hint(hint), None)
}

pub fn write(path: &Path, text: &str) -> Result<(), Refused> {
    // Written beside it and then moved, so that a failure leaves the old file whole.
    let draft = path.with_added_extension("partial");
    std::fs::write(&draft, text).and_then(|()| std::fs::rename(&draft, path)).map_err(|error| {
        std::fs::remove_file(&draft).ok();
        refuse(&Diagnostic::error(format!("cannot write {}: {error}", path.display())), None)
    })
}
