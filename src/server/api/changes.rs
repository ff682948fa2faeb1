//! Making, changing and deleting playbooks. Each is an edit of a file, which is checked whole before it is written.

use std::num::NonZero;
use std::path::{Path as FilePath, PathBuf};
use std::sync::MutexGuard;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use super::playbooks::{Whole, find, is_prompt, whole};
use super::{Answer, App, Problem};
use crate::adapters::store::sha256;
use crate::host::{Entry, Library, file, slug};
use crate::program::{Caps, Charter, Occasion, Sort};
use crate::server::edit::Edit;
use crate::server::service::{Service, Shelf};
use crate::syntax::text::{clip, strip_any, unpunctuated};
use crate::syntax::{Format, Item, Source, has_sections, name};

const MAX_NAME_BYTES: usize = 100;
const BAD_NAME: &str = "that name would not read back from a heading; leave out brackets and Markdown";

/// Give `source`, or else any of the others. Those that are left out stay as they are.
#[derive(Default, Deserialize, ToSchema, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    /// All of the file.
    source: Option<String>,
    /// If given, nothing is changed unless the file still has this one.
    etag: Option<String>,
    name: Option<String>,
    description: Option<String>,
    prompt: Option<String>,
    /// A cron pattern in UTC, or words such as `Every weekday at 08:00 Europe/Berlin`. Empty for none.
    schedule: Option<String>,
    trigger_type: Option<TriggerType>,
    enabled: Option<bool>,
    #[schema(value_type = Option<String>, pattern = "^(never|none|completion|failure|always)$")]
    notify_on: Option<Occasion>,
    notification_channels: Option<Vec<String>>,
    chain_config: Option<Chain>,
    /// Gives its webhook another secret.
    #[serde(default)]
    rotate_webhook: bool,
}

#[derive(Clone, Copy, Deserialize, ToSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum TriggerType {
    Cron,
    Webhook,
    Manual,
}

#[derive(Deserialize, ToSchema, PartialEq)]
#[serde(deny_unknown_fields)]
struct Chain {
    #[schema(value_type = Option<u32>, minimum = 1)]
    max_chains: Option<NonZero<u32>>,
    #[schema(value_type = Option<u32>, minimum = 1)]
    max_turns_per_chain: Option<NonZero<u32>>,
    budget_cap_usd: Option<f64>,
}

fn by_hand() -> Problem {
    Problem::invalid("that cannot be done to this file line by line, so edit its `source`")
}

fn one_line<'a>(field: &str, text: &'a str) -> Answer<&'a str> {
    let is_plain = !text.contains(char::is_control) && !text.contains("<!--") && text.len() <= MAX_NAME_BYTES;
    is_plain
        .then_some(text.trim())
        .ok_or_else(|| Problem::invalid(format!("`{field}` is one line, of at most {MAX_NAME_BYTES} bytes")))
}

/// Whether a playbook other than `own` has that name, and is not archived.
fn is_taken(shelf: &Shelf, wanted: &str, own: &str) -> bool {
    let mut others =
        shelf.library.playbooks.iter().filter(|(id, entry)| *id != own && !entry.playbook().charter.is_archived);
    others.any(|(_, entry)| name::key(&entry.playbook().name) == name::key(wanted))
}

/// `wanted`, or that with the first number after it that makes it free.
fn free(wanted: &str, joint: char, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{wanted}{joint}{number}"));
    [wanted.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

impl Changes {
    fn has_fields(&self) -> bool {
        let Self { source, etag, name, rotate_webhook, .. } = self;
        *self
            != Self {
                source: source.clone(),
                etag: etag.clone(),
                name: name.clone(),
                rotate_webhook: *rotate_webhook,
                ..Self::default()
            }
    }

    fn apply(&self, edit: &mut Edit, charter: &Charter, is_prompt: bool) -> Answer<()> {
        let done = |edited: Option<()>| edited.ok_or_else(by_hand);
        if let Some(prompt) = &self.prompt {
            done(is_prompt.then(|| edit.describe(false, prompt)).flatten())?;
        }
        self.description.iter().try_for_each(|description| done(edit.describe(is_prompt, description)))?;
        let is = |sort: Sort<'static>| move |item: &Item| Sort::read(unpunctuated(&item.text)) == sort;
        let is_unscheduled = self.trigger_type.is_some_and(|kind| kind != TriggerType::Cron);
        if let Some(schedule) = self.schedule.as_deref().or(is_unscheduled.then_some("")) {
            let schedule = one_line("schedule", schedule)?;
            let is_worded = strip_any(schedule, &["every", "on schedule"]).is_some();
            let trigger = if is_worded { schedule.to_owned() } else { format!("On schedule `{schedule}`") };
            if !schedule.is_empty() && Sort::read(&trigger) != Sort::Schedule {
                return Err(Problem::invalid(
                    "`schedule` is a cron pattern, or words such as `Every weekday at 08:00 Europe/Berlin`",
                ));
            }
            done(edit.retrigger(is(Sort::Schedule), Some(&*trigger).filter(|_| !schedule.is_empty())))?;
        }
        if let Some(kind) = self.trigger_type {
            if kind == TriggerType::Cron && self.schedule.is_none() && charter.schedules().next().is_none() {
                return Err(Problem::invalid("the `trigger_type` `cron` needs a `schedule`"));
            }
            done(
                edit.retrigger(
                    is(Sort::Webhook),
                    (kind == TriggerType::Webhook).then_some("When the webhook is called"),
                ),
            )?;
        }
        if self.enabled == Some(true) && charter.is_archived {
            return Err(Problem::conflict("the playbook is archived, so restore it first"));
        }
        self.enabled.iter().try_for_each(|enabled| done(edit.set("enabled", (!enabled).then_some(false.into()))))?;
        if self.notify_on.is_some() || self.notification_channels.is_some() {
            let via = self.notification_channels.as_ref().unwrap_or(&charter.notify.via);
            done(edit.set("notify", Some(json!({ "on": self.notify_on.unwrap_or(charter.notify.on), "via": via }))))?;
        }
        if let Some(Chain { max_chains: rounds, max_turns_per_chain: turns, budget_cap_usd: usd }) = self.chain_config {
            let mut caps = json!(Caps { rounds, turns, usd, ..charter.budget });
            caps.as_object_mut().into_iter().for_each(|caps| caps.retain(|_, cap| !cap.is_null()));
            done(edit.set("budget", Some(caps)))?;
        }
        Ok(())
    }
}

/// The folder, held still for one change.
struct Editor<'a> {
    service: &'a Service,
    shelf: std::sync::Arc<Shelf>,
    editing: MutexGuard<'a, ()>,
}

impl<'a> Editor<'a> {
    fn new(service: &'a Service) -> Answer<Self> {
        let editing = service.editing();
        if !service.shelf().library.changes().is_empty() {
            service.refresh(&editing, &[])?;
        }
        Ok(Self { service, shelf: service.shelf(), editing })
    }

    fn edit(&self, entry: &Entry) -> Answer<Edit> {
        if self.shelf.library.faults.contains_key(entry.path()) {
            return Err(Problem::conflict("its file has an error, so mend that first"));
        }
        let text = std::fs::read_to_string(entry.path())
            .ok()
            .filter(|_| Format::of(entry.path()).is_none() && !entry.is_imported());
        text.and_then(|text| Edit::new(&text, entry.program.source.line(entry.playbook().span))).ok_or_else(by_hand)
    }

    /// The library as it would be with `text` at `path`, and how many warnings that has.
    fn try_out(&self, path: &FilePath, text: &str) -> Answer<(Library, usize)> {
        let (program, diagnostics) = self.shelf.library.compile(path, text).map_err(Problem::invalid)?;
        file::accept(&diagnostics, &program.source).map_err(Problem::invalid)?;
        let is_found = Format::of(path).is_some()
            || path.extension().is_some_and(|own| own == "pb")
            || has_sections(&Source::new("", text));
        if !is_found || program.written().next().is_none() {
            return Err(Problem::invalid(
                "a program in a folder needs a playbook with a `### Steps` or `### Triggers` section",
            ));
        }
        let mut library = self.shelf.library.clone();
        library.put(program).map_err(|refused| Problem::conflict(refused.summary()))?;
        Ok((library, diagnostics.warnings()))
    }

    /// Shows the playbook `id` as it then is, or else the file's first.
    fn write(&self, path: &FilePath, text: &str, id: &str) -> Answer<Json<Whole>> {
        self.try_out(path, text)?;
        file::write(path, text)?;
        self.service.refresh(&self.editing, &[path])?;
        let shelf = self.service.shelf();
        let own = shelf.library.playbooks.iter().filter(|(_, entry)| entry.path() == path);
        whole(&shelf, own.min_by_key(|(own, entry)| (*own != id, entry.playbook)).map_or(id, |(own, _)| own)).map(Json)
    }

    /// As [`Self::write`], with the id pinned if it would change.
    fn save(&self, id: &str, entry: &Entry, mut edit: Edit) -> Answer<Json<Whole>> {
        if self
            .try_out(entry.path(), &edit.text())?
            .0
            .playbooks
            .get(id)
            .is_none_or(|own| own.playbook != entry.playbook)
        {
            edit.set("id", Some(id.into())).ok_or_else(by_hand)?;
        }
        self.write(entry.path(), &edit.text(), id)
    }

    fn rename(&self, entry: &Entry, edit: &mut Edit, name: &str) -> Answer<()> {
        let before = self.try_out(entry.path(), &edit.text())?.1;
        edit.rename(name).ok_or(Problem::invalid(BAD_NAME))?;
        let is_harmless = self.try_out(entry.path(), &edit.text())?.1 <= before;
        is_harmless
            .then_some(())
            .ok_or(Problem::conflict("a step calls it by its name, so change both in the `source`"))
    }
}

/// Makes a playbook in a file of its own, from `source`, or from a `name` and a `prompt`. A name that is taken gets a number.
#[utoipa::path(post, path = "/v1/playbooks", responses((status = 201, body = Whole), (status = "default", body = Problem)))]
pub async fn create(State(app): State<App>, Json(changes): Json<Changes>) -> Answer<(StatusCode, Json<Whole>)> {
    app.blocking(move |service| {
        let editor = Editor::new(service)?;
        let (name, text) = match (&changes.source, &changes.name, &changes.prompt) {
            (Some(source), name, _) if !changes.has_fields() => {
                let (program, _) =
                    editor.shelf.library.compile(FilePath::new("new.md"), source).map_err(Problem::invalid)?;
                let first = program.written().next().map(|first| program[first].name.to_string());
                (name.clone().or(first).unwrap_or("new".to_owned()), source.clone())
            }
            (None, Some(name), Some(_)) => {
                let name = free(one_line("name", name)?, ' ', |name| is_taken(&editor.shelf, name, ""));
                let mut edit =
                    Edit::new("# Assistant\n\n## New\n\n### Triggers\n- When asked\n", 3).ok_or_else(by_hand)?;
                edit.rename(&name).ok_or(Problem::invalid(BAD_NAME))?;
                changes.apply(&mut edit, &Charter::default(), true)?;
                (name, edit.text())
            }
            _ => return Err(Problem::invalid("give either a `source`, or a `name` and a `prompt`")),
        };
        let (stem, path) = (slug(clip(&name, MAX_NAME_BYTES / 2)), |id: &str| PathBuf::from(format!("{id}.md")));
        let is_used = |id: &str| {
            editor.shelf.library.playbooks.contains_key(id)
                || path(id).symlink_metadata().is_ok()
                || Format::of(path(id)).is_some()
        };
        let id = free(if stem.is_empty() { "playbook" } else { &stem }, '-', is_used);
        // A webhook of that id may have been handed out for a playbook that has since been deleted.
        service.ledger().atomically(false, |ledger| ledger.forget_hook(&id))?;
        Ok((StatusCode::CREATED, editor.write(&path(&id), &text, &id)?))
    })
    .await
}

/// Changes a playbook. If any part is refused, nothing changes. Its id stays the same, unless a new `source` gives another.
#[utoipa::path(patch, path = "/v1/playbooks/{id}", responses((status = 200, body = Whole), (status = "default", body = Problem)))]
pub async fn update(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(changes): Json<Changes>,
) -> Answer<Json<Whole>> {
    app.blocking(move |service| {
        let editor = Editor::new(service)?;
        let entry = find(&editor.shelf, &id)?;
        let text = std::fs::read_to_string(entry.path()).unwrap_or_default();
        if changes.etag.as_ref().is_some_and(|etag| *etag != sha256(&text)) {
            return Err(Problem::conflict("the file has changed since that `etag`"));
        }
        let changed = match &changes.source {
            Some(_) if changes.has_fields() || changes.name.is_some() => {
                return Err(Problem::invalid("give `source` alone"));
            }
            // A browser gives every line a bare line feed.
            Some(source) if text.contains("\r\n") && !source.contains('\r') => {
                editor.write(entry.path(), &source.replace('\n', "\r\n"), &id)?
            }
            Some(source) => editor.write(entry.path(), source, &id)?,
            None if !changes.has_fields() && changes.name.is_none() => Json(whole(&editor.shelf, &id)?),
            None => {
                let mut edit = editor.edit(&entry)?;
                if let Some(name) = changes.name.as_ref().filter(|name| **name != *entry.playbook().name) {
                    if is_taken(&editor.shelf, name, &id) {
                        return Err(Problem::conflict("another playbook has that name"));
                    }
                    editor.rename(&entry, &mut edit, one_line("name", name)?)?;
                }
                changes.apply(&mut edit, &entry.playbook().charter, is_prompt(&entry))?;
                editor.save(&id, &entry, edit)?
            }
        };
        if !changes.rotate_webhook {
            return Ok(changed);
        }
        service.ledger().atomically(true, |ledger| ledger.forget_hook(&id))?;
        service.refresh(&editor.editing, &[])?;
        whole(&service.shelf(), &id).map(Json)
    })
    .await
}

/// Deletes a playbook, and its file if it has no other. Runs that have begun go on.
#[utoipa::path(delete, path = "/v1/playbooks/{id}", responses((status = 204), (status = "default", body = Problem)))]
pub async fn delete(State(app): State<App>, Path(id): Path<String>) -> Answer<StatusCode> {
    app.blocking(move |service| {
        let editor = Editor::new(service)?;
        let entry = find(&editor.shelf, &id)?;
        if entry.program.written().count() > 1 || editor.shelf.library.faults.contains_key(entry.path()) {
            let mut edit = editor.edit(&entry)?;
            edit.remove().ok_or_else(by_hand)?;
            editor.write(entry.path(), &edit.text(), &id).map(drop)?;
        } else {
            let failed =
                |error| Problem::new(StatusCode::SERVICE_UNAVAILABLE, format!("cannot delete its file: {error}"));
            std::fs::remove_file(entry.path()).map_err(failed)?;
        }
        service.ledger().atomically(true, |ledger| ledger.forget_hook(&id))?;
        service.refresh(&editor.editing, &[entry.path()])?;
        Ok(StatusCode::NO_CONTENT)
    })
    .await
}

fn shelve(service: &Service, id: &str, is_archived: bool) -> Answer<Json<Whole>> {
    let editor = Editor::new(service)?;
    let entry = find(&editor.shelf, id)?;
    if entry.playbook().charter.is_archived == is_archived {
        return whole(&editor.shelf, id).map(Json);
    }
    let mut edit = editor.edit(&entry)?;
    edit.set("enabled", Some(false.into()))
        .and_then(|()| edit.set("archived", is_archived.then_some(true.into())))
        .ok_or_else(by_hand)?;
    let name = free(&entry.playbook().name, ' ', |name| !is_archived && is_taken(&editor.shelf, name, id));
    if name != *entry.playbook().name {
        editor.rename(&entry, &mut edit, &name)?;
    }
    editor.save(id, &entry, edit)
}

/// Disables a playbook, and puts it out of the way.
#[utoipa::path(post, path = "/v1/playbooks/{id}/archive", responses((status = 200, body = Whole), (status = "default", body = Problem)))]
pub async fn archive(State(app): State<App>, Path(id): Path<String>) -> Answer<Json<Whole>> {
    app.blocking(move |service| shelve(service, &id, true)).await
}

/// Brings an archived playbook back, still disabled. If its name has been taken, that gets a number.
#[utoipa::path(post, path = "/v1/playbooks/{id}/restore", responses((status = 200, body = Whole), (status = "default", body = Problem)))]
pub async fn restore(State(app): State<App>, Path(id): Path<String>) -> Answer<Json<Whole>> {
    app.blocking(move |service| shelve(service, &id, false)).await
}
