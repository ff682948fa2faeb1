//! The playbooks of a folder, each under an id that is its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::config::FILE_NAME;
use super::{Audience, Launch, Origin, Refused, Surroundings, Terms, file};
use crate::program::{Callee, Catalog, Playbook, PlaybookId, Program, Value, compile};
use crate::syntax::{Diagnostic, Diagnostics, Format, MAX_PROGRAM_BYTES, Source};

#[derive(Clone, Default)]
pub struct Library {
    pub folder: PathBuf,
    /// By the name of each one's file.
    pub programs: BTreeMap<PathBuf, Arc<Program>>,
    pub playbooks: BTreeMap<String, Entry>,
    /// What is wrong with each file as it is now. Its program, if it has one here, is the last that was sound.
    pub faults: BTreeMap<PathBuf, Refused>,
    /// The id that each playbook has had, by its file and its name, so that an edit of another does not change it.
    pub ids: BTreeMap<(PathBuf, String), String>,
    stamps: BTreeMap<PathBuf, Vec<Stamp>>,
}

/// A file, and when it was last written and how long it was.
type Stamp = (PathBuf, Option<(SystemTime, u64)>);

fn stamp(path: PathBuf) -> Stamp {
    let written = path.metadata().and_then(|found| Ok((found.modified()?, found.len()))).ok();
    (path, written)
}

#[derive(Clone)]
pub struct Entry {
    pub program: Arc<Program>,
    pub playbook: PlaybookId,
}

impl Library {
    /// A folder, or one program. It runs nothing, and refuses a folder with any error.
    pub fn read(path: &Path) -> Result<Self, Refused> {
        let mut library = Self::at(if path.is_dir() { path } else { path.parent().unwrap_or(path) });
        if path.is_dir() {
            library.refresh();
        } else {
            library.load(file::program(path, &[])?)?;
        }
        library.faults.pop_first().map_or(Ok(library), |(_, fault)| Err(fault))
    }

    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.strip_prefix(".").unwrap_or(folder).to_owned(), ..Self::default() }
    }

    /// The files of the folder that have changed, come or gone since they were read.
    pub fn changes(&self) -> BTreeSet<PathBuf> {
        let is_stale = |stamps: &[Stamp]| stamps.iter().any(|own| *own != stamp(own.0.clone()));
        let folder = if self.folder.as_os_str().is_empty() { Path::new(".") } else { &self.folder };
        let new = file::walk(folder)
            .flatten()
            .map(|path| path.strip_prefix(".").map_or(path.clone(), Path::to_owned))
            .filter(|path| file::may_be_program(path) && !self.stamps.contains_key(path));
        new.chain(self.stamps.iter().filter(|(_, stamps)| is_stale(stamps)).map(|(path, _)| path.clone())).collect()
    }

    /// Reads those again, and returns them.
    pub fn refresh(&mut self) -> BTreeSet<PathBuf> {
        let mut changed = self.changes();
        if changed.is_empty() {
            return changed;
        }
        // A file that is gone gives up its ids first, and one with a fault may be sound now that others have changed.
        changed.iter().filter(|path| !path.exists()).for_each(|path| self.remove(path));
        let retried: Vec<PathBuf> = self.faults.keys().filter(|path| !changed.contains(*path)).cloned().collect();
        changed.iter().chain(&retried).for_each(|path| self.reread(path));
        changed.extend(retried.into_iter().filter(|path| !self.faults.contains_key(path)));
        changed
    }

    pub fn reread(&mut self, path: &Path) {
        let (own, settings) =
            (stamp(path.to_owned()), [path.with_file_name(FILE_NAME), self.folder.join(FILE_NAME)].map(stamp));
        self.faults.remove(path);
        let loaded = match file::found(path, &self.folder, &mut 0) {
            Some(source) => source.and_then(|source| self.load(source)),
            // An editor empties a file before it writes it, and a slip in a heading must not retire a playbook.
            None if own.1.is_some() && self.programs.contains_key(path) => Err(file::no_program()),
            None => {
                self.remove(path);
                Ok(())
            }
        };
        self.faults.extend(loaded.err().map(|fault| (path.to_owned(), fault)));
        let imports = self.programs.get(path).into_iter().flat_map(|program| program.source.files());
        let imports = imports.map(PathBuf::from).filter(|import| import != path).map(stamp);
        match own.1 {
            Some(_) => self.stamps.insert(path.to_owned(), [own].into_iter().chain(settings).chain(imports).collect()),
            None => self.stamps.remove(path),
        };
    }

    /// The program that `text` would be at `path`.
    pub fn compile(&self, path: &Path, text: &str) -> Result<(Program, Diagnostics), Refused> {
        if text.len() > MAX_PROGRAM_BYTES || text.contains('\0') {
            return Err(
                Diagnostic::error(format!("a program is text of at most {} MiB", MAX_PROGRAM_BYTES >> 20)).into()
            );
        }
        let source = file::splice(Source::new(path.display().to_string(), text), path, &[])?;
        Ok(compile(file::equipped(source, Some(&self.folder))?, &Catalog::new()))
    }

    pub fn load(&mut self, source: Source) -> Result<(), Refused> {
        let (program, diagnostics) = compile(source, &Catalog::new());
        file::show(&diagnostics, &program.source)?;
        self.put(program)
    }

    /// Adds `program` in place of any from the same file, or else changes nothing.
    pub fn put(&mut self, program: Program) -> Result<(), Refused> {
        let (path, program) = (PathBuf::from(program.source.name()), Arc::new(program));
        let start = program.starting(None).ok().filter(|starts| starts.len() == 1).map(|starts| starts[0]);
        let mut added: BTreeMap<String, Entry> = BTreeMap::new();
        let entries = Vec::from_iter(program.written().map(|playbook| Entry { program: program.clone(), playbook }));
        let kept = |entry: &Entry| {
            self.ids.get(&(path.clone(), entry.name())).filter(|_| entry.playbook().charter.id.is_none())
        };
        for entry in entries.iter().cloned() {
            let is_free = |id: String| entries.iter().all(|other| kept(other) != Some(&id));
            let is_start = start == Some(entry.playbook) && is_free(id(&program, entry.playbook, true));
            let id = kept(&entry).cloned().unwrap_or_else(|| id(&program, entry.playbook, is_start));
            if let Some(first) = added.get(&id).or(self.playbooks.get(&id).filter(|other| other.path() != path)) {
                let error =
                    Diagnostic::error(format!("{} and {} both have the id `{id}`", first.place(), entry.place()));
                return Err(error.hint("rename one of them, or give it an `id:` of its own").into());
            }
            added.insert(id, entry);
        }
        self.remove(&path);
        let old =
            self.ids.range((path.clone(), String::new())..).map(|(key, _)| key).take_while(|(own, _)| *own == path);
        old.cloned().collect::<Vec<_>>().iter().for_each(|key| drop(self.ids.remove(key)));
        let unnamed = added.iter().filter(|(_, entry)| entry.playbook().charter.id.is_none());
        self.ids.extend(unnamed.map(|(id, entry)| ((path.clone(), entry.name()), id.clone())));
        self.playbooks.extend(added);
        self.programs.insert(path, program);
        Ok(())
    }

    fn remove(&mut self, path: &Path) {
        if let Some(old) = self.programs.remove(path) {
            self.playbooks.retain(|_, entry| !Arc::ptr_eq(&entry.program, &old));
        }
    }

    /// How a run of `entry` is asked for.
    pub fn origin(&self, entry: &Entry, parameters: Vec<(String, Value)>, terms: &Terms) -> Origin {
        Origin {
            playbook: Some(entry.name()),
            parameters,
            library: Some(self.folder.clone()),
            ..Origin::new(vec![entry.path().to_owned()], terms.clone())
        }
    }
}

impl Entry {
    pub fn playbook(&self) -> &Playbook {
        &self.program[self.playbook]
    }

    /// `Agent.Playbook`
    pub fn name(&self) -> String {
        self.program.name_of(&Callee::Playbook(self.playbook))
    }

    pub fn path(&self) -> &Path {
        Path::new(self.program.source.name())
    }

    pub fn is_imported(&self) -> bool {
        self.program.source.file(self.playbook().span) != self.program.source.name()
    }

    pub fn place(&self) -> String {
        self.program.source.place(self.playbook().span)
    }

    /// When to use it, on one line.
    pub fn purpose(&self) -> String {
        let playbook = self.playbook();
        let is_bare = playbook.description.is_empty() && playbook.purposes.is_empty();
        let description = if is_bare { &self.program[playbook.agent].description } else { &playbook.description };
        let lines = description.lines().chain(playbook.purposes.iter().map(String::as_str)).map(str::trim);
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(if playbook.is_verbatim { " · " } else { " " })
    }

    /// The program is the one that was read, and the settings are as they are now.
    pub fn launch(&self, origin: &Origin, audience: Audience) -> Result<Launch, Refused> {
        let (mut source, mut surroundings) =
            (self.program.source.clone(), Surroundings::of(self.path(), origin.library.as_deref())?);
        surroundings.equip(&mut source)?;
        Launch::prepare(source, surroundings, origin, audience)
    }
}

/// A runbook, a skill or an SOP has a name of its own. In our Markdown, that is the file's.
fn id(program: &Program, playbook: PlaybookId, is_start: bool) -> String {
    let path = Path::new(program.source.name());
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    slug(&match Format::of(path) {
        _ if let Some(id) = &program[playbook].charter.id => id.clone(),
        Some(_) => program[playbook].name.to_string(),
        None if is_start => stem.into_owned(),
        None => format!("{stem}-{}", program.name_of(&Callee::Playbook(playbook))),
    })
}

/// `name` as an id, which is also fit to name a file.
pub fn slug(name: &str) -> String {
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}
