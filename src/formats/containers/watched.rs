//! Keeps hold of the operating system's errors, which decoders rewrap until they look like damage to the file.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parquet::errors::Result as ParquetResult;
use parquet::file::reader::{ChunkReader, Length};

/// The first error that the operating system gave while one input was read.
#[derive(Clone, Default)]
pub struct OsFailure(Arc<OnceLock<i32>>);

impl OsFailure {
    pub fn check(&self) -> io::Result<()> {
        match self.0.get() {
            Some(&code) => Err(io::Error::from_raw_os_error(code)),
            None => Ok(()),
        }
    }

    pub fn watch<R>(&self, reader: R) -> Watched<R> {
        Watched {
            reader,
            failure: self.clone(),
        }
    }

    fn note(&self, error: &io::Error) {
        if let Some(code) = error.raw_os_error()
            && error.kind() != io::ErrorKind::Interrupted
        {
            self.0.get_or_init(|| code);
        }
    }
}

/// A reader that reports to an [`OsFailure`].
#[derive(Clone)]
pub struct Watched<R> {
    reader: R,
    failure: OsFailure,
}

/// Clones share one place in the file.
pub type WatchedFile = Watched<Arc<File>>;

impl WatchedFile {
    pub fn size(&self) -> io::Result<u64> {
        let metadata = self.reader.metadata();
        Ok(metadata
            .inspect_err(|error| self.failure.note(error))?
            .len())
    }
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let outcome = self.reader.read(buffer);
        outcome.inspect_err(|error| self.failure.note(error))
    }
}

impl<R: Seek> Seek for Watched<R> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        let outcome = self.reader.seek(place);
        outcome.inspect_err(|error| self.failure.note(error))
    }
}

impl Length for WatchedFile {
    fn len(&self) -> u64 {
        self.size().unwrap_or(0)
    }
}

impl ChunkReader for WatchedFile {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> ParquetResult<Self::T> {
        let mut file = self.clone();
        file.seek(SeekFrom::Start(start))?;
        Ok(BufReader::new(file))
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        let mut bytes = Vec::new();
        let mut span = self.get_read(start)?.take(length as u64);
        if span.read_to_end(&mut bytes)? < length {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        Ok(bytes.into())
    }
}
