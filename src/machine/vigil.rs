//! A long wait. It looks for events until its next check is due, and each check passes it, fails it or leaves it pending.

use serde::{Deserialize, Serialize};

use super::eval::Stop;
use super::task::State;
use super::turn::Turn;
use super::{Event, Failure, Job, Millis, Told};
use crate::program::{Op, Pattern, Signal, Term, Value, Vigil};
use crate::syntax::Consequence;
use crate::syntax::text::count;

/// How many of the latest events a check is shown.
const MAX_EVIDENCE: usize = 10;

/// A job that gives the events, since the run started, that fit and are not used. It gives none once `until` has come.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lookout {
    pub patterns: Vec<Pattern>,
    pub used: Vec<i64>,
    /// What came before this is of no use.
    pub since: Millis,
    pub until: Millis,
}

impl Lookout {
    pub fn wants(&self, signal: &Signal) -> bool {
        !self.used.contains(&signal.serial) && self.patterns.iter().any(|pattern| signal.fits(pattern))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Watched {
    checks: u32,
    due: Millis,
    /// What has come for this wait, and for no earlier round of it.
    pub evidence: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Pass,
    Fail,
    Pending,
}

impl<'a> Turn<'a> {
    /// The wait in hand and its position, whether it is looking out or being checked.
    pub fn vigil(&self) -> Option<(&'a Vigil, usize)> {
        let position = self.task.frame.position.saturating_sub(matches!(self.op(), Some(Op::Check(_))).into());
        match &self.program[self.task.frame.playbook].body.code.get(position)?.op {
            Op::Vigil(vigil) => Some((vigil, position)),
            _ => None,
        }
    }

    pub fn keep_vigil(&mut self, vigil: &Vigil) -> Result<(), Stop> {
        let mut evaluation = self.evaluation();
        let mut text = |term: &Term| match evaluation.value(term)? {
            Value::Null => Err(Stop::from(
                Failure::new("a value in this wait's condition is null").hint("set it in an earlier step"),
            )),
            value => Ok(value.to_string()),
        };
        let patterns =
            vigil.rules.iter().map(|(_, filter)| filter.try_map(&mut text)).collect::<Result<Vec<_>, _>>()?;
        let (found, now) = (evaluation.replay(), self.now);
        // With no events to wait for, the first check is at once.
        let due = if patterns.is_empty() { now } else { now + vigil.every_ms };
        let watched = self.task.frame.watched.get_or_insert(Watched { due, ..Watched::default() });
        match found {
            None if vigil.is_judged && !self.agent.told.is_empty() => self.check_told(),
            None => self.look_out(vigil, patterns),
            Some(found) if found.is_truthy() => self.sift(vigil, &patterns, &found)?,
            Some(_) => {
                (watched.checks, watched.due) = (watched.checks + 1, now + vigil.every_ms);
                // What has been judged once would be judged alike again.
                let may_differ = vigil.uses_tools || patterns.is_empty() && watched.checks == 1;
                if may_differ { self.advance() } else { self.go_on_waiting()? }
            }
        }
        Ok(())
    }

    fn look_out(&mut self, vigil: &Vigil, patterns: Vec<Pattern>) {
        let (checks, until) = self.task.frame.watched.as_ref().map_or((0, 0), |watched| (watched.checks, watched.due));
        let (agent, line, signals) =
            (self.name(), self.current().line, patterns.iter().map(Pattern::to_string).collect());
        if until > self.now {
            self.emit(Event::Watching {
                agent,
                line,
                text: self.current().titled(),
                signals,
                checks,
                of: vigil.checks,
                until_ms: until,
            });
        }
        let since = patterns.iter().filter_map(|pattern| self.agent.awaited.get(&pattern.to_string())).max();
        let lookout =
            Lookout { used: self.agent.used_signals.clone(), since: since.copied().unwrap_or(0), until, patterns };
        self.task.state = State::Watching(self.start(Job::Lookout(lookout)));
    }

    /// Of events that disagree, the latest decides. Of several that pass it, the first does, and the rest are kept.
    fn sift(&mut self, vigil: &Vigil, patterns: &[Pattern], found: &Value) -> Result<(), Failure> {
        let signals =
            found.items().iter().filter_map(|item| serde_json::from_value::<Signal>(serde_json::json!(item)).ok());
        let consequence = |signal: &Signal| {
            let fitting = vigil.rules.iter().zip(patterns).filter(|(_, pattern)| signal.fits(pattern));
            fitting.map(|((consequence, _), _)| *consequence).max_by_key(|consequence| *consequence as u8)
        };
        let mut signals: Vec<(Consequence, Signal)> =
            signals.filter_map(|signal| Some((consequence(&signal)?, signal))).collect();
        if signals.iter().all(|(own, _)| *own != Consequence::Fail) {
            signals.truncate(
                signals.iter().position(|(own, _)| *own == Consequence::Pass).map_or(usize::MAX, |first| first + 1),
            );
        }
        for pattern in patterns {
            self.agent.awaited.entry(pattern.to_string()).or_default();
        }
        self.agent.used_signals.extend(signals.iter().map(|(_, signal)| signal.serial));
        match signals.iter().rfind(|(own, _)| *own != Consequence::Wake) {
            Some((consequence, signal)) => {
                self.add_evidence(signal.to_value());
                let standing = if *consequence == Consequence::Pass { Standing::Pass } else { Standing::Fail };
                let mut rules = vigil.rules.iter().zip(patterns);
                let rule = rules.find(|((own, _), pattern)| own == consequence && signal.fits(pattern));
                self.checked(
                    standing,
                    format!("an event fits `{}`", rule.map(|(_, pattern)| pattern.to_string()).unwrap_or_default()),
                )
            }
            None if signals.is_empty() => self.go_on_waiting(),
            None => {
                signals.iter().for_each(|(_, signal)| self.add_evidence(signal.to_value()));
                self.advance();
                Ok(())
            }
        }
    }

    fn add_evidence(&mut self, value: Value) {
        if let Some(Watched { evidence, .. }) = &mut self.task.frame.watched {
            evidence.push(value);
            evidence.drain(..evidence.len().saturating_sub(MAX_EVIDENCE));
        }
    }

    /// Checks at once, in the light of what the agent has been told. It spends none of the checks.
    pub fn check_told(&mut self) {
        self.agent.told.iter().map(Told::news).collect::<Vec<_>>().into_iter().for_each(|news| self.add_evidence(news));
        self.take_in_told();
        self.advance();
    }

    pub fn checked(&mut self, standing: Standing, reason: String) -> Result<(), Failure> {
        let Some((vigil, position)) = self.vigil() else { return Ok(()) };
        self.emit(Event::Checked {
            agent: self.name(),
            line: self.current().line,
            verdict: standing,
            reason: reason.clone(),
        });
        if standing == Standing::Pending {
            return self.go_on_waiting();
        }
        let evidence = self.task.frame.watched.take().into_iter().flat_map(|watched| watched.evidence);
        let data = evidence.filter_map(|latest| latest.field("data").cloned()).next_back().unwrap_or_default();
        self.remember_value(
            || "the wait is over:".to_owned(),
            &Value::dict([("why", reason.as_str().into()), ("event", data.clone())]),
        );
        if standing == Standing::Pass {
            self.task.frame.go_to(position + 1);
            return self.conclude(vigil.into.as_ref(), data);
        }
        self.task.frame.go_to(position);
        let failure = Failure::new(format!("the wait failed: {reason}"))
            .hint("give the step a route, such as `On failure, go back to …`");
        Err(Failure { details: vec![("event".to_owned(), data)], ..failure })
    }

    fn go_on_waiting(&mut self) -> Result<(), Failure> {
        let Some((vigil, position)) = self.vigil() else { return Ok(()) };
        self.task.frame.go_to(position);
        match self.task.frame.watched.take_if(|watched| watched.checks >= vigil.checks) {
            Some(_) => Err(Failure::new(format!("the wait was still pending after {}", count(vigil.checks, "check")))
                .hint("give the step more checks, or a route such as `On failure, continue`")),
            None => Ok(()),
        }
    }
}
