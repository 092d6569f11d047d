//! Converts the facts and weights of database format 1, in one transaction. The reviews are then
//! rescored and settled like any others.

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use serde::Deserialize;
use strum::VariantArray;

use super::Ledger;
use super::identity::{Prepared, TextPrint, chain, site_hash};
use crate::review::{Posted, Review, SourceId};
use crate::signals::{Fact, Rating, Signal, SignalWeights, Traits};
use crate::store::{Key, OldReview, Result, Store, StoreError};
use crate::text::Sketch;

/// An old page holds up to so many facts, and then as many sketches.
const OLD_FACTS_PER_PAGE: u32 = 150;
const PAGES_PER_STEP: u32 = 40;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct OldFact {
    key: u64,
    author: u64,
    name: u32,
    text: u32,
    item: u32,
    day: i32,
    source: u32,
    /// When it was written, and the old opinion.
    unused: [u32; 5],
    site: u32,
    author_reviews: u32,
    rating: u16,
    words: u16,
    traits: u16,
    old_verdict: u16,
}

/// By bit of [`OldFact::traits`].
const OLD_TRAITS: [Traits; 10] = [
    Traits::LIVE,
    Traits::HAS_TEXT,
    Traits::CUT_OFF,
    Traits::TRANSLATED,
    Traits::empty(),
    Traits::DATED,
    Traits::DISTINCTIVE,
    Traits::VERIFIED,
    Traits::UNVERIFIED,
    Traits::HAS_PROFILE,
];

/// By [`Signal`], which began in the same order.
const OLD_DEFAULT_WEIGHTS: [f32; 21] = [
    4.0, 2.0, 1.5, 0.7, 1.5, 0.3, 0.5, 0.4, -1.0, 0.4, 1.8, 1.2, 0.6, 0.0, -0.7, -1.4, -2.1, -2.8,
    0.1, -0.1, 0.2,
];

/// Does nothing unless a migration left facts of format 1. `progress` hears the pages done and in all.
pub async fn upgrade(store: &mut Store, folder: &Path, progress: impl Fn(u32, u32)) -> Result<()> {
    let Some(pages) = store.count_old_fact_pages().await? else {
        return Ok(());
    };
    store.begin().await?;
    let mut ledger = Ledger::open(store, folder).await?;
    let names = store.old_item_names().await?;
    for first in (0..pages).step_by(PAGES_PER_STEP as usize) {
        progress(first, pages);
        let last = first + PAGES_PER_STEP - 1;
        let ids = first * OLD_FACTS_PER_PAGE + 1..=(last + 1) * OLD_FACTS_PER_PAGE;
        let rows = store.old_reviews(ids).await?;
        let mut rows: HashMap<u32, OldReview> = rows.into_iter().map(|row| (row.id, row)).collect();
        let mut records = Vec::new();
        for page in store.old_fact_pages(first..=last).await? {
            for (old, sketch) in open_page(&page)? {
                let row = rows.remove(&(ledger.last_review().0 + records.len() as u32 + 1));
                records.push((
                    SourceId(old.source),
                    row.map(|row| convert(&old, sketch, row, &names)),
                ));
            }
        }
        ledger.add_converted(store, records).await?;
    }
    if pages > 0 {
        let all = 1..ledger.last_review().0 + 1;
        ledger.backlog.unfile(all);
        store.set(Key::HasFormat1, &true).await?;
        store.set(Key::Upgrading, &true).await?;
    }
    convert_weights(store).await?;
    recall_default_options(store).await?;
    ledger.save(store).await?;
    store.finish_upgrade().await?;
    store.commit().await
}

fn open_page(page: &[u8]) -> Result<Vec<(OldFact, Sketch)>> {
    let each = size_of::<OldFact>() + size_of::<Sketch>();
    if !page.len().is_multiple_of(each) {
        return Err(StoreError::Damaged("a page of facts is cut off".into()));
    }
    let (facts, sketches) = page.split_at(page.len() / each * size_of::<OldFact>());
    let facts: Vec<OldFact> = bytemuck::pod_collect_to_vec(facts);
    Ok(facts
        .into_iter()
        .zip(bytemuck::pod_collect_to_vec(sketches))
        .collect())
}

fn convert(
    old: &OldFact,
    sketch: Sketch,
    row: OldReview,
    names: &HashMap<u32, String>,
) -> Prepared {
    let has = |bit: usize| old.traits >> bit & 1 == 1;
    let traits: Traits = (0..OLD_TRAITS.len())
        .filter(|&bit| has(bit))
        .map(|bit| OLD_TRAITS[bit])
        .collect();
    let posted = row.posted.map(|_| match Posted::from_day_number(old.day) {
        Posted::Day(day) if !traits.contains(Traits::DATED) => Posted::Month(day),
        posted => posted,
    });
    let site = site_hash(row.site.as_deref());
    let review = Review {
        source_id: row.source_id,
        site: row.site,
        item: names.get(&old.item).cloned(),
        author: row.author,
        title: row.title,
        posted,
        ..Review::default()
    };
    let print = TextPrint {
        hash: old.text.into(),
        opening: 0,
        words: old.words,
        sketch,
    };
    let mut record = Prepared::with_print(review, &print);
    let fact = &mut record.fact;
    // Only the hash of an author's id was kept. An id of 0 is none.
    let has_id = old.author != fact.author && old.author != chain(1, Some("0")) ^ site;
    if has_id {
        fact.author = old.author;
        fact.name = old.name;
        fact.traits |= Traits::AUTHOR_HAS_ID | Traits::DISTINCTIVE;
    }
    fact.content_key = old.key;
    fact.rating = Rating(old.rating);
    fact.profile = old.author_reviews.try_into().unwrap_or(u16::MAX);
    fact.traits = (fact.traits - Traits::GUEST) | (traits - Traits::DISTINCTIVE) | Traits::FORMAT_1;
    fact.traits.set(
        Traits::BEFORE_CHAT_MODELS,
        posted.is_some_and(Posted::is_before_chat_models),
    );
    record
}

impl Ledger {
    /// `None` stands for a review that was erased, whose id stays unused.
    async fn add_converted(
        &mut self,
        store: &mut Store,
        records: Vec<(SourceId, Option<Prepared>)>,
    ) -> Result<()> {
        self.listings
            .prepare(
                store,
                records.iter().filter_map(|(_, record)| record.as_ref()),
            )
            .await?;
        for (source, record) in records {
            let mut fact = Fact::default();
            if let Some(record) = record {
                let listed = match record.fact.has(Traits::HAS_ITEM) {
                    true => self.listings.of(store, &record, &mut self.backlog).await?,
                    false => self.listings.group(store, source).await?,
                };
                fact = record.fact;
                fact.listing = listed.listing;
                fact.item = listed.item;
            }
            self.register.add(fact);
        }
        self.make_room(store).await
    }
}

/// Format 1 kept only a digest of the settings that a file was read under, which tells the defaults.
async fn recall_default_options(store: &mut Store) -> Result<()> {
    const DEFAULTS: &str = r#"{"fields":{},"rating_scale":null,"date_order":null,"item":null,"site":null,"encoding":null,"fake_values":[],"genuine_values":[]}"#;
    const LABELLINGS: [&str; 4] = [
        r#""None""#,
        r#"{"All":"fake"}"#,
        r#"{"All":"genuine"}"#,
        r#""PerRecord""#,
    ];
    let digests = LABELLINGS.map(|labelling| chain(0, Some(&format!("[{DEFAULTS},{labelling}]"))));
    let mut sources = store.open_sources().await?;
    sources.retain(|source| digests.contains(&source.tracking.plan));
    for source in &mut sources {
        source.tracking.options = Some(Default::default());
    }
    store.write_sources(sources.iter().collect()).await
}

/// What a run learnt is how far each weight lies from its default, and that carries over. The factor on
/// the words does not, as their evidence is now on another scale.
async fn convert_weights(store: &mut Store) -> Result<()> {
    #[derive(Deserialize)]
    struct OldWeights {
        signals: Vec<f32>,
        fields: [f32; 6],
    }
    for (run, json) in store.old_signal_weights().await? {
        let old: OldWeights =
            serde_json::from_str(&json).map_err(|error| StoreError::Damaged(error.to_string()))?;
        let mut weights = SignalWeights {
            fields: old.fields,
            ..SignalWeights::default()
        };
        for ((&signal, learnt), default) in Signal::VARIANTS
            .iter()
            .zip(old.signals)
            .zip(OLD_DEFAULT_WEIGHTS)
        {
            // This one has become a factor on a grade.
            if signal != Signal::OneReviewAuthor {
                weights.signals[signal as usize] += learnt - default;
            }
        }
        for longer in [Signal::Detailed150, Signal::Detailed300] {
            weights.signals[longer as usize] = weights.of(Signal::Detailed);
        }
        store.set_signal_weights(run, &weights).await?;
    }
    Ok(())
}
