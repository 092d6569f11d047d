//! `backup`: a consistent copy of the database.

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};

use super::output::{say, write_file};
use super::{Context, bars};

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; it must not exist yet
    file: PathBuf,
}

pub async fn run(context: &Context, Args { file }: Args) -> Result<()> {
    ensure!(
        !file.exists(),
        "{} exists, and a backup never overwrites; name a new file",
        file.display()
    );
    let mut store = context.store().await?;
    let bar = bars::spinner("Copying");
    write_file(&file, async |copy| {
        let path = copy.path().to_str().context("its path is not UTF-8")?;
        Ok(store.copy_into(path).await?)
    })
    .await?;
    drop(bar);
    say!("wrote {}", file.display());
    Ok(())
}
