//! The folder as the server last read it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, MutexGuard};

use tokio::time::Instant;

use super::{Service, TICK, lock, log, surroundings};
use crate::adapters::secrets_beside;
use crate::host::{Entry, Library, Refused, note};
use crate::server::door::secret;

/// A large folder is looked at less often, so that this takes no more than that share of the time.
const LOOKING_SHARE: u32 = 200;

#[derive(Default)]
pub struct Shelf {
    pub library: Library,
    /// The secret of each playbook's webhook, by its id, and the other way about.
    pub secrets: BTreeMap<String, String>,
    pub hooks: HashMap<String, String>,
}

impl Shelf {
    /// Those whose triggers are on.
    pub fn active(&self) -> impl Iterator<Item = (&String, &Entry)> {
        self.library.playbooks.iter().filter(|(_, entry)| entry.playbook().charter.is_active())
    }
}

impl Service {
    pub fn editing(&self) -> MutexGuard<'_, ()> {
        lock(&self.editing)
    }

    /// The files that were served before are read first, so that a copy of one does not take its ids.
    pub(super) fn read_folder(&self) -> Result<(), Refused> {
        let mut library = Library::default();
        library.ids = self.ledger().ids()?.into_iter().map(|(file, name, id)| ((file.into(), name), id)).collect();
        let files: BTreeSet<_> = library.ids.keys().map(|(file, _)| file.clone()).collect();
        self.shelf.send_replace(Arc::new(Shelf { library, ..Shelf::default() }));
        self.keep_out_secrets("")?;
        self.refresh(&self.editing(), &Vec::from_iter(files.iter().map(|file| file.as_path())))
    }

    /// Those that the program in `file` could come by.
    fn keep_out_secrets(&self, file: &str) -> Result<(), Refused> {
        let mut own = surroundings(file)?;
        let named = serde_json::json!([own.servers()?, own.config.notify]).to_string();
        self.ledger().keep_out(secrets_beside(&named, &own.environment));
        Ok(())
    }

    /// Reads `written`, and any other file that has changed. A broken one keeps its last sound version.
    pub fn refresh(&self, _editing: &MutexGuard<()>, written: &[&Path]) -> Result<(), Refused> {
        let mut library = self.shelf().library.clone();
        written.iter().for_each(|path| library.reread(path));
        let mut changed = library.refresh();
        changed.extend(written.iter().map(|path| path.to_path_buf()));
        for (path, fault) in library.faults.clone().into_iter().filter(|(path, _)| changed.contains(path)) {
            note(fault.styled());
            let last = self
                .ledger()
                .versions(&path.to_string_lossy(), 1)?
                .pop()
                .filter(|_| !library.programs.contains_key(&path));
            last.map(|last| self.ledger().unseal(&last.source)).transpose()?.map(|source| library.load(source));
            let outcome = if library.programs.contains_key(&path) {
                "its last sound version is served"
            } else {
                "it is not served"
            };
            log(&format!("{} has an error, so {outcome}", path.display()));
        }
        let in_each_folder = BTreeMap::from_iter(changed.iter().map(|path| (path.parent(), path.to_string_lossy())));
        // What is wrong with a file's settings is said when it is run.
        in_each_folder.values().for_each(|file| drop(self.keep_out_secrets(file)));
        let mut ids = BTreeMap::from_iter(changed.iter().map(|path| (path.clone(), Vec::new())));
        for (id, entry) in &library.playbooks {
            if let Some(ids) = ids.get_mut(entry.path()) {
                ids.push((entry.name(), id.clone()));
            }
        }
        let hooked = library.playbooks.iter().filter(|(_, entry)| entry.playbook().charter.has_webhook());
        let mut secrets: BTreeMap<String, String> =
            hooked.map(|(id, _)| Ok((id.clone(), secret()?))).collect::<Result<_, Refused>>()?;
        let mut shelf = Shelf { library, ..Shelf::default() };
        self.ledger().atomically(true, |ledger| {
            let mut programs = changed.iter().filter_map(|path| shelf.library.programs.get(path));
            programs.try_for_each(|program| ledger.add_version(&program.source))?;
            ids.iter().try_for_each(|(path, ids)| ledger.set_ids(&path.to_string_lossy(), ids))?;
            for (id, secret) in &mut secrets {
                *secret = ledger.hook(id, secret)?;
            }
            super::alarms::set(ledger, &shelf)
        })?;
        shelf.hooks = secrets.iter().map(|(id, secret)| (secret.clone(), id.clone())).collect();
        self.shelf.send_replace(Arc::new(Shelf { secrets, ..shelf }));
        Ok(())
    }

    pub(super) async fn follow_folder(self: Arc<Self>) {
        loop {
            let (service, started) = (self.clone(), Instant::now());
            let look = move || {
                let is_stale = !service.shelf().library.changes().is_empty();
                let took = started.elapsed();
                if is_stale && let Err(refused) = service.refresh(&service.editing(), &[]) {
                    log(&refused.to_string());
                }
                took
            };
            let took = tokio::task::spawn_blocking(look).await.unwrap_or_default();
            tokio::time::sleep((took * LOOKING_SHARE).clamp(TICK, 10 * TICK)).await;
        }
    }
}
