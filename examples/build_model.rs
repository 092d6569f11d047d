//! Rebuilds the built-in model:
//! `cargo run --release --no-default-features --example build_model -- CORPUS_FOLDER`

mod corpora;

use shillwatch::learn::built_in::Stack;

fn main() -> anyhow::Result<()> {
    let bytes = corpora::train_builtin(&corpora::training_rows()?, Stack::Svc)?.to_bytes();
    anyhow::ensure!(
        bytes.len() <= 8_000_000,
        "{} bytes is over the limit of 8 MB",
        bytes.len()
    );
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/model/builtin.bin");
    std::fs::write(path, &bytes)?;
    println!("wrote {} bytes to {path}", bytes.len());
    Ok(())
}
