//! A run's events as a table of its steps, for a terminal or as the audit record.

use std::collections::HashMap;
use std::sync::Arc;

use super::markup::{inert, one_line};
use crate::adapters::store::Record;
use crate::cases::transcript;
use crate::host::Origin;
use crate::host::remark::dollars;
use crate::machine::{Event, Given, Millis, Query, Remedy, Source, Standing, Usage};
use crate::program::{Program, Value};
use crate::syntax::text::{count, gist};

const COLUMNS: [&str; 8] = ["At", "Performer", "Line", "Verdict", "Took", "Tokens", "Cost", "Step"];

pub struct Timeline<'p> {
    program: &'p Program,
    /// By playbook, number and line.
    texts: HashMap<(Arc<str>, Arc<str>, usize), Arc<str>>,
    /// The latest row of each agent and branch, and the latest that it has for each line.
    latest: HashMap<(Arc<str>, u64), usize>,
    on_line: HashMap<(Arc<str>, u64, usize), usize>,
    /// No step has started since a `--skip`, so a result stands for one that was passed over.
    is_skipping: bool,
    pub rows: Vec<Row>,
    pub requests: u32,
    pub usage: Option<Usage>,
}

pub enum Row {
    Step(Step),
    Note(Millis, String),
}

pub struct Step {
    pub at: Millis,
    /// When its agent went on to another.
    pub until: Option<Millis>,
    pub agent: Arc<str>,
    pub helper: Option<Source>,
    pub number: Arc<str>,
    pub line: usize,
    pub text: Arc<str>,
    verdict: String,
    pub usage: Option<Usage>,
}

impl Step {
    pub fn verdict(&self, record: &Record) -> &str {
        let is_unfinished = !["done", "skipped"].contains(&record.status.as_str());
        if is_unfinished && self.until.is_none() && self.verdict == "done" { "begun" } else { &self.verdict }
    }
}

impl<'p> Timeline<'p> {
    pub fn new(program: &'p Program) -> Self {
        let steps =
            program.playbooks.iter().flat_map(|playbook| playbook.body.steps.iter().map(move |step| (playbook, step)));
        let texts = steps
            .map(|(playbook, step)| ((playbook.name.clone(), step.number.clone(), step.line), step.titled().into()));
        let (rows, latest, on_line) = Default::default();
        Self { program, texts: texts.collect(), rows, latest, on_line, is_skipping: false, requests: 0, usage: None }
    }

    pub fn add(&mut self, at: Millis, event: &Event) {
        match event {
            Event::StepStarted { agent, playbook, step, line, pass } => {
                self.is_skipping = false;
                let before = self.latest.insert((agent.clone(), *pass), self.rows.len());
                if let Some(Row::Step(step)) = before.map(|index| &mut self.rows[index]) {
                    step.until = Some(at);
                }
                self.on_line.insert((agent.clone(), *pass, *line), self.rows.len());
                let text = self.texts.get(&(playbook.clone(), step.clone(), *line)).cloned().unwrap_or_default();
                let (agent, verdict) = (agent.clone(), "done".to_owned());
                self.rows.push(Row::Step(Step {
                    at,
                    until: None,
                    agent,
                    helper: None,
                    number: step.clone(),
                    line: *line,
                    text,
                    verdict,
                    usage: None,
                }));
            }
            Event::Decided { agent, line, pass, holds, .. } => {
                self.amend(agent, *pass, *line, |step| step.verdict = holds.to_string())
            }
            Event::StepFailed { agent, line, pass, .. } => {
                self.amend(agent, *pass, *line, |step| step.verdict = "failed".to_owned())
            }
            Event::StepSkipped { agent, line, .. } => {
                self.amend(agent, 0, *line, |step| step.verdict = "skipped".to_owned())
            }
            Event::Checked { agent, line, verdict: Standing::Pass, .. } => {
                self.amend(agent, 0, *line, |step| step.verdict = "done".to_owned())
            }
            Event::ModelCalled { .. } => self.requests += 1,
            Event::ModelReplied { agent, line, pass, usage: Some(usage) } => {
                self.usage.get_or_insert_default().add(*usage);
                self.amend(agent, *pass, *line, |step| step.usage.get_or_insert_default().add(*usage));
            }
            Event::Answered(answer) if self.is_skipping && answer.outcome == Given::Value(Value::Null) => {
                let Query { agent, pass, line, .. } = &answer.query;
                return self.amend(agent, *pass, *line, |step| step.verdict = "skipped".to_owned());
            }
            Event::Answered(answer) => self.amend(&answer.query.agent, answer.query.pass, answer.query.line, |step| {
                if step.helper != Some(Source::Model)
                    && ![Source::Plan, Source::Triggers, Source::Aside].contains(&answer.query.source)
                {
                    step.helper = Some(answer.query.source);
                }
                if step.verdict == "done" || step.verdict == "open" {
                    step.verdict = if answer.outcome == Given::Never { "open" } else { "done" }.to_owned();
                }
            }),
            Event::RunResumed { resumption, .. } if !resumption.is_automatic => {
                self.is_skipping = resumption.remedy == Some(Remedy::Skip);
                let remedy = resumption
                    .remedy
                    .map_or("", |remedy| if remedy == Remedy::Retry { " with --retry" } else { " with --skip" });
                let text = resumption.text.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
                self.rows.push(Row::Note(at, format!("(resumed{remedy}{text})")));
            }
            _ => {}
        }
        if let Event::Answered(answer) = event
            && let Given::Failure(failure) = &answer.outcome
            && let Some(output) = failure.field("output").filter(|output| output.is_truthy())
        {
            let output = output.to_string();
            let last = output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
            self.rows.push(Row::Note(at, format!("it last wrote: {}", gist(last))));
        }
        // A run that is resumed puts its question again.
        let is_repeated = |line: &String| {
            let mut notes =
                self.rows.iter().rev().map_while(|row| if let Row::Note(_, note) = row { Some(note) } else { None });
            matches!(event, Event::Asked { .. } | Event::ApprovalRequested { .. })
                && notes.find(|note| !note.starts_with('(')) == Some(line)
        };
        let line = transcript::line(event).filter(|line| !is_repeated(line));
        self.rows.extend(line.map(|line| Row::Note(at, line)));
    }

    fn amend(&mut self, agent: &Arc<str>, pass: u64, line: usize, change: impl FnOnce(&mut Step)) {
        if let Some(Row::Step(step)) =
            self.on_line.get(&(agent.clone(), pass, line)).map(|&index| &mut self.rows[index])
        {
            change(step);
        }
    }

    fn facts(&self, record: &Record, origin: &Origin) -> Vec<(&'static str, String)> {
        let mut models: Vec<&str> =
            record.model.as_deref().into_iter().chain(self.program.models().map(|model| &*model.name)).collect();
        models.dedup();
        let arguments: Vec<String> = origin.parameters.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let usage = self.usage.map(|usage| format!(", {}", count(usage.tokens(), "token"))).unwrap_or_default();
        let cost = self.usage.and_then(|usage| usage.usd).map(|usd| format!(", {}", dollars(usd))).unwrap_or_default();
        let facts = [
            ("Run", record.id.clone()),
            ("Status", record.status.clone()),
            ("Started", record.started().strftime("%F %T UTC").to_string()),
            ("Program", record.file.clone()),
            ("Version", format!("sha256:{}", record.version)),
            ("Playbook", origin.playbook.clone().unwrap_or_default()),
            ("Arguments", arguments.join(", ")),
            ("Model", if models.is_empty() { "none".to_owned() } else { models.join(", ") }),
            ("Used", format!("{}{usage}{cost}", count(self.requests, "model request"))),
        ];
        facts.into_iter().filter(|(_, value)| !value.is_empty()).collect()
    }

    fn cells(&self, row: &Row, record: &Record) -> [String; 8] {
        let seconds = |milliseconds: Millis| format!("{:.1} s", milliseconds as f64 / 1e3);
        let step = match row {
            Row::Step(step) => step,
            Row::Note(at, line) => {
                let mut cells: [String; 8] = Default::default();
                (cells[0], cells[7]) = (seconds(*at), format!("↳ {line}"));
                return cells;
            }
        };
        [
            seconds(step.at),
            step.helper.map_or(step.agent.to_string(), |helper| format!("{} ({})", step.agent, helper.name())),
            step.line.to_string(),
            step.verdict(record).to_owned(),
            step.until.map(|until| seconds(until - step.at)).unwrap_or_default(),
            step.usage.map(|usage| usage.tokens().to_string()).unwrap_or_default(),
            step.usage.and_then(|usage| usage.usd).map(dollars).unwrap_or_default(),
            step.text.lines().next().unwrap_or_default().to_owned(),
        ]
    }

    pub fn render(&self, record: &Record, origin: &Origin, as_markdown: bool) -> String {
        let rows =
            || [COLUMNS.map(str::to_owned)].into_iter().chain(self.rows.iter().map(|row| self.cells(row, record)));
        let facts = self.facts(record, origin).into_iter();
        let mut lines: Vec<String> = Vec::new();
        if as_markdown {
            lines.extend([format!("# Run {}", record.id), String::new()]);
            lines.extend(
                facts.skip(1).map(|(name, value)| format!("- **{name}:** {}", inert(&value))).chain([String::new()]),
            );
            for (index, cells) in rows().enumerate() {
                lines.push(format!("| {} |", cells.map(|cell| inert(&cell)).join(" | ")));
                lines.extend((index == 0).then(|| format!("|{}", " --- |".repeat(COLUMNS.len()))));
            }
            return lines.join("\n");
        }
        lines.extend(facts.map(|(name, value)| format!("{name:10}{}", one_line(&value))).chain([String::new()]));
        let widths = rows().fold([0; 8], |widths, cells| {
            std::array::from_fn(|column| cells[column].chars().count().max(widths[column]))
        });
        for [cells @ .., step] in rows() {
            let cells: String = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            lines.push(one_line(&(cells + &step)));
        }
        lines.join("\n")
    }
}
