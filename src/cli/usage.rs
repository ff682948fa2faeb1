//! A program's own `--help`.

use clap::{Arg, Command};

use super::Exit;
use crate::host::{Refused, refuse};
use crate::program::{Parameter, PlaybookId, Program, Value};
use crate::syntax::text::printable;

pub fn show(program: &Program, chosen: Option<&str>) -> Result<Exit, Refused> {
    let playbooks = program.starting(chosen).map_err(|error| refuse(&error, Some(&program.source)))?;
    let first = &program[playbooks[0]];
    let about = if first.description.is_empty() { &program[first.agent].description } else { &first.description };
    let mut command = Command::new(printable(program.source.name()))
        .about(printable(about))
        .disable_help_flag(true)
        .after_help("`playbooks run --help` lists the options that every program has.\nA parameter with the name of one of those goes after `--`.");
    for (playbook, parameter) in
        playbooks.iter().flat_map(|&id| program[id].parameters.iter().map(move |own| (id, own)))
    {
        let name = &parameter.name;
        let help = help(program, playbook, parameter);
        if command.get_arguments().all(|known| known.get_id() != name) {
            let option = Arg::new(name).long(name).value_name(name.to_uppercase());
            command = command
                .arg(option.help(printable(&help)).required(parameter.default.is_none() && !parameter.terms.is_secret));
        }
    }
    command.print_help().ok();
    Ok(Exit::Done)
}

/// Its type, what the author says of it, what it allows, and its default.
pub fn help(program: &Program, playbook: PlaybookId, parameter: &Parameter) -> String {
    let kind = program.type_of(playbook, parameter).map_or("text", |expect| expect.describe());
    let default = parameter.default.iter().filter(|default| **default != Value::Null);
    default.fold(format!("{kind}{}", terms(parameter)), |help, default| format!("{help} [default: {}]", default.json()))
}

/// Each part follows a full stop.
fn terms(parameter: &Parameter) -> String {
    let (terms, limits) = (&parameter.terms, &parameter.terms.limits);
    let parts = [
        Some(terms.description.trim_end_matches('.').to_owned()).filter(|description| !description.is_empty()),
        limits.get("enum").map(|options| format!("One of {options}")),
        limits.get("minimum").map(|minimum| format!("From {minimum} to {}", limits["maximum"])),
        terms.is_secret.then(|| format!("Give it only as {} in the environment", parameter.variable())),
    ];
    parts.into_iter().flatten().map(|part| format!(". {part}")).collect()
}
