//! A playbook's heading: its name and parameters.

use winnow::combinator::{opt, preceded};
use winnow::{Parser, Result};

use super::expr_parser::{list_of, value};
use super::lines::Line;
use super::text::{straighten, unpunctuated};
use super::token::{Input, symbol, type_name, variable, whole};
use super::{Diagnostic, Diagnostics, Parameter};

pub fn signature(heading: &Line, diagnostics: &mut Diagnostics) -> (String, Vec<Parameter>) {
    let title = straighten(unpunctuated(&heading.text));
    let Some((name, list)) = title.split_once('(') else {
        return (title, Vec::new());
    };
    let returns = opt(preceded(symbol("->"), winnow::token::rest));
    if let Some((parameters, _)) = whole(list, (list_of(parameter, ")"), returns)) {
        return (name.trim().to_owned(), parameters);
    }
    // `Deploy (the slow way)` is a name with an aside in it.
    if name.ends_with(' ') && !list.contains('$') {
        return (title, Vec::new());
    }
    diagnostics.push(
        Diagnostic::error("these parameters cannot be read")
            .at(heading.span)
            .hint("write them as in `($name, $count:int = 1)`; the types are str, int, float, bool, list and dict"),
    );
    (name.trim().to_owned(), Vec::new())
}

fn parameter(input: &mut Input) -> Result<Parameter> {
    (variable, opt(preceded(symbol(":"), type_name)), opt(preceded(symbol("="), value)))
        .map(|(variable, of, default)| Parameter { name: variable.name, of, default, terms: Default::default() })
        .parse_next(input)
}
