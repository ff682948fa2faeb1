//! A playbook's parameters, and what each allows.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::tool::objection;
use super::{Expect, PlaybookId, Program, Value, optional};
use crate::syntax::{self, Diagnostic, Diagnostics, Expr, Part, Span, Terms};

/// What the name of each password's variable in the environment starts with.
pub const SECRET_PREFIX: &str = "PLAYBOOKS_ARG_";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    #[serde(with = "optional")]
    pub default: Option<Value>,
    #[serde(default)]
    pub terms: Terms,
}

impl Parameter {
    /// `value` with its items as their type, or why it is not allowed.
    pub fn admit(&self, value: Value) -> Result<Value, String> {
        let value = match (self.terms.item.map(Expect::Declared), &value) {
            (Some(expect), Value::List(items)) => {
                let typed = |item: &Value| {
                    expect
                        .read(&item.to_string())
                        .ok_or_else(|| format!("{} is not {}", item.json(), expect.describe()))
                };
                items.iter().map(typed).collect::<Result<_, _>>()?
            }
            _ => value,
        };
        self.objection(&value).map_or(Ok(value), Err)
    }

    /// Why it does not allow `value`, which is of its type.
    pub fn objection(&self, value: &Value) -> Option<String> {
        let limits =
            Some(&self.terms.limits).filter(|limits| limits.as_object().is_some_and(|limits| !limits.is_empty()))?;
        match value {
            Value::Null => None,
            _ if self.terms.is_secret && *value == self.reference() => None,
            Value::List(_) => objection(&json!({ "items": limits }), &json!(value)),
            _ => objection(limits, &json!(value)),
        }
    }

    /// The variable of the environment that holds it, if it is a password.
    pub fn variable(&self) -> String {
        format!("{SECRET_PREFIX}{}", self.name.to_uppercase())
    }

    /// What a run holds in place of a password. It is filled in on its way to a tool or a command.
    pub fn reference(&self) -> Value {
        format!("${{{}}}", self.variable()).into()
    }
}

impl Program {
    /// The JSON Schema of the arguments that a run of `playbook` may be given. Passwords are not among them.
    pub fn schema(&self, playbook: PlaybookId) -> Json {
        let parameters = self[playbook].parameters.iter().filter(|own| !own.terms.is_secret);
        let property = |own: &Parameter| {
            let limited = |expect: Option<Expect>| {
                let mut schema = own.terms.limits.as_object().cloned().unwrap_or_default();
                schema.extend(expect.map(|expect| ("type".to_owned(), expect.json_type().into())));
                Json::Object(schema)
            };
            let mut schema = match own.terms.item {
                Some(item) => json!({ "type": "array", "items": limited(Some(Expect::Declared(item))) }),
                None => limited(self.type_of(playbook, own)),
            };
            let notes = [
                ("description", Value::from(own.terms.description.as_str())),
                ("default", own.default.clone().unwrap_or_default()),
            ];
            for (key, value) in notes.into_iter().filter(|(_, value)| *value != Value::Null && *value != "".into()) {
                schema[key] = json!(value);
            }
            (own.name.clone(), schema)
        };
        let required: Vec<&str> =
            parameters.clone().filter(|own| own.default.is_none()).map(|own| own.name.as_str()).collect();
        json!({ "type": "object", "properties": Json::from_iter(parameters.map(property)), "required": required, "additionalProperties": false })
    }
}

pub(super) fn parameters(playbook: &syntax::Playbook, diagnostics: &mut Diagnostics) -> Vec<Parameter> {
    let mut parameters: Vec<Parameter> = Vec::new();
    for syntax::Parameter { name, of, default, terms } in &playbook.parameters {
        let span = if terms.span == Span::default() { playbook.span } else { terms.span };
        let mut refuse = |message: String, hint: &str| diagnostics.push(Diagnostic::error(message).at(span).hint(hint));
        if parameters.iter().any(|other| other.name == *name) {
            refuse(format!("two parameters are named `${name}`"), "rename one");
            break;
        }
        let default = default.as_ref().map(|expr| {
            let fits = |value: Value| match of {
                Some(of) if value != Value::Null => Expect::Declared(*of).admit(&value),
                _ => Some(value),
            };
            constant(expr).and_then(fits).unwrap_or_else(|| {
                refuse(
                    format!("the default of `${name}` is not a constant of its type"),
                    "write a plain value, as in `$count:int = 1`",
                );
                Value::Null
            })
        });
        let parameter = Parameter { name: name.clone(), default, terms: terms.clone() };
        if let Some(Err(error)) = terms.limits.get("pattern").map(|_| jsonschema::validator_for(&terms.limits)) {
            refuse(format!("the pattern of `${name}` cannot be read: {error}"), "write a regular expression");
        } else if let Some(objection) = parameter.default.as_ref().and_then(|default| parameter.objection(default)) {
            refuse(
                format!("the default of `${name}` is not allowed: {objection}"),
                "change the default, or what is allowed",
            );
        }
        parameters.push(parameter);
    }
    parameters
}

pub(super) fn constant(expr: &Expr) -> Option<Value> {
    match expr {
        Expr::Null => Some(Value::Null),
        Expr::Bool(flag) => Some(Value::Bool(*flag)),
        Expr::Int(number) => Some(Value::Int(*number)),
        Expr::Float(number) => Some(Value::Float(*number)),
        Expr::Negate(operand) => match constant(operand)? {
            Value::Int(number) => Some(Value::Int(-number)),
            other => other.as_number().map(|number| Value::Float(-number)),
        },
        Expr::Text(parts) => match &parts[..] {
            [] => Some("".into()),
            [Part::Literal(text)] => Some(text.as_str().into()),
            _ => None,
        },
        Expr::List(items) => items.iter().map(constant).collect(),
        Expr::Dict(entries) => {
            entries.iter().map(|(key, value)| Some((constant(key)?.to_string(), constant(value)?))).collect()
        }
        _ => None,
    }
}
