//! `explain`: the phrases and signals behind one verdict.

use std::io::IsTerminal;

use anyhow::{Context as _, Result};

use super::Context;
use super::output::{self, Format, say};
use crate::formats::clean_text;
use crate::model::{Explanation, Scorer};
use crate::review::{Provenance, ReviewId};
use crate::store::{Cell, StoredReview, StoredSignal, rounded};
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
    let scorer = context.models().await?.scorer;
    let Some(id) = args.id else {
        let explanation = of_text(&args.text.unwrap_or_default(), &scorer);
        return print(args.format, text_heading(&explanation), &explanation, &[]);
    };
    let review = context.store().await?.review(ReviewId(id)).await?;
    let review = review.with_context(|| format!("there is no review {id}"))?;
    print(
        args.format,
        review_heading(&review),
        &of_review(&review, &scorer),
        &review.signals,
    )
}

pub fn of_review(review: &StoredReview, scorer: &Scorer) -> Explanation {
    let text = review.text.as_deref().unwrap_or_default();
    scorer.explain_of_item(text, review.provenance, review.item.as_deref())
}

fn of_text(text: &str, scorer: &Scorer) -> Explanation {
    let cleaned = clean_text(text);
    let provenance = Provenance {
        cut_off: cleaned.cut_off,
        translated: cleaned.translated,
        ..Provenance::default()
    };
    scorer.explain(&cleaned.text, provenance)
}

fn print(
    format: Format,
    heading: Vec<String>,
    explanation: &Explanation,
    signals: &[StoredSignal],
) -> Result<()> {
    if format == Format::Table {
        for line in heading {
            say!("{}", one_line(&line));
        }
        say!("\n{}\n", highlighted(explanation));
    }
    let mut rows = Vec::new();
    for signal in signals {
        rows.push(evidence(&signal.signal, signal.weight, &signal.detail));
    }
    let pieces = explanation.pieces();
    let mut phrases: Vec<_> = pieces
        .filter_map(|(text, push)| Some((text, push?)))
        .collect();
    phrases.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    for (phrase, push) in phrases {
        rows.push(evidence("phrase", rounded(push), phrase));
    }
    Ok(output::print(
        format,
        &["evidence", "toward", "weight", "detail"],
        &rows,
    )?)
}

fn evidence(kind: &str, weight: f64, detail: &str) -> Vec<Cell> {
    vec![
        kind.into(),
        toward(weight).into(),
        Cell::Real(weight),
        detail.into(),
    ]
}

pub fn toward(weight: f64) -> &'static str {
    match weight {
        0.0 => "neither",
        ..0.0 => "genuine",
        _ => "fake",
    }
}

fn shown_score(score: Option<f64>) -> String {
    score.map_or("none".into(), |score| format!("{score:.3}"))
}

fn review_heading(review: &StoredReview) -> Vec<String> {
    let score = shown_score(review.text_score);
    let mut lines = vec![format!(
        "review {}: {}, risk {:.3}, text_score {score}",
        review.id, review.verdict, review.risk
    )];
    lines.extend(review.reason.clone());
    if review.provenance.before_chat_models {
        lines.push("It is older than chat models, so it is not tested as machine-written".into());
    }
    lines.extend(Some(review.byline()).filter(|byline| !byline.is_empty()));
    if let Some(label) = &review.label {
        lines.push(format!("labelled {label} by you"));
    }
    lines
}

fn text_heading(explanation: &Explanation) -> Vec<String> {
    let opinion = explanation.opinion;
    let score = shown_score(opinion.score.map(f64::from));
    let mut lines = vec![format!(
        "{}, text_score {score}",
        opinion.verdict().as_str()
    )];
    lines.extend(opinion.reason());
    lines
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
