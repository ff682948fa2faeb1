//! A call of a tool, which is a run. It stays in this process while its question is with the client.

use rmcp::model::{
    CallToolResponse, CallToolResult, ContentBlock, ElicitRequest, ElicitRequestParams, ElicitResult, InputRequest,
    InputRequiredResult, ProgressNotificationParam, ProtocolVersion, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{ErrorData, RoleServer};
use serde_json::{Value as Json, json};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::Service;
use super::caller::{Caller, PATIENCE, Question, Updates};
use crate::host::{Audience, Conclusion, Entry, Origin, Refused, Session, new_id, open_store};
use crate::machine::{Ending, Status};
use crate::program::objection;
use crate::server::door::secret;
use crate::syntax::Diagnostic;

/// The key of the one question that a round puts.
pub const QUESTION: &str = "question";
const MAX_RUNS: usize = 256;

pub struct Call {
    updates: Updates,
    run: JoinHandle<CallToolResult>,
    cancel: oneshot::Sender<()>,
    progress: u32,
}

pub fn failure(message: impl ToString) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message.to_string())])
}

impl Service {
    pub(super) fn start(&self, entry: &Entry, arguments: Json, audience: Audience) -> Result<Call, Refused> {
        if let Some(objection) = objection(&entry.program.schema(entry.playbook), &arguments) {
            return Err(Diagnostic::error(format!("the playbook does not take these arguments: {objection}")).into());
        }
        if self.runs.len() >= MAX_RUNS {
            return Err(Diagnostic::error(format!("{MAX_RUNS} runs are under way"))
                .hint("try again when one has ended")
                .into());
        }
        let parameters = arguments.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value.into()));
        let origin = Origin { is_outside: true, ..self.library.origin(entry, parameters.collect(), &self.terms) };
        let session = Session::new(new_id(), entry.launch(&origin, audience)?, origin, Some(open_store()?), None)?;
        let ((mut caller, updates), (cancel, cancelled), closing) =
            (Caller::new(), oneshot::channel(), self.closing.clone());
        let run = self.runs.spawn(async move {
            let stop = async {
                tokio::select! {
                    biased;
                    () = closing.cancelled() => Ending::INTERRUPTED,
                    Ok(()) = cancelled => Ending::CANCELLED,
                }
            };
            session.run(&mut caller, stop).await.map_or_else(failure, |conclusion| result(&conclusion, caller.said()))
        });
        Ok(Call { updates, run, cancel, progress: 0 })
    }

    /// Follows `call` until it ends, or has a question that the client must come back with.
    pub(super) async fn follow(
        &self,
        mut call: Call,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let internal = |error: &dyn ToString| ErrorData::internal_error(error.to_string(), None);
        let is_stateless = context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
        loop {
            let mut question = tokio::select! {
                biased;
                () = context.ct.cancelled() => {
                    call.cancel.send(()).ok();
                    return Ok(failure("the run was cancelled").into());
                }
                Some(message) = call.updates.progress.recv() => {
                    call.progress += 1;
                    if let Some(token) = context.meta.get_progress_token() {
                        let progress = ProgressNotificationParam::new(token, call.progress.into()).with_message(message);
                        context.peer.notify_progress(progress).await.ok();
                    }
                    continue;
                }
                Some(question) = call.updates.questions.recv() => question,
                result = &mut call.run => return result.map(Into::into).map_err(|error| internal(&error)),
            };
            let form = question.form().map_err(|error| internal(&error))?;
            if is_stateless {
                let (state, mut open) = (secret().map_err(|error| internal(&error))?, self.open.lock().await);
                open.retain(|_, (_, question)| question.asked.elapsed() < 2 * PATIENCE);
                open.insert(state.clone(), (call, question));
                let requests = [(QUESTION.to_owned(), InputRequest::Elicitation(ElicitRequest::new(form)))];
                return Ok(InputRequiredResult::new(Some(requests.into()), Some(state)).into());
            }
            let answer = elicit(form, &mut question, context).await;
            match answer {
                Some(answer) => question.settle(answer),
                // Were the question dropped first, the run would park.
                None if context.ct.is_cancelled() => {
                    call.cancel.send(()).ok();
                    return Ok(failure("the run was cancelled").into());
                }
                None => {}
            }
        }
    }
}

/// The client's answer. If that is no longer wanted, the client is told to take the form down.
async fn elicit(
    form: ElicitRequestParams,
    question: &mut Question,
    context: &RequestContext<RoleServer>,
) -> Option<ElicitResult> {
    let request = ServerRequest::ElicitRequest(ElicitRequest::new(form));
    let mut sent = context.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await.ok()?;
    tokio::select! {
        () = context.ct.cancelled() => {}
        () = question.answer.closed() => {}
        answer = &mut sent.rx => return serde_json::from_value(json!(answer.ok()?.ok()?)).ok(),
    }
    sent.cancel(None).await.ok();
    None
}

fn result(conclusion: &Conclusion, said: Vec<String>) -> CallToolResult {
    let Ending { status, diagnostic, result, .. } = &conclusion.ending;
    if [Status::Done, Status::Skipped].contains(status) {
        let result = diagnostic.as_ref().map_or(result.clone(), |reason| reason.message.as_str().into());
        return CallToolResult::structured(
            json!({ "status": status, "result": result, "said": said, "run": conclusion.id }),
        );
    }
    let reason = diagnostic.as_ref().map(|diagnostic| {
        let place = diagnostic.span.map(|span| format!(" ({})", conclusion.source.place(span)));
        format!(": {}{}", diagnostic.message, place.unwrap_or_default())
    });
    let outcome = format!("run {} {}{}", conclusion.id, status.name(), reason.unwrap_or_default());
    let way_on = conclusion.way_on().map(|way_on| format!("This is for a person to look at; {way_on}"));
    let said = (!said.is_empty()).then(|| format!("It had said:\n{}", said.join("\n")));
    failure([outcome].into_iter().chain(way_on).chain(said).collect::<Vec<_>>().join("\n"))
}
