//! The playbooks of a folder, each under an id that is its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Audience, Launch, Origin, Refused, Surroundings, Terms, file};
use crate::program::{Callee, Catalog, Playbook, PlaybookId, Program, Value, compile};
use crate::syntax::{Diagnostic, Format};

#[derive(Clone, Default)]
pub struct Library {
    pub folder: PathBuf,
    /// By the name of each one's file.
    pub programs: BTreeMap<PathBuf, Arc<Program>>,
    pub playbooks: BTreeMap<String, Entry>,
}

#[derive(Clone)]
pub struct Entry {
    pub program: Arc<Program>,
    pub playbook: PlaybookId,
}

impl Library {
    /// A folder, or one program. It runs nothing, and refuses a folder with any error.
    pub fn read(path: &Path) -> Result<Self, Refused> {
        let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let mut library = Self { folder: folder.to_owned(), ..Self::default() };
        for source in file::programs(path, &[], &mut 0) {
            let (program, diagnostics) = compile(source?, &Catalog::new());
            file::show(&diagnostics, &program.source)?;
            library.put(program)?;
        }
        Ok(library)
    }

    /// Adds `program` in place of any from the same file, or else changes nothing.
    pub fn put(&mut self, program: Program) -> Result<(), Refused> {
        let (path, program) = (PathBuf::from(program.source.name()), Arc::new(program));
        let start = program.starting(None).ok().filter(|starts| starts.len() == 1).map(|starts| starts[0]);
        let mut added: BTreeMap<String, Entry> = BTreeMap::new();
        for playbook in program.written() {
            let (id, entry) =
                (id(&program, playbook, start == Some(playbook)), Entry { program: program.clone(), playbook });
            if let Some(first) = added.get(&id).or(self.playbooks.get(&id).filter(|other| other.path() != path)) {
                let error =
                    Diagnostic::error(format!("{} and {} both have the id `{id}`", first.place(), entry.place()));
                return Err(error.hint("rename one of them").into());
            }
            added.insert(id, entry);
        }
        self.remove(&path);
        self.playbooks.extend(added);
        self.programs.insert(path, program);
        Ok(())
    }

    pub fn remove(&mut self, path: &Path) {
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

    pub fn place(&self) -> String {
        self.program.source.place(self.playbook().span)
    }

    /// When to use it, on one line.
    pub fn purpose(&self) -> String {
        let playbook = self.playbook();
        let lines = playbook.description.lines().chain(playbook.purposes.iter().map(String::as_str)).map(str::trim);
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
