//! One pass through one file: adds its new reviews, recognises the known ones, and corrects an earlier pass.

use fixedbitset::FixedBitSet;
use foldhash::{HashMap, HashSet};

use super::identity::{is_short_and_anonymous, next_guest, tombstones};
use super::{Ledger, Prepared, ReviewRow, Sighting, SourceId};
use crate::review::ReviewId;
use crate::signals::{Fact, Trait};

pub struct Reading {
    source: SourceId,
    /// When the file was written, in seconds since 1970.
    written: u32,
    /// What earlier passes saw, by record.
    stale: Vec<Sighting>,
    /// The reviews that earlier passes saw and this one has not.
    unconfirmed: FixedBitSet,
    /// The short anonymous reviews that this file has already used, and the last key given out for each text.
    guests: HashSet<ReviewId>,
    last_guest: HashMap<u64, u64>,
}

impl Ledger {
    /// Starts a pass after record `kept`. What the file gave beyond that is stale until it is seen again.
    pub fn begin(&mut self, source: SourceId, kept: u64, written: u32) -> Reading {
        let sightings = self.sightings.entry(source).or_default();
        let reaches_past = |sighting: &Sighting| {
            !sighting.stale && sighting.record + u64::from(sighting.count) > kept + 1
        };
        if let Some(from) = sightings.iter().position(reaches_past) {
            for sighting in sightings.split_off(from) {
                let inside = if sighting.stale {
                    0
                } else {
                    (kept + 1)
                        .saturating_sub(sighting.record)
                        .min(sighting.count.into()) as u32
                };
                let (record, review) = (
                    sighting.record + u64::from(inside),
                    ReviewId(sighting.review.0 + inside),
                );
                let parts = [
                    Sighting {
                        count: inside,
                        ..sighting
                    },
                    Sighting {
                        record,
                        review,
                        count: sighting.count - inside,
                        stale: true,
                        ..sighting
                    },
                ];
                sightings.extend(parts.into_iter().filter(|part| part.count > 0));
            }
            self.changes.unchanged_sightings(source, from);
        }
        let (mut stale, fresh): (Vec<Sighting>, Vec<Sighting>) =
            sightings.iter().partition(|sighting| sighting.stale);
        stale.sort_by_key(|sighting| sighting.record);
        let mut unconfirmed = FixedBitSet::new();
        if !stale.is_empty() {
            unconfirmed.grow(self.facts.len());
            stale
                .iter()
                .for_each(|sighting| unconfirmed.insert_range(sighting.positions()));
            fresh
                .iter()
                .for_each(|sighting| unconfirmed.remove_range(sighting.positions()));
        }
        let guests = fresh
            .iter()
            .flat_map(Sighting::positions)
            .filter(|&at| is_short_and_anonymous(&self.facts[at]));
        Reading {
            source,
            written,
            stale,
            unconfirmed,
            guests: guests.map(ReviewId::at).collect(),
            last_guest: HashMap::default(),
        }
    }

    pub fn skip(&mut self, reading: &Reading, record: u64, cause: String) {
        self.changes.skips.push((reading.source, record, cause));
    }

    pub fn admit(&mut self, reading: &mut Reading, record: u64, mut prepared: Prepared) {
        let several = prepared.may_be_several();
        if several {
            let first = prepared.fact.key;
            let mut key = reading
                .last_guest
                .get(&first)
                .map_or(first, |&last| next_guest(last));
            while self
                .find(key)
                .is_some_and(|id| reading.guests.contains(&id))
            {
                key = next_guest(key);
            }
            reading.last_guest.insert(first, key);
            prepared.fact.key = key;
        }
        if !self.erased.is_empty()
            && tombstones(&prepared.fact).any(|key| self.erased.contains(&key))
        {
            return self.skip(reading, record, "it was erased with `forget`".into());
        }
        let (source, label) = (reading.source, prepared.review.label);
        (prepared.fact.source, prepared.fact.written) = (source.0, reading.written);
        let known = self
            .find(prepared.fact.key)
            .or_else(|| self.reread_at(reading, record));
        let id = known.unwrap_or(ReviewId::at(self.facts.len()));
        let old = known.map(|id| self.facts[id.index()]);
        let first = old
            .is_none_or(|old| old.source == source.0 && reading.unconfirmed.contains(id.index()));
        match old {
            None => {
                let row = self.store(id, record, prepared);
                self.changes.added.push(row);
            }
            Some(old)
                if (first && !old.has(Trait::Shared))
                    || supersedes(&prepared.fact, &old, first) =>
            {
                prepared.fact.source = old.source;
                prepared.fact.set(
                    Trait::Shared,
                    old.has(Trait::Shared) || old.source != source.0,
                );
                let row = self.store(id, if first { record } else { 0 }, prepared);
                self.changes.rewritten.push(row);
            }
            Some(mut old) if old.source != source.0 && !old.has(Trait::Shared) => {
                old.set(Trait::Shared, true);
                self.put(id, old);
            }
            Some(_) => {}
        }
        if reading.unconfirmed.contains(id.index()) {
            reading.unconfirmed.remove(id.index());
        }
        if several {
            reading.guests.insert(id);
        }
        self.sight(
            source,
            Sighting {
                record,
                review: id,
                count: 1,
                label,
                first,
                stale: false,
            },
        );
    }

    /// The review that an earlier pass made of this very record, if no other file has seen it. Taking its place keeps
    /// its id and its ruling when new settings, or the rest of a half-written line, change its key.
    fn reread_at(&self, reading: &Reading, record: u64) -> Option<ReviewId> {
        let sighting = reading.stale[..reading
            .stale
            .partition_point(|sighting| sighting.record <= record)]
            .last()?;
        let at = sighting
            .positions()
            .nth((record - sighting.record) as usize)?;
        let fact = &self.facts[at];
        let own =
            fact.has(Trait::Live) && fact.source == reading.source.0 && !fact.has(Trait::Shared);
        (own && reading.unconfirmed.contains(at)).then(|| ReviewId::at(at))
    }

    fn store(&mut self, id: ReviewId, record: u64, prepared: Prepared) -> ReviewRow {
        let Prepared {
            mut review,
            mut fact,
            sketch,
            phrases,
        } = prepared;
        if let Some(name) = review.item.take() {
            let next = self.items.len() as u32 + 1;
            fact.item = *self.items.entry(name).or_insert_with_key(|name| {
                self.changes.items.push((next, name.clone()));
                next
            });
        }
        self.rescore(id, fact, phrases);
        self.sketches[id.index()] = sketch;
        ReviewRow {
            id,
            source: SourceId(fact.source),
            record,
            review,
        }
    }

    fn sight(&mut self, source: SourceId, new: Sighting) {
        let sightings = self.sightings.entry(source).or_default();
        match sightings.last_mut() {
            Some(last)
                if (Sighting {
                    record: last.record + u64::from(last.count),
                    review: ReviewId(last.review.0 + last.count),
                    count: 1,
                    ..*last
                }) == new =>
            {
                last.count += 1
            }
            _ => sightings.push(new),
        }
        self.changes
            .unchanged_sightings(source, sightings.len() - 1);
    }

    /// Withdraws what only earlier passes saw. A review that another file holds stays, and moves to that file.
    pub fn finish(&mut self, reading: Reading) {
        let Reading {
            source,
            mut unconfirmed,
            ..
        } = reading;
        let sightings = self.sightings.entry(source).or_default();
        if let Some(from) = sightings.iter().position(|sighting| sighting.stale) {
            sightings.retain(|sighting| !sighting.stale);
            self.changes.shortened.push(source);
            self.changes.unchanged_sightings(source, from);
        }
        if unconfirmed.is_clear() {
            return;
        }
        let mut elsewhere = Vec::new();
        for (&other, sightings) in &self.sightings {
            for sighting in sightings {
                let places = sighting
                    .positions()
                    .zip(sighting.record..)
                    .filter(|&(at, _)| unconfirmed.contains(at));
                elsewhere.extend(places.map(|(at, record)| (at, other, record)));
            }
        }
        elsewhere.sort_unstable();
        for (at, other, record) in elsewhere {
            let mut fact = self.facts[at];
            unconfirmed.remove(at);
            if fact.source == source.0 {
                fact.source = other.0;
                self.put(ReviewId::at(at), fact);
                self.changes.rehomed.push((ReviewId::at(at), other, record));
            }
        }
        unconfirmed
            .ones()
            .for_each(|at| self.remove(ReviewId::at(at)));
    }
}

/// The newest whole text is kept. A file that is read again also corrects its own fields.
fn supersedes(new: &Fact, old: &Fact, reread: bool) -> bool {
    let wholeness = |fact: &Fact| {
        (
            fact.has(Trait::HasText),
            !fact.has(Trait::CutOff),
            !fact.has(Trait::Translated),
        )
    };
    let differs = new.text != old.text || new.rating() != old.rating() && new.rating().is_some();
    if differs {
        (wholeness(new), new.written) >= (wholeness(old), old.written)
    } else {
        reread
    }
}

impl super::Changes {
    fn unchanged_sightings(&mut self, source: SourceId, count: usize) {
        let unchanged = self.sightings.entry(source).or_insert(count);
        *unchanged = count.min(*unchanged);
    }
}
