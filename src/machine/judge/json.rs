//! Finding the JSON in a reply's text, whole or still arriving.

use serde_json::{Map, Value as Json};

pub fn without_thinking(text: &str) -> &str {
    match text.split_once("</think>") {
        Some((_, after)) if !text.trim_start().starts_with('{') => after,
        None if text.trim_start().starts_with("<think>") => "",
        _ => text,
    }
}

/// The text from its first `{` on.
fn body(text: &str) -> Option<&str> {
    let text = without_thinking(text);
    text.find('{').map(|start| &text[start..])
}

/// The reply's object. Several in a row, as from several tool calls, count as one.
pub fn whole(text: &str) -> Result<Map<String, Json>, String> {
    let body = body(text).ok_or("the reply holds no JSON object")?;
    let mut objects = serde_json::Deserializer::from_str(body).into_iter::<Map<String, Json>>();
    let mut first = objects
        .next()
        .transpose()
        .map_err(|error| format!("the reply is not valid JSON: {error}"))?
        .unwrap_or_default();
    for (key, value) in objects.map_while(Result::ok).flatten() {
        first.entry(key).or_insert(value);
    }
    Ok(first)
}

/// The object so far, if closing what is open in it makes it valid.
pub fn partial(text: &str) -> Option<Map<String, Json>> {
    let body = body(text)?;
    let (mut closers, mut escaped) = (Vec::new(), false);
    for c in body.chars() {
        match (closers.last(), c) {
            (Some('"'), _) if escaped => escaped = false,
            (Some('"'), '\\') => escaped = true,
            (Some('"'), '"') | (Some('}'), '}') | (Some(']'), ']') => drop(closers.pop()),
            (Some('"'), _) => {}
            (_, '"') => closers.push('"'),
            (_, '{') => closers.push('}'),
            (_, '[') => closers.push(']'),
            _ => {}
        }
    }
    whole(&closers.iter().rev().fold(body.to_owned(), |mut text, closer| {
        text.push(*closer);
        text
    }))
    .ok()
}
