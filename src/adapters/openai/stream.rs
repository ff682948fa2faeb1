//! Putting a streamed reply together. Chunks are read as plain JSON, because servers leave
//! out fields that the protocol requires.

use serde_json::{Map, Value as Json, json};

use super::fault::Fault;
use crate::machine::{Reply, Usage};

/// A server that sends more has ignored the limit on the reply's length.
const MAX_REPLY_BYTES: usize = 4 * 1024 * 1024;

#[derive(Default)]
pub struct Assembly {
    content: String,
    refusal: String,
    calls: Vec<Call>,
    finish_reason: Option<String>,
    usage: Option<Usage>,
    bytes: usize,
}

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: Option<String>,
    name: String,
    arguments: String,
    /// Fields that mean nothing to us but must go back, such as a signature.
    extra: Map<String, Json>,
}

fn text(json: &Json) -> Option<&str> {
    json.as_str().filter(|text| !text.is_empty())
}

impl Assembly {
    pub fn add(&mut self, chunk: &Json) -> Result<(), Fault> {
        if !chunk["error"].is_null() {
            return Err(Fault::in_stream(chunk));
        }
        let usage = &chunk["usage"];
        if let Some((input_tokens, output_tokens)) =
            usage["prompt_tokens"].as_u64().zip(usage["completion_tokens"].as_u64())
        {
            self.usage =
                Some(Usage { input_tokens, output_tokens, usd: usage["cost"].as_f64().filter(|usd| *usd >= 0.0) });
        }
        let choice = &chunk["choices"][0];
        let delta = &choice["delta"];
        for (whole, field) in [(&mut self.content, "content"), (&mut self.refusal, "refusal")] {
            let part = text(&delta[field]).unwrap_or_default();
            whole.push_str(part);
            self.bytes += part.len();
        }
        delta["tool_calls"].as_array().into_iter().flatten().for_each(|part| self.add_to_call(part));
        if let Some(reason) = text(&choice["finish_reason"]) {
            self.finish_reason = Some(reason.to_owned());
        }
        if self.bytes > MAX_REPLY_BYTES {
            return Err(Fault::Garbled(format!("it is longer than {} MiB", MAX_REPLY_BYTES >> 20)));
        }
        Ok(())
    }

    fn add_to_call(&mut self, part: &Json) {
        let (index, id, name) = (part["index"].as_u64(), text(&part["id"]), text(&part["function"]["name"]));
        // An id says which call is meant. Without one, a name opens a call, and else the index decides.
        let continues = |call: &Call| match (id, name) {
            (Some(id), _) => call.id.as_deref() == Some(id) && (index.is_none() || call.index == index),
            (None, Some(_)) => call.index == index && call.name.is_empty(),
            (None, None) => index.is_none() || call.index == index,
        };
        let position = self.calls.iter().rposition(continues).unwrap_or_else(|| {
            self.calls.push(Call { index, id: id.map(str::to_owned), ..Call::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[position];
        if let Some(name) = name {
            name.clone_into(&mut call.name);
        }
        let arguments = match &part["function"]["arguments"] {
            Json::Null => String::new(),
            Json::String(arguments) => arguments.clone(),
            parsed => parsed.to_string(),
        };
        call.arguments += &arguments;
        self.bytes += arguments.len() + call.name.len();
        let extra = part.as_object().into_iter().flatten();
        let extra = extra
            .filter(|(key, value)| !["index", "id", "type", "function"].contains(&key.as_str()) && !value.is_null());
        call.extra.extend(extra.map(|(key, value)| (key.clone(), value.clone())));
    }

    pub fn so_far(&self) -> &str {
        self.calls.first().map_or(&self.content, |call| &call.arguments)
    }

    pub fn finish(self) -> Result<Reply, Fault> {
        let cut = match self.finish_reason.as_deref() {
            None | Some("error") => return Err(Fault::Broken("it ended before the reply did".to_owned())),
            Some("content_filter") => return Err(Fault::Declined("a content filter stopped the reply".to_owned())),
            _ if !self.refusal.is_empty() => return Err(Fault::Declined(self.refusal)),
            Some(reason) => reason == "length",
        };
        let arguments: Vec<&str> = self.calls.iter().map(|call| call.arguments.as_str()).collect();
        let text = if arguments.is_empty() { self.content.clone() } else { arguments.join("\n") };
        // Servers refuse a history with an empty message, or with arguments that are not JSON.
        let whole = !arguments.is_empty() && arguments.iter().all(|text| serde_json::from_str::<Json>(text).is_ok());
        let echo = if whole {
            let calls: Vec<Json> = self.calls.into_iter().enumerate().map(|(number, call)| call.echo(number)).collect();
            json!({ "role": "assistant", "content": Some(self.content).filter(|text| !text.is_empty()), "tool_calls": calls })
        } else {
            json!({ "role": "assistant", "content": if text.trim().is_empty() { "(nothing)" } else { &text } })
        };
        Ok(Reply { text, cut, echo, usage: self.usage })
    }
}

impl Call {
    fn echo(self, number: usize) -> Json {
        let mut call = Json::Object(self.extra);
        call["id"] = self.id.unwrap_or_else(|| format!("call_{number}_{:08x}", fastrand::u32(..))).into();
        call["type"] = "function".into();
        call["function"] = json!({ "name": self.name, "arguments": self.arguments });
        call
    }
}
