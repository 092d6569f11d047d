//! `evaluate`: quality against true labels.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::output::{self, Format, remark, say};
use super::{Context, bars, input};
use crate::formats::{Entry, Labelling, Plan};
use crate::learn::metrics::{Metrics, Outcome};
use crate::learn::{USUAL_FAKE_SHARE, cross_validate};
use crate::model::{Acquaintance, Scorer};
use crate::retrain::Sample;
use crate::store::Cell;
use crate::text::{Analyzer, one_line, shortened};

const MISTAKES_SHOWN: usize = 5;
/// Of each mistake's text.
const CHARS_SHOWN: usize = 100;
/// The `text_score` above which the figures count a review as scored fake.
const EVEN_ODDS: f32 = 0.5;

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
            beginning: one_line(&shortened(text, CHARS_SHOWN)),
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
        let scorer = context.models_or_file(args.model.as_deref()).await?.scorer;
        for file in &args.files {
            tested.extend(labelled_file(context, file, &scorer)?);
        }
        leave_out_training_reviews(&mut tested)?;
    }
    let outcomes: Vec<Outcome> = tested.iter().map(|tested| tested.outcome).collect();
    let metrics =
        Metrics::of(&outcomes).context("evaluation needs both fake and genuine reviews")?;
    output::print(
        args.format,
        &["metric", "value", "meaning"],
        &figures(&metrics),
    )?;
    if args.format == Format::Table {
        print_mistakes(tested)?;
    }
    Ok(())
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
        remark(&format!(
            "the model trained on {trained_on} of these {all} reviews, so they are left out"
        ));
    }
    if tested
        .iter()
        .any(|it| it.acquaintance == Acquaintance::Unknown)
    {
        remark(
            "this model keeps no record of the reviews it trained on, and these figures mean nothing for any among them",
        );
    }
    let familiar = tested.iter().filter(|it| it.familiar).count();
    if familiar > 0 {
        remark(&format!(
            "the built-in model trained on {familiar} of these reviews, which flatters `caught` and `accused`"
        ));
    }
    Ok(())
}

/// A file outside the inbox is labelled by the folder that it lies in, else by a column.
fn labelling(plan: &Plan, path: &Path) -> Labelling {
    let above_folder = path.ancestors().nth(2).unwrap_or(Path::new(""));
    let by_folder = Labelling::of(path.strip_prefix(above_folder).unwrap_or(path));
    match (plan.labelling, by_folder) {
        (Labelling::None, Labelling::None) => Labelling::PerRecord,
        (Labelling::None, found) | (found, _) => found,
    }
}

fn labelled_file(context: &Context, path: &Path, scorer: &Scorer) -> Result<Vec<Tested>> {
    let mut plan = input::plan(context, path);
    plan.labelling = labelling(&plan, path);
    let mut analyzer = Analyzer::default();
    let (tested, _) = input::fold(path, plan, |tested: &mut Vec<Tested>, entry: Entry| {
        if let Ok(review) = entry.outcome
            && let (Some(label), Some(text)) = (review.label, review.text)
        {
            analyzer.read(&text);
            let opinion = scorer.opinion(&mut analyzer, review.provenance);
            let outcome = Outcome::of(&opinion.of_item(review.item.as_deref()), label);
            let place = format!("{} record {}", path.display(), entry.record);
            tested.push(Tested {
                acquaintance: scorer.acquaintance(&analyzer),
                familiar: scorer.any_trained_on(&analyzer),
                ..Tested::new(place, &text, outcome)
            });
        }
    })?;
    Ok(tested)
}

async fn stored_labels(context: &Context, folds: usize) -> Result<Vec<Tested>> {
    let mut store = context.store().await?;
    store.snapshot().await?;
    let sample = Sample::draw(&mut store, context.settings.retrain.max_reviews).await?;
    let documents = sample.documents(&mut store).await?;
    let bar = bars::spinner("Cross-validating");
    drop(store);
    let done = || bars::advance(&bar, bar.position() + 1, Some(folds as u64));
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

#[rustfmt::skip]
fn figures(metrics: &Metrics) -> Vec<Vec<Cell>> {
    let [[cleared, wronged], [missed, found]] = metrics.confusion;
    let share = |name: &str, value: f32, meaning: &str| vec![name.into(), value.into(), meaning.into()];
    let count = |name: &str, value: u32, meaning: &str| vec![name.into(), u64::from(value).into(), meaning.into()];
    let flags_right = metrics.flags_right(USUAL_FAKE_SHARE);
    vec![
        share("accuracy", metrics.accuracy, "at a text_score of 0.5, like the next three"),
        share("precision", metrics.precision, ""),
        share("recall", metrics.recall, ""),
        share("f1", metrics.f1, ""),
        share("roc_auc", metrics.auc, "an unscored review counts as 0.5"),
        share("calibration_error", metrics.calibration_error, "the mean gap between text_score and the truth"),
        count("true_positives", found, "fake, scored fake"),
        count("false_negatives", missed, "fake, scored genuine"),
        count("false_positives", wronged, "genuine, scored fake"),
        count("true_negatives", cleared, "genuine, scored genuine"),
        share("caught", metrics.caught, "the share of fakes called likely_fake"),
        share("accused", metrics.accused, "the share of genuine reviews called likely_fake"),
        vec!["flags_right".into(), flags_right.into(), "the share of those flags that would be right if 5% of reviews were fake".into()],
    ]
}

/// The most confident first.
fn print_mistakes(mut tested: Vec<Tested>) -> Result<()> {
    let confidence = |it: &Tested| (it.outcome.score - EVEN_ODDS).abs();
    tested.retain(|it| (it.outcome.score > EVEN_ODDS) != it.outcome.fake);
    tested.sort_by(|a, b| confidence(b).total_cmp(&confidence(a)));
    for (fake, heading) in [
        (false, "genuine reviews scored most fake"),
        (true, "fakes scored most genuine"),
    ] {
        say!("\nWorst mistakes: {heading}");
        let mistakes = tested.iter().filter(|it| it.outcome.fake == fake);
        for it in mistakes.take(MISTAKES_SHOWN) {
            say!("  {:.3}  {}: {}", it.outcome.score, it.place, it.beginning);
        }
    }
    Ok(())
}
