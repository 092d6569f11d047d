//! Carries out the requests that change something.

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
    store.make_durable().await.map(|()| Ok(Reply::Done))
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
    store
        .make_durable()
        .await
        .map(|()| Ok(Reply::Activated(id)))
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
    store
        .make_durable()
        .await
        .map(|()| Ok(Reply::Activated(id)))
}

/// Where a file lies, as a path under the data folder.
fn place(source: Source) -> Option<String> {
    match source.location {
        Location::Inbox => Some(format!("inbox/{}", Source::display(&source.path))),
        _ => source.archived.map(|place| format!("archive/{place}")),
    }
}

/// Also returns the files that were published on the way.
pub async fn forget(
    store: &mut Store,
    workspace: &mut Workspace,
    monitor: &Monitor,
    selection: &Selection,
    dry_run: bool,
) -> Result<(Answer, Vec<FileRow>)> {
    let refuse = |why| Ok((Err(why), Vec::new()));
    let Some(reviews) = selection.reviews(store).await? else {
        let file = selection.file.as_deref().unwrap_or_default();
        return refuse(format!(
            "no file {file} was ever read; give its path as the `files` view shows it"
        ));
    };
    let mut erasure = Erasure {
        reviews: reviews.len(),
        held_by: Ledger::holders(store, &reviews)
            .await?
            .into_iter()
            .filter_map(place)
            .collect(),
        scrubbed: Scrubbed::Wholly,
    };
    let mut files = Vec::new();
    if !dry_run && !reviews.is_empty() {
        let lacking = store.space_lacking_for_scrub().await?;
        if lacking > 0 {
            let megabytes = lacking.div_ceil(1 << 20);
            return refuse(format!(
                "rewriting the database needs {megabytes} MB more free space; nothing was erased"
            ));
        }
        workspace.ledger.erase(store, &reviews).await?;
        store.ask_for_scrub().await?;
        files = workspace.settle(store, monitor).await?;
    }
    // Also when nothing was found: an earlier `forget` may have been cut short.
    if !dry_run {
        monitor.show("Rewriting the database", 0, None);
        erasure.scrubbed = store.scrub().await?;
    }
    Ok((Ok(Reply::Forgotten(erasure)), files))
}
