//! What can be asked of the engine, and what it answers.

use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};

use crate::ledger::Selection;
use crate::retrain::{FinishedRun, RunSummary};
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

impl Request {
    /// Whether the inbox is scanned and read for it first.
    pub(super) fn reads_inbox(&self) -> bool {
        matches!(self, Self::CatchUp | Self::Read(_) | Self::Train)
    }

    /// `None` if the engine stops before it answers.
    pub(super) async fn send_to(self, engine: &Sender) -> Option<Answer> {
        let (reply, replied) = oneshot::channel();
        engine.send(Message::Request(self, reply)).ok()?;
        replied.await.ok()
    }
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
    Read {
        /// Those asked for or, for a catch-up, those that were read and those that stand failed.
        files: Vec<FileRow>,
        /// The retrain that a catch-up found due.
        trained: Option<RunSummary>,
    },
    Trained(RunSummary),
    Activated(u32),
    Forgotten(Erasure),
    Done,
}

/// A refusal is a message for the user.
pub type Answer = Result<Reply, String>;

/// The way to reach a running engine.
pub type Sender = mpsc::UnboundedSender<Message>;

pub enum Message {
    Request(Request, oneshot::Sender<Answer>),
    Reload,
    Trained(Box<FinishedRun>),
    /// Something happened in the inbox.
    Wake,
}
