//! What every host needs: reading programs and settings from disk, choosing adapters, and taking a run from
//! its start to its end. Errors are returned, for each host to show in its own way. Warnings go to stderr.

pub mod config;
pub mod file;
mod launch;
mod library;
pub mod markup;
pub mod models;
mod origin;
pub mod remark;
mod servers;
mod session;
mod signals;
mod surroundings;
pub mod timeline;

use std::fmt;
use std::io::Write;

pub use launch::{Audience, Launch, scratch_folder};
pub use library::{Entry, Library, slug};
pub use origin::{Origin, Terms};
pub use session::{Conclusion, Session, new_id, open_store};
pub use signals::{interruption, termination};
pub use surroundings::Surroundings;

use crate::syntax::{Diagnostic, Source};

/// Why a host will not go on, as its user is to read it.
#[derive(Clone, Debug)]
pub struct Refused(String);

impl Refused {
    /// Its first line.
    pub fn summary(&self) -> String {
        self.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
    }

    /// With ANSI colours.
    pub fn styled(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        anstream::adapter::strip_str(self.0.trim_end()).fmt(f)
    }
}

/// For an error that has no place in a file.
impl From<Box<Diagnostic>> for Refused {
    fn from(diagnostic: Box<Diagnostic>) -> Self {
        refuse(&diagnostic, None)
    }
}

impl From<Diagnostic> for Refused {
    fn from(diagnostic: Diagnostic) -> Self {
        refuse(&diagnostic, None)
    }
}

pub fn refuse(diagnostic: &Diagnostic, source: Option<&Source>) -> Refused {
    Refused(diagnostic.render(source.filter(|_| diagnostic.span.is_some()), true))
}

/// Writes a line to stderr, in colour if that is a terminal. A failure has nowhere to be reported.
pub fn note(line: &str) {
    writeln!(anstream::stderr(), "{line}").ok();
}
