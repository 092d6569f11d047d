//! `inspect`: how a file would be read.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::output::{self, Format, say};
use super::{Context, input};
use crate::formats::{Description, Entry, Role, Summary};
use crate::review::Review;
use crate::store::Cell;
use crate::text::{one_line, shortened};

const COLUMNS: &[&str] = &[
    "record", "item", "author", "posted", "rating", "label", "title", "text",
];
/// These follow in CSV and JSON, where width is no matter.
const FURTHER_COLUMNS: &[&str] = &[
    "site",
    "source_id",
    "item_id",
    "author_id",
    "url",
    "recommends",
    "verified",
    "author_reviews",
];
/// In a table, names and texts are cut to so many characters.
const NAME_WIDTH: usize = 24;
const TEXT_WIDTH: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// A review file; `-` is standard input
    file: PathBuf,
    /// How many reviews to show
    #[arg(long, default_value_t = 5)]
    limit: usize,
    /// With csv or jsonl, only the reviews are printed
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Default)]
struct Seen {
    reviews: u64,
    skipped: u64,
    /// The first reviews, and why the first of the other records were skipped.
    rows: Vec<Vec<Cell>>,
    causes: Vec<String>,
}

impl Seen {
    fn add(&mut self, entry: Entry, args: &Args) {
        match entry.outcome {
            Ok(review) => {
                self.reviews += 1;
                if self.rows.len() < args.limit {
                    self.rows.push(row(entry.record, review, args.format));
                }
            }
            Err(cause) => {
                self.skipped += 1;
                if self.causes.len() < args.limit {
                    self.causes
                        .push(format!("record {}: {cause}", entry.record));
                }
            }
        }
    }
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let plan = input::plan(context, &args.file);
    let (seen, summary) = input::fold(&args.file, plan, |seen: &mut Seen, entry| {
        seen.add(entry, &args)
    })?;
    let remarks = summary.damage.iter().chain(&summary.notes);
    if args.format == Format::Table {
        summary.tables.iter().try_for_each(describe)?;
        say!("{} reviews, {} records skipped", seen.reviews, seen.skipped);
        for line in seen.causes.iter().chain(remarks) {
            say!("  {}", one_line(line));
        }
        suggest_settings(&input::name_for_rules(context, &args.file), &summary)?;
        say!("");
    } else {
        remarks.for_each(|remark| eprintln!("shillwatch: {}", one_line(remark)));
    }
    let mut columns = COLUMNS.to_vec();
    if args.format != Format::Table {
        columns.extend(FURTHER_COLUMNS);
    }
    Ok(output::print(args.format, &columns, &seen.rows)?)
}

fn row(record: u64, review: Review, format: Format) -> Vec<Cell> {
    let brief = |text: Option<String>, width| match text {
        Some(text) if format == Format::Table => Some(shortened(&text, width).into_owned()),
        whole => whole,
    };
    let mut cells = vec![
        record.into(),
        brief(review.item, NAME_WIDTH).into(),
        brief(review.author, NAME_WIDTH).into(),
        review.posted.map(|posted| posted.to_string()).into(),
        review.rating.map_or(Cell::Null, Cell::Real),
        review.label.map(|label| label.as_str()).into(),
        brief(review.title, NAME_WIDTH).into(),
        brief(review.text, TEXT_WIDTH).into(),
    ];
    if format != Format::Table {
        cells.extend([
            review.site.into(),
            review.source_id.into(),
            review.item_id.into(),
            review.author_id.into(),
            review.url.into(),
            review.recommends.map(u64::from).into(),
            review.verified.map(u64::from).into(),
            review.author_reviews.map(u64::from).into(),
        ]);
    }
    cells
}

fn describe(table: &Description) -> Result<()> {
    say!("{}", one_line(&table.format));
    for (role, fields) in &table.roles {
        let mut parts = vec![fields.alternatives.join(", or ")];
        parts.extend(fields.additions.iter().cloned());
        parts.retain(|part| !part.is_empty());
        say!(
            "  {role:<15} {:<32} {}",
            one_line(&parts.join(" + ")),
            fields.basis
        );
    }
    if let Some(scale) = table
        .rating_scale
        .filter(|_| table.roles.contains_key(&Role::Rating))
    {
        say!("  ratings are out of {scale}, unless a record states its own scale");
    }
    for (site, scale) in &table.site_scales {
        say!("  ratings on {} are out of {scale}", one_line(site));
    }
    if let Some(order) = table.date_order {
        say!("  dates are {order}");
    }
    Ok(())
}

fn suggest_settings(name: &Path, summary: &Summary) -> Result<()> {
    if summary.settings.is_empty() {
        return Ok(());
    }
    // A JSON string is a TOML string.
    let pattern = serde_json::Value::from(globset::escape(&name.to_string_lossy()));
    say!("\nTo settle this, check these values and add them to the settings:\n\n[[files]]");
    say!("path = {}", one_line(&pattern.to_string()));
    for line in &summary.settings {
        say!("{}", one_line(line));
    }
    Ok(())
}
