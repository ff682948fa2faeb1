//! Reading a user's file, and reporting what is wrong with it.

use std::cell::LazyCell;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Refused, note, refuse, report};
use crate::syntax::text::count;
use crate::syntax::{Diagnostic, Diagnostics, MAX_PROGRAM_BYTES, Source, with_imports};

/// The program that `path` and `others` make, with its imports in place.
pub fn program(path: &Path, others: &[PathBuf]) -> Result<Source, Refused> {
    splice(read(path)?, path, &others.iter().map(|other| read(other)).collect::<Result<Vec<_>, _>>()?)
}

/// `source`, which was read from `path`, with its imports in place.
pub fn splice(source: Source, path: &Path, others: &[Source]) -> Result<Source, Refused> {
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
