//! The report that CI systems read.

use quick_xml::escape::escape;

use super::Verdict;
use crate::syntax::text::printable;

pub fn report(verdicts: &[Verdict]) -> String {
    let text = |text: &str| escape(printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned();
    let case = |Verdict { case, failure, is_broken }: &Verdict| {
        let tag = if *is_broken { "error" } else { "failure" };
        let inside = failure.as_ref().map(|failure| {
            format!("<{tag} message=\"{}\">{}</{tag}>", text(failure.lines().next().unwrap_or_default()), text(failure))
        });
        format!(
            "    <testcase classname=\"playbooks\" name=\"{}\">{}</testcase>\n",
            text(&case.to_string_lossy()),
            inside.unwrap_or_default()
        )
    };
    let errors = verdicts.iter().filter(|verdict| verdict.is_broken).count();
    let failures = verdicts.iter().filter(|verdict| verdict.failure.is_some()).count() - errors;
    let suite = format!("name=\"playbooks\" tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\"", verdicts.len());
    let cases: String = verdicts.iter().map(case).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite {suite}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}
