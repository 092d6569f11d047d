//! Which file is which: tells a file that grew or moved from one that was replaced.

use std::path::Path;

use super::catalog::Catalog;
use super::planning;
use super::survey::{Relation, Survey};
use crate::formats::Labelling;
use crate::inbox::{OpenError, Stamp};
use crate::review::SourceId;
use crate::settings::Settings;
use crate::store::{FileState, Location, Source};

/// A source that needs reading, from the position that it now holds.
pub struct Due {
    pub id: SourceId,
    pub is_new: bool,
    /// Its bytes are as they were.
    pub is_reread: bool,
    pub has_new_options: bool,
    /// The source that had its inode under another name, if it is not that source.
    pub moved_from: Option<SourceId>,
}

/// The source that was this very file, under whatever name.
fn same_file<'a>(catalog: &'a Catalog, survey: &Survey) -> Option<&'a Source> {
    let source = catalog.with_inode(survey.stamp.inode);
    source.filter(|source| !survey.reuses_inode_of(&source.tracking))
}

/// The source whose bytes these continue, if any.
fn continued(catalog: &Catalog, survey: &Survey) -> Option<(SourceId, Relation)> {
    // Not every file system tells a reused inode, so a renamed file must also have its old time,
    // or have grown.
    let moved = same_file(catalog, survey).filter(|source| {
        let old = source.tracking.stamp;
        let has_grown = (1..survey.stamp.size).contains(&old.size);
        let is_same = old.modified == survey.stamp.modified;
        match source.location {
            Location::Inbox => false,
            Location::Replaced => is_same,
            Location::Gone | Location::Archive => is_same || has_grown,
        }
    });
    let candidates = [moved, catalog.at(&survey.path)].into_iter().flatten();
    let mut related = candidates.map(|source| (source.id, survey.relation_to(&source.tracking)));
    related.find(|&(_, relation)| relation != Relation::Other)
}

/// Finds or makes the source of a surveyed file. `None` if it needs no reading.
pub fn identify(catalog: &mut Catalog, survey: &Survey, settings: &Settings) -> Option<Due> {
    let path = &survey.path;
    let continued = continued(catalog, survey);
    let earlier = continued
        .map(|(id, _)| catalog.get(id))
        .or(catalog.at(path));
    let known_options = planning::options(settings, path, earlier.map(|source| &source.tracking));
    let departed = same_file(catalog, survey).filter(|source| source.location == Location::Gone);
    let moved_from = departed
        .map(|source| source.id)
        .filter(|_| continued.is_none());

    let has_arrived = continued.is_none_or(|(id, _)| {
        catalog.get(id).path != *path || catalog.get(id).location != Location::Inbox
    });

    let id = catalog.place(continued.map(|(id, _)| id), path, survey.stamp.inode);
    let source = catalog.edit(id);
    let labelled = Labelling::of(path) != Labelling::None;
    let options = known_options.clone().unwrap_or_default();
    let plan = planning::digest(&options, path);
    let relation = continued.map_or(Relation::Other, |(_, relation)| relation);
    let tracking = &mut source.tracking;
    // With its options unknown, a file that has not changed is best left as it was read.
    let is_left_alone = known_options.is_none() && tracking.stamp == survey.stamp;
    let same_plan = tracking.plan == plan || is_left_alone;
    let has_failed = source.state == FileState::Failed && !tracking.unreadable;
    let is_whole =
        tracking.finished != 0 && !tracking.disturbed && source.state != FileState::Failed;
    tracking.stamp = survey.stamp;
    tracking.born = survey.born;
    tracking.fingerprint = survey.fingerprint;
    tracking.hash = Some(survey.hash);
    if relation == Relation::Same && same_plan && is_whole {
        return None;
    }

    if !same_plan || !matches!(relation, Relation::Same | Relation::Grown) || has_failed {
        tracking.position = Default::default();
        tracking.witnesses.clear();
        source.note = None;
    }
    let old_plan = tracking
        .options
        .as_ref()
        .map(|old| planning::digest(old, path));
    let has_new_options = old_plan != Some(plan);
    tracking.options_lost_reviews &= !has_new_options;
    tracking.options = Some(options);
    tracking.plan = plan;
    tracking.has_arrived |= has_arrived;
    tracking.finished = 0;
    tracking.unreadable = false;
    if relation != Relation::Same {
        let written = survey.stamp.modified / 1_000_000_000;
        // A clock may be a little fast. Beyond that, the date says nothing.
        let is_future = written > jiff::Timestamp::now().as_second() + 5;
        source.written = if is_future { 0 } else { written };
    }
    source.labelled = labelled;
    source.state = FileState::Reading;
    source.error = None;
    source.published = false;
    Some(Due {
        id,
        is_new: continued.is_none(),
        is_reread: relation == Relation::Same,
        has_new_options,
        moved_from,
    })
}

/// Records that a file or folder cannot be opened. Returns its source unless that was known already.
pub fn unreadable(
    catalog: &mut Catalog,
    path: &Path,
    stamp: Stamp,
    error: &OpenError,
) -> Option<SourceId> {
    let message = Some(error.to_string());
    let known = catalog.at(path);
    if known.is_some_and(|source| source.error == message && source.location == Location::Inbox) {
        return None;
    }
    let known = known.map(|source: &Source| source.id);
    let id = catalog.place(known, path, stamp.inode);
    let source = catalog.edit(id);
    source.state = FileState::Failed;
    source.error = message;
    source.published = false;
    source.tracking.unreadable = true;
    source.tracking.finished = jiff::Timestamp::now().as_second();
    if known.is_none() {
        source.tracking.stamp = Stamp { size: 0, ..stamp };
    }
    Some(id)
}
