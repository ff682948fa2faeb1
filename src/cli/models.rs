//! Which models a run uses.

use std::collections::HashMap;

use crate::adapters::Environment;
use crate::adapters::openai::{Choice, Endpoint};
use crate::program::{ModelName, Program};
use crate::syntax::Diagnostic;

/// By the name that an agent or a playbook gives each. The run's own has none.
pub type Endpoints = HashMap<Option<String>, Endpoint>;

/// `chosen` is what `--model` says, and `configured` what playbooks.toml does.
pub fn endpoints(
    program: &Program,
    chosen: Option<&str>,
    configured: &Choice,
    environment: Environment,
) -> Result<Endpoints, Box<Diagnostic>> {
    let named = |name: &str| configured.clone().with_model(name.trim()).resolve(environment);
    let written = |model: &ModelName| named(&model.name).map_err(|error| Box::new(error.at(model.span)));
    let own = match (chosen.map(str::to_owned).or_else(|| environment("PLAYBOOKS_MODEL")), &program.model) {
        (Some(name), _) => named(&name)?,
        (None, Some(model)) => written(model)?,
        (None, None) => configured.resolve(environment)?,
    };
    let mut endpoints: Endpoints = own.map(|endpoint| (None, endpoint)).into_iter().collect();
    for model in program.models() {
        endpoints.extend(written(model)?.map(|endpoint| (Some(model.name.clone()), endpoint)));
    }
    Ok(endpoints)
}
