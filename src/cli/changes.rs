//! `changes`: the `events` view, oldest first, and then as it grows.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use jiff::civil::Date;

use super::Context;
use super::filter::ItemChoice;
use super::output::{Columns, Format};
use crate::store::{Filter, Listing};

const POLL_EVERY: Duration = Duration::from_millis(250);
/// So many ids are read at a time, and the read ends before they are printed. A slow reader of the
/// output would otherwise keep the database's log from shrinking.
const PAGE: i64 = 5000;
/// Later rows cannot be measured, so a table's columns have fixed widths.
const WIDTHS: [usize; 6] = [6, 20, 11, 9, 7, 24];
const KINDS: [&str; 7] = [
    "flagged",
    "cleared",
    "edited",
    "removed",
    "incident",
    "file_failed",
    "model",
];

#[derive(clap::Args)]
pub struct Args {
    /// Only changes after the one with this id
    #[arg(long, value_name = "ID", default_value_t = 0)]
    after: u32,
    /// Only changes noticed on or after this day (UTC), as 2024-01-31
    #[arg(long, value_name = "DAY")]
    since: Option<Date>,
    /// Only these kinds, separated by commas
    #[arg(long, value_delimiter = ',', value_parser = KINDS)]
    kind: Vec<String>,
    #[command(flatten)]
    item: ItemChoice,
    /// Keep running, and print each change as it happens
    #[arg(long, short)]
    follow: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let store = &mut context.store().await?;
    let filter = Filter {
        items: args.item.resolve(store).await?,
        since: args.since,
        ..Filter::default()
    };
    let between = |after, up_to| Listing::Events {
        filter: &filter,
        kinds: &args.kind,
        after,
        up_to,
    };
    let columns = Columns::new(args.format, between(0, 0).columns(), &WIDTHS).for_stdout();
    // Standard output is flushed at the end of each line.
    let mut out = std::io::stdout();
    columns.header(&mut out)?;
    let mut seen = i64::from(args.after);
    loop {
        let last = store.last_event().await?;
        while seen < last {
            let up_to = last.min(seen + PAGE);
            let mut lines = Vec::new();
            for row in store.rows(&between(seen, up_to), None).await? {
                columns.row(&row, &mut lines)?;
            }
            out.write_all(&lines)?;
            seen = up_to;
        }
        if !args.follow {
            return Ok(());
        }
        tokio::time::sleep(POLL_EVERY).await;
    }
}
