//! `report`: one HTML file.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::filter::ReviewChoice;
use super::output::{say, write_file};
use super::{Context, bars};
use crate::report::Report;

#[derive(clap::Args)]
#[command(
    after_help = "With --incident, --author, or --item and a day, the report is an evidence pack."
)]
pub struct Args {
    /// The file to write; `-` is standard output
    #[arg(default_value = "report.html")]
    file: PathBuf,
    /// The same, as an option
    #[arg(long, short, conflicts_with = "file", value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    choice: ReviewChoice,
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let store = &mut context.store().await?;
    let filter = args.choice.resolve(store).await?;
    let spinner = bars::spinner("Gathering");
    let report = Report::gather(store, &context.settings, filter).await?;
    let html = report.context("there are no such reviews")?.html();
    drop(spinner);

    let path = args.output.unwrap_or(args.file);
    if path == *"-" {
        return Ok(std::io::stdout().write_all(html.as_bytes())?);
    }
    write_file(context.not_the_database(&path)?, async |file| {
        Ok(file.write_all(html.as_bytes())?)
    })
    .await?;
    say!("wrote {}", path.display());
    Ok(())
}
