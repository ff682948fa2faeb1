//! `playbooks.toml`.

use std::fmt;
use std::path::Path;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Refused, file, refuse};
use crate::adapters::openai::Choice;
use crate::syntax::{Diagnostic, Span};

const FILE_NAME: &str = "playbooks.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "name_or_table")]
    pub model: Choice,
    pub max_requests: Option<u32>,
    pub allow: Vec<String>,
}

impl Config {
    /// The file in `folder`, or else the one in the current folder.
    pub fn find(folder: &Path) -> Result<Self, Refused> {
        let Some(path) = [folder.join(FILE_NAME), FILE_NAME.into()].into_iter().find(|path| path.exists()) else {
            return Ok(Self::default());
        };
        let source = file::read(&path)?;
        toml::from_str(source.text()).map_err(|error| {
            // The line is not quoted, in case someone has put a key on it.
            let line = source.line(Span::new(error.span().unwrap_or_default().start, 0));
            let problem = Diagnostic::error(format!("{}:{line}: {}", source.name(), error.message()));
            refuse(&problem.hint("correct that line; docs/models.md lists the settings"), None)
        })
    }
}

fn name_or_table<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Choice, D::Error> {
    struct Either;

    impl<'de> Visitor<'de> for Either {
        type Value = Choice;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("\"provider/name\" or a table")
        }

        fn visit_str<E>(self, name: &str) -> Result<Choice, E> {
            Ok(Choice::default().with_model(name))
        }

        fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Choice, A::Error> {
            Choice::deserialize(MapAccessDeserializer::new(table))
        }
    }

    deserializer.deserialize_any(Either)
}
