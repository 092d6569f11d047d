//! The requests that have yet to be answered, and what each of them waits for.

use std::collections::BTreeMap;

use tokio::sync::oneshot;

use super::request::{Answer, Reply, Request};
use super::workspace::Workspace;
use crate::ingest::Ticket;
use crate::retrain::{RunSummary, Wait};
use crate::settings::Settings;
use crate::store::{FileRow, Result, Source, Store};

pub enum Stage {
    /// It changes something, and that has yet to be done.
    Unapplied,
    Scan,
    /// For the files that were due at its scan. Later ones do not hold it up.
    Files(Ticket),
    Trainer,
    Training,
    /// For the next round, and then it has this answer.
    Round(Reply),
    /// For every verdict to be by the models in use, and then it has this answer.
    Rescore(Reply),
    /// For a turn with nothing left to archive.
    Tidy,
    Answered(Answer),
}

pub struct Waiter {
    pub request: Request,
    pub stage: Stage,
    reply: oneshot::Sender<Answer>,
    /// What a catch-up has seen done.
    files: BTreeMap<String, FileRow>,
    trained: Option<RunSummary>,
}

impl Waiter {
    fn reads_inbox(request: &Request) -> bool {
        matches!(
            request,
            Request::CatchUp | Request::Read(_) | Request::Train
        )
    }

    fn has_its_files(&self, ticket: Ticket, workspace: &Workspace) -> bool {
        let mut due = workspace.ingest.due().filter(|&(_, due)| due <= ticket);
        match &self.request {
            Request::Read(paths) => !due.any(|(path, _)| paths.contains(&Source::display(path))),
            _ => due.next().is_none() && workspace.is_current(),
        }
    }

    async fn caught_up(&mut self, store: &mut Store) -> Result<Reply> {
        let failed = store
            .failed_files()
            .await?
            .into_iter()
            .map(|(path, _)| path);
        let failed = store.files(&failed.collect::<Vec<_>>()).await?;
        self.files
            .extend(failed.into_iter().map(|file| (file.path.clone(), file)));
        Ok(Reply::Files(
            self.files.values().cloned().collect(),
            self.trained.clone(),
        ))
    }
}

/// What the engine's last turn left.
pub struct Situation<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub is_training: bool,
    pub has_archived: bool,
}

#[derive(Default)]
pub struct Waiters(Vec<Waiter>);

impl Waiters {
    pub fn add(&mut self, request: Request, reply: oneshot::Sender<Answer>) {
        let stage = match request {
            Request::Upgrade => Stage::Rescore(Reply::Done),
            _ if Waiter::reads_inbox(&request) => Stage::Scan,
            _ => Stage::Unapplied,
        };
        self.0.push(Waiter {
            request,
            stage,
            reply,
            files: BTreeMap::new(),
            trained: None,
        });
    }

    pub fn any(&self, test: impl Fn(&Stage) -> bool) -> bool {
        self.0.iter().any(|waiter| test(&waiter.stage))
    }

    pub fn any_reads_inbox(&self) -> bool {
        self.0
            .iter()
            .any(|waiter| Waiter::reads_inbox(&waiter.request))
    }

    pub fn any_wants_training(&self) -> bool {
        self.0
            .iter()
            .any(|waiter| matches!(waiter.request, Request::Train))
    }

    pub fn unapplied(&mut self) -> impl Iterator<Item = &mut Waiter> {
        self.0
            .iter_mut()
            .filter(|waiter| matches!(waiter.stage, Stage::Unapplied))
    }

    /// Moves on each waiter for which `next` gives a stage.
    fn advance(&mut self, mut next: impl FnMut(&mut Waiter) -> Option<Stage>) {
        for waiter in &mut self.0 {
            if let Some(stage) = next(waiter) {
                waiter.stage = stage;
            }
        }
    }

    pub fn scanned(&mut self, ticket: Ticket) {
        self.advance(|waiter| matches!(waiter.stage, Stage::Scan).then_some(Stage::Files(ticket)));
    }

    /// Tickets do not outlive their workspace.
    pub fn scan_again(&mut self) {
        self.advance(|waiter| matches!(waiter.stage, Stage::Files(_)).then_some(Stage::Scan));
    }

    pub fn settled(&mut self, files: &[FileRow]) {
        self.advance(|waiter| {
            if matches!(waiter.request, Request::CatchUp) {
                waiter
                    .files
                    .extend(files.iter().map(|file| (file.path.clone(), file.clone())));
            }
            let Stage::Round(reply) = &waiter.stage else {
                return None;
            };
            Some(Stage::Answered(Ok(reply.clone())))
        });
    }

    pub fn training_started(&mut self) {
        self.advance(|waiter| matches!(waiter.stage, Stage::Trainer).then_some(Stage::Training));
    }

    pub fn training_finished(&mut self, summary: &RunSummary) {
        self.advance(|waiter| match (&waiter.stage, &waiter.request) {
            (Stage::Training, Request::Train) => {
                Some(Stage::Rescore(Reply::Trained(summary.clone())))
            }
            (Stage::Training, _) => {
                waiter.trained = Some(summary.clone());
                Some(Stage::Tidy)
            }
            _ => None,
        });
    }

    /// Moves on those whose wait is over, and answers those that are done. True if any moved.
    pub async fn review(&mut self, store: &mut Store, now: Situation<'_>) -> Result<bool> {
        let workspace = now.workspace;
        let mut any_moved = false;
        for waiter in &mut self.0 {
            waiter.stage = match (&waiter.stage, &waiter.request) {
                (Stage::Files(ticket), _) if !waiter.has_its_files(*ticket, workspace) => continue,
                (Stage::Files(_), Request::Read(paths)) => {
                    Stage::Answered(Ok(Reply::Files(store.files(paths).await?, None)))
                }
                (Stage::Files(_), Request::Train) => Stage::Trainer,
                (Stage::Files(_), _) if now.is_training => Stage::Training,
                (Stage::Files(_), _) if workspace.retrain_wait(now.settings) == Wait::Due => {
                    Stage::Trainer
                }
                (Stage::Files(_), _) => Stage::Tidy,
                (Stage::Rescore(reply), _) if workspace.is_current() => {
                    Stage::Answered(Ok(reply.clone()))
                }
                (Stage::Tidy, _) if workspace.is_current() && !now.has_archived => {
                    Stage::Answered(Ok(waiter.caught_up(store).await?))
                }
                _ => continue,
            };
            any_moved = true;
        }
        self.answer();
        Ok(any_moved)
    }

    pub fn answer(&mut self) {
        for waiter in self
            .0
            .extract_if(.., |waiter| matches!(waiter.stage, Stage::Answered(_)))
        {
            if let Stage::Answered(answer) = waiter.stage {
                let _ = waiter.reply.send(answer);
            }
        }
    }
}
