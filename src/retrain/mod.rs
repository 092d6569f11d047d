//! Keeps the model current: when to retrain, the run itself, and rescoring with its result.

mod gain;
mod rescore;
mod run;
mod sample;
mod schedule;

pub use rescore::Rescoring;
pub use run::{Finished, Run, RunSummary};
pub use sample::Sample;
pub use schedule::{LastRun, Wait, advice};
