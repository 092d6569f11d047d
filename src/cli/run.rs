//! `run`: the daemon, or one round of its work.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};

use super::output::{Format, print_listing, say};
use super::{Context, progress, train};
use crate::daemon::{self, Reply, Request};
use crate::store::{FileState, Listing, Source};

const SHOWN: u32 = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Files to copy into the inbox first
    files: Vec<PathBuf>,
    /// Do all that is due, then exit; non-zero if a file in the inbox has failed
    #[arg(long)]
    pub once: bool,
}

pub async fn run(context: &Context, Args { files, once }: Args) -> Result<ExitCode> {
    for file in &files {
        let found = file
            .metadata()
            .with_context(|| format!("cannot read {}", file.display()))?;
        anyhow::ensure!(
            !found.is_dir(),
            "{} is a folder; name its files, or move it into the inbox",
            file.display()
        );
    }
    context
        .folder
        .create()
        .with_context(|| format!("cannot create {}", context.folder.root().display()))?;
    let copy = |file: &PathBuf| {
        context
            .folder
            .copy_in(file)
            .with_context(|| format!("cannot copy {} into the inbox", file.display()))
    };
    let paths: Vec<String> = files
        .iter()
        .map(|file| Ok(Source::display(&copy(file)?)))
        .collect::<Result<_>>()?;
    if once || (!paths.is_empty() && daemon::is_running(&context.folder)) {
        return report(
            context
                .submit(if once {
                    Request::CatchUp
                } else {
                    Request::Read(paths)
                })
                .await?,
        );
    }
    let welcome = async {
        if !paths.is_empty()
            && let Err(error) = welcome(context, paths).await
        {
            tracing::debug!(%error, "cannot show the first verdicts");
        }
    };
    daemon::serve(context.setup(true), welcome).await?;
    Ok(ExitCode::SUCCESS)
}

fn report(reply: Reply) -> Result<ExitCode> {
    let Reply::Read { files, trained } = reply else {
        anyhow::bail!("the daemon gave an unexpected answer")
    };
    for file in &files {
        say!("{}", progress::summary(file));
    }
    trained.iter().try_for_each(train::print)?;
    Ok(ExitCode::from(u8::from(
        files.iter().any(|file| file.state == FileState::Failed),
    )))
}

/// Once the named files are read: their riskiest reviews, and what to type next.
async fn welcome(context: &Context, paths: Vec<String>) -> Result<()> {
    daemon::submit(context.setup(false), Request::Read(paths.clone())).await?;
    progress::BARS.clear()?;
    say!("\nThe riskiest reviews:");
    print_listing(
        &mut context.store().await?,
        Listing::Riskiest(&paths, SHOWN),
        Format::Table,
    )
    .await?;
    let (database, inbox) = (context.folder.database(), context.folder.inbox());
    say!("\nIn another terminal, try:");
    say!(
        "  sqlite3 -readonly {} \"SELECT id, verdict, risk, reason FROM results ORDER BY risk DESC LIMIT 10\"",
        database.display()
    );
    say!(
        "Drop more files into {}. Ctrl-C stops the daemon.",
        inbox.display()
    );
    Ok(())
}
