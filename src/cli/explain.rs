//! `explain`: the phrases and signals behind one verdict.

use std::io::IsTerminal;

use anyhow::{Context as _, Result};

use super::Context;
use super::output::{self, Format, say};
use crate::formats::clean_text;
use crate::model::Explanation;
use crate::review::{Provenance, ReviewId};
use crate::store::{Cell, StoredReview};
use crate::text::{one_line, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The review's id in `results`
    #[arg(required_unless_present = "text", conflicts_with = "text")]
    id: Option<u32>,
    /// Explain this text instead of a stored review
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// With csv or jsonl, only the list of evidence is printed
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let scorer = context.models(None).await?.scorer;
    let stored = match args.id {
        Some(id) => Some(
            context
                .store()
                .await?
                .review(ReviewId(id))
                .await?
                .with_context(|| format!("there is no review {id}"))?,
        ),
        None => None,
    };
    let explanation = match &stored {
        Some(review) => scorer.explain_of_item(
            review.text.as_deref().unwrap_or_default(),
            review.provenance,
            review.item.as_deref(),
        ),
        None => {
            let cleaned = clean_text(&args.text.unwrap_or_default());
            scorer.explain(
                &cleaned.text,
                Provenance {
                    cut_off: cleaned.cut_off,
                    translated: cleaned.translated,
                    ..Provenance::default()
                },
            )
        }
    };
    if args.format == Format::Table {
        heading(stored.as_ref(), &explanation)?;
        say!("\n{}\n", highlighted(&explanation));
    }
    let mut phrases: Vec<_> = explanation
        .pieces()
        .filter_map(|(text, push)| Some((text, push?)))
        .collect();
    phrases.sort_by(|a, b| b.1.total_cmp(&a.1));
    let row = |kind: &str, weight: Cell, fake: bool, detail: &str| {
        vec![
            kind.into(),
            (if fake { "fake" } else { "genuine" }).into(),
            weight,
            detail.into(),
        ]
    };
    let signals = stored.iter().flat_map(|review| &review.signals).map(|it| {
        row(
            &it.signal,
            Cell::Real(it.weight),
            it.weight > 0.0,
            &it.detail,
        )
    });
    let rows: Vec<_> = signals
        .chain(
            phrases
                .into_iter()
                .map(|(text, push)| row("phrase", push.into(), push > 0.0, text)),
        )
        .collect();
    Ok(output::print(
        args.format,
        &["evidence", "toward", "weight", "detail"],
        &rows,
    )?)
}

fn heading(stored: Option<&StoredReview>, explanation: &Explanation) -> Result<()> {
    let score = |score: Option<f64>| score.map_or("none".into(), |score| format!("{score:.3}"));
    let opinion = explanation.opinion;
    let lines = match stored {
        Some(review) => vec![
            Some(format!(
                "review {}: {}, risk {:.3}, text_score {}",
                review.id,
                review.verdict,
                review.risk,
                score(review.text_score)
            )),
            review.reason.clone(),
            (review.provenance.before_chat_models).then(|| {
                "It is older than chat models, so it is not tested as machine-written".into()
            }),
            Some(review.byline()).filter(|byline| !byline.is_empty()),
            review
                .label
                .as_ref()
                .map(|label| format!("labelled {label} by you")),
        ],
        None => vec![
            Some(format!(
                "{}, text_score {}",
                opinion.verdict().as_str(),
                score(opinion.score.map(f64::from))
            )),
            opinion.reason(),
        ],
    };
    for line in lines.into_iter().flatten() {
        say!("{}", one_line(&line));
    }
    Ok(())
}

/// Phrases that point to fake are red or in `[+ +]`; those that point to genuine are green or in `[- -]`.
pub fn highlighted(explanation: &Explanation) -> String {
    let colour = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let piece = |(text, push): (&str, Option<f32>)| {
        let (before, after) = match (push.map(|push| push > 0.0), colour) {
            (None, _) => ("", ""),
            (Some(true), true) => ("\x1b[1;31m", "\x1b[0m"),
            (Some(false), true) => ("\x1b[32m", "\x1b[0m"),
            (Some(true), false) => ("[+", "+]"),
            (Some(false), false) => ("[-", "-]"),
        };
        format!("{before}{}{after}", printable(text))
    };
    explanation.pieces().map(piece).collect()
}
