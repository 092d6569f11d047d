//! `label`: the analyst's own rulings, typed or filled into an exported sheet.

use std::path::Path;

use anyhow::{Context as _, Result, bail};

use super::output::{counted, say};
use super::{Context, input};
use crate::daemon::Request;
use crate::formats::{Entry, Plan, Role};
use crate::review::{Label, ReviewId};

#[derive(clap::Args)]
pub struct Args {
    /// Review ids followed by fake, genuine or clear; or one file from `export` with its label column filled in
    #[arg(required = true, value_name = "ID... RULING | FILE")]
    words: Vec<String>,
}

type Ruling = (ReviewId, Option<Label>);

fn ruling(id: &str, word: &str) -> Result<Ruling> {
    let id = id
        .parse()
        .ok()
        .map(ReviewId)
        .with_context(|| format!("\"{id}\" is not a review id"))?;
    match Label::from_word(word) {
        None if !word.eq_ignore_ascii_case("clear") => {
            bail!("\"{word}\" is not fake, genuine or clear; nothing was labelled")
        }
        label => Ok((id, label)),
    }
}

pub async fn run(context: &Context, Args { words }: Args) -> Result<()> {
    let rulings = match &words[..] {
        [file] if Path::new(file).exists() || file == "-" => {
            from_sheet(context, file.as_ref()).await?
        }
        [ids @ .., word] if !ids.is_empty() => ids
            .iter()
            .map(|id| ruling(id, word))
            .collect::<Result<_>>()?,
        [file] if file.contains(['.', '/']) => bail!("there is no file {file}"),
        _ => bail!("give ids and then fake, genuine or clear, or a file from `export`"),
    };
    let count = counted(rulings.len() as u64, "review");
    context.submit(Request::Label(rulings)).await?;
    say!("{count} updated");
    Ok(())
}

/// A row of a sheet whose `label` cell holds something.
struct FilledRow {
    record: u64,
    id: String,
    word: String,
}

/// The one reader does the work, with the label standing in for the text, so that rows without one
/// are skipped.
fn filled_rows(path: &Path) -> Result<Vec<FilledRow>> {
    let mut plan = Plan::default();
    let fields = &mut plan.options.fields;
    fields.extend(Role::ALL.iter().map(|role| (role, String::new())));
    fields.extend([(Role::Id, "id".into()), (Role::Text, "label".into())]);
    let keep = |rows: &mut Vec<FilledRow>, entry: Entry| {
        if let Ok(row) = entry.outcome {
            rows.push(FilledRow {
                record: entry.record,
                id: row.source_id.unwrap_or_default(),
                word: row.text.unwrap_or_default(),
            });
        }
    };
    let (rows, summary) = input::fold(path, plan, keep)
        .context("the sheet needs an `id` column, and a `label` column with something in it")?;
    if let Some(damage) = summary.damage {
        bail!("{damage}; nothing was labelled");
    }
    Ok(rows)
}

/// The rows whose label differs from the stored one, so that labels from folders do not turn into
/// rulings.
async fn from_sheet(context: &Context, path: &Path) -> Result<Vec<Ruling>> {
    let rows = filled_rows(path)?;
    let mut store = context.store().await?;
    let mut rulings = Vec::new();
    for row in rows {
        let (id, label) =
            ruling(&row.id, &row.word).with_context(|| format!("record {}", row.record))?;
        let stored = store.review(id).await?;
        if stored.is_none_or(|stored| stored.label.as_deref() != label.map(Label::as_str)) {
            rulings.push((id, label));
        }
    }
    Ok(rulings)
}
