//! SQLite databases, as scrapers keep them.
//!
//! The file is untrusted. A private copy is opened, so that it is never changed and gets no side files, and only its
//! stored columns are read, so that none of its views, triggers or generated columns ever runs.

use std::borrow::Cow;
use std::io::{self, Read};
use std::rc::Rc;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::unpacking::Allowance;
use crate::formats::ReadError;
use crate::formats::limits::{ARCHIVE_ENTRIES, WHOLE_DOCUMENT_BYTES};
use crate::formats::records::nested::Parent;
use crate::formats::records::{Directory, Grid};
use crate::formats::roles::{FieldName, Meaning};
use crate::formats::sink::Sink;
use crate::formats::values::ids::spell_float;

/// The names in a longer table of products or users would take too much memory.
const MOST_NAMES: usize = 5 * ARCHIVE_ENTRIES;

impl From<rusqlite::Error> for ReadError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Unusable(format!(
            "the SQLite database is damaged or unfinished: {error}"
        ))
    }
}

pub fn read(mut bytes: impl Read, allowance: &Allowance, sink: &mut Sink) -> Result<(), ReadError> {
    let mut copy = tempfile::NamedTempFile::new()?;
    io::copy(&mut bytes, &mut copy)?;
    let database = Database::open(&copy.path().to_string_lossy(), allowance)?;
    // The open database outlives its name, and so a crash leaves nothing behind.
    drop(copy);
    let (mut tables, others): (Vec<_>, Vec<_>) = database
        .tables()?
        .into_iter()
        .partition(|table| is_named_for_reviews(table));
    let directories = others
        .iter()
        .filter_map(|table| database.directory(table).transpose());
    let parent = Parent::with_directories(directories.collect::<Result<_, _>>()?);
    if tables.is_empty() {
        tables = others;
    }
    for table in &tables {
        sink.part(table, |sink| {
            sink.begin_table("SQLite".into())?;
            let columns = database.columns(table)?;
            let mut grid = Grid::with_header(&columns, parent.clone(), sink)?;
            database.each_row(table, &columns, usize::MAX, |cells| grid.row(cells, sink))?;
            grid.finish(sink)
        })?;
    }
    Ok(())
}

fn is_named_for_reviews(table: &str) -> bool {
    use Meaning::{Author, Item, List, Message, Plural, Rating, Review, Text};
    let name = FieldName::of(table);
    name.has(Review | Plural)
        && name.is_only(Review | Plural | Text | Message | Rating | Item | Author | List)
}

struct Database<'a> {
    connection: Connection,
    /// A damaged file can lead to the same rows without end.
    allowance: &'a Allowance,
}

impl<'a> Database<'a> {
    fn open(path: &str, allowance: &'a Allowance) -> Result<Self, ReadError> {
        let path = path
            .replace('%', "%25")
            .replace('?', "%3f")
            .replace('#', "%23");
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, WHOLE_DOCUMENT_BYTES as i32)?;
        connection.pragma_update(None, "cell_size_check", true)?;
        Ok(Self {
            connection,
            allowance,
        })
    }

    fn names(
        &self,
        query: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Vec<String>, ReadError> {
        let mut statement = self.connection.prepare(query)?;
        Ok(statement
            .query_map(parameters, |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }

    /// Neither virtual tables nor those that back them.
    fn tables(&self) -> Result<Vec<String>, ReadError> {
        let query = "SELECT name FROM sqlite_schema AS own WHERE type = 'table' AND rootpage > 0 AND name NOT GLOB 'sqlite_*' \
             AND NOT EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'table' AND rootpage = 0 AND instr(own.name, name || '_') = 1)";
        self.names(query, [])
    }

    fn columns(&self, table: &str) -> Result<Vec<String>, ReadError> {
        self.names("SELECT name FROM pragma_table_info(?)", [table])
    }

    fn directory(&self, table: &str) -> Result<Option<Rc<Directory>>, ReadError> {
        let Some(mut directory) = Directory::for_key(table) else {
            return Ok(None);
        };
        let columns = self.columns(table)?;
        self.each_row(table, &columns, MOST_NAMES, |cells| {
            directory.add(
                &columns
                    .iter()
                    .cloned()
                    .zip(cells.iter().map(|cell| cell.as_ref().into()))
                    .collect(),
            );
            Ok(())
        })?;
        Ok(Some(Rc::new(directory)))
    }

    fn each_row(
        &self,
        table: &str,
        columns: &[String],
        most: usize,
        mut take: impl FnMut(&[Cow<str>]) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let list: Vec<String> = columns.iter().map(|column| quoted(column)).collect();
        let mut statement = self.connection.prepare(&format!(
            "SELECT {} FROM {} NOT INDEXED",
            list.join(", "),
            quoted(table)
        ))?;
        let mut rows = statement.query([])?;
        for _ in 0..most {
            let Some(row) = rows.next()? else { break };
            let cells = (0..columns.len())
                .map(|at| row.get_ref(at).map(text))
                .collect::<Result<Vec<_>, _>>()?;
            self.allowance
                .spend(cells.iter().map(|cell| cell.len() + 1).sum())?;
            take(&cells)?;
        }
        Ok(())
    }
}

fn text(value: ValueRef<'_>) -> Cow<'_, str> {
    match value {
        ValueRef::Null => "".into(),
        ValueRef::Integer(number) => number.to_string().into(),
        ValueRef::Real(number) => spell_float(number).into(),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes),
        ValueRef::Blob(bytes) => str::from_utf8(bytes).unwrap_or_default().into(),
    }
}
