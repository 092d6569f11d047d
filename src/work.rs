//! What every long job shares: threads, scratch space, bounded steps, and surviving a bug.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::ThreadPoolBuilder;
use roaring::RoaringBitmap;

use crate::review::ReviewId;
use crate::text::Analyzer;

/// Runs `work` with this thread's analyzer.
pub fn with_analyzer<T>(work: impl FnOnce(&mut Analyzer) -> T) -> T {
    thread_local!(static ANALYZER: RefCell<Analyzer> = RefCell::default());
    ANALYZER.with_borrow_mut(work)
}

/// A pool whose threads give way to the others, the more so the higher their `niceness`.
pub fn yielding_pool(name: &'static str, niceness: i32) -> ThreadPoolBuilder {
    ThreadPoolBuilder::new()
        .thread_name(move |_| name.into())
        .start_handler(move |_| {
            // On Linux this is of the calling thread alone.
            let _ = rustix::process::nice(niceness);
        })
}

/// Turns a panic into a message, so that a bug met in one job fails only that job.
pub fn contained<T>(job: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(job))
        .map_err(|_| "shillwatch hit a bug in this job; please report it".into())
}

/// A set of reviews in ascending chunks, each small enough to hold the facts of.
pub fn in_chunks(reviews: &RoaringBitmap) -> impl Iterator<Item = Vec<ReviewId>> {
    in_chunks_of(16_000, reviews)
}

pub fn in_chunks_of(size: usize, reviews: &RoaringBitmap) -> impl Iterator<Item = Vec<ReviewId>> {
    let mut reviews = reviews.iter().map(ReviewId);
    std::iter::from_fn(move || {
        let chunk: Vec<ReviewId> = reviews.by_ref().take(size).collect();
        (!chunk.is_empty()).then_some(chunk)
    })
}
