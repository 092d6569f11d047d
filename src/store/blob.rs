//! Every blob that the writer stores begins with a version and a checksum.

use bytemuck::Pod;
use xxhash_rust::xxh3::xxh3_64;

use super::{Result, StoreError};

/// Covers the layout of every struct that is stored as its bytes.
const VERSION: u32 = 2;
const HEADER: usize = 8;

const _: () = assert!(cfg!(target_endian = "little"));

fn header(body: &[u8]) -> [[u8; 4]; 2] {
    [VERSION.to_le_bytes(), (xxh3_64(body) as u32).to_le_bytes()]
}

pub fn seal<T: Pod>(values: &[T]) -> Vec<u8> {
    let body: &[u8] = bytemuck::cast_slice(values);
    [header(body).as_flattened(), body].concat()
}

/// Appends the values of a sealed blob.
pub fn open<T: Pod>(blob: &[u8], values: &mut Vec<T>) -> Result<()> {
    match blob.split_at_checked(HEADER) {
        Some((head, body))
            if head == header(body).as_flattened() && body.len() % size_of::<T>() == 0 =>
        {
            let before = values.len();
            values.resize(before + body.len() / size_of::<T>(), T::zeroed());
            bytemuck::cast_slice_mut(&mut values[before..]).copy_from_slice(body);
            Ok(())
        }
        _ => Err(StoreError::Damaged(
            "a stored page fails its checksum".into(),
        )),
    }
}
