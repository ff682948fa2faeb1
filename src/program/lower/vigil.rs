//! A `Wait` step that has settings: it is checked on a cadence, and events wake or settle it.

use super::Lowering;
use crate::program::parameter::constant;
use crate::program::{Op, Prose, Vigil};
use crate::syntax::{Consequence, Diagnostic, Expr, Filter, Item, Target, VigilSetting};

const MINUTE_MS: u64 = 60_000;
const YEAR_MS: u64 = 366 * 24 * 60 * MINUTE_MS;
const MAX_CHECKS: u32 = 1_000;

impl Lowering<'_> {
    pub(super) fn vigil(&mut self, item: &Item) {
        let (target, text) =
            Target::split(&item.text).map_or((None, &*item.text), |(target, text)| (Some(target), text));
        let uses_tools = item.vigil.contains(&VigilSetting::Tools);
        let (every_ms, checks) = if uses_tools { (5 * MINUTE_MS, 6) } else { (MINUTE_MS, 60) };
        let mut vigil =
            Vigil { every_ms, checks, uses_tools, is_judged: true, confidence: 80, rules: Vec::new(), into: None };
        // The step starts here, so that going round again does not start it anew.
        self.emit(Op::Pass);
        for setting in &item.vigil {
            match setting {
                VigilSetting::Every(period) => vigil.every_ms = *period,
                VigilSetting::Times(times) => vigil.checks = *times,
                VigilSetting::Confidence(percent) => vigil.confidence = *percent,
                VigilSetting::Tools => {}
                VigilSetting::Rule(consequence, filter) => {
                    self.warn_if_broad(filter);
                    match self.resolve(|resolver| filter.try_map(|value| resolver.term(value).ok_or(())).ok()) {
                        Some(filter) => vigil.rules.push((*consequence, filter)),
                        None => self.report(
                            Diagnostic::error("a value in this wait's condition is no expression")
                                .hint("use a `$variable`, a word or quoted text"),
                        ),
                    }
                }
                VigilSetting::Unreadable(text) => {
                    self.report(Diagnostic::error(format!("`{text}` is not a setting of a wait")).hint(
                        "write it as in `Check every day, up to 14 times, using tools`, `Settle at 90% confidence` or \
                     `Wake on github issues where issue.number is $number and action is not edited`",
                    ))
                }
            }
        }
        if !(MINUTE_MS..=YEAR_MS).contains(&vigil.every_ms)
            || !(1..=MAX_CHECKS).contains(&vigil.checks)
            || vigil.confidence > 100
        {
            let hint =
                format!("check from every minute to every year, 1 to {MAX_CHECKS} times, and settle at up to 100%");
            self.report(Diagnostic::error("a setting of this wait is out of range").hint(hint));
        }
        vigil.is_judged =
            uses_tools || vigil.rules.is_empty() || vigil.rules.iter().any(|(own, _)| *own == Consequence::Wake);
        vigil.into = target.map(|target| self.target(&target));
        let (judgement, is_judged) = (self.body.steps[self.step].judgement.clone(), vigil.is_judged);
        self.emit(Op::Vigil(vigil));
        let check = Prose { names: self.wording(text).names(), ..self.prose(text, None) };
        self.emit(Op::Check(check));
        if !is_judged {
            self.body.steps[self.step].judgement = judgement;
        }
    }

    fn warn_if_broad(&mut self, filter: &Filter<Expr>) {
        if !filter
            .tests
            .iter()
            .any(|test| !test.is_negated && test.value.as_ref().is_some_and(|value| constant(value).is_none()))
        {
            let warning = Diagnostic::warning(format!(
                "one `{} {}` event would reach every run that waits here",
                filter.source, filter.kind
            ));
            self.report(warning.hint("tie it to this run, as in `where issue.number is $event.issue.number`"));
        }
    }
}
