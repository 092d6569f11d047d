//! What every job on a worker thread shares.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::text::Analyzer;

/// Runs `work` with this thread's analyzer.
pub fn with_analyzer<T>(work: impl FnOnce(&mut Analyzer) -> T) -> T {
    thread_local!(static ANALYZER: RefCell<Analyzer> = RefCell::default());
    ANALYZER.with_borrow_mut(work)
}

/// Turns a panic into a message, so that a bug met in one job fails only that job.
pub fn contained<T>(job: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(job))
        .map_err(|_| "shillwatch hit a bug in this job; please report it".into())
}
