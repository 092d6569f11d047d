//! The model file: a magic number, a format version, a checksum, then the model in postcard's encoding.
//!
//! The version covers the tokenizer and the feature hash as well as the layout.

use xxhash_rust::xxh3::xxh3_64;

use super::{Model, format1};

const MAGIC: &[u8; 8] = b"SHILLWM\n";
const VERSION: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum ModelFileError {
    #[error("it is not a shillwatch model")]
    NotAModel,
    #[error(
        "it has format version {0} and this shillwatch reads up to version {VERSION}; upgrade shillwatch"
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
        let decode: fn(&[u8]) -> Option<Self> = match u32::from_le_bytes(*version) {
            1 => |body| {
                postcard::from_bytes::<format1::Stored>(body)
                    .ok()?
                    .into_model()
            },
            VERSION => |body| postcard::from_bytes(body).ok(),
            other => return Err(ModelFileError::Newer(other)),
        };
        let (checksum, body) = rest.split_first_chunk().ok_or(ModelFileError::Damaged)?;
        (u64::from_le_bytes(*checksum) == xxh3_64(body))
            .then(|| decode(body))
            .flatten()
            .filter(Self::is_whole)
            .ok_or(ModelFileError::Damaged)
    }
}
