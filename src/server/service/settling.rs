//! Writing down how a run stands after its turn, with the notification and the event that tell of that.

use super::post::{enqueue, messages};
use super::{Request, Service, log, question};
use crate::adapters::store::ledger::{Served, Settled};
use crate::adapters::store::now_ms;
use crate::host::{Refused, open_store};
use crate::machine::{Ending, Event, Millis, Status};
use crate::program::{OWN_SOURCE, Occasion, Signal, Value};

/// How often a run that cannot be got going, as when one of its servers is down, is tried again, and after how long.
const MAX_FAULTS: u32 = 2;
const RETRY_MS: i64 = 30_000;

pub enum Turnout {
    /// The store says how it ended. If it is waiting, this is until when.
    Stored(Millis),
    Unbegun(Ending),
    /// A command has it.
    Elsewhere,
    Fault(String),
}

struct Standing {
    settled: Settled,
    result: Value,
    /// The last thing that it said.
    words: Option<String>,
}

impl Service {
    pub(super) fn settle(&self, run: &Served, turnout: Turnout) -> Result<(), Refused> {
        let request: Request = self.ledger().unseal(&run.request)?;
        let Standing { settled, result, words } = standing(run, turnout, request.notify.on != Occasion::Never)?;
        let (state, reason) =
            (settled.state.as_str(), settled.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default());
        let text = match (state, request.notify.on) {
            ("done", Occasion::Completion | Occasion::Always) => {
                let answer = Some(result.to_string()).filter(|_| result != Value::Null);
                Some(
                    answer
                        .or(words)
                        .filter(|_| reason.is_empty())
                        .unwrap_or(format!("{} is done{reason}", request.name)),
                )
            }
            ("failed" | "parked", Occasion::Failure | Occasion::Always) | ("cancelled", Occasion::Always) => {
                let verb = if state == "parked" { "needs a person" } else { state };
                Some(format!("{} {verb}{reason}\nRun {}", request.name, run.id))
            }
            _ => None,
        };
        let messages = text.map(|text| messages(&request.file, &request.notify.via, &text)).unwrap_or_default();
        let stands = self.ledger().atomically(false, |ledger| {
            if !ledger.settle(run, &settled)? {
                return Ok(false);
            }
            enqueue(ledger, run, &request.file, &format!("end {}", now_ms()), &messages)?;
            if settled.is_over || state == "failed" {
                let data = Value::dict([
                    ("run", run.id.as_str().into()),
                    ("playbook", run.playbook.as_str().into()),
                    ("status", state.into()),
                    ("result", result),
                ]);
                ledger.receive(
                    &Signal { serial: 0, source: OWN_SOURCE.to_owned(), kind: "run_ended".to_owned(), data },
                    None,
                )?;
            }
            Ok(true)
        })?;
        if stands && (settled.due_ms.is_none() || settled.faults > 0) {
            log(&format!(
                "{} {} {}{reason}",
                run.playbook,
                run.id,
                if settled.due_ms.is_some() { "will be tried again" } else { state }
            ));
        }
        Ok(())
    }
}

fn standing(run: &Served, turnout: Turnout, wants_words: bool) -> Result<Standing, Refused> {
    let plain = |state: &str, reason, due_ms, faults| Standing {
        settled: Settled { state: state.to_owned(), reason, due_ms, faults, is_over: false },
        result: Value::Null,
        words: None,
    };
    let until = match turnout {
        Turnout::Stored(until) => until,
        Turnout::Elsewhere => return Ok(plain("queued", None, Some(now_ms() + RETRY_MS), 0)),
        Turnout::Fault(reason) if run.faults < MAX_FAULTS => {
            return Ok(plain("queued", Some(reason), Some(now_ms() + RETRY_MS), run.faults + 1));
        }
        Turnout::Fault(reason) => return Ok(plain("failed", Some(reason), None, 0)),
        Turnout::Unbegun(Ending { status, diagnostic, is_resumable, .. }) => {
            let mut standing = plain(&status.name(), diagnostic.map(|reason| reason.message), None, 0);
            standing.settled.is_over = !is_resumable;
            return Ok(standing);
        }
    };
    let store = open_store()?;
    let Some(record) = store.record(&run.id)?.filter(|record| record.status != "crashed") else {
        return standing(run, Turnout::Fault("its progress could not be stored".to_owned()), false);
    };
    match store.latest(&record, Some)? {
        Some(Event::RunEnded { status: Status::Waiting, .. }) => {
            Ok(plain("waiting", None, Some(record.started_ms.saturating_add_unsigned(until)), 0))
        }
        Some(Event::RunEnded { status, reason, result, .. }) if status != Status::Interrupted => {
            let said = |event| if let Event::Said { text, .. } = event { Some(text) } else { None };
            let reason = question(&store, &record)?.map(|question| question.gist()).or(reason);
            Ok(Standing {
                settled: Settled { state: status.name(), reason, due_ms: None, faults: 0, is_over: !record.resumable },
                result: result.unwrap_or_default(),
                words: wants_words.then(|| store.latest(&record, said)).transpose()?.flatten(),
            })
        }
        _ => Ok(plain("queued", None, Some(now_ms()), 0)),
    }
}
