//! An agent's Python fences, and the `@playbook` functions in them. The code is only read.

use super::lines::{Kind, Line};
use super::text::{gist, is_word_character, word};
use super::{
    Agent, Diagnostic, Diagnostics, Entry, Expr, Item, Parameter, Part, Playbook, Source, Span, Type, expression,
};

/// Moves the agent's code from `body` to `agent`. A fence is code if it has an `@playbook`, or
/// stands above the agent's first heading when another has one. Any other is only an example.
pub fn extract<'a>(
    body: &[Line<'a>],
    source: &Source,
    agent: &mut Agent,
    diagnostics: &mut Diagnostics,
) -> Vec<Line<'a>> {
    let is_decorator = |line: &Line| line.kind == Kind::Code && line.indent == 0 && line.text.starts_with("@playbook");
    let has_code = body.iter().any(is_decorator);
    let (mut kept, mut rest, mut above) = (Vec::new(), body, true);
    while let Some(first) = rest.first() {
        above &= !matches!(first.kind, Kind::Heading(_));
        let language = first.text.trim_start_matches(['`', '~']);
        let mark = &first.text[..first.text.len() - language.len()];
        let closes = |line: &Line| {
            line.kind != Kind::Code || line.text.starts_with(mark) && line.text.trim_matches(['`', '~']).is_empty()
        };
        let inner =
            if first.kind == Kind::Code { rest[1..].iter().take_while(|line| !closes(line)).count() } else { 0 };
        let is_closed = first.kind == Kind::Code && rest.get(inner + 1).is_some_and(|line| line.kind == Kind::Code);
        let (block, after) = rest.split_at(1 + inner + usize::from(is_closed));
        let is_python = ["python", "py", "python3"].contains(&language.trim().to_lowercase().as_str());
        if has_code && inner > 0 && is_python && first.indent == 0 && (above || block.iter().any(is_decorator)) {
            let start = source.text()[..block[1].span.start].rfind('\n').map_or(0, |newline| newline + 1);
            let fence = Span { start, end: block[inner].span.end };
            agent.fences.push(fence);
            for decorator in block.iter().filter(|line| is_decorator(line)) {
                match function(&source.text()[decorator.span.start..fence.end], decorator.span) {
                    Ok(playbook) => agent.playbooks.push(playbook),
                    Err(error) => diagnostics.push(error.at(decorator.span)),
                }
            }
        } else {
            kept.extend_from_slice(block);
        }
        rest = after;
    }
    kept
}

/// The playbook that `code`, which starts with its decorator, defines.
fn function(code: &str, span: Span) -> Result<Playbook, Box<Diagnostic>> {
    let fault = |problem: &str, hint: &str| Box::new(Diagnostic::error(problem).hint(hint));
    let code = &code["@playbook".len()..];
    let (options, rest) = bracketed(code).unwrap_or((Vec::new(), code));
    let skipped = |line: &&str| line.trim().is_empty() || line.starts_with(['@', '#', ' ']);
    let rest = &rest[rest.split_inclusive('\n').take_while(skipped).map(str::len).sum()..];
    let definition = rest.strip_prefix("async ").unwrap_or(rest).strip_prefix("def ").and_then(|rest| {
        let rest = rest.trim_start();
        let (name, rest) = rest.split_at(word(rest).len());
        Some((name, bracketed(rest.trim_start())?))
    });
    let (name, (parameters, body)) = definition
        .ok_or_else(|| fault("`@playbook` is not followed by a function", "put it directly above a `def`"))?;
    let mut playbook = Playbook {
        name: name.to_owned(),
        span,
        parameters: parameters.iter().filter_map(|text| parameter(text)).collect(),
        description: docstring(body).unwrap_or_default(),
        is_python: true,
        ..Playbook::default()
    };
    for option in options {
        let read = option.split_once('=').and_then(|(key, value)| Some((key.trim(), expression(value.trim())?)));
        let unreadable = || fault(&format!("cannot read `{}`", gist(&option)), "give it as `name=` and a plain value");
        match read.ok_or_else(unreadable)? {
            ("triggers", value) => {
                let texts = if let Expr::List(items) = &value {
                    items.iter().map(text).collect()
                } else {
                    text(&value).map(|only| vec![only])
                };
                let item = |text| Item { text, span, ..Item::default() };
                playbook.triggers = texts.ok_or_else(unreadable)?.into_iter().map(item).collect();
            }
            ("description", value) => playbook.description = text(&value).ok_or_else(unreadable)?,
            (key @ ("required_attendees" | "optional_attendees"), Expr::List(items)) => {
                let value = items.iter().map(text).collect::<Option<_>>().ok_or_else(unreadable)?;
                playbook.metadata.push(Entry { key: key.to_owned(), value, span });
            }
            (key, Expr::Bool(flag)) => playbook.metadata.push(Entry { key: key.to_owned(), value: flag.into(), span }),
            ("public" | "cli_entry" | "meeting" | "required_attendees" | "optional_attendees", _) => {
                return Err(unreadable());
            }
            _ => {}
        }
    }
    Ok(playbook)
}

/// The items of the bracketed list that `code` starts with, each on one line and without
/// comments, and the code after it.
fn bracketed(code: &str) -> Option<(Vec<String>, &str)> {
    let code = code.strip_prefix('(')?;
    let (mut items, mut item) = (Vec::new(), String::new());
    let (mut depth, mut until, mut escaped) = (0, None, false);
    for (offset, c) in code.char_indices() {
        match (until, c) {
            (Some('\n'), _) => until = (c != '\n').then_some('\n'),
            (Some(quote), _) => {
                until = (escaped || c != quote).then_some(quote);
                escaped = !escaped && c == '\\';
                item.push(c);
            }
            (None, '#') => until = Some('\n'),
            (None, ',' | ')') if depth == 0 => {
                items.extend(Some(std::mem::take(&mut item).trim().to_owned()).filter(|item| !item.is_empty()));
                if c == ')' {
                    return Some((items, &code[offset + 1..]));
                }
            }
            (None, _) => {
                until = matches!(c, '"' | '\'').then_some(c);
                depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
                item.push(if c.is_whitespace() { ' ' } else { c });
            }
        }
    }
    None
}

/// Python fills in its own defaults, so here each is only null.
fn parameter(text: &str) -> Option<Parameter> {
    let (head, default) = text.split_once('=').map_or((text, None), |(head, _)| (head, Some(Expr::Null)));
    let (name, annotation) = head.split_once(':').unwrap_or((head, ""));
    let of = Type::named(annotation.split('[').next()?.trim()).filter(|_| !annotation.contains("None"));
    name.trim().chars().all(is_word_character).then(|| Parameter {
        name: name.trim().to_owned(),
        of,
        default,
        terms: Default::default(),
    })
}

fn docstring(body: &str) -> Option<String> {
    let body = body.split_once('\n')?.1.trim_start();
    let quotes = body.get(..3).filter(|quotes| ["\"\"\"", "'''"].contains(quotes))?;
    Some(body[3..].split_once(quotes)?.0.trim().to_owned())
}

/// Quoted text as it was typed.
fn text(expr: &Expr) -> Option<String> {
    let Expr::Text(parts) = expr else { return None };
    Some(parts.iter().map(Part::typed).collect())
}
