//! Moves the write-ahead log into the database beside the writer, so that it seldom waits for the disk.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use sqlx::SqliteConnection;
use tokio::task::JoinHandle;

/// The log is looked at no more often than this.
pub const APART: Duration = Duration::from_millis(80);
/// Fewer committed pages than this are left in the log: the next small file may well change them again.
const PAGES_WORTH_MOVING: i64 = 1024;

enum State {
    Idle(SqliteConnection),
    Busy(JoinHandle<SqliteConnection>),
}

/// Its failures are ignored. They leave the log as it was, and the writer meets their cause itself.
pub struct Checkpoints {
    log: PathBuf,
    /// `None` only if its task has panicked.
    state: Option<State>,
    last_started: Instant,
}

impl Checkpoints {
    pub fn new(connection: SqliteConnection, log: PathBuf) -> Self {
        Self {
            log,
            state: Some(State::Idle(connection)),
            last_started: Instant::now(),
        }
    }

    /// Starts on whatever is due, unless that was looked at just now. With `is_amid_long_write`, what
    /// is not committed yet is at least sent to the disk.
    pub async fn nudge(&mut self, is_amid_long_write: bool) {
        let is_busy = matches!(&self.state, Some(State::Busy(task)) if !task.is_finished());
        if !is_busy && self.last_started.elapsed() >= APART {
            self.start(is_amid_long_write).await;
        }
    }

    /// The same in any case, once the last piece of work is done.
    pub async fn start(&mut self, is_amid_long_write: bool) {
        self.wait().await;
        if let Some(State::Idle(connection)) = self.state.take() {
            let log = is_amid_long_write.then(|| self.log.clone());
            self.state = Some(State::Busy(tokio::spawn(work(connection, log))));
            self.last_started = Instant::now();
        }
    }

    pub async fn wait(&mut self) {
        if let Some(State::Busy(task)) = &mut self.state {
            self.state = task.await.ok().map(State::Idle);
        }
    }

    pub async fn close(mut self) {
        self.wait().await;
        if let Some(State::Idle(connection)) = self.state {
            let _ = sqlx::Connection::close(connection).await;
        }
    }
}

async fn work(mut connection: SqliteConnection, log_to_flush: Option<PathBuf>) -> SqliteConnection {
    let counts = sqlx::query_as::<_, (i64, i64, i64)>("PRAGMA wal_checkpoint(NOOP)");
    let counts = counts.fetch_one(&mut connection).await;
    if counts.is_ok_and(|(_, in_log, moved)| in_log - moved >= PAGES_WORTH_MOVING) {
        let _ = sqlx::query("PRAGMA wal_checkpoint(PASSIVE)")
            .execute(&mut connection)
            .await;
    } else if let Some(log) = log_to_flush {
        let _ = tokio::task::spawn_blocking(|| std::fs::File::open(log)?.sync_data()).await;
    }
    connection
}
