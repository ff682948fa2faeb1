//! Anyone's text, made fit for a line of a table or a page.

use crate::syntax::text::printable;

pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// `text` as Markdown that shows just that text, whoever wrote it.
pub fn inert(text: &str) -> String {
    one_line(text).chars().flat_map(|c| "\\`*_[]<>|&~".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
