//! Keeps the model current: when to retrain, the run itself, and rescoring with its result.

mod finished;
mod gain;
mod rescore;
mod run;
mod sample;
mod schedule;
mod weights;

pub use finished::{FinishedRun, Outcome, RunSummary};
pub use rescore::Rescoring;
pub use run::Run;
pub use sample::Sample;
pub use schedule::{LastRun, Wait};
