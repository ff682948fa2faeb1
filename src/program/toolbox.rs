//! The remote agents whose tools are the runtime's own.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json, json};

use super::Tool;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Toolbox {
    /// The current folder, and the run's.
    Files,
    Shell,
    /// The declared channels.
    Notify,
    /// The program's folder, to read.
    Bundle,
    /// The playbooks of a chat. Its host asks for whatever approval a call needs.
    Library,
}

impl Toolbox {
    /// Its name, and its `remote:` block.
    pub fn declaration(self) -> (String, Json) {
        let name = format!("{self:?}");
        (if self == Self::Library { name } else { name.to_lowercase() }, json!({ "builtin": self }))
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
            Self::Notify => vec![Tool {
                idempotent: true,
                ..tool("send", &["via", "text"], "Sends plain text to the channel that `via` names.")
            }],
            Self::Library => library(),
            Self::Shell => {
                let description = "Runs a command with sh in the working folder, and gives its exit_code and output.";
                vec![Tool { destructive: true, ..tool("run", &["command"], description) }]
            }
        }
    }
}

fn library() -> Vec<Tool> {
    let tool = |name: &str, properties: Json, required: &[&str], description: &str| Tool {
        name: name.to_owned(),
        description: description.to_owned(),
        schema: json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false }),
        read_only: true,
        ..Tool::default()
    };
    let (text, dict) = (json!({ "type": "string" }), json!({ "type": "object", "additionalProperties": true }));
    let change = json!({ "type": "object", "properties": { "old": text, "new": text }, "required": ["old", "new"] });
    vec![
        tool(
            "run",
            json!({ "id": text, "args": dict }),
            &["id"],
            "Runs a playbook with the user. Give only the args that the user has stated; they are asked for the rest.",
        ),
        tool("search", json!({ "words": text }), &["words"], "Finds other playbooks."),
        tool("read", json!({ "id": text }), &["id"], "Gives a playbook's text, and runs nothing."),
        tool(
            "save",
            json!({ "id": text, "when": text, "steps": { "type": "array", "items": text }, "args": dict }),
            &["id", "when", "steps"],
            "Proposes a new playbook to the user. `when` says what it is for. A step is a sentence that names its tool \
             as Server.tool and an arg as $name. An arg is as in {\"host\":{\"type\":\"str\",\"options\":[\"a\",\"b\"]}}.",
        ),
        tool(
            "edit",
            json!({ "id": text, "changes": { "type": "array", "items": change } }),
            &["id", "changes"],
            "Proposes changes to a playbook that you have read. Each `old` is a short piece that its text has just once.",
        ),
    ]
}
