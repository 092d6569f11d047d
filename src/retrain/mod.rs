//! Keeps the model current: when to retrain, the run itself, and rescoring with its result.

mod edition;
mod gain;
mod rescore;
mod run;
mod sample;
mod schedule;

pub use edition::{Edition, register_builtin};
pub use rescore::Rescoring;
pub use run::{Finished, Run, RunSummary};
pub use sample::Sample;
pub use schedule::{LastRun, Wait, advice};
