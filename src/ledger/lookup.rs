//! Finds the stored review for each record of a file, and changes nothing.

use rayon::prelude::*;

use super::identity::{Guests, Prepared};
use super::likeness::Match;
use super::register::Register;
use crate::review::{Review, ReviewId};
use crate::signals::Traits;
use crate::store::{Result, Store};
use crate::work::with_analyzer;

/// For one file, whose reviews must be given in order.
pub struct Lookup {
    register: Register,
    guests: Guests,
}

impl Lookup {
    pub async fn new(store: &mut Store) -> Result<Self> {
        Ok(Self {
            // It files no keys, so it needs no folder to sort them in.
            register: Register::open(store, "".as_ref()).await?,
            guests: Guests::default(),
        })
    }

    /// For each review: its id if it is stored with this text, and the review again.
    pub async fn find(
        &mut self,
        store: &mut Store,
        reviews: Vec<Review>,
    ) -> Result<Vec<(Option<ReviewId>, Review)>> {
        let prepare = |scratch: &mut Vec<u8>, review| {
            with_analyzer(|analyzer| Prepared::skimmed(review, analyzer, scratch))
        };
        let mut records: Vec<Prepared> = reviews
            .into_par_iter()
            .map_init(Vec::new, prepare)
            .collect();
        records
            .iter_mut()
            .for_each(|record| self.guests.number(record));
        self.register.facts.trim(store).await?;
        self.register.prepare(store, records.iter()).await?;
        let find = |record: Prepared| {
            let known = self.register.find(&record, |known| {
                // The verdict on one text says nothing of another, unless one is the other cut off.
                let is_cut_off = (record.fact.traits | known.fact.traits).contains(Traits::CUT_OFF);
                let has_its_text = record.fact.text == known.fact.text || is_cut_off;
                known.by <= Match::Id && known.fact.has(Traits::LIVE) && has_its_text
            })?;
            Ok((known.map(|known| known.review), record.review))
        };
        records.into_par_iter().map(find).collect()
    }
}
