//! Lists of steps and triggers, nested by indentation alone.
//!
//! CommonMark nests an item only at its parent's exact content column, so two spaces under
//! `1.` would lift a branch's body out of the branch. Here any deeper item is a child.

use super::lines::{Kind, Line};
use super::setting::titled;
use super::text::straighten;
use super::{Diagnostic, Diagnostics, Item, Setting, Span, VigilSetting};

pub const MAX_NESTING: usize = 32;
const MAX_STEP_BYTES: usize = 64 * 1024;

/// The items in `lines`, and the paragraphs that belong to none. If `every_line`, a line at
/// the margin is an item even without a bullet.
pub fn outline<'a, 'b>(
    lines: &'b [Line<'a>],
    every_line: bool,
    diagnostics: &mut Diagnostics,
) -> (Vec<Item>, Vec<&'b Line<'a>>) {
    let mut flat: Vec<(usize, Item)> = Vec::new();
    let mut stray = Vec::new();
    // Whether the line before belonged to an item, and whether a blank line came since.
    let (mut open, mut gap) = (false, false);
    for line in lines {
        if line.kind == Kind::Blank {
            gap = true;
            continue;
        }
        let bare = every_line && line.kind == Kind::Text && (line.indent == 0 || !open);
        if let Some(text) = line.item().or(bare.then_some(&line.text)) {
            let span = Span { start: line.span.start + line.text.len() - text.len(), ..line.span };
            // A comment inside the line shifts its text, so the whole line stands for it.
            let whole = line.text.len() == line.span.end - line.span.start;
            let span = if whole { span } else { line.span };
            flat.push((line.indent, Item { text: text.to_owned(), span, ..Item::default() }));
            open = true;
        } else if let Some((indent, item)) = flat.last_mut()
            && open
            && (!gap || line.indent > *indent || line.kind == Kind::Code)
        {
            item.text += &match line.kind {
                Kind::Code => format!("\n{}", line.indented()),
                _ => format!(" {}", line.text),
            };
            item.span.end = line.span.end;
        } else {
            stray.push(line);
            open = false;
        }
        gap = false;
    }
    (nest(flat, diagnostics), stray)
}

fn nest(flat: Vec<(usize, Item)>, diagnostics: &mut Diagnostics) -> Vec<Item> {
    let mut top = Vec::new();
    let mut open: Vec<(usize, Item)> = Vec::new();
    let mut close = |open: &mut Vec<(usize, Item)>, indent: usize| {
        while let Some((_, item)) = open.pop_if(|(at, _)| *at >= indent) {
            open.last_mut().map_or(&mut top, |(_, parent)| &mut parent.children).push(item);
        }
    };
    let mut too_deep = false;
    for (indent, mut item) in flat {
        item.text = straighten(item.text.trim());
        if item.text.len() > MAX_STEP_BYTES {
            diagnostics.push(
                Diagnostic::error(format!("this step is longer than {} KiB", MAX_STEP_BYTES / 1024))
                    .at(Span::new(item.span.start, 0))
                    .hint("split it into several steps"),
            );
        } else if !item.text.is_empty() {
            close(&mut open, indent);
            if let Some((title, rest)) = titled(&item.text) {
                (item.title, item.text) = (Some(title.to_owned()), rest.to_owned());
            }
            if let Some(((_, parent), setting)) = open.last_mut().zip(Setting::parse(&item.text)) {
                parent.settings.push(setting);
            } else if let Some((_, parent)) = open.last_mut()
                && let Some(settings) = VigilSetting::parse(&parent.text, &item.text)
            {
                parent.vigil.extend(settings);
            } else if open.len() < MAX_NESTING {
                open.push((indent, item));
            } else if !std::mem::replace(&mut too_deep, true) {
                diagnostics.push(
                    Diagnostic::error(format!("steps are nested more than {MAX_NESTING} deep"))
                        .at(item.span)
                        .hint("move the inner steps to a playbook of their own, and call it"),
                );
            }
        }
    }
    close(&mut open, 0);
    top
}
