//! The model file: a magic number, a format version, a checksum, then the model in postcard's encoding.
//!
//! The version covers the tokenizer and the feature hash as well as the layout.

use xxhash_rust::xxh3::xxh3_64;

use super::Model;

const MAGIC: &[u8; 8] = b"SHILLWM\n";
const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum ModelFileError {
    #[error("it is not a shillwatch model")]
    NotAModel,
    #[error(
        "it has format version {0} and this shillwatch reads version {VERSION}; upgrade shillwatch"
    )]
    Newer(u32),
    #[error("it is damaged")]
    Damaged,
}

impl Model {
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = postcard::to_stdvec(self).expect("a model has no unsized parts");
        [
            MAGIC,
            &VERSION.to_le_bytes()[..],
            &xxh3_64(&body).to_le_bytes(),
            &body,
        ]
        .concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelFileError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(ModelFileError::NotAModel)?;
        let (version, rest) = rest.split_first_chunk().ok_or(ModelFileError::Damaged)?;
        match u32::from_le_bytes(*version) {
            VERSION => {}
            other => return Err(ModelFileError::Newer(other)),
        }
        let (checksum, body) = rest.split_first_chunk().ok_or(ModelFileError::Damaged)?;
        (u64::from_le_bytes(*checksum) == xxh3_64(body))
            .then(|| postcard::from_bytes::<Self>(body).ok())
            .flatten()
            .filter(|model| model.surface.is_whole() && model.calibration.tail.len() >= 2)
            .ok_or(ModelFileError::Damaged)
    }
}
