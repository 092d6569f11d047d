//! The model that ships in the binary. `examples/build_model.rs` writes it.

use std::sync::{Arc, LazyLock};

use super::Model;

#[cfg(feature = "builtin-model")]
const BYTES: Option<&[u8]> = Some(include_bytes!("builtin.bin"));
#[cfg(not(feature = "builtin-model"))]
const BYTES: Option<&[u8]> = None;

static MODEL: LazyLock<Option<Arc<Model>>> = LazyLock::new(|| {
    BYTES.map(|bytes| Arc::new(Model::from_bytes(bytes).expect("the built-in model is whole")))
});

/// `None` in a build without it.
pub fn builtin() -> Option<Arc<Model>> {
    MODEL.clone()
}

/// Differs between releases whose built-in models differ.
pub fn builtin_digest() -> Option<u64> {
    BYTES.map(xxhash_rust::xxh3::xxh3_64)
}
