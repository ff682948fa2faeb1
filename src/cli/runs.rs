//! `playbooks runs`, `show`, `cancel` and `prune`.

use std::time::Duration;

use jiff::tz::TimeZone;
use serde_json::json;

use super::arguments::Show;
use super::{Exit, print};
use crate::adapters::store::Record;
use crate::host::timeline::Timeline;
use crate::host::{Origin, Refused, note, open_store};
use crate::syntax::text::{count, printable};

pub fn list(as_json: bool) -> Result<Exit, Refused> {
    let (records, zone) = (open_store()?.runs()?, TimeZone::system());
    if records.is_empty() && !as_json {
        note("no runs are stored");
    }
    for record in &records {
        let Record { id, status, resumable, file, version, model, .. } = record;
        print(&if as_json {
            let started = record.started();
            json!({ "run": id, "status": status, "resumable": resumable, "started": started, "program": file, "version": version, "model": model })
                .to_string()
        } else {
            format!(
                "{id}  {status:11}  {}  {}",
                record.started().to_zoned_datetime(zone.clone()).strftime("%F %T"),
                printable(file)
            )
        });
    }
    Ok(Exit::Done)
}

pub fn show(arguments: &Show) -> Result<Exit, Refused> {
    let store = open_store()?;
    let record = store.find(&arguments.run)?;
    if arguments.json {
        store.events(&record, |at, event| print(&event.timed(at).to_string()))?;
        return Ok(Exit::Done);
    }
    let stored = store.stored(&record)?;
    let mut timeline = Timeline::new(&stored.program);
    store.events(&record, |at, event| timeline.add(at, &event))?;
    print(&timeline.render(&record, &Origin::read(stored.origin)?, arguments.markdown));
    Ok(Exit::Done)
}

pub fn cancel(run: &str) -> Result<Exit, Refused> {
    let store = open_store()?;
    let id = store.find(run)?.id;
    store.cancel(&id)?;
    note(&format!("cancelled {id}"));
    Ok(Exit::Done)
}

pub fn prune(age: Duration, unfinished: bool) -> Result<Exit, Refused> {
    note(&format!("deleted {}", count(open_store()?.prune(age, unfinished)?, "run")));
    Ok(Exit::Done)
}
