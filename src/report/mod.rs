//! The analyst's report: one HTML file with no scripts and no links to anything else.
//!
//! Every list has a fixed length and every text a fixed size, so the file stays small however many reviews there are.
//! The template escapes everything; only the charts, which hold numbers and our own words, go in as they are.

mod charts;

use askama::Template;

use crate::learn::Card;
use crate::model::{Model, ModelKind, Scorer, Term};
use crate::retrain::Edition;
use crate::settings::Settings;
use crate::store::{Campaign, Filter, ItemRow, Result, Store, StoredReview, Totals};
use crate::text::{printable, shortened};

const ITEMS: usize = 25;
const RISKIEST: usize = 20;
const CAMPAIGNS: usize = 8;
const COPIES: usize = 3;
const TERMS: usize = 15;
const TEXT_CHARS: usize = 1500;

#[derive(Template)]
#[template(path = "report.html")]
pub struct Report {
    item: Option<String>,
    written: String,
    totals: Totals,
    /// The flags that the detector raised, and how many of them the false alarm rate would explain.
    flags: i64,
    expected_wrong: i64,
    rate: f32,
    items: Vec<ItemRow>,
    timeline: Option<String>,
    undated: i64,
    riskiest: Vec<Shown>,
    campaigns: Vec<(Campaign, Vec<Shown>)>,
    campaign_count: usize,
    model: Option<ModelSection>,
}

/// A review, with its text in pieces that each carry a CSS class or none.
struct Shown {
    review: StoredReview,
    pieces: Vec<(String, &'static str)>,
    /// What the model says of its words.
    wording: Option<String>,
}

struct ModelSection {
    id: u32,
    origin: &'static str,
    card: Card,
    roc: Option<String>,
    histogram: String,
    fake_terms: Vec<Term>,
    genuine_terms: Vec<Term>,
}

impl Report {
    /// `None` if there is no such item.
    pub async fn gather(
        store: &mut Store,
        settings: &Settings,
        item: Option<String>,
    ) -> Result<Option<Self>> {
        store.snapshot().await?;
        let edition = Edition::load(Some(store), settings).await?;
        let mut filter = Filter::default();
        if let Some(name) = &item {
            filter.items = Some(store.items_called(name).await?);
        }
        let months = store.months(&filter).await?;
        if months.is_empty() && item.is_some() {
            return Ok(None);
        }
        let totals: Totals = months.iter().map(|month| month.totals).sum();
        let (campaigns, campaign_count) = store.campaigns(&filter, CAMPAIGNS, COPIES).await?;
        let (flags, rate) = (
            totals.likely_fake - totals.labelled_fake,
            settings.verdict.false_alarm_rate,
        );
        let judged = (totals.reviews - totals.unscored - totals.labelled - flags).max(0);
        Ok(Some(Self {
            item,
            written: jiff::Timestamp::now()
                .strftime("%-d %B %Y, %H:%M UTC")
                .to_string(),
            flags,
            expected_wrong: ((judged as f32 * rate / (1.0 - rate)).ceil() as i64).min(flags),
            rate,
            totals,
            items: store.items_by_concern(&filter, ITEMS).await?,
            timeline: charts::timeline(&months),
            undated: months
                .iter()
                .filter(|month| month.month.is_none())
                .map(|month| month.totals.reviews)
                .sum(),
            riskiest: store
                .riskiest(&filter, RISKIEST)
                .await?
                .into_iter()
                .map(|review| Shown::with_phrases(review, &edition.scorer))
                .collect(),
            campaigns: campaigns.into_iter().map(side_by_side).collect(),
            campaign_count,
            model: edition
                .model
                .zip(edition.scorer.model())
                .map(|(id, model)| ModelSection::new(id, model, rate)),
        }))
    }

    pub fn html(&self) -> String {
        printable(
            &self
                .render()
                .expect("the template only formats plain values"),
        )
        .into_owned()
    }

    fn number(&self, count: impl std::borrow::Borrow<i64>) -> String {
        indicatif::HumanCount(*count.borrow() as u64).to_string()
    }

    fn percent(
        &self,
        part: impl std::borrow::Borrow<i64>,
        whole: impl std::borrow::Borrow<i64>,
    ) -> String {
        format!(
            "{:.1}%",
            100.0 * *part.borrow() as f64 / (*whole.borrow()).max(1) as f64
        )
    }

    fn stars(&self, rating: &Option<f64>) -> String {
        rating.map_or("–".into(), |rating| format!("{rating:.2}"))
    }

    fn brief(&self, name: &str) -> String {
        shortened(name, 120).into_owned()
    }
}

fn text_of(review: &StoredReview) -> String {
    shortened(review.text.as_deref().unwrap_or_default(), TEXT_CHARS).into_owned()
}

impl Shown {
    fn with_phrases(review: StoredReview, scorer: &Scorer) -> Self {
        let explanation = scorer.explain(&text_of(&review), review.provenance);
        let class = |push: f32| if push > 0.0 { "fake" } else { "genuine" };
        Self {
            pieces: explanation
                .pieces()
                .map(|(text, push)| (text.into(), push.map_or("", class)))
                .collect(),
            wording: explanation.opinion.reason(),
            review,
        }
    }
}

/// Marks the words of each copy that the one beside it lacks.
fn side_by_side(campaign: Campaign) -> (Campaign, Vec<Shown>) {
    let texts: Vec<String> = campaign.copies.iter().map(text_of).collect();
    let shown = campaign.copies.iter().enumerate().map(|(at, review)| {
        let other: Vec<&str> = texts
            .get(usize::from(at == 0))
            .unwrap_or(&texts[at])
            .split_whitespace()
            .collect();
        let piece = |word: &str| {
            [
                (
                    word.into(),
                    if other.contains(&word) { "" } else { "changed" },
                ),
                (" ".into(), ""),
            ]
        };
        Shown {
            review: review.clone(),
            wording: None,
            pieces: texts[at].split_whitespace().flat_map(piece).collect(),
        }
    });
    let shown = shown.collect();
    (campaign, shown)
}

impl ModelSection {
    fn new(id: u32, model: &Model, rate: f32) -> Self {
        let card = Card::of(model);
        // An adapted model has no labelled reviews of its own to be measured on, so it shows the built-in model's.
        let measured = crate::model::builtin()
            .filter(|_| model.kind == ModelKind::Adapted)
            .map_or(card.clone(), |builtin| Card::of(&builtin));
        let terms = |fake| {
            model
                .terms
                .iter()
                .filter(|term| (term.weight > 0.0) == fake)
                .take(TERMS)
                .cloned()
                .collect()
        };
        let mut histograms = measured.histograms.clone();
        histograms[2].clone_from(&card.histograms[2]);
        Self {
            id,
            origin: match model.kind {
                ModelKind::BuiltIn => {
                    "is the built-in model. Its figures come from public data, and may not hold for yours."
                }
                ModelKind::Adapted => {
                    "is the built-in model, adapted to your unlabelled reviews. The curve and the spies are the built-in model's, on public hotel reviews; they may not hold for yours."
                }
                ModelKind::Trained => {
                    "was learnt from your labels. Every figure comes from reviews held out of training."
                }
            },
            roc: measured
                .metrics
                .as_ref()
                .map(|metrics| charts::roc(&metrics.roc)),
            histogram: charts::histogram(&histograms, model.typical_thresholds(rate)),
            fake_terms: terms(true),
            genuine_terms: terms(false),
            card: measured,
        }
    }
}
