//! The playbooks of a folder, each under an id that is its own.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Refused, file, refuse};
use crate::program::{Callee, Catalog, PlaybookId, Program, compile};
use crate::syntax::{Diagnostic, Format};

pub struct Library {
    pub programs: Vec<Program>,
    /// By id: the index of its program, and itself.
    pub playbooks: BTreeMap<String, (usize, PlaybookId)>,
}

impl Library {
    /// It runs nothing, and refuses a folder with any error.
    pub fn read(path: &Path) -> Result<Self, Refused> {
        let mut library = Self { programs: Vec::new(), playbooks: BTreeMap::new() };
        for source in file::programs(path, &[], &mut 0) {
            let (program, diagnostics) = compile(source?, &Catalog::new());
            file::show(&diagnostics, &program.source)?;
            library.add(program)?;
        }
        if library.playbooks.is_empty() {
            return Err(file::no_program());
        }
        Ok(library)
    }

    fn add(&mut self, program: Program) -> Result<(), Refused> {
        let index = self.programs.len();
        self.programs.push(program);
        let program = &self.programs[index];
        let start = program.starting(None).ok().filter(|starts| starts.len() == 1).map(|starts| starts[0]);
        for playbook in program.written() {
            let id = id(program, playbook, start == Some(playbook));
            if let Some(first) = self.playbooks.insert(id.clone(), (index, playbook)) {
                let place = |(index, playbook): (usize, PlaybookId)| {
                    self.programs[index].source.place(self.programs[index][playbook].span)
                };
                let error = Diagnostic::error(format!(
                    "{} and {} both have the id `{id}`",
                    place(first),
                    place((index, playbook))
                ));
                return Err(refuse(&error.hint("rename one of them"), None));
            }
        }
        Ok(())
    }
}

/// A runbook, a skill or an SOP has a name of its own. In our Markdown, that is the file's.
fn id(program: &Program, playbook: PlaybookId, is_start: bool) -> String {
    let path = Path::new(program.source.name());
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = match Format::of(path) {
        Some(_) => program[playbook].name.to_string(),
        None if is_start => stem.into_owned(),
        None => format!("{stem}-{}", program.name_of(&Callee::Playbook(playbook))),
    };
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}
