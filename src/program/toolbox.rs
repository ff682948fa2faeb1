//! The remote agents whose tools are the runtime's own.

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::Tool;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Toolbox {
    /// The current folder, and the run's.
    Files,
    Shell,
    /// The program's folder, to read.
    Bundle,
}

impl Toolbox {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn tools(self) -> Vec<Tool> {
        let tool = |name: &str, parameters: &[&str], description: &str| {
            let properties: Map<_, _> =
                parameters.iter().map(|name| ((*name).to_owned(), json!({ "type": "string" }))).collect();
            let schema = json!({ "type": "object", "properties": properties, "required": parameters, "additionalProperties": false });
            Tool { name: name.to_owned(), description: description.to_owned(), schema, ..Tool::default() }
        };
        let reading = |what: &str| {
            let description = format!("Gives the text of a file, or the names in a folder such as \".\", {what}.");
            Tool { read_only: true, ..tool("read", &["path"], &description) }
        };
        match self {
            Self::Bundle => vec![reading("among those that come with this playbook")],
            Self::Files => {
                let write = tool("write", &["path", "text"], "Makes or replaces a file in the working folder.");
                vec![reading("in the working folder"), Tool { idempotent: true, ..write }]
            }
            Self::Shell => {
                let description = "Runs a command with sh in the working folder, and gives its exit_code and output.";
                vec![Tool { destructive: true, ..tool("run", &["command"], description) }]
            }
        }
    }
}
