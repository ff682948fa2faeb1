//! The JSON Schema of a reply.

use serde_json::{Map, Value as Json, json};

use super::action::{Field, Kind};
use super::slot::{Need, Purpose, Slot, trigger_key};
use crate::program::{Builtin, Callee, Expect, Place, Program};
use crate::syntax::Type;

/// Past this many callables, a schema does not spell out the arguments of each.
const MAX_SPELT_OUT: usize = 8;
pub const MAX_PLANNED: usize = 8;

/// A property's name and schema, and whether it is required.
type Property = (String, Json, bool);

/// A `compact` schema lists an action's possible fields once. The other kind has a variant for
/// each action, which is longer but leaves a small model no way to stray.
pub fn of(slots: &[Slot], program: &Program, compact: bool) -> Json {
    object(slots.iter().map(|slot| (slot.key.clone(), slot_schema(slot, program, compact), true)))
}

fn slot_schema(slot: &Slot, program: &Program, compact: bool) -> Json {
    let property = |name: &str, schema| (name.to_owned(), schema, true);
    let actions = |lead: Option<Property>| {
        let variants = slot.kinds.iter().flat_map(|&kind| variants(kind, slot, program, compact));
        let variants = variants.map(|variant| lead.clone().into_iter().chain(variant).collect::<Vec<_>>());
        if compact { merge(variants.collect()) } else { json!({ "anyOf": variants.map(object).collect::<Vec<_>>() }) }
    };
    match slot.purpose {
        Purpose::Condition => object(
            [property("answer", of_type("boolean"))].into_iter().chain((!slot.wanted.is_empty()).then(|| set(slot))),
        ),
        Purpose::Items => object([property("items", value(Some(Expect::List)))]),
        // Asked for a list of those that hold, a small model lists them all.
        Purpose::Triggers => object(slot.callables.iter().enumerate().map(|(index, callee)| {
            let takes_any = program.parameters(callee).is_some_and(|parameters| !parameters.is_empty());
            let args = takes_any.then(|| ("args".to_owned(), arguments(callee, slot, program), !compact));
            property(&trigger_key(index), object([property("answer", of_type("boolean"))].into_iter().chain(args)))
        })),
        Purpose::Plan => {
            json!({ "type": "array", "items": actions(Some(property("at", of_type("integer")))), "maxItems": MAX_PLANNED })
        }
        _ => actions(None),
    }
}

fn variants(kind: Kind, slot: &Slot, program: &Program, compact: bool) -> Vec<Vec<Property>> {
    let variant = |callees: &[Callee], spelt_out: bool| {
        let mut properties = vec![("do".to_owned(), one_of([kind.word().to_owned()]), true)];
        for field in slot.fields(kind) {
            let schema = match field {
                Field::Name => one_of(callees.iter().map(|callee| program.name_of(callee))),
                Field::Agent | Field::On => {
                    one_of(slot.choices(field).iter().map(|agent| agent.name(program).to_string()))
                }
                Field::Args if spelt_out => arguments(&callees[0], slot, program),
                Field::Args => value(Some(Expect::Declared(Type::Dict))),
                Field::Seconds | Field::Confidence => of_type("number"),
                Field::Value => value(None),
                // A model that cannot help filling an optional field would chatter.
                Field::Remark if kind == Kind::Call && !compact => continue,
                Field::Text | Field::Remark | Field::Note | Field::Query | Field::Reason => of_type("string"),
                Field::Set => {
                    properties.push(set(slot));
                    properties.extend(
                        slot.has_nullable().then(|| (Field::Reason.key().to_owned(), of_type("string"), false)),
                    );
                    continue;
                }
            };
            properties.push((field.key().to_owned(), schema, !matches!(field, Field::Remark | Field::Note)));
        }
        properties
    };
    if kind == Kind::Call && !compact && slot.callables.len() <= MAX_SPELT_OUT {
        slot.callables.chunks(1).map(|callee| variant(callee, true)).collect()
    } else {
        vec![variant(&slot.callables, false)]
    }
}

fn arguments(callee: &Callee, slot: &Slot, program: &Program) -> Json {
    let given = |name: &str| matches!(&slot.purpose, Purpose::Supply(_, given) if given.contains_key(name));
    let properties: Vec<Property> = match (callee, program.tool(callee)) {
        (&Callee::Playbook(id), _) => (program[id].parameters.iter())
            .map(|parameter| {
                (
                    parameter.name.clone(),
                    value(program.expect(id, &Place { name: parameter.name.clone(), local: true })),
                    parameter.default.is_none(),
                )
            })
            .collect(),
        // A reference would dangle once the tool's schema is inside ours.
        (_, Some(tool)) if !tool.schema.to_string().contains("\"$ref\"") => tool
            .parameters()
            .map(|(name, schema)| (name.to_owned(), schema.clone(), tool.required().any(|required| required == name)))
            .collect(),
        _ => return value(Some(Expect::Declared(Type::Dict))),
    };
    let mut schema = object(properties.into_iter().filter(|(name, ..)| !given(name)));
    schema["additionalProperties"] = (program.builtin(callee) == Some(Builtin::CreateAgent)).into();
    schema
}

fn set(slot: &Slot) -> Property {
    let variables = slot.wanted.iter().map(|wanted| {
        let schema = match (wanted.need, wanted.expect) {
            (Need::Nullable, Some(_)) => json!({ "anyOf": [value(wanted.expect), of_type("null")] }),
            _ => value(wanted.expect),
        };
        (wanted.place.name.clone(), schema, wanted.need != Need::Optional)
    });
    (Field::Set.key().to_owned(), object(variables), slot.must_set())
}

/// One object with the properties of all `variants`, requiring those that all require.
fn merge(variants: Vec<Vec<Property>>) -> Json {
    let mut merged: Vec<Property> = Vec::new();
    for (name, schema, _) in variants.iter().flatten() {
        match merged.iter_mut().find(|(known, ..)| known == name) {
            Some((_, known, _)) => {
                if let (Some(Json::Array(known)), Json::Array(more), "do") =
                    (known.get_mut("enum"), &schema["enum"], name.as_str())
                {
                    known.extend(more.iter().cloned());
                }
            }
            None => {
                let required = variants
                    .iter()
                    .all(|variant| variant.iter().any(|(other, _, required)| other == name && *required));
                merged.push((name.clone(), schema.clone(), required));
            }
        }
    }
    object(merged)
}

fn value(expect: Option<Expect>) -> Json {
    // Some servers read the empty schema as "an object", so "anything" is said another way.
    let anything = || json!({ "description": "any" });
    match expect {
        None => anything(),
        Some(Expect::Declared(Type::List) | Expect::List) => json!({ "type": "array", "items": anything() }),
        Some(Expect::Declared(Type::Dict)) => json!({ "type": "object", "additionalProperties": true }),
        Some(expect) => of_type(expect.json_type()),
    }
}

fn of_type(name: &str) -> Json {
    json!({ "type": name })
}

fn one_of(words: impl IntoIterator<Item = String>) -> Json {
    json!({ "type": "string", "enum": words.into_iter().collect::<Vec<_>>() })
}

fn object(properties: impl IntoIterator<Item = Property>) -> Json {
    let (mut schemas, mut required) = (Map::new(), Vec::new());
    for (name, schema, is_required) in properties {
        required.extend(is_required.then(|| name.clone()));
        schemas.insert(name, schema);
    }
    json!({ "type": "object", "properties": schemas, "required": required })
}
