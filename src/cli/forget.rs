//! `forget`: erase reviews for good.

use std::time::Duration;

use anyhow::{Result, bail};
use jiff::civil::Date;

use super::Context;
use super::output::{counted, say};
use crate::daemon::{Erasure, Reply, Request};
use crate::ledger::Selection;
use crate::store::Scrubbed;
use crate::text::one_line;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true).multiple(true), after_help = "Options given together must all hold.")]
pub struct Args {
    /// Reviews by this author: the name, in any letter case, or the site's id
    #[arg(long, group = "which")]
    author: Option<String>,
    /// Only on this site
    #[arg(long, requires = "author")]
    site: Option<String>,
    /// Reviews seen in this file: its path under the inbox, as the `files` view shows it
    #[arg(long, group = "which", value_name = "PATH")]
    file: Option<String>,
    /// Reviews posted longer ago than this, as 90days or 2years; those with no date count from their arrival
    #[arg(long, group = "which", value_name = "AGE", value_parser = humantime_serde::re::humantime::parse_duration)]
    older_than: Option<Duration>,
    /// The same, as a day such as 2024-01-31
    #[arg(
        long,
        group = "which",
        value_name = "DAY",
        conflicts_with = "older_than"
    )]
    before: Option<Date>,
    /// Say what would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let today = jiff::tz::Offset::UTC
        .to_datetime(jiff::Timestamp::now())
        .date();
    let day = args
        .before
        .or(args.older_than.map(|age| today.saturating_sub(age)));
    let selection = Selection {
        author: args.author,
        site: args.site,
        file: args.file,
        before: day.map(|day| day.to_string()),
    };
    let dry_run = args.dry_run;
    let Reply::Forgotten(erasure) = context
        .submit(Request::Forget { selection, dry_run })
        .await?
    else {
        bail!("the daemon gave an unexpected answer");
    };
    report(
        context,
        erasure,
        if dry_run { "would erase" } else { "erased" },
    )
}

/// Fails if the text is still on the disk.
fn report(context: &Context, erasure: Erasure, verb: &str) -> Result<()> {
    say!("{verb} {}", counted(erasure.reviews, "review"));
    if !erasure.held_by.is_empty() {
        say!(
            "These input files still hold them, as do any backups. shillwatch never deletes input:"
        );
    }
    for path in erasure.held_by {
        say!(
            "  {}",
            one_line(&context.folder.root().join(path).to_string_lossy())
        );
    }
    let obstacle = match erasure.scrubbed {
        Scrubbed::Wholly => return Ok(()),
        Scrubbed::HeldByReader => "an open query keeps the old pages on disk. Close it".into(),
        Scrubbed::ShortOfSpace(bytes) => format!(
            "the old pages are still on disk. Free {} MB",
            bytes.div_ceil(1 << 20)
        ),
    };
    bail!("{obstacle}; the daemon, or the next `forget` or `run --once`, then overwrites them")
}
