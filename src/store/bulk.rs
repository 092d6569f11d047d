//! Many rows to a statement, because each statement crosses a thread.

use std::sync::Arc;

use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, Encode, Sqlite, Type};

use super::pipe::Statement;
use super::{Result, Store};
use crate::review::ReviewId;

#[derive(Default)]
pub(super) struct Binder(SqliteArguments);

impl Binder {
    pub fn bind<'a>(&mut self, value: impl Encode<'a, Sqlite> + Type<Sqlite>) -> &mut Self {
        self.0
            .add(value)
            .expect("SQLite can hold every type bound here");
        self
    }
}

/// The statement `before VALUES (..), (..) after`. It names its columns, so that SQLite refuses a
/// row with a value too few.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub before: &'static str,
    pub after: &'static str,
    /// Rows to a statement, falling to 1. Only these sizes are used, so the prepared statements are too.
    sizes: &'static [usize],
}

impl Rows {
    pub const fn new(before: &'static str) -> Self {
        Self {
            before,
            after: "",
            sizes: &[400, 80, 16, 4, 1],
        }
    }

    pub const fn then(self, after: &'static str) -> Self {
        Self { after, ..self }
    }

    /// For rows of several kilobytes.
    pub const fn large(self) -> Self {
        Self {
            sizes: &[48, 12, 3, 1],
            ..self
        }
    }

    fn sql(self, rows: usize, width: usize) -> Arc<str> {
        let row = format!("({})", vec!["?"; width].join(","));
        format!(
            "{} VALUES {} {}",
            self.before,
            vec![row; rows].join(","),
            self.after
        )
        .into()
    }
}

impl Store {
    /// Queues one statement in the open transaction, or in a new one.
    pub(super) async fn write(
        &mut self,
        sql: impl Into<Arc<str>>,
        bind: impl FnOnce(&mut Binder) -> &mut Binder,
    ) -> Result<()> {
        let mut binder = Binder::default();
        bind(&mut binder);
        self.begin().await?;
        let statement = Statement {
            sql: sql.into(),
            arguments: binder.0,
        };
        self.pipe.queue(statement).await
    }

    pub(super) async fn write_rows<T>(
        &mut self,
        statement: Rows,
        rows: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        bind: impl Fn(&mut Binder, T) -> &mut Binder,
    ) -> Result<()> {
        let mut rows = rows.into_iter();
        for &count in statement.sizes {
            let mut sql = None;
            while rows.len() >= count {
                let mut binder = Binder::default();
                for (at, row) in rows.by_ref().take(count).enumerate() {
                    bind(&mut binder, row);
                    if at == 0 {
                        binder.0.reserve((count - 1) * binder.0.len(), 0);
                    }
                }
                let sql = sql.get_or_insert_with(|| statement.sql(count, binder.0.len() / count));
                self.write(sql.clone(), |all| {
                    *all = binder;
                    all
                })
                .await?;
            }
        }
        Ok(())
    }

    /// Queues a statement that takes its ids from `json_each(?)`, unless there are none.
    pub(super) async fn write_for(
        &mut self,
        sql: &'static str,
        ids: &[impl serde::Serialize],
    ) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        self.write(sql, |row| row.bind(super::meta::to_json(&ids)))
            .await
    }
}

/// Ascending ids as a JSON list of `[first, last]` runs, for `json_each`.
pub(super) fn id_runs(ids: &[ReviewId]) -> String {
    let runs = ids.chunk_by(|a, b| a.0 + 1 == b.0);
    let runs: Vec<[ReviewId; 2]> = runs.map(|run| [run[0], run[run.len() - 1]]).collect();
    super::meta::to_json(&runs)
}
