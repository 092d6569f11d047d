//! Reads a file on one thread while its reviews are worked on by all the others, keeping their order.

use std::sync::Arc;

use tokio::sync::oneshot;

use crate::formats::{self, Entry, Input, Plan, Position, ReadError, Summary};
use crate::work::contained;

const BATCH_RECORDS: usize = 800;
const BATCH_BYTES: usize = 1 << 20;
/// Batches in flight for each file: enough to keep the pool busy while the writer waits for the disk.
/// With their size, this bounds memory.
pub const QUEUE: usize = 40;

/// A batch's result, which may still be being worked out.
pub type Pending<T> = oneshot::Receiver<T>;

/// Hands each batch to `work` on the thread pool, and its pending result to `send` in order, with the last safe place
/// in the file. `send` returns false to stop.
pub fn run<T: Send + 'static>(
    input: Input,
    plan: &Plan,
    work: impl Fn(Vec<Entry>) -> T + Send + Sync + 'static,
    mut send: impl FnMut(Pending<Result<T, String>>, Position) -> bool,
) -> Result<Summary, ReadError> {
    let work = Arc::new(work);
    let mut flush = |batch: Vec<Entry>, inline: bool| {
        let Some(position) = batch.last().map(|entry| entry.position.clone()) else {
            return true;
        };
        let ((done, pending), work) = (oneshot::channel(), work.clone());
        let job = move || drop(done.send(contained(|| work(batch))));
        if inline {
            job()
        } else {
            rayon::spawn(job)
        }
        send(pending, position)
    };
    let (mut batch, mut bytes) = (Vec::new(), 0);
    let mut deliver = |entry: Entry| {
        bytes += entry
            .outcome
            .as_ref()
            .ok()
            .and_then(|review| review.text.as_ref())
            .map_or(0, String::len);
        batch.push(entry);
        if batch.len() < BATCH_RECORDS && bytes < BATCH_BYTES {
            return true;
        }
        bytes = 0;
        flush(
            std::mem::replace(&mut batch, Vec::with_capacity(BATCH_RECORDS)),
            false,
        )
    };
    let outcome = contained(|| formats::read(input, plan, &mut deliver))
        .unwrap_or_else(|bug| Err(ReadError::Unusable(bug)));
    // The reading thread has nothing else to do, and a small file is spared a hand-over.
    if matches!(outcome, Err(ReadError::Reread(_))) || flush(batch, true) {
        outcome
    } else {
        Err(ReadError::Stopped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Exploding;

    impl std::io::Read for Exploding {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            panic!("a bug in a reader")
        }
    }

    #[test]
    fn a_panic_in_a_reader_fails_that_file() {
        let outcome = run(
            Input::Stream(Box::new(Exploding)),
            &Plan::default(),
            |_| (),
            |_, _| true,
        );
        assert!(matches!(outcome, Err(ReadError::Unusable(message)) if message.contains("bug")));
    }

    #[test]
    fn a_panic_in_the_work_fails_that_batch() {
        let mut results = Vec::new();
        let input = Input::Stream(Box::new(&b"text\nA fine stay\n"[..]));
        let send = |pending: Pending<Result<(), String>>, _| {
            results.push(pending.blocking_recv().unwrap());
            true
        };
        run(
            input,
            &Plan::default(),
            |_| panic!("a bug in scoring"),
            send,
        )
        .unwrap();
        assert!(matches!(&results[..], [Err(_)]));
    }
}
