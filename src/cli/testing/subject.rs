//! A case and its program. `shop.md` has the cases `shop.case.yaml` and `shop.NAME.case.yaml`.

use std::path::{Path, PathBuf};

use crate::cases::{Case, Stage};
use crate::host::{Refused, file, refuse};
use crate::program::{Catalog, Program, compile};
use crate::syntax::Diagnostic;

const SUFFIX: &str = ".case.yaml";

pub struct Subject {
    pub case: Case,
    pub files: Vec<PathBuf>,
    pub program: Program,
}

impl Subject {
    pub fn load(path: &Path) -> Result<Self, Refused> {
        let source = file::read(path)?;
        let case = Case::parse(&source).map_err(|error| refuse(&error, Some(&source)))?;
        let orphan = Diagnostic::error(format!("{} has no program", path.display()));
        let program =
            program_of(path).ok_or_else(|| refuse(&orphan.hint("name it after a .md or .pb file beside it"), None))?;
        Self::new(program, case)
    }

    pub fn new(program: PathBuf, case: Case) -> Result<Self, Refused> {
        let others: Vec<PathBuf> = case.files.iter().map(|other| program.with_file_name(other)).collect();
        let (mut compiled, mut diagnostics) = compile(file::program(&program, &others)?, &Catalog::new());
        if !case.tools.is_empty() {
            let catalog = case.catalog(&compiled);
            (compiled, diagnostics) = compile(compiled.source, &catalog);
        }
        file::accept(&diagnostics, &compiled.source)?;
        Ok(Self { case, files: [vec![program], others].concat(), program: compiled })
    }

    pub fn stage(&self) -> Result<Stage<'_>, Refused> {
        Stage::new(&self.program, &self.case).map_err(|error| refuse(&error, Some(&self.program.source)))
    }
}

pub fn is_case(path: &Path) -> bool {
    path.to_string_lossy().ends_with(SUFFIX)
}

pub fn case_path(program: &Path, name: Option<&str>) -> PathBuf {
    let stem = program.file_stem().unwrap_or_default().to_string_lossy();
    program.with_file_name(format!("{stem}{}{SUFFIX}", name.map(|name| format!(".{name}")).unwrap_or_default()))
}

pub fn program_of(case: &Path) -> Option<PathBuf> {
    let stem = case.file_name()?.to_str()?.strip_suffix(SUFFIX)?;
    let stems = [Some(stem), stem.rsplit_once('.').map(|(stem, _)| stem)].into_iter().flatten();
    let names =
        stems.flat_map(|stem| [format!("{stem}.md"), format!("{stem}.pb"), format!("{stem}.toml"), stem.to_owned()]);
    names.map(|name| case.with_file_name(name)).find(|program| program.is_file())
}

/// The case at `path`, those of the program there, or those in that folder.
pub fn cases(path: &Path) -> Result<Vec<PathBuf>, Refused> {
    if path.is_dir() {
        let found = file::walk(path).collect::<Result<Vec<_>, _>>()?.into_iter().filter(|path| is_case(path));
        return Ok(found.map(|path| path.strip_prefix(".").map_or(path.clone(), Path::to_owned)).collect());
    }
    file::read(path)?;
    if is_case(path) {
        return Ok(vec![path.to_owned()]);
    }
    let beside = std::fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten();
    let mut found: Vec<PathBuf> = beside.map(|entry| path.with_file_name(entry.file_name())).collect();
    found.retain(|case| program_of(case).as_deref() == Some(path));
    found.sort();
    Ok(found)
}
