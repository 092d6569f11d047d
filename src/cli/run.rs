//! `run`: the daemon, or one round of its work.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};

use super::output::{Format, print_listing, say};
use super::{Context, bars, progress, train};
use crate::daemon::{self, Reply, Request};
use crate::store::{FileState, Listing, Source};

/// So many of the riskiest reviews open the first screen.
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
    let paths = copy_into_inbox(context, &files)?;
    if once {
        return report(context.submit(Request::CatchUp).await?);
    }
    if !paths.is_empty() && daemon::is_running(&context.folder) {
        return report(context.submit(Request::Read(paths)).await?);
    }
    let welcome = async {
        if !paths.is_empty()
            && let Err(error) = welcome(context, paths).await
        {
            tracing::debug!(%error, "cannot show the first verdicts");
        }
    };
    daemon::serve(context.daemon_setup(), welcome).await?;
    Ok(ExitCode::SUCCESS)
}

/// Makes the data folder, unless a file is amiss. Returns their paths under the inbox.
fn copy_into_inbox(context: &Context, files: &[PathBuf]) -> Result<Vec<String>> {
    for file in files {
        let name = file.display();
        let found = file
            .metadata()
            .with_context(|| format!("cannot read {name}"))?;
        ensure!(
            !found.is_dir(),
            "{name} is a folder; name its files, or move it into the inbox"
        );
    }
    let folder = &context.folder;
    folder
        .create()
        .with_context(|| format!("cannot create {}", folder.root().display()))?;
    let mut paths = Vec::new();
    for file in files {
        let path = folder
            .copy_in(file)
            .with_context(|| format!("cannot copy {} into the inbox", file.display()))?;
        paths.push(Source::display(&path));
    }
    Ok(paths)
}

fn report(reply: Reply) -> Result<ExitCode> {
    let Reply::Read { files, trained } = reply else {
        bail!("the daemon gave an unexpected answer")
    };
    for file in &files {
        say!("{}", progress::summary(file));
    }
    if let Some(summary) = &trained {
        train::print(summary)?;
    }
    let any_failed = files.iter().any(|file| file.state == FileState::Failed);
    Ok(ExitCode::from(u8::from(any_failed)))
}

/// Once the named files are read and learnt from: their riskiest reviews, and what to type next.
async fn welcome(context: &Context, paths: Vec<String>) -> Result<()> {
    let reply = daemon::submit(context.command_setup(), Request::CatchUp).await?;
    bars::BARS.clear()?;
    if let Reply::Read {
        trained: Some(summary),
        ..
    } = &reply
    {
        train::print(summary)?;
    }
    say!("\nThe riskiest reviews:");
    print_listing(
        &mut context.store().await?,
        Listing::Riskiest(&paths, SHOWN),
        Format::Table,
    )
    .await?;

    say!("\nIn another terminal, try:");
    say!(
        "  sqlite3 -readonly {} \"SELECT id, verdict, risk, reason FROM results ORDER BY risk DESC LIMIT 10\"",
        context.folder.database().display()
    );
    say!(
        "Drop more files into {}. Ctrl-C stops the daemon.",
        context.folder.inbox().display()
    );
    Ok(())
}
