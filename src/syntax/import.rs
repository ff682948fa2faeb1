//! `!import path` puts that file's text in place, at the same indentation.

use super::lines::{Kind, lines};
use super::metadata::front_matter;
use super::{Diagnostic, Diagnostics, Source, Span};

pub const MAX_PROGRAM_BYTES: usize = 4 * 1024 * 1024;
const MAX_IMPORT_DEPTH: usize = 16;
const MAX_IMPORTS: usize = 10_000;

/// Reads a path that the named file imports. One file must always get the same name.
pub type Loader<'a> = &'a dyn Fn(&str, &str) -> Result<Source, Box<Diagnostic>>;

/// An error, and the file that its span is in.
type Fault = Box<(Diagnostic, Source)>;

struct Splice<'a> {
    whole: Source,
    open: Vec<String>,
    imports: usize,
    load: Loader<'a>,
}

/// `source` and then each of `others`, as one program.
pub fn with_imports(source: Source, others: &[Source], load: Loader) -> Result<Source, Fault> {
    if others.is_empty() && !source.text().contains("!import") {
        return Ok(source);
    }
    let mut splice = Splice { whole: Source::new(source.name(), ""), open: Vec::new(), imports: 0, load };
    splice.add(&source, "")?;
    for other in others {
        splice.make_room(other, "").map_err(|error| (*error, other.clone()))?;
        splice.whole.push(other.name(), 1, "");
        splice.add(other, "")?;
    }
    Ok(splice.whole)
}

impl Splice<'_> {
    fn add(&mut self, file: &Source, margin: &str) -> Result<(), Fault> {
        self.open.push(file.name().to_owned());
        let lines = lines(file.text(), 0);
        let imports = lines.iter().filter(|line| line.kind == Kind::Text);
        let mut imports = imports.filter_map(|line| Some((line.span, line.text.strip_prefix("!import ")?))).peekable();
        // An imported file's front matter is about that file, and would be stray text here.
        let body = if self.imports > 0 { front_matter(file.text(), &mut Diagnostics::default()).1 } else { 0 };
        for (text, line) in file.text()[body..].lines().zip(file.row(Span::new(body, 0))..) {
            let Some((span, path)) = imports.next_if(|(span, _)| file.row(*span) == line) else {
                self.whole.push(file.name(), line, &format!("{margin}{text}"));
                continue;
            };
            let indent = &text[..text.len() - text.trim_start().len()];
            self.import(file, span, path.trim().trim_matches(['"', '\'', '“', '”']), &format!("{margin}{indent}"))?;
        }
        self.open.pop();
        Ok(())
    }

    fn import(&mut self, file: &Source, span: Span, path: &str, margin: &str) -> Result<(), Fault> {
        let fault = |error: Diagnostic| Box::new((error.at(span), file.clone()));
        let refuse = |problem: String, hint: &str| Err(fault(Diagnostic::error(problem).hint(hint)));
        let imported = (self.load)(file.name(), path).map_err(|error| fault(*error))?;
        if self.open.iter().any(|name| name == imported.name()) {
            let chain = self.open.join(" → ");
            return refuse(
                format!("these imports go in a circle: {chain} → {}", imported.name()),
                "remove one of them",
            );
        }
        if self.open.len() > MAX_IMPORT_DEPTH {
            return refuse(
                format!("imports are nested more than {MAX_IMPORT_DEPTH} deep"),
                "import them from one file",
            );
        }
        self.make_room(&imported, margin).map_err(|error| fault(*error))?;
        self.add(&imported, margin)
    }

    fn make_room(&mut self, file: &Source, margin: &str) -> Result<(), Box<Diagnostic>> {
        self.imports += 1;
        let bytes = file.text().len() + margin.len() * file.text().lines().count();
        if self.whole.text().len() + bytes > MAX_PROGRAM_BYTES || self.imports > MAX_IMPORTS {
            let problem =
                format!("the program is larger than {} MiB or {MAX_IMPORTS} imports", MAX_PROGRAM_BYTES >> 20);
            return super::fault(problem, "let `Loadfile` or a tool fetch any bulky data");
        }
        Ok(())
    }
}
