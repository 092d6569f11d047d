//! Many rows to a statement, because each statement crosses a thread.

use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, AssertSqlSafe, Encode, Sqlite, Type};

use super::{Result, Store};

/// Only these sizes are used, so that the prepared statements are too.
const ROWS_PER_STATEMENT: [usize; 3] = [400, 20, 1];

pub(super) struct Binder(SqliteArguments);

impl Binder {
    pub fn bind<'a>(&mut self, value: impl Encode<'a, Sqlite> + Type<Sqlite>) -> &mut Self {
        self.0
            .add(value)
            .expect("SQLite can hold every type bound here");
        self
    }
}

impl Store {
    /// Runs `before VALUES (..), (..) after` over all the rows, each of `width` values.
    pub(super) async fn write_rows<T>(
        &mut self,
        (before, width, after): (&'static str, usize, &'static str),
        rows: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        bind: impl Fn(&mut Binder, T),
    ) -> Result<()> {
        let mut rows = rows.into_iter();
        for count in ROWS_PER_STATEMENT {
            if rows.len() < count {
                continue;
            }
            let row = format!("({})", vec!["?"; width].join(","));
            let sql: std::sync::Arc<str> =
                format!("{before} VALUES {} {after}", vec![row; count].join(",")).into();
            while rows.len() >= count {
                let mut binder = Binder(SqliteArguments::default());
                binder.0.reserve(count * width, 0);
                rows.by_ref()
                    .take(count)
                    .for_each(|row| bind(&mut binder, row));
                // A missing value would silently become NULL.
                assert_eq!(binder.0.len(), count * width, "{before}");
                sqlx::query_with(AssertSqlSafe(sql.clone()), binder.0)
                    .execute(&mut self.db)
                    .await?;
            }
        }
        Ok(())
    }

    /// Runs a statement that takes its ids from `json_each(?)`.
    pub(super) async fn for_ids(
        &mut self,
        sql: &'static str,
        ids: impl IntoIterator<Item = u32>,
    ) -> Result<()> {
        let ids: Vec<u32> = ids.into_iter().collect();
        if !ids.is_empty() {
            sqlx::query(sql)
                .bind(id_list(&ids))
                .execute(&mut self.db)
                .await?;
        }
        Ok(())
    }
}

pub(super) fn id_list(ids: &[u32]) -> String {
    serde_json::to_string(ids).expect("numbers serialise")
}
