//! Parameters in runspec's grammar: `host = { type = "choice", options = ["a", "b"] }`, or just a default.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Diagnostic, Diagnostics, Expr, Parameter, Part, Span, Terms, Type};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Spec {
    r#type: Option<Kind>,
    default: Json,
    required: Option<bool>,
    description: String,
    options: Option<Vec<Json>>,
    range: Option<[serde_json::Number; 2]>,
    pattern: Option<String>,
    min_length: Option<u64>,
    max_length: Option<u64>,
    multiple: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Str,
    Password,
    Int,
    Float,
    Bool,
    Flag,
    Path,
    Choice,
    Rest,
}

pub fn parameter(name: &str, spec: &Json, span: Span, diagnostics: &mut Diagnostics) -> Parameter {
    let mut refuse = |problem: String, hint: &str| {
        diagnostics.push(Diagnostic::error(format!("`{name}`: {problem}")).at(span).hint(hint))
    };
    let spec =
        if spec.is_object() { Spec::deserialize(spec) } else { Ok(Spec { default: spec.clone(), ..Spec::default() }) };
    let spec = spec.unwrap_or_else(|error| {
        refuse(
            error.to_string(),
            "give its `type`, and any of `default`, `description`, `options`, `range` and `pattern`",
        );
        Spec::default()
    });
    let kind = spec.r#type.unwrap_or(match &spec.default {
        _ if spec.options.is_some() => Kind::Choice,
        Json::Bool(_) => Kind::Flag,
        Json::Number(number) if number.is_f64() => Kind::Float,
        Json::Number(_) => Kind::Int,
        Json::Array(_) => Kind::Rest,
        _ => Kind::Str,
    });
    if kind == Kind::Choice && spec.options.as_ref().is_none_or(Vec::is_empty) {
        refuse("a choice needs `options`".to_owned(), "list them, as in `options = [\"a\", \"b\"]`");
    }
    if kind == Kind::Password && !spec.default.is_null() {
        refuse("a password cannot have a default".to_owned(), "remove it, so that the file holds no secret");
    }
    let are_options = |is: fn(&Json) -> bool| kind == Kind::Choice && spec.options.iter().flatten().all(is);
    let item = match kind {
        _ if are_options(Json::is_i64) => Type::Int,
        _ if are_options(Json::is_number) => Type::Float,
        Kind::Str | Kind::Password | Kind::Path | Kind::Choice | Kind::Rest => Type::Str,
        Kind::Int => Type::Int,
        Kind::Float => Type::Float,
        Kind::Bool | Kind::Flag => Type::Bool,
    };
    let of = if spec.multiple || kind == Kind::Rest { Type::List } else { item };
    if spec.range.is_some() && ![Type::Int, Type::Float].contains(&item) {
        refuse("only a number can have a `range`".to_owned(), "give it the type `int` or `float`");
    }
    let default = match (spec.default, kind) {
        _ if spec.required == Some(true) => None,
        (Json::Null, Kind::Flag) => Some(false.into()),
        (Json::Null, Kind::Rest) => Some(json!([])),
        (Json::Null, _) => spec.required.map(|_| Json::Null),
        (default, _) => Some(default),
    };
    let [minimum, maximum] = spec.range.map_or([None, None], |range| range.map(Some));
    let mut limits = json!({
        "enum": spec.options, "minimum": minimum, "maximum": maximum, "minLength": spec.min_length, "maxLength": spec.max_length,
        "pattern": spec.pattern.map(|pattern| format!("^(?:{pattern})$")),
    });
    limits.as_object_mut().into_iter().for_each(|limits| limits.retain(|_, limit| !limit.is_null()));
    let terms = Terms {
        item: (of == Type::List).then_some(item),
        description: spec.description,
        limits,
        is_secret: kind == Kind::Password,
        span,
    };
    Parameter { name: name.replace('-', "_"), of: Some(of), default: default.as_ref().map(literal), terms }
}

fn literal(json: &Json) -> Expr {
    match json {
        Json::Null => Expr::Null,
        Json::Bool(flag) => Expr::Bool(*flag),
        Json::Number(number) => number.as_i64().map_or(Expr::Float(number.as_f64().unwrap_or_default()), Expr::Int),
        Json::String(text) => Expr::Text(vec![Part::Literal(text.clone())]),
        Json::Array(items) => Expr::List(items.iter().map(literal).collect()),
        Json::Object(entries) => {
            Expr::Dict(entries.iter().map(|(key, item)| (literal(&json!(key)), literal(item))).collect())
        }
    }
}
