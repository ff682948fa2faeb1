//! Which playbooks the model is shown.

use crate::host::Entry;
use crate::program::Value;
use crate::syntax::search::ranked;
use crate::syntax::text::clip;

const MAX_LISTED: usize = 25;
const MAX_PURPOSE_BYTES: usize = 300;

/// All of `playbooks`, the likeliest first, or just the likeliest if there are many.
pub fn listing(playbooks: Vec<(&String, &Entry)>, words: &str) -> Value {
    let mut found = ranked(playbooks, words, |(id, entry)| ((*id).clone(), entry.purpose()));
    let more = found.drain(MAX_LISTED.min(found.len())..).count();
    let more = (more > 0).then(|| format!("… and {more} more, which a search may find"));
    found.into_iter().map(|(id, entry)| line(id, entry)).chain(more).map(Value::from).collect()
}

pub fn line(id: &str, entry: &Entry) -> String {
    let parameters = entry.playbook().parameters.iter().filter(|own| !own.terms.is_secret).map(|own| {
        let options = own.terms.limits["enum"].as_array().into_iter().flatten();
        let options: Vec<String> = options.map(|option| Value::from(option).to_string()).collect();
        format!("{}{}{}", own.name, if options.is_empty() { "" } else { ": " }, options.join("|"))
    });
    format!("{id}({}) {}", parameters.collect::<Vec<_>>().join(", "), clip(&entry.purpose(), MAX_PURPOSE_BYTES))
}
