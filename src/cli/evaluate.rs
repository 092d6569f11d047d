//! `evaluate`: quality against true labels.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::output::{self, Format, say};
use super::{Context, input, progress};
use crate::formats::{Entry, Labelling, Plan};
use crate::learn::metrics::{Metrics, Outcome};
use crate::learn::{USUAL_FAKE_SHARE, cross_validate};
use crate::model::{Acquaintance, Scorer};
use crate::retrain::Sample;
use crate::store::Cell;
use crate::text::{Analyzer, one_line, shortened};

const MISTAKES_SHOWN: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Files with a label column, or in a folder named fake or genuine. With none, the whole recipe is cross-validated
    files: Vec<PathBuf>,
    /// A file from `models export` [default: the active model]
    #[arg(long, value_name = "FILE", requires = "files")]
    model: Option<PathBuf>,
    /// Folds of the cross-validation
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u8).range(2..=50))]
    folds: u8,
    /// With csv or jsonl, only the figures are printed
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

struct Tested {
    place: String,
    beginning: String,
    outcome: Outcome,
    acquaintance: Acquaintance,
    /// Some detector trained on it, if not the one that gives `text_score`.
    familiar: bool,
}

impl Tested {
    fn new(place: String, text: &str, outcome: Outcome) -> Self {
        Self {
            place: one_line(&place),
            beginning: one_line(&shortened(text, 100)),
            outcome,
            acquaintance: Acquaintance::Unseen,
            familiar: false,
        }
    }
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    let mut tested = Vec::new();
    if args.files.is_empty() {
        tested = stored_labels(context, args.folds.into()).await?;
    } else {
        let scorer = context.models(args.model.as_deref()).await?.scorer;
        anyhow::ensure!(
            scorer.model().is_some(),
            "there is no model: train one on your labels, or give --model"
        );
        for file in &args.files {
            tested.extend(labelled_file(context, file, &scorer)?);
        }
        leave_out_training_reviews(&mut tested)?;
    }
    let outcomes: Vec<Outcome> = tested.iter().map(|tested| tested.outcome).collect();
    let metrics =
        Metrics::of(&outcomes).context("evaluation needs both fake and genuine reviews")?;
    print(&metrics, &mut tested, args.format)
}

/// A model's score for a review that it trained on says nothing of its quality.
fn leave_out_training_reviews(tested: &mut Vec<Tested>) -> Result<()> {
    let all = tested.len();
    tested.retain(|it| it.acquaintance != Acquaintance::TrainedOn);
    let trained_on = all - tested.len();
    if trained_on > 0 {
        let has = |fake| tested.iter().any(|it| it.outcome.fake == fake);
        anyhow::ensure!(
            has(true) && has(false),
            "the model trained on {trained_on} of these {all} reviews, and too few are left to measure it; give it others"
        );
        eprintln!(
            "shillwatch: the model trained on {trained_on} of these {all} reviews, so they are left out"
        );
    }
    if tested
        .iter()
        .any(|it| it.acquaintance == Acquaintance::Unknown)
    {
        eprintln!(
            "shillwatch: this model keeps no record of the reviews it trained on, and these figures mean nothing for any among them"
        );
    }
    let familiar = tested.iter().filter(|it| it.familiar).count();
    if familiar > 0 {
        eprintln!(
            "shillwatch: the built-in model trained on {familiar} of these reviews, which flatters `caught` and `accused`"
        );
    }
    Ok(())
}

fn labelled_file(context: &Context, path: &Path, scorer: &Scorer) -> Result<Vec<Tested>> {
    let plan = input::plan(context, path);
    let folder = Labelling::of(
        &path
            .iter()
            .rev()
            .take(2)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .collect::<PathBuf>(),
    );
    let labelling = [plan.labelling, folder]
        .into_iter()
        .find(|&found| found != Labelling::None)
        .unwrap_or(Labelling::PerRecord);
    let mut analyzer = Analyzer::default();
    let test = |tested: &mut Vec<Tested>,
                Entry {
                    record, outcome, ..
                }| {
        if let Ok(review) = outcome
            && let (Some(label), Some(text)) = (review.label, review.text)
        {
            analyzer.read(&text);
            let opinion = scorer.opinion(&mut analyzer, review.provenance);
            let outcome = Outcome::of(&opinion.of_item(review.item.as_deref()), label);
            tested.push(Tested {
                acquaintance: scorer.acquaintance(&analyzer),
                familiar: scorer.any_trained_on(&analyzer),
                ..Tested::new(
                    format!("{} record {record}", path.display()),
                    &text,
                    outcome,
                )
            });
        }
    };
    Ok(input::fold(path, Plan { labelling, ..plan }, test)?.0)
}

async fn stored_labels(context: &Context, folds: usize) -> Result<Vec<Tested>> {
    let mut store = context.store().await?;
    store.snapshot().await?;
    let sample = Sample::draw(&mut store, context.settings.retrain.max_reviews).await?;
    let (documents, bar) = (
        sample.documents(&mut store).await?,
        progress::spinner("Cross-validating"),
    );
    drop(store);
    let done = || progress::advance(&bar, bar.position() + 1, Some(folds as u64));
    let outcomes = cross_validate(
        &documents,
        &context.settings.learning(),
        context.settings.verdict,
        folds,
        done,
    )?;
    let tested = |(at, outcome): (usize, Outcome)| {
        Tested::new(
            format!("review {}", sample.chosen[at].review),
            &documents[at].text,
            outcome,
        )
    };
    Ok(outcomes.into_iter().map(tested).collect())
}

fn print(metrics: &Metrics, tested: &mut [Tested], format: Format) -> Result<()> {
    let [[cleared, wronged], [missed, found]] = metrics.confusion.map(|row| row.map(u64::from));
    let figures: [(&str, Cell, &str); 13] = [
        (
            "accuracy",
            metrics.accuracy.into(),
            "at a text_score of 0.5, like the next three",
        ),
        ("precision", metrics.precision.into(), ""),
        ("recall", metrics.recall.into(), ""),
        ("f1", metrics.f1.into(), ""),
        (
            "roc_auc",
            metrics.auc.into(),
            "an unscored review counts as 0.5",
        ),
        (
            "calibration_error",
            metrics.calibration_error.into(),
            "the mean gap between text_score and the truth",
        ),
        ("true_positives", found.into(), "fake, scored fake"),
        ("false_negatives", missed.into(), "fake, scored genuine"),
        ("false_positives", wronged.into(), "genuine, scored fake"),
        ("true_negatives", cleared.into(), "genuine, scored genuine"),
        (
            "caught",
            metrics.caught.into(),
            "the share of fakes called likely_fake",
        ),
        (
            "accused",
            metrics.accused.into(),
            "the share of genuine reviews called likely_fake",
        ),
        (
            "flags_right",
            metrics.flags_right(USUAL_FAKE_SHARE).into(),
            "the share of those flags that would be right if 5% of reviews were fake",
        ),
    ];
    output::print(
        format,
        &["metric", "value", "meaning"],
        &figures.map(|(name, value, meaning)| vec![name.into(), value, meaning.into()]),
    )?;
    if format == Format::Table {
        tested.sort_by(|a, b| {
            (b.outcome.score - 0.5)
                .abs()
                .total_cmp(&(a.outcome.score - 0.5).abs())
        });
        for (fake, heading) in [
            (false, "genuine reviews scored most fake"),
            (true, "fakes scored most genuine"),
        ] {
            say!("\nWorst mistakes: {heading}");
            let wrong = tested.iter().filter(|tested| {
                tested.outcome.fake == fake && (tested.outcome.score > 0.5) != fake
            });
            for Tested {
                place,
                beginning,
                outcome,
                ..
            } in wrong.take(MISTAKES_SHOWN)
            {
                say!("  {:.3}  {place}: {beginning}", outcome.score);
            }
        }
    }
    Ok(())
}
