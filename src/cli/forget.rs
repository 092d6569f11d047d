//! `forget`: erase reviews for good.

use std::time::Duration;

use anyhow::{Result, bail};
use jiff::civil::Date;

use super::Context;
use super::output::say;
use crate::daemon::{Erasure, Forget, Reply, Request};
use crate::store::Filter;
use crate::text::one_line;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true).multiple(true), after_help = "Options given together must all hold.")]
pub struct Args {
    /// Reviews by this author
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

pub async fn run(
    context: &Context,
    Args {
        author,
        site,
        file,
        older_than,
        before,
        dry_run,
    }: Args,
) -> Result<()> {
    let today = jiff::tz::Offset::UTC
        .to_datetime(jiff::Timestamp::now())
        .date();
    let day = before.or(older_than.map(|age| today.saturating_sub(age)));
    let filter = Filter {
        author,
        site,
        older_than: day.map(|day| day.to_string()),
        ..Filter::default()
    };
    let Reply::Forgotten(Erasure {
        reviews,
        held_by,
        scrubbed,
    }) = context
        .submit(Request::Forget(Forget {
            filter,
            file,
            dry_run,
        }))
        .await?
    else {
        bail!("the daemon gave an unexpected answer");
    };
    say!(
        "{} {reviews} review{}",
        if dry_run { "would erase" } else { "erased" },
        if reviews == 1 { "" } else { "s" }
    );
    if !held_by.is_empty() {
        say!(
            "These input files still hold them, as do any backups. shillwatch never deletes input:"
        );
    }
    for path in held_by {
        say!(
            "  {}",
            one_line(&context.folder.root().join(path).to_string_lossy())
        );
    }
    if !scrubbed {
        bail!(
            "an open query keeps their old pages on disk. Close it; the daemon, or the next `run --once`, then overwrites them"
        );
    }
    Ok(())
}
