//! Bounds on input, set above real use. `docs/formats.md` states them.

pub const MB: usize = 1 << 20;

pub const RECORD_BYTES: usize = 4 * MB;
/// For JSON that cannot be streamed: an object of columns.
pub const WHOLE_JSON_BYTES: usize = 128 * MB;
pub const NESTING: usize = 32;
pub const COLUMNS: usize = 10_000;
/// Compressed layers, one inside another.
pub const WRAPPINGS: usize = 3;
pub const ARCHIVE_ENTRIES: usize = 200_000;
/// Compressed input may unpack to this many times its size, or to [`UNPACKED_FREELY`] if that is more.
pub const UNPACKED_RATIO: u64 = 200;
pub const UNPACKED_FREELY: u64 = 256 * MB as u64;
/// For xls and ods, which are loaded whole, and for the shared strings of an xlsx.
pub const WORKBOOK_BYTES: u64 = 512 * MB as u64;

pub(super) fn too_long(limit: usize) -> String {
    format!("it is longer than {} MB", limit / MB)
}

pub(super) fn too_packed() -> String {
    format!(
        "it unpacks to more than {UNPACKED_RATIO} times its size; unpack it yourself if that is right"
    )
}

pub(super) fn unpacked_allowance(size: u64) -> u64 {
    (size * UNPACKED_RATIO).max(UNPACKED_FREELY)
}
