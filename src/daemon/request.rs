//! What can be asked of the engine, and what it answers.

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::ledger::Selection;
use crate::retrain::{Finished, RunSummary};
use crate::review::{Label, ReviewId};
use crate::store::{FileRow, Scrubbed};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Do all that is due, retraining included.
    CatchUp,
    /// Read these paths under the inbox, and give them verdicts.
    Read(Vec<String>),
    /// Bring a database of an earlier format up to date, and nothing else.
    Upgrade,
    /// Work out every verdict again from the stored reviews.
    Rebuild,
    Train,
    Label(Vec<(ReviewId, Option<Label>)>),
    Activate(u32),
    /// The bytes of a model file.
    Import(Vec<u8>),
    Forget {
        selection: Selection,
        dry_run: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Erasure {
    pub reviews: u64,
    /// Input files that still hold them, as paths under the data folder.
    pub held_by: Vec<String>,
    pub scrubbed: Scrubbed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    /// The files asked for or, for a catch-up, those that were read and those that stand failed.
    Files(Vec<FileRow>, Option<RunSummary>),
    Trained(RunSummary),
    Activated(u32),
    Forgotten(Erasure),
    Done,
}

/// A refusal is a message for the user.
pub type Answer = Result<Reply, String>;

pub enum Message {
    Request(Request, oneshot::Sender<Answer>),
    Reload,
    Trained(Box<Finished>),
    /// Something happened in the inbox.
    Wake,
}
