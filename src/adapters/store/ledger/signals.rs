//! Events from outside, and the index by which each finds the runs that look out for it.

use std::collections::BTreeSet;

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Ledger, Result, Served};
use crate::adapters::store::{now_ms, sha256};
use crate::machine::Lookout;
use crate::program::{OWN_SOURCE, Pattern, Signal};

const SELECT: &str = "SELECT serial, source, kind, data, outcome FROM signals";
/// An event whose lists give more ways than this to fill a pattern's fields is tested against each such pattern.
const MAX_COMBINATIONS: usize = 1_000;

/// `outcome` is sealed, and absent until it has been sorted.
pub struct Received {
    pub signal: Signal,
    pub outcome: Option<String>,
}

pub type Arrival = (i64, String, String, i64, Option<String>);

fn hash(values: &[&String]) -> String {
    sha256(&serde_json::json!(values).to_string())[..16].to_owned()
}

impl Ledger {
    fn signals(&self, clause: &str, values: impl rusqlite::Params) -> Result<Vec<Received>> {
        let read = |(serial, source, kind, data, outcome): (_, _, _, String, _)| {
            Ok(Received { signal: Signal { serial, source, kind, data: self.unseal(&data)? }, outcome })
        };
        self.rows(&format!("{SELECT} {clause}"), values)?.into_iter().map(read).collect()
    }

    /// The event that its sender has delivered under that id before.
    pub fn delivered(&self, source: &str, delivery: Option<&str>) -> Result<Option<Received>> {
        Ok(self.signals("WHERE (folder, source, delivery) = (?, ?, ?)", params![self.folder, source, delivery])?.pop())
    }

    /// Gives its serial.
    pub fn receive(&self, Signal { source, kind, data, .. }: &Signal, delivery: Option<&str>) -> Result<i64> {
        let insert = "INSERT INTO signals (folder, source, kind, delivery, data, at_ms) VALUES (?, ?, ?, ?, ?, ?)";
        self.execute(insert, params![self.folder, source, kind, delivery, self.seal(data)?, now_ms()])?;
        Ok(self.store.connection.last_insert_rowid())
    }

    pub fn first_unsorted(&self) -> Result<Option<Received>> {
        let first = "INDEXED BY signals_unsorted WHERE folder = ? AND outcome IS NULL ORDER BY serial LIMIT 1";
        Ok(self.signals(first, [self.folder])?.pop())
    }

    pub fn first_unjudged(&self) -> Result<Option<Received>> {
        let first = "INDEXED BY signals_unjudged WHERE folder = ? AND is_unjudged ORDER BY serial LIMIT 1";
        Ok(self.signals(first, [self.folder])?.pop())
    }

    /// With those that are yet to be judged.
    pub fn unsorted(&self) -> Result<i64> {
        let query = "SELECT (SELECT count(*) FROM signals INDEXED BY signals_unsorted WHERE folder = ?1 AND outcome IS NULL) \
                     + (SELECT count(*) FROM signals INDEXED BY signals_unjudged WHERE folder = ?1 AND is_unjudged)";
        Ok(self.rows::<(i64,)>(query, [self.folder])?[0].0)
    }

    pub fn sorted<O: Serialize + DeserializeOwned>(&self, serial: i64, outcome: &O, is_unjudged: bool) -> Result<()> {
        let update = "UPDATE signals SET outcome = ?, is_unjudged = ? WHERE serial = ?";
        self.execute(update, params![self.seal(outcome)?, is_unjudged, serial]).map(drop)
    }

    /// The serial, source, type, time and outcome of each, the latest first, from before `serial`. The ends of runs are left out.
    pub fn received(&self, serial: i64, limit: u32) -> Result<Vec<Arrival>> {
        let query = "SELECT serial, source, kind, at_ms, iif(is_unjudged, NULL, outcome) FROM signals \
                     WHERE +folder = ? AND serial < ? AND (source, kind) != (?, 'run_ended') ORDER BY serial DESC LIMIT ?";
        self.rows(query, params![self.folder, serial, OWN_SOURCE, limit])
    }

    /// The runs that look out for `signal`.
    pub fn interested(&self, signal: &Signal) -> Result<Vec<Served>> {
        let mut runs = BTreeSet::new();
        for topic in [&signal.kind, "*"].map(|kind| self.topic(&signal.source, kind)) {
            let mut shape = String::new();
            // Patterns have few shapes, however many runs wait.
            let next = "SELECT fields FROM interests WHERE topic = ? AND fields > ? ORDER BY fields LIMIT 1";
            while let Some((fields,)) = self.rows::<(String,)>(next, [&topic, &shape])?.pop() {
                for (run, pattern) in self.candidates(signal, &topic, &fields)? {
                    runs.extend(signal.fits(&self.unseal(&pattern)?).then_some(run));
                }
                shape = fields;
            }
        }
        runs.into_iter().filter_map(|run| self.served_at(run).transpose()).collect()
    }

    fn candidates(&self, signal: &Signal, topic: &str, fields: &str) -> Result<Vec<(i64, String)>> {
        let query = "SELECT run, pattern FROM interests WHERE topic = ? AND fields = ?";
        let choices: Vec<Vec<String>> =
            self.masked::<Vec<String>>(fields)?.iter().map(|field| signal.data.texts_at(field)).collect();
        let combinations = choices.iter().map(Vec::len).fold(1, usize::saturating_mul);
        if combinations > MAX_COMBINATIONS {
            return self.rows(query, [topic, fields]);
        }
        let combination = |mut number: usize| {
            let mut pick = |length: usize| {
                let index = number % length;
                number /= length;
                index
            };
            hash(&choices.iter().map(|values| &values[pick(values.len())]).collect::<Vec<_>>())
        };
        let found = (0..combinations)
            .map(|number| self.rows(&format!("{query} AND hash = ?"), [topic, fields, &combination(number)]));
        Ok(found.collect::<Result<Vec<_>>>()?.concat())
    }

    fn topic(&self, source: &str, kind: &str) -> String {
        format!("{} {source} {kind}", self.folder)
    }

    pub fn deliver(&self, run: &Served, signal: &Signal) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO mail (run, signal) VALUES (?, ?)", [run.key, signal.serial])?;
        self.stir(run.key)
    }

    /// What has come for `lookout`. From now on its patterns are delivered to, and a new one gets what it has missed.
    pub fn look_out(&self, run: &Served, lookout: &Lookout) -> Result<Vec<Signal>> {
        for pattern in &lookout.patterns {
            let sealed = self.seal(pattern)?;
            if self
                .rows::<(i64,)>("SELECT 1 FROM interests WHERE (run, pattern) = (?, ?)", params![run.key, sealed])?
                .is_empty()
            {
                self.atomically(false, |_| self.take_interest(run, pattern, &sealed))?;
            }
        }
        let query = "WHERE serial IN (SELECT signal FROM mail WHERE run = ?1) \
                     AND (?2 = 0 OR at_ms >= ?2 + (SELECT started_ms FROM runs WHERE id = ?3)) ORDER BY serial";
        let mail = self.signals(query, params![run.key, lookout.since as i64, run.id])?;
        Ok(mail.into_iter().map(|received| received.signal).filter(|signal| lookout.wants(signal)).collect())
    }

    fn take_interest(&self, run: &Served, pattern: &Pattern, sealed: &str) -> Result<()> {
        let equal = pattern
            .tests
            .iter()
            .filter(|test| !test.is_negated)
            .filter_map(|test| Some((&test.field, test.value.as_ref()?)));
        let (fields, values): (Vec<_>, Vec<_>) = equal.unzip();
        let (topic, fields) = (self.topic(&pattern.source, &pattern.kind), serde_json::json!(fields).to_string());
        self.execute(
            "INSERT INTO interests VALUES (?, ?, ?, ?, ?)",
            params![run.key, sealed, topic, fields, hash(&values)],
        )?;
        // Only an event whose JSON has this word can fit, so the others are not read.
        let words = values.iter().flat_map(|value| value.split(|c: char| !c.is_ascii_alphanumeric() && c != '-'));
        let word = words.filter(|word| sealed.contains(word)).max_by_key(|word| word.len()).unwrap_or_default();
        let missed = "WHERE (folder, source) = (?, ?) AND serial > ? AND ?4 IN (kind, '*') AND outcome IS NOT NULL \
                      AND instr(data, ?5) ORDER BY serial LIMIT 100";
        let mut since = run.since;
        while let page @ [.., last] =
            &self.signals(missed, params![self.folder, pattern.source, since, pattern.kind, word])?[..]
        {
            since = last.signal.serial;
            for Received { signal, .. } in page.iter().filter(|received| received.signal.fits(pattern)) {
                self.execute("INSERT OR IGNORE INTO mail (run, signal) VALUES (?, ?)", [run.key, signal.serial])?;
            }
        }
        Ok(())
    }
}
