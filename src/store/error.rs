//! What can go wrong with the database, and whether waiting may cure it.

use std::path::PathBuf;

use crate::model::ModelFileError;

/// SQLite's primary result codes.
const BUSY: u32 = 5;
const LOCKED: u32 = 6;
const READ_ONLY: u32 = 8;
const IO_ERROR: u32 = 10;
const CORRUPT: u32 = 11;
const FULL: u32 = 13;
const CANNOT_OPEN: u32 = 14;
const NOT_A_DATABASE: u32 = 26;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "there is no database at {0}; start with `shillwatch run`, or name the data folder with --data"
    )]
    Missing(PathBuf),
    #[error("{0} was written by a newer shillwatch, and is left untouched; upgrade shillwatch")]
    Newer(PathBuf),
    #[error(
        "{0} is in an earlier format; start the service, or have its owner run `shillwatch run --once`, to upgrade it"
    )]
    Outdated(PathBuf),
    #[error("{0} is not a shillwatch database, and is left untouched")]
    Foreign(PathBuf),
    #[error(
        "{0} has lost its -wal and -shm files, which only its owner can make again. Start the service, or have root \
         run `shillwatch status`. To keep them, open the database with `sqlite3 -readonly`"
    )]
    NoSideFiles(PathBuf),
    #[error(
        "model {0} cannot be used: {1}. Nothing was changed; choose another with `shillwatch models activate`"
    )]
    Model(u32, ModelFileError),
    #[error("the database is damaged ({0}); restore a backup")]
    Damaged(String),
    #[error("database: {0}")]
    Sql(sqlx::Error),
    #[error("cannot bring the database up to date: {0}")]
    Migration(sqlx::migrate::MigrateError),
    #[error("{0}")]
    Io(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, StoreError>;

fn code(error: &sqlx::Error) -> Option<u32> {
    let extended: u32 = error.as_database_error()?.code()?.parse().ok()?;
    Some(extended & 0xff)
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match (&error, code(&error)) {
            (sqlx::Error::Database(cause), Some(CORRUPT | NOT_A_DATABASE)) => {
                Self::Damaged(cause.message().into())
            }
            (sqlx::Error::ColumnDecode { .. }, _) => Self::Damaged(error.to_string()),
            _ => Self::Sql(error),
        }
    }
}

impl From<sqlx::migrate::MigrateError> for StoreError {
    fn from(error: sqlx::migrate::MigrateError) -> Self {
        use sqlx::migrate::MigrateError::{Execute, ExecuteMigration};
        match error {
            Execute(cause) | ExecuteMigration(cause, _) => cause.into(),
            other => Self::Migration(other),
        }
    }
}

impl StoreError {
    fn code(&self) -> Option<u32> {
        match self {
            Self::Sql(error) => code(error),
            _ => None,
        }
    }

    /// Someone else holds the write lock.
    pub fn is_busy(&self) -> bool {
        matches!(self.code(), Some(BUSY | LOCKED))
    }

    pub(super) fn is_refused_access(&self) -> bool {
        matches!(self.code(), Some(READ_ONLY | CANNOT_OPEN))
    }

    /// A lock, a full disk or an I/O error: the work can be done later.
    pub fn may_pass(&self) -> bool {
        self.is_busy()
            || matches!(self.code(), Some(IO_ERROR | FULL | CANNOT_OPEN))
            || matches!(self, Self::Io(_))
    }
}
