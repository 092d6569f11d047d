//! Bounds on input, set above real use. `docs/formats.md` states them.

use super::ReadError;

pub const MB: usize = 1 << 20;

pub const RECORD_BYTES: usize = 4 * MB;
/// For what cannot be streamed: JSON that is stored by column, or XML up to its first review.
pub const WHOLE_DOCUMENT_BYTES: usize = 128 * MB;
pub const NESTING: usize = 32;
pub const COLUMNS: usize = 10_000;
/// Archives and compressed layers, one inside another.
pub const WRAPPINGS: usize = 3;
pub const ARCHIVE_ENTRIES: usize = 200_000;
/// Compressed input may unpack to this many times its size, or to [`UNPACKED_FREELY`] if that is more.
pub const UNPACKED_RATIO: u64 = 200;
pub const UNPACKED_FREELY: u64 = 256 * MB as u64;
/// For standard input, whose size is unknown.
pub const UNPACKED_FROM_STREAM: u64 = 65_536 * MB as u64;
/// For an xls, which is loaded whole, and for the shared strings of an xlsx.
pub const WORKBOOK_BYTES: usize = 512 * MB;
/// The strongest preset of xz needs 65 MB.
pub const XZ_MEMORY: usize = 256 * MB;

pub(super) fn too_long(limit: usize) -> String {
    format!("it is longer than {} MB", limit / MB)
}

pub(super) fn too_deep() -> ReadError {
    ReadError::Unusable(format!("it is nested more than {NESTING} levels deep"))
}
