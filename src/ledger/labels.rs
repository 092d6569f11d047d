//! Each review's label, derived afresh from its sightings and the analyst's rulings.

use foldhash::HashSet;

use super::{Ledger, SourceId};
use crate::learn::Role;
use crate::review::{Label, ReviewId};

/// The versions of one file whose labels count, newest first. For each review only the newest that saw it does.
pub type LabelScope = Vec<SourceId>;

impl Ledger {
    /// By position. A ruling outranks the folders, and folders that disagree count as none.
    pub fn roles(&self, files: &[LabelScope]) -> Vec<Role> {
        let mut claims = vec![[false; 2]; self.facts.len()];
        for versions in files {
            let fresh = |source| {
                self.sightings
                    .get(source)
                    .into_iter()
                    .flatten()
                    .filter(|sighting| !sighting.stale)
            };
            if versions
                .iter()
                .flat_map(fresh)
                .all(|sighting| sighting.label.is_none())
            {
                continue;
            }
            let mut spoken_for: HashSet<usize> = HashSet::default();
            for source in versions {
                for (sighting, label) in
                    fresh(source).filter_map(|sighting| Some((sighting, sighting.label?)))
                {
                    sighting
                        .positions()
                        .filter(|at| !spoken_for.contains(at))
                        .for_each(|at| claims[at][label as usize] = true);
                }
                if versions.len() > 1 {
                    spoken_for.extend(fresh(source).flat_map(|sighting| sighting.positions()));
                }
            }
        }
        let role = |claims: [bool; 2]| match claims {
            [true, false] => Role::Known(Label::Genuine),
            [false, true] => Role::Known(Label::Fake),
            _ => Role::Unlabelled,
        };
        let mut roles: Vec<Role> = claims.into_iter().map(role).collect();
        self.rulings
            .iter()
            .for_each(|(id, &label): (&ReviewId, _)| roles[id.index()] = Role::Ruled(label));
        roles
    }
}
