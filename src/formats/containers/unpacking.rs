//! The limits on what one file may unpack to.

use std::cell::Cell;
use std::io::{self, Read};

use super::watched::OsFailure;
use crate::formats::ReadError;
use crate::formats::limits::{UNPACKED_FREELY, UNPACKED_FROM_STREAM, UNPACKED_RATIO, WRAPPINGS};

/// The unpacked bytes that a file may still yield.
pub struct Allowance(Cell<u64>);

impl Allowance {
    pub fn for_file(size: u64) -> Self {
        Self(Cell::new(
            size.saturating_mul(UNPACKED_RATIO).max(UNPACKED_FREELY),
        ))
    }

    pub fn for_stream() -> Self {
        Self(Cell::new(UNPACKED_FROM_STREAM))
    }

    /// Fails if so many bytes are too many, and returns how many would be left.
    pub fn check(&self, bytes: u64) -> io::Result<u64> {
        self.0.get().checked_sub(bytes).ok_or_else(|| {
            io::Error::other(format!(
                "it unpacks to more than {UNPACKED_RATIO} times its size; unpack it yourself if that is right"
            ))
        })
    }

    pub fn spend(&self, bytes: usize) -> io::Result<()> {
        self.0.set(self.check(bytes as u64)?);
        Ok(())
    }

    pub fn meter<R: Read>(&self, reader: R) -> Metered<'_, R> {
        Metered {
            reader,
            allowance: self,
        }
    }
}

pub struct Metered<'a, R> {
    reader: R,
    allowance: &'a Allowance,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.allowance.spend(count)?;
        Ok(count)
    }
}

/// A file, or something that was packed inside it.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    depth: usize,
    pub allowance: &'a Allowance,
    pub failure: &'a OsFailure,
}

impl<'a> Layer<'a> {
    pub fn outermost(allowance: &'a Allowance, failure: &'a OsFailure) -> Self {
        Self {
            depth: 0,
            allowance,
            failure,
        }
    }

    pub fn inner(self) -> Result<Self, ReadError> {
        if self.depth == WRAPPINGS {
            return Err(ReadError::Unusable(format!(
                "it has more than {WRAPPINGS} layers of compression"
            )));
        }
        Ok(Self {
            depth: self.depth + 1,
            ..self
        })
    }
}
