//! Parquet, one row at a time.

use jiff::Timestamp;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::Value;

use super::limits::{too_packed, unpacked_allowance};
use super::record::Record;
use super::sink::Sink;
use super::watched::WatchedFile;
use super::{ReadError, nested};

pub fn read(file: WatchedFile, sink: &mut Sink) -> Result<(), ReadError> {
    let broken = |error| {
        ReadError::Unusable(format!(
            "the Parquet file is damaged or unfinished: {error}"
        ))
    };
    let allowance = unpacked_allowance(file.size()?);
    let reader = SerializedFileReader::new(file).map_err(broken)?;
    if reader
        .metadata()
        .row_groups()
        .iter()
        .any(|group| group.total_byte_size().unsigned_abs() > allowance)
    {
        return Err(ReadError::Unusable(too_packed()));
    }
    sink.begin("Parquet".into())?;
    for row in reader.get_row_iter(None).map_err(broken)? {
        let fields = row
            .map_err(broken)?
            .into_columns()
            .into_iter()
            .map(|(name, field)| (name, value(field)));
        nested::emit(&Value::Object(fields.collect()), &Record::default(), sink)?;
    }
    Ok(())
}

fn value(field: Field) -> Value {
    let iso = |moment: Result<Timestamp, _>| {
        moment.map_or(Value::Null, |moment| moment.to_string().into())
    };
    match field {
        Field::Str(text) => text.into(),
        Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).into(),
        Field::Float(number) => number.to_string().into(),
        Field::TimestampMillis(millis) => iso(Timestamp::from_millisecond(millis)),
        Field::TimestampMicros(micros) => iso(Timestamp::from_microsecond(micros)),
        other => other.to_json_value(),
    }
}
