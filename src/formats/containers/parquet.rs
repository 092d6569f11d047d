//! Parquet, one row at a time.

use jiff::Timestamp;
use parquet::basic::ConvertedType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use parquet::schema::types::Type;
use serde_json::Value;

use super::unpacking::Allowance;
use super::watched::WatchedFile;
use crate::formats::ReadError;
use crate::formats::records::cell_text;
use crate::formats::records::nested::{self, Parent};
use crate::formats::sink::Sink;
use crate::formats::values::ids::spell_float;

pub fn read(file: WatchedFile, allowance: &Allowance, sink: &mut Sink) -> Result<(), ReadError> {
    let reader = SerializedFileReader::new(file).map_err(broken)?;
    for group in reader.metadata().row_groups() {
        allowance.check(group.total_byte_size().unsigned_abs())?;
    }
    sink.begin_table("Parquet".into())?;
    let columns = readable_columns(reader.metadata().file_metadata().schema()).map_err(broken)?;
    let parent = Parent::default();
    for row in reader.get_row_iter(Some(columns)).map_err(broken)? {
        nested::emit(&object(row.map_err(broken)?), &parent, sink)?;
    }
    Ok(())
}

fn broken(error: ParquetError) -> ReadError {
    ReadError::Unusable(format!(
        "the Parquet file is damaged or unfinished: {error}"
    ))
}

/// The row reader panics on an INTERVAL, which plays no role anyway.
fn readable_columns(schema: &Type) -> Result<Type, ParquetError> {
    fn has_interval(column: &Type) -> bool {
        column.get_basic_info().converted_type() == ConvertedType::INTERVAL
            || (column.is_group() && column.get_fields().iter().any(|inner| has_interval(inner)))
    }
    let columns = schema
        .get_fields()
        .iter()
        .filter(|column| !has_interval(column));
    Type::group_type_builder(schema.name())
        .with_fields(columns.cloned().collect())
        .build()
}

fn object(row: Row) -> Value {
    row.into_columns()
        .into_iter()
        .map(|(name, field)| (name, value(field)))
        .collect()
}

fn value(field: Field) -> Value {
    let iso = |moment: Result<Timestamp, _>| {
        moment.map_or(Value::Null, |moment| moment.to_string().into())
    };
    match field {
        Field::Str(text) => text.into(),
        Field::Bytes(bytes) => binary(bytes.data()),
        Field::Float(number) => number.to_string().into(),
        Field::Double(number) => spell_float(number).into(),
        Field::Decimal(_) => cell_text(&field.to_json_value())
            .trim_end_matches('.')
            .into(),
        Field::TimestampMillis(millis) => iso(Timestamp::from_millisecond(millis)),
        Field::TimestampMicros(micros) => iso(Timestamp::from_microsecond(micros)),
        Field::Group(row) => object(row),
        Field::ListInternal(list) => list.elements().iter().cloned().map(value).collect(),
        Field::MapInternal(map) => (map.entries().iter().cloned())
            .map(|(key, inner)| (cell_text(&value(key)).into_owned(), value(inner)))
            .collect(),
        other => other.to_json_value(),
    }
}

/// Text that was not marked as such, or a UUID. Anything else, such as a photo, is left out.
fn binary(bytes: &[u8]) -> Value {
    match (str::from_utf8(bytes), <[u8; 16]>::try_from(bytes)) {
        (Ok(text), _) => text.into(),
        (_, Ok(uuid)) => format!("{:032x}", u128::from_be_bytes(uuid)).into(),
        _ => Value::Null,
    }
}
