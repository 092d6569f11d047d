//! `report`: one HTML file.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::output::{say, write_file};
use super::{Context, progress};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write; `-` is standard output
    #[arg(default_value = "report.html")]
    file: PathBuf,
    /// The same, as an option
    #[arg(long, short, conflicts_with = "file", value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only this hotel or product
    #[arg(long)]
    item: Option<String>,
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let (path, bar) = (
        args.output.unwrap_or(args.file),
        progress::spinner("Gathering"),
    );
    let report = Report::gather(&mut context.store().await?, &context.settings, args.item).await?;
    let html = report
        .context("there are no such reviews; the `items` view lists the names")?
        .html();
    drop(bar);
    if path.as_os_str() == "-" {
        return Ok(std::io::stdout().write_all(html.as_bytes())?);
    }
    write_file(context.not_the_database(&path)?, async |file| {
        Ok(file.write_all(html.as_bytes())?)
    })
    .await?;
    say!("wrote {}", path.display());
    Ok(())
}
