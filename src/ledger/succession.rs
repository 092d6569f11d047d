//! Tells a label file that was moved, copied or saved again from one that was merely deleted. The
//! labels of the first follow it; those of the second stay.

use roaring::RoaringBitmap;

use crate::inbox::DataFolder;
use crate::review::{ReviewId, SourceId};
use crate::store::{Location, Result, Sighting, Source, Store};

/// Files that share reviews with one are found through so many of its reviews.
const PROBES: u64 = 50;
/// A file saved over another, and made of its reviews by this share, is that file edited.
const MADE_OF_WHEN_SAVED_OVER: f32 = 0.5;
/// Under the same name elsewhere, a file that keeps this share of the old one's reviews, and consists of them
/// by this share, is the old one with rows taken out or put in.
const KEPT_UNDER_SAME_NAME: f32 = 0.5;
const MADE_OF_UNDER_SAME_NAME: f32 = 0.8;
/// Under another name, both shares must be this.
const UNDER_OTHER_NAME: f32 = 0.9;

async fn reviews_of(store: &mut Store, source: SourceId) -> Result<RoaringBitmap> {
    Ok(Sighting::reviews_of(&store.sightings(source).await?))
}

/// The other files that hold some of these reviews.
async fn sharers(
    store: &mut Store,
    source: SourceId,
    reviews: &RoaringBitmap,
) -> Result<Vec<Source>> {
    let step = (reviews.len() / PROBES).max(1) as usize;
    let probes: Vec<ReviewId> = reviews.iter().step_by(step).map(ReviewId).collect();
    let claims = store.claims(&probes).await?;
    let others = claims
        .iter()
        .map(|claim| claim.sighting.source)
        .filter(|&other| other != source);
    store.sources(&others.collect::<Vec<_>>()).await
}

struct Holder<'a> {
    source: &'a Source,
    reviews: &'a RoaringBitmap,
}

fn succeeds(new: &Holder, old: &Holder, folder: &DataFolder) -> bool {
    if new.source.tracking.fingerprint == old.source.tracking.fingerprint {
        return true;
    }
    let shared = new.reviews.intersection_len(old.reviews) as f32;
    let kept = shared / old.reviews.len() as f32;
    let made_of = shared / new.reviews.len() as f32;
    let was_saved_over = new.source.path == old.source.path && old.source.archived.is_none();
    if was_saved_over && made_of >= MADE_OF_WHEN_SAVED_OVER {
        return true;
    }
    if new.source.path.file_name() != old.source.path.file_name() {
        return new.source.labelled && kept.min(made_of) >= UNDER_OTHER_NAME;
    }
    // Next week's scrape may well have the name of the label file that was made from this week's.
    let still_archived = old
        .source
        .archived
        .as_ref()
        .is_some_and(|place| folder.archive().join(place).exists());
    let may_be_moved = new.source.labelled || !still_archived;
    may_be_moved
        && kept >= KEPT_UNDER_SAME_NAME
        && (made_of >= MADE_OF_UNDER_SAME_NAME || kept == 1.0)
}

/// The label files that have left the inbox and live on as `new`, each with its reviews.
pub async fn predecessors(
    store: &mut Store,
    new: &Source,
    folder: &DataFolder,
) -> Result<Vec<(Source, RoaringBitmap)>> {
    let mut found = Vec::new();
    if !store.has_departed_label_files().await? {
        return Ok(found);
    }
    let reviews = &reviews_of(store, new.id).await?;
    for source in sharers(store, new.id, reviews).await? {
        if source.labelled && !source.superseded && source.location != Location::Inbox {
            let old_reviews = reviews_of(store, source.id).await?;
            let old = Holder {
                source: &source,
                reviews: &old_reviews,
            };
            if succeeds(
                &Holder {
                    source: new,
                    reviews,
                },
                &old,
                folder,
            ) {
                found.push((source, old_reviews));
            }
        }
    }
    Ok(found)
}

/// Whether a label file that has just left, which held `reviews`, had been copied to a later one.
pub async fn successor_exists(
    store: &mut Store,
    old: &Source,
    reviews: &RoaringBitmap,
    folder: &DataFolder,
) -> Result<bool> {
    for source in sharers(store, old.id, reviews).await? {
        if source.id > old.id && source.location == Location::Inbox {
            let new = Holder {
                source: &source,
                reviews: &reviews_of(store, source.id).await?,
            };
            if succeeds(
                &new,
                &Holder {
                    source: old,
                    reviews,
                },
                folder,
            ) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
