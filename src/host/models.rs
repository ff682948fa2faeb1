//! Which models a run uses.

use std::collections::HashMap;

use super::config::Config;
use crate::adapters::Environment;
use crate::adapters::openai::Endpoint;
use crate::program::{ModelName, Program};
use crate::syntax::{Diagnostic, fault};

/// By the name that an agent or a playbook gives each. The run's own has none.
pub type Endpoints = HashMap<Option<String>, Endpoint>;

type Found = Result<Option<Endpoint>, Box<Diagnostic>>;

/// `chosen` is what `--model` says.
pub fn endpoints(
    program: &Program,
    chosen: Option<&str>,
    config: &Config,
    environment: Environment,
) -> Result<Endpoints, Box<Diagnostic>> {
    let own = own(chosen, program.model.as_ref(), config, environment)?;
    let mut endpoints: Endpoints = own.map(|endpoint| (None, endpoint)).into_iter().collect();
    for model in program.models() {
        endpoints.extend(written(model, config, environment)?.map(|endpoint| (Some(model.name.clone()), endpoint)));
    }
    endpoints.values_mut().for_each(|endpoint| endpoint.price = config.prices.get(&endpoint.name()).copied());
    Ok(endpoints)
}

/// The run's own model, where `front_matter` is what its program names.
pub fn own(chosen: Option<&str>, front_matter: Option<&ModelName>, config: &Config, environment: Environment) -> Found {
    match (chosen.map(str::to_owned).or_else(|| environment("PLAYBOOKS_MODEL")), front_matter) {
        (None, Some(model)) => written(model, config, environment),
        (name, _) => named(name.as_deref(), config, environment),
    }
}

fn written(model: &ModelName, config: &Config, environment: Environment) -> Found {
    named(Some(&model.name), config, environment).map_err(|error| Box::new(error.at(model.span)))
}

/// The model of that name, or else the one that the settings choose.
pub fn named(name: Option<&str>, config: &Config, environment: Environment) -> Found {
    name.map_or(config.model.clone(), |name| config.model.clone().with_model(name.trim())).resolve(environment)
}

/// Refuses a cap on money that would do nothing.
pub fn check_cap(usd: f64, endpoints: &Endpoints) -> Result<(), Box<Diagnostic>> {
    if !(usd >= 0.0 && usd.is_finite()) {
        return fault("the cap on money must be a number, 0 or more", "give it in dollars, as in `--max-usd 0.5`");
    }
    let unpriced = endpoints.values().filter(|endpoint| endpoint.price.is_none() && !endpoint.provider.reports_cost);
    unpriced.map(Endpoint::name).min().map_or(Ok(()), |name| {
        fault(
            format!("there is a cap on money, but `{name}` has no known price"),
            format!(
                "give dollars for a million tokens in playbooks.toml: `prices.\"{name}\" = {{ input = 1, output = 4 }}`"
            ),
        )
    })
}
