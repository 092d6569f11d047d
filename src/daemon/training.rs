//! Runs a retrain beside everything else, and takes in its result.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::request::{Message, Sender};
use crate::retrain::{FinishedRun, Outcome, Run, RunSummary, Wait};
use crate::store::{Result, Store};

/// More files of the same drop may be on their way.
const QUIET: Duration = Duration::from_secs(3);
/// An inbox that is never quiet still gets its retrain.
const MAX_PUT_OFF: Duration = Duration::from_secs(20);

enum State {
    Idle,
    Running {
        /// The user has chosen a model since it began.
        is_overruled: bool,
    },
    Finished(Box<FinishedRun>),
}

pub struct Trainer {
    state: State,
    due_since: Option<Instant>,
    /// When a file was last being read.
    last_read: Instant,
}

impl Trainer {
    pub fn new() -> Self {
        Self {
            state: State::Idle,
            due_since: None,
            last_read: Instant::now(),
        }
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Idle)
    }

    /// Puts an automatic run off, as more files may follow.
    pub fn note_reading(&mut self) {
        self.last_read = Instant::now();
    }

    /// When the next automatic run should start, if one is wanted.
    pub fn next(&mut self, wait: Wait) -> Option<Instant> {
        self.due_since = (wait == Wait::Due).then(|| self.due_since.unwrap_or_else(Instant::now));
        match wait {
            _ if !self.is_idle() => None,
            Wait::Due => self
                .due_since
                .map(|since| (self.last_read + QUIET).min(since + MAX_PUT_OFF)),
            Wait::Interval(left) => Some(Instant::now() + left),
            Wait::SwitchedOff | Wait::Data { .. } => None,
        }
    }

    pub fn start(&mut self, run: Run, database: PathBuf, engine: Sender) -> Result<()> {
        tracing::info!("retraining");
        let runtime = tokio::runtime::Handle::current();
        // A thread of its own, not the runtime's, so that stopping never waits for it.
        std::thread::Builder::new()
            .name("retrain".into())
            .spawn(move || {
                let finished = run.execute(&database, &runtime);
                let _ = engine.send(Message::Trained(Box::new(finished)));
            })?;
        self.state = State::Running {
            is_overruled: false,
        };
        self.due_since = None;
        Ok(())
    }

    /// Keeps the run in hand from undoing the user's choice of a model.
    pub fn overrule(&mut self) {
        match &mut self.state {
            State::Idle => {}
            State::Running { is_overruled } => *is_overruled = true,
            State::Finished(finished) => finished.overrule(),
        }
    }

    pub fn finish(&mut self, mut finished: Box<FinishedRun>) {
        if matches!(self.state, State::Running { is_overruled: true }) {
            finished.overrule();
        }
        self.state = State::Finished(finished);
    }

    /// Stores the result of a run, if one has ended.
    pub async fn save(&mut self, store: &mut Store) -> Result<Option<RunSummary>> {
        let State::Finished(finished) = &self.state else {
            return Ok(None);
        };
        let summary = finished.save(store).await?;
        self.state = State::Idle;
        let outcome = if summary.outcome == Outcome::Promoted {
            "promoted"
        } else {
            "not promoted"
        };
        tracing::info!(
            model = summary.id,
            outcome,
            reason = summary.reason,
            "retrained"
        );
        Ok(Some(summary))
    }
}
