//! Carries out the requests that change something.
//!
//! An outer error is the database's, and pauses the engine. An inner one refuses the request.

use super::monitor::Monitor;
use super::request::{Answer, Erasure, Reply};
use super::workspace::Workspace;
use crate::ledger::{Ledger, Selection};
use crate::model::{HeldOut, Model};
use crate::review::{Label, ReviewId};
use crate::store::{
    FileRow, Location, NewRun, Result, RunState, Scrubbed, Source, Store, StoreError,
};

pub async fn label(
    store: &mut Store,
    ledger: &mut Ledger,
    rulings: &[(ReviewId, Option<Label>)],
) -> Result<Answer> {
    if let Some(unknown) = ledger.rule(store, rulings).await? {
        return Ok(Err(format!(
            "there is no review {unknown}; nothing was labelled"
        )));
    }
    ledger.save(store).await?;
    store.make_durable().await?;
    Ok(Ok(Reply::Done))
}

/// This and [`import`] need no workspace, so that they can replace a model too damaged to load.
pub async fn activate(store: &mut Store, id: u32) -> Result<Answer> {
    match store.model(Some(id)).await {
        Ok(Some(_)) => store.activate(id).await?,
        Ok(None) => {
            return Ok(Err(format!(
                "model {id} does not exist, or has no file; see `shillwatch models`"
            )));
        }
        Err(error @ StoreError::Model(..)) => return Ok(Err(error.to_string())),
        Err(error) => return Err(error),
    }
    store.make_durable().await?;
    Ok(Ok(Reply::Activated(id)))
}

pub async fn import(store: &mut Store, bytes: &[u8]) -> Result<Answer> {
    let model = match Model::from_bytes(bytes) {
        Ok(model) => model,
        Err(error) => return Ok(Err(format!("cannot import the model: {error}"))),
    };
    let run = NewRun {
        state: RunState::Active,
        reason: "imported",
        model: Some((&model, &HeldOut::default())),
        signal_weights: None,
        builtin_digest: None,
        calibrated_up_to: 0,
    };
    let id = store.add_run(run).await?;
    store.make_durable().await?;
    Ok(Ok(Reply::Activated(id)))
}

/// Where a file lies, as a path under the data folder.
fn place(source: Source) -> Option<String> {
    match source.location {
        Location::Inbox => Some(format!("inbox/{}", Source::display(&source.path))),
        _ => source.archived.map(|place| format!("archive/{place}")),
    }
}

/// What an erasure works on.
pub struct Forget<'a> {
    pub store: &'a mut Store,
    pub workspace: &'a mut Workspace,
    pub monitor: &'a Monitor,
    /// Takes the files that its round publishes on the way.
    pub published: &'a mut Vec<FileRow>,
}

impl Forget<'_> {
    pub async fn run(&mut self, selection: &Selection, dry_run: bool) -> Result<Answer> {
        let Some(reviews) = selection.reviews(self.store).await? else {
            let file = selection.file.as_deref().unwrap_or_default();
            return Ok(Err(format!(
                "no file {file} was ever read; give its path as the `files` view shows it"
            )));
        };
        let holders = Ledger::holders(self.store, &reviews).await?;
        let mut erasure = Erasure {
            reviews: reviews.len(),
            held_by: holders.into_iter().filter_map(place).collect(),
            scrubbed: Scrubbed::Wholly,
        };
        if dry_run {
            return Ok(Ok(Reply::Forgotten(erasure)));
        }
        if !reviews.is_empty() {
            let lacking = self.store.space_lacking_for_scrub().await?;
            if lacking > 0 {
                let megabytes = lacking.div_ceil(1 << 20);
                return Ok(Err(format!(
                    "rewriting the database needs {megabytes} MB more free space; nothing was erased"
                )));
            }
            self.workspace.ledger.erase(self.store, &reviews).await?;
            self.store.ask_for_scrub().await?;
            let files = self.workspace.settle(self.store, self.monitor).await?;
            self.published.extend(files);
        }
        // Also when nothing was found: an earlier `forget` may have been cut short.
        self.monitor.show("Rewriting the database", 0, None);
        erasure.scrubbed = self.store.scrub().await?;
        Ok(Ok(Reply::Forgotten(erasure)))
    }
}
