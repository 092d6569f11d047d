//! A connection whose writes are queued, so that SQLite stores one batch while the next is worked out.

use std::sync::Arc;

use sqlx::sqlite::SqliteArguments;
use sqlx::{AssertSqlSafe, SqliteConnection};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::Result;

/// With the size of a statement, this bounds the memory in the queue.
const QUEUED_STATEMENTS: usize = 48;

pub struct Statement {
    pub sql: Arc<str>,
    pub arguments: SqliteArguments,
}

/// The connection is either at hand or with a task that works through the queue. A write that
/// fails ends that task, and its error is returned by whichever call comes next.
pub struct Pipe {
    at_hand: Option<SqliteConnection>,
    queue: Option<mpsc::Sender<Statement>>,
    task: Option<JoinHandle<(SqliteConnection, sqlx::Result<()>)>>,
}

impl Pipe {
    pub fn new(connection: SqliteConnection) -> Self {
        Self {
            at_hand: Some(connection),
            queue: None,
            task: None,
        }
    }

    pub async fn queue(&mut self, statement: Statement) -> Result<()> {
        if let Some(connection) = self.at_hand.take() {
            let (queue, statements) = mpsc::channel(QUEUED_STATEMENTS);
            self.queue = Some(queue);
            self.task = Some(tokio::spawn(write_all(connection, statements)));
        }
        match &self.queue {
            Some(queue) if queue.send(statement).await.is_ok() => Ok(()),
            _ => self
                .connection()
                .await
                .and(Err(sqlx::Error::WorkerCrashed.into())),
        }
    }

    /// Waits for every queued write.
    pub async fn connection(&mut self) -> Result<&mut SqliteConnection> {
        self.queue = None;
        if let Some(task) = &mut self.task {
            let finished = task.await;
            self.task = None;
            let (connection, outcome) = finished.map_err(std::io::Error::other)?;
            self.at_hand = Some(connection);
            outcome?;
        }
        Ok(self.at_hand.as_mut().ok_or(sqlx::Error::WorkerCrashed)?)
    }

    pub async fn close(mut self) -> Result<()> {
        self.connection().await?;
        if let Some(connection) = self.at_hand {
            sqlx::Connection::close(connection).await?;
        }
        Ok(())
    }
}

async fn write_all(
    mut connection: SqliteConnection,
    mut statements: mpsc::Receiver<Statement>,
) -> (SqliteConnection, sqlx::Result<()>) {
    while let Some(Statement { sql, arguments }) = statements.recv().await {
        let query = sqlx::query_with(AssertSqlSafe(sql), arguments);
        if let Err(error) = query.execute(&mut connection).await {
            return (connection, Err(error));
        }
    }
    (connection, Ok(()))
}
