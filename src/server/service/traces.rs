//! OpenTelemetry traces: a span for each turn of a run, and within it one for each step. They hold names and numbers, and no one's words.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use opentelemetry::trace::{Span as _, Status as SpanStatus, TraceContextExt, Tracer, TracerProvider};
use opentelemetry::{Context, KeyValue};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider, Span};

use crate::adapters::store::ledger::Served;
use crate::host::Refused;
use crate::machine::{Ending, Event, Prompt, Status};
use crate::runtime::Person;
use crate::syntax::Diagnostic;

#[derive(Clone)]
pub struct Traces(Option<SdkTracerProvider>);

/// The person of a served run, who only takes notes.
pub struct Tracing {
    run: Option<(SdkTracer, Context)>,
    /// The step in hand of each agent and branch.
    steps: HashMap<(Arc<str>, u64), Span>,
}

impl Traces {
    /// There are none unless the standard variables say where they go.
    pub fn from_environment() -> Result<Self, Refused> {
        let variable = |name: &str| std::env::var(format!("OTEL_{name}")).ok().filter(|value| !value.is_empty());
        let is_off = variable("SDK_DISABLED").is_some_and(|flag| flag.eq_ignore_ascii_case("true"))
            || variable("TRACES_EXPORTER").is_some_and(|name| name == "none");
        if is_off || variable("EXPORTER_OTLP_ENDPOINT").or(variable("EXPORTER_OTLP_TRACES_ENDPOINT")).is_none() {
            return Ok(Self(None));
        }
        let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build().map_err(|error| {
            Diagnostic::error(format!("cannot export traces: {error}")).hint("they go by OTLP as `http/protobuf`")
        })?;
        let resource = match variable("SERVICE_NAME") {
            Some(_) => Resource::builder(),
            None => Resource::builder().with_service_name(env!("CARGO_PKG_NAME")),
        };
        Ok(Self(Some(
            SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource.build()).build(),
        )))
    }

    pub fn of(&self, run: &Served) -> Tracing {
        let begin = |provider: &SdkTracerProvider| {
            let tracer = provider.tracer(env!("CARGO_PKG_NAME"));
            let mut span = tracer.start(run.playbook.clone());
            span.set_attributes([
                KeyValue::new("playbooks.run", run.id.clone()),
                KeyValue::new("playbooks.cause", run.cause.clone()),
            ]);
            (tracer, Context::new().with_span(span))
        };
        Tracing { run: self.0.as_ref().map(begin), steps: HashMap::new() }
    }

    /// Sends those that are left.
    pub fn close(&self) {
        self.0.as_ref().map(SdkTracerProvider::shutdown);
    }
}

impl Person for Tracing {
    fn observe(&mut self, event: &Event) -> io::Result<()> {
        let Some((tracer, run)) = &self.run else { return Ok(()) };
        match event {
            Event::StepStarted { agent, playbook, step, line, pass } => {
                let mut span = tracer.start_with_context(format!("{playbook} {step}"), run);
                span.set_attributes([
                    KeyValue::new("gen_ai.agent.name", agent.clone()),
                    KeyValue::new("code.line.number", *line as i64),
                ]);
                self.steps.insert((agent.clone(), *pass), span);
            }
            Event::ModelReplied { agent, pass, usage: Some(usage), .. }
                if let Some(span) = self.steps.get_mut(&(agent.clone(), *pass)) =>
            {
                let tokens = [
                    ("gen_ai.usage.input_tokens", usage.input_tokens),
                    ("gen_ai.usage.output_tokens", usage.output_tokens),
                ];
                span.add_event("model replied", tokens.map(|(key, count)| KeyValue::new(key, count as i64)).into());
            }
            Event::StepFailed { agent, pass, .. } if let Some(span) = self.steps.get_mut(&(agent.clone(), *pass)) => {
                span.set_status(SpanStatus::error("failed"));
            }
            Event::RunEnded { status, .. } => {
                self.steps.clear();
                run.span().set_attribute(KeyValue::new("playbooks.status", status.name()));
                run.span().set_status(if *status == Status::Failed {
                    SpanStatus::error("failed")
                } else {
                    SpanStatus::Unset
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn listen(&mut self, _: Option<Prompt>) {}

    async fn typed(&mut self) -> Result<Option<String>, Ending> {
        std::future::pending().await
    }
}
