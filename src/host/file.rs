//! Reading a user's file, and reporting what is wrong with it.

use std::cell::LazyCell;
use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Refused, Surroundings, note, refuse, servers};
use crate::syntax::text::count;
use crate::syntax::{Diagnostic, Diagnostics, Format, MAX_PROGRAM_BYTES, Source, has_sections, with_imports};

/// The program that `path` and `others` make, and its surroundings.
pub fn open(path: &Path, others: &[PathBuf]) -> Result<(Source, Surroundings), Refused> {
    let (mut source, mut surroundings) = (spliced(path, others)?, Surroundings::of(path, None)?);
    surroundings.equip(&mut source)?;
    Ok((source, surroundings))
}

/// As [`open`], for one that is only to be read.
pub fn program(path: &Path, others: &[PathBuf]) -> Result<Source, Refused> {
    equipped(spliced(path, others)?, None)
}

/// Settings are read only if the program takes servers from them.
pub fn equipped(mut source: Source, library: Option<&Path>) -> Result<Source, Refused> {
    if servers::are_wanted(&source) {
        Surroundings::of(Path::new(source.name()), library)?.equip(&mut source)?;
    }
    Ok(source)
}

fn spliced(path: &Path, others: &[PathBuf]) -> Result<Source, Refused> {
    splice(read(path)?, path, &others.iter().map(|other| read(other)).collect::<Result<Vec<_>, _>>()?)
}

/// `source`, which was read from `path`, with its imports in place.
pub fn splice(source: Source, path: &Path, others: &[Source]) -> Result<Source, Refused> {
    if let Some(lone) =
        others.iter().chain([&source]).find(|file| !others.is_empty() && Format::of(file.name()).is_some())
    {
        return Err(refuse(
            &Diagnostic::error(format!("{} is a program by itself", lone.name())).hint("name just that file"),
            None,
        ));
    }
    if Format::of(path).is_some() {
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

/// Refuses to go on if any of `diagnostics` is an error.
pub fn accept(diagnostics: &Diagnostics, source: &Source) -> Result<(), Refused> {
    if diagnostics.errors() == 0 { Ok(()) } else { Err(Refused(rendered(diagnostics, source))) }
}

/// As [`accept`], and shows the warnings.
pub fn show(diagnostics: &Diagnostics, source: &Source) -> Result<(), Refused> {
    accept(diagnostics, source)?;
    if diagnostics.warnings() > 0 {
        note(&rendered(diagnostics, source));
    }
    Ok(())
}

fn rendered(diagnostics: &Diagnostics, source: &Source) -> String {
    let unseen = diagnostics.errors() + diagnostics.warnings() - diagnostics.iter().count();
    let more = (unseen > 0).then(|| format!("… and {} in {}", count(unseen, "more problem"), source.name()));
    let parts = diagnostics.iter().map(|diagnostic| diagnostic.render(Some(source), true));
    parts.chain(more).collect::<Vec<_>>().join("\n\n") + "\n"
}

/// Where a file really is, which is what identifies a program.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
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
    let found = walk.into_iter().flatten().filter_map(move |entry| match entry {
        Ok(file) => found(&file, path, skipped),
        Err(refused) => Some(Err(refused)),
    });
    (!is_folder).then(|| program(path, others)).into_iter().chain(found)
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub fn may_be_program(path: &Path) -> bool {
    has_extension(path, "md") || has_extension(path, "pb") || Format::of(path).is_some()
}

/// The program at `path` in the folder `library`, if that file is one.
pub fn found(path: &Path, library: &Path, skipped: &mut usize) -> Option<Result<Source, Refused>> {
    let is_sure = has_extension(path, "pb") || Format::of(path).is_some();
    let source = (may_be_program(path) && path.is_file()).then(|| read(path))?;
    if !is_sure && source.as_ref().is_ok_and(|source| !has_sections(source)) {
        *skipped += 1;
        return None;
    }
    Some(source.and_then(|source| equipped(splice(source, path, &[])?, Some(library))))
}

pub fn no_program() -> Refused {
    let hint = "in a folder, a program is a skill, an SOP, a file of runbooks, a .pb file, or a .md file with an agent and a `Steps` section";
    refuse(&Diagnostic::error("found no program").hint(hint), None)
}

/// A failure leaves the old file whole. A link stays a link, and a file keeps its permissions.
pub fn write(path: &Path, text: &str) -> Result<(), Refused> {
    let (path, failed) = (real(path), |error| Diagnostic::error(format!("cannot write {}: {error}", path.display())));
    let draft = path.with_added_extension("partial");
    let write = || {
        // Whatever has that name may be a link to another file.
        std::fs::remove_file(&draft).ok();
        let mut file = File::create_new(&draft)?;
        if let Ok(old) = path.metadata() {
            file.set_permissions(old.permissions())?;
            file.write_all(text.as_bytes())?;
            // Were the new name to reach the disk before the text, a power cut would leave neither.
            file.sync_all()?;
        } else {
            file.write_all(text.as_bytes())?;
        }
        std::fs::rename(&draft, &path)
    };
    write().map_err(|error: std::io::Error| {
        std::fs::remove_file(&draft).ok();
        failed(error).into()
    })
}
