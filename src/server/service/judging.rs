//! Asking which claims hold of an event. Each is put to the model of its own program, and each model is asked once.

use indexmap::{IndexMap, IndexSet};

use super::{Service, log, surroundings};
use crate::adapters::openai::{Endpoint, OpenAi};
use crate::host::{Entry, Refused, models};
use crate::machine::{Failure, MAX_REPAIRS, Rejected, intake};
use crate::program::{Program, Signal};
use crate::runtime::{SERVED_PATIENCE, ask};

impl Service {
    /// That of the program, or else the folder's.
    pub(super) fn model(&self, program: Option<&Program>) -> Result<Option<Endpoint>, Refused> {
        let own = surroundings(program.map_or("", |program| program.source.name()))?;
        let written = program.and_then(|program| program.model.as_ref());
        Ok(models::own(self.terms.model.as_deref(), written, &own.config, &|name| own.variable(name))?)
    }

    /// Gives those that hold. Where there is no verdict, none does, and `notes` says why.
    pub(super) async fn judge<'c>(
        &self,
        signal: &Signal,
        claims: Vec<(Option<&Entry>, &'c String)>,
        notes: &mut Vec<String>,
    ) -> Vec<&'c str> {
        let (mut chosen, mut by_model) = (IndexMap::new(), IndexMap::<_, (_, IndexSet<&str>)>::new());
        for (entry, claim) in claims {
            let program = entry.map(|entry| &*entry.program);
            let settings =
                entry.map(|entry| (entry.path().parent(), entry.program.model.as_ref().map(|own| &own.name)));
            let model = chosen.entry(settings).or_insert_with(|| {
                self.model(program).map_err(|refused| refused.summary())?.ok_or("no model is set".to_owned())
            });
            let key = model.as_ref().map(|model| (model.name(), model.url.to_string())).map_err(String::clone);
            by_model.entry(key).or_insert_with(|| (model.clone(), IndexSet::new())).1.insert(claim);
        }
        let mut holding = Vec::new();
        for (model, claims) in by_model.into_values() {
            match async { verdict(&OpenAi::new(model?), signal, &Vec::from_iter(claims)).await }.await {
                Ok(own) => holding.extend(own),
                Err(reason) => notes.push(format!("there was no verdict, so no trigger in prose has fired: {reason}")),
            }
        }
        holding
    }
}

async fn verdict<'c>(model: &OpenAi, signal: &Signal, claims: &[&'c str]) -> Result<Vec<&'c str>, String> {
    let mut request = intake::request(signal, claims);
    let retrying =
        |failure: &Failure, _| log(&format!("event {} waits to be judged: {}", signal.serial, failure.message()));
    loop {
        let reply = ask(model, &request, SERVED_PATIENCE, &mut |_| {}, retrying).await;
        let reply = reply.map_err(|failure| failure.message().to_owned())?;
        match intake::holding(&reply, claims) {
            Err(reason) if request.rejected.len() < MAX_REPAIRS => request.rejected.push(Rejected { reply, reason }),
            holding => return holding,
        }
    }
}
