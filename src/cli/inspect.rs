//! `inspect`: how a file would be read.

use std::path::PathBuf;

use anyhow::Result;

use super::output::{self, Format, say};
use super::{Context, input};
use crate::formats::{Description, Entry};
use crate::review::Review;
use crate::store::Cell;
use crate::text::{one_line, shortened};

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
    first: Vec<(u64, Review)>,
    skipped: u64,
    causes: Vec<(u64, String)>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let note = |seen: &mut Seen,
                Entry {
                    record, outcome, ..
                }| match outcome {
        Ok(review) => {
            seen.reviews += 1;
            seen.first
                .extend((seen.first.len() < args.limit).then_some((record, review)));
        }
        Err(cause) => {
            seen.skipped += 1;
            seen.causes
                .extend((seen.causes.len() < args.limit).then_some((record, cause)));
        }
    };
    let (seen, summary) = input::fold(&args.file, input::plan(context, &args.file), note)?;
    let remarks = summary
        .damage
        .iter()
        .chain(&summary.notes)
        .map(|remark| one_line(remark));
    if args.format == Format::Table {
        summary.tables.iter().try_for_each(describe)?;
        say!("{} reviews, {} records skipped", seen.reviews, seen.skipped);
        for line in seen
            .causes
            .iter()
            .map(|(record, cause)| format!("record {record}: {cause}"))
            .chain(remarks)
        {
            say!("  {}", one_line(&line));
        }
        say!("");
    } else {
        remarks.for_each(|remark| eprintln!("shillwatch: {remark}"));
    }
    let row = |(record, review): (u64, Review)| -> Vec<Cell> {
        let brief = |text: Option<String>, limit| {
            text.map(|text| {
                if args.format == Format::Table {
                    shortened(&text, limit).into()
                } else {
                    text
                }
            })
        };
        let (posted, rating) = (
            review.posted.map(|posted| posted.to_string()),
            review.rating.map_or(Cell::Null, Cell::Real),
        );
        let label = review.label.map(|label| label.as_str());
        let [item, author, title] =
            [review.item, review.author, review.title].map(|name| brief(name, 24).into());
        vec![
            record.into(),
            item,
            author,
            posted.into(),
            rating,
            label.into(),
            title,
            brief(review.text, 60).into(),
        ]
    };
    let names = &[
        "record", "item", "author", "posted", "rating", "label", "title", "text",
    ];
    Ok(output::print(
        args.format,
        names,
        &seen.first.into_iter().map(row).collect::<Vec<_>>(),
    )?)
}

fn describe(table: &Description) -> Result<()> {
    say!("{}", one_line(&table.format));
    for (role, choice) in &table.choices {
        say!(
            "  {:<15} {:<32} {}",
            role.key(),
            one_line(&choice.fields.join(", or ")),
            choice.why
        );
    }
    if let Some(scale) = table
        .rating_scale
        .filter(|_| table.choices.contains_key(&crate::formats::Role::Rating))
    {
        say!("  ratings are out of {scale}, unless a value states its own scale");
    }
    if let Some(order) = table.date_order {
        say!("  dates are {}", order.words());
    }
    Ok(())
}
