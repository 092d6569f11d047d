//! `items`, `incidents` and `authors`: those views, the most concerning first.

use anyhow::Result;
use jiff::civil::Date;

use super::Context;
use super::filter::ItemChoice;
use super::output::{self, Columns, Format};
use crate::store::{Filter, Listing, Store};

/// About a screenful.
const TABLE_ROWS: u32 = 30;

#[derive(clap::Args)]
struct Layout {
    /// At most so many rows [default: 30 in a table, else all]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// A table has the main columns; csv and jsonl have them all
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(clap::Args)]
pub struct ItemsArgs {
    #[command(flatten)]
    item: ItemChoice,
    /// Only these levels of concern, separated by commas
    #[arg(long, value_delimiter = ',', value_parser = ["high", "some", "none"])]
    concern: Vec<String>,
    /// Also count the reviews that were seen only in the label folders
    #[arg(long)]
    include_teaching: bool,
    #[command(flatten)]
    layout: Layout,
}

#[derive(clap::Args)]
pub struct IncidentsArgs {
    #[command(flatten)]
    item: ItemChoice,
    /// Only this kind
    #[arg(long, value_delimiter = ',', value_parser = ["attack", "boost"])]
    kind: Vec<String>,
    /// Only incidents that lasted until this day or later, as 2024-01-31
    #[arg(long, value_name = "DAY")]
    since: Option<Date>,
    /// Only incidents that began by this day
    #[arg(long, value_name = "DAY")]
    until: Option<Date>,
    /// Also those whose reviews were seen only in the label folders
    #[arg(long)]
    include_teaching: bool,
    #[command(flatten)]
    layout: Layout,
}

#[derive(clap::Args)]
pub struct AuthorsArgs {
    /// Only the authors on this site
    #[arg(long)]
    site: Option<String>,
    /// Only authors with at least so many stored reviews
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_reviews: u32,
    #[command(flatten)]
    layout: Layout,
}

pub async fn items(context: &Context, args: ItemsArgs) -> Result<()> {
    let store = &mut context.store().await?;
    let listing = Listing::Items {
        filter: &Filter {
            items: args.item.resolve(store).await?,
            include_teaching: args.include_teaching,
            ..Filter::default()
        },
        concerns: &args.concern,
    };
    args.layout.print(store, &listing, "reason").await
}

pub async fn incidents(context: &Context, args: IncidentsArgs) -> Result<()> {
    let store = &mut context.store().await?;
    let listing = Listing::Incidents {
        filter: &Filter {
            items: args.item.resolve(store).await?,
            since: args.since,
            until: args.until,
            include_teaching: args.include_teaching,
            ..Filter::default()
        },
        kinds: &args.kind,
    };
    args.layout.print(store, &listing, "summary").await
}

pub async fn authors(context: &Context, args: AuthorsArgs) -> Result<()> {
    let store = &mut context.store().await?;
    let listing = Listing::Authors {
        site: args.site.as_deref(),
        min_reviews: args.min_reviews,
    };
    args.layout.print(store, &listing, "last_posted").await
}

impl Layout {
    /// A table ends with `last_column`.
    async fn print(
        &self,
        store: &mut Store,
        listing: &Listing<'_>,
        last_column: &str,
    ) -> Result<()> {
        let names = listing.columns();
        if self.format != Format::Table {
            let columns = Columns::new(self.format, names, &[]);
            return output::stream_listing(store, listing, self.limit, columns, std::io::stdout())
                .await;
        }
        let limit = self.limit.unwrap_or(TABLE_ROWS);
        let mut rows = store.rows(listing, Some(limit.saturating_add(1))).await?;
        let has_more = rows.len() > limit as usize;
        rows.truncate(limit as usize);
        let last = names.iter().position(|&name| name == last_column);
        output::print(
            self.format,
            last.map_or(names, |last| &names[..=last]),
            &rows,
        )?;
        if has_more && self.limit.is_none() {
            eprintln!("These are the first {limit}. For more, give --limit or --format csv.");
        }
        Ok(())
    }
}
