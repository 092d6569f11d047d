//! The requests that have yet to be answered, and what each of them waits for.
//!
//! | Request | Waits, in turn, for |
//! |---|---|
//! | `Read` | `Scan`, `Files` |
//! | `Train` | `Scan`, `Files`, `TrainingToStart`, `TrainingToEnd`, `Rescore` |
//! | `CatchUp` | `Scan`, `Files`, the training if one is due, `Chores` |
//! | `Label` | `Applying`, `Round` |
//! | `Activate`, `Import` | `Applying`, `Rescore` |
//! | `Rebuild`, `Forget` | `Applying` |
//! | `Upgrade` | `Rescore` |

use std::collections::BTreeMap;

use tokio::sync::oneshot;

use super::request::{Answer, Reply, Request};
use super::workspace::Workspace;
use crate::ingest::Ticket;
use crate::retrain::{RunSummary, Wait};
use crate::settings::Settings;
use crate::store::{FileRow, Result, Source, Store};

pub enum WaitsFor {
    /// It changes something, and that has yet to be done.
    Applying,
    Scan,
    /// The files that were due at its scan. Later ones do not hold it up.
    Files(Ticket),
    TrainingToStart,
    TrainingToEnd,
    /// The next round, and then it has this answer.
    Round(Reply),
    /// Every verdict to be by the models in use, and then it has this answer.
    Rescore(Reply),
    /// A turn with nothing left to archive.
    Chores,
    Nothing(Answer),
}

impl WaitsFor {
    /// A refusal is answered at once; a change waits until the verdicts show it.
    pub fn unless_refused(answer: Answer, wait: fn(Reply) -> Self) -> Self {
        match answer {
            Ok(reply) => wait(reply),
            refusal => Self::Nothing(refusal),
        }
    }
}

/// What the engine's last turn left.
pub struct Situation<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub is_training: bool,
    pub has_archived: bool,
}

pub struct Waiter {
    pub request: Request,
    pub waits_for: WaitsFor,
    reply: oneshot::Sender<Answer>,
    /// These two are what a catch-up has seen done.
    files: BTreeMap<String, FileRow>,
    trained: Option<RunSummary>,
}

impl Waiter {
    /// What it waits for next, if its present wait is over.
    async fn next_wait(
        &mut self,
        store: &mut Store,
        now: &Situation<'_>,
    ) -> Result<Option<WaitsFor>> {
        let is_current = now.workspace.is_current();
        Ok(match &self.waits_for {
            WaitsFor::Files(ticket) if self.has_its_files(*ticket, now.workspace) => {
                Some(self.after_files(store, now).await?)
            }
            WaitsFor::Rescore(reply) if is_current => Some(WaitsFor::Nothing(Ok(reply.clone()))),
            WaitsFor::Chores if is_current && !now.has_archived => {
                Some(WaitsFor::Nothing(Ok(self.caught_up(store).await?)))
            }
            _ => None,
        })
    }

    fn has_its_files(&self, ticket: Ticket, workspace: &Workspace) -> bool {
        let mut due = workspace.ingest.due().filter(|&(_, due)| due <= ticket);
        match &self.request {
            Request::Read(paths) => !due.any(|(path, _)| paths.contains(&Source::display(path))),
            _ => due.next().is_none() && workspace.is_current(),
        }
    }

    async fn after_files(&self, store: &mut Store, now: &Situation<'_>) -> Result<WaitsFor> {
        Ok(match &self.request {
            Request::Read(paths) => WaitsFor::Nothing(Ok(Reply::Read {
                files: store.files(paths).await?,
                trained: None,
            })),
            Request::Train => WaitsFor::TrainingToStart,
            _ if now.is_training => WaitsFor::TrainingToEnd,
            _ if now.workspace.retrain_wait(now.settings) == Wait::Due => WaitsFor::TrainingToStart,
            _ => WaitsFor::Chores,
        })
    }

    fn note_files(&mut self, files: &[FileRow]) {
        for file in files {
            self.files.insert(file.path.clone(), file.clone());
        }
    }

    async fn caught_up(&mut self, store: &mut Store) -> Result<Reply> {
        let failed = store.failed_files().await?;
        let mut paths: Vec<String> = failed.into_iter().map(|(path, _)| path).collect();
        // New models have changed the flags that were counted when each file ended.
        if self.trained.is_some() {
            paths.extend(self.files.keys().cloned());
        }
        self.note_files(&store.files(&paths).await?);
        Ok(Reply::Read {
            files: self.files.values().cloned().collect(),
            trained: self.trained.clone(),
        })
    }
}

#[derive(Default)]
pub struct Waiters(Vec<Waiter>);

impl Waiters {
    pub fn add(&mut self, request: Request, reply: oneshot::Sender<Answer>) {
        let waits_for = match request {
            Request::Upgrade => WaitsFor::Rescore(Reply::Done),
            _ if request.reads_inbox() => WaitsFor::Scan,
            _ => WaitsFor::Applying,
        };
        self.0.push(Waiter {
            request,
            waits_for,
            reply,
            files: BTreeMap::new(),
            trained: None,
        });
    }

    pub fn any(&self, test: impl Fn(&WaitsFor) -> bool) -> bool {
        self.0.iter().any(|waiter| test(&waiter.waits_for))
    }

    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        self.0.iter().map(|waiter| &waiter.request)
    }

    pub fn unapplied(&mut self) -> impl Iterator<Item = &mut Waiter> {
        self.0
            .iter_mut()
            .filter(|waiter| matches!(waiter.waits_for, WaitsFor::Applying))
    }

    pub fn scanned(&mut self, ticket: Ticket) {
        for waiter in &mut self.0 {
            if let WaitsFor::Scan = waiter.waits_for {
                waiter.waits_for = WaitsFor::Files(ticket);
            }
        }
    }

    /// Tickets do not outlive their workspace.
    pub fn scan_again(&mut self) {
        for waiter in &mut self.0 {
            if let WaitsFor::Files(_) = waiter.waits_for {
                waiter.waits_for = WaitsFor::Scan;
            }
        }
    }

    pub fn files_published(&mut self, files: &[FileRow]) {
        for waiter in &mut self.0 {
            if let Request::CatchUp = waiter.request {
                waiter.note_files(files);
            }
        }
    }

    pub fn round_ended(&mut self) {
        for waiter in &mut self.0 {
            if let WaitsFor::Round(reply) = &waiter.waits_for {
                waiter.waits_for = WaitsFor::Nothing(Ok(reply.clone()));
            }
        }
    }

    pub fn training_started(&mut self) {
        for waiter in &mut self.0 {
            if let WaitsFor::TrainingToStart = waiter.waits_for {
                waiter.waits_for = WaitsFor::TrainingToEnd;
            }
        }
    }

    pub fn training_ended(&mut self, summary: &RunSummary) {
        for waiter in &mut self.0 {
            if let WaitsFor::TrainingToEnd = waiter.waits_for {
                waiter.trained = Some(summary.clone());
                waiter.waits_for = match waiter.request {
                    Request::Train => WaitsFor::Rescore(Reply::Trained(summary.clone())),
                    _ => WaitsFor::Chores,
                };
            }
        }
    }

    /// Moves on those whose wait is over, and answers those that are done. True if any moved.
    pub async fn advance(&mut self, store: &mut Store, now: Situation<'_>) -> Result<bool> {
        let mut any_moved = false;
        for waiter in &mut self.0 {
            if let Some(next) = waiter.next_wait(store, &now).await? {
                waiter.waits_for = next;
                any_moved = true;
            }
        }
        let is_done = |waiter: &mut Waiter| matches!(waiter.waits_for, WaitsFor::Nothing(_));
        for waiter in self.0.extract_if(.., is_done) {
            if let WaitsFor::Nothing(answer) = waiter.waits_for {
                // The command may have been interrupted.
                let _ = waiter.reply.send(answer);
            }
        }
        Ok(any_moved)
    }
}
