//! The stage for items: gives a verdict to every review of each item in which anything changed.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::{ItemWork, Round};
use crate::index::{Batch, Changes, Group};
use crate::review::ItemId;
use crate::signals::authors::Post;
use crate::signals::concern::{self, ItemTotals, Scope};
use crate::signals::incidents::{self, Incident};
use crate::signals::rings::{self, Meeting};
use crate::signals::{Assessment, Figures, Member, Traits, item};
use crate::store::{Result, StoredIncident};

/// By item and id, each as a round first saw it. An item may be assessed several times in one round,
/// and what a middle pass makes of an incident must not cost it its id.
pub(super) type EarlierIncidents = BTreeMap<(ItemId, u32), StoredIncident>;

/// What items have to tell about authors.
pub(super) struct AuthorNews {
    pub meetings: Changes<Meeting>,
    pub posts: Changes<Post>,
}

/// One item of a batch, and what has been worked out for it.
struct Item {
    id: ItemId,
    group: Group,
    incidents: Vec<Incident>,
    unaided_members: Vec<usize>,
    meetings_before: Vec<Meeting>,
    meetings: Vec<Meeting>,
    assessments: Vec<Assessment>,
    totals: Vec<(ItemId, Scope, ItemTotals)>,
}

impl Item {
    fn survey(batch: &Batch<Member>, group: Group, figures: &Figures) -> Self {
        let members = &batch.after[group.after.clone()];
        let incidents = incidents::find(members, figures);
        Self {
            id: ItemId(group.key),
            unaided_members: incidents::unaided_members(members, &incidents, figures),
            incidents,
            meetings_before: rings::meetings(&batch.before[group.before.clone()]),
            meetings: rings::meetings(members),
            assessments: Vec::new(),
            totals: Vec::new(),
            group,
        }
    }

    /// An incident keeps the id of the oldest earlier one that it overlaps.
    fn number_incidents(&mut self, earlier: &EarlierIncidents, last_id: &mut u32) {
        let of_item = earlier.range((self.id, 0)..=(self.id, u32::MAX));
        let mut unclaimed: Vec<&StoredIncident> = of_item.map(|(_, old)| old).collect();
        for new in &mut self.incidents {
            let overlaps = |old: &&StoredIncident| {
                old.side == new.side
                    && old.first_day <= new.last_day
                    && new.first_day <= old.last_day
            };
            new.id = match unclaimed.iter().position(overlaps) {
                Some(at) => unclaimed.remove(at).id,
                None => {
                    *last_id += 1;
                    *last_id
                }
            };
        }
    }

    fn assess(&mut self, batch: &Batch<Member>, figures: &Figures) {
        let members = &batch.after[self.group.after.clone()];
        self.assessments = item::assess(members, &self.incidents, figures);
        let teaching = members
            .iter()
            .filter(|member| member.has(Traits::TEACHING))
            .count();
        for (scope, count) in [
            (Scope::Scraped, members.len() - teaching),
            (Scope::WithTeaching, teaching),
        ] {
            if count > 0 {
                let totals = concern::sum_up(
                    members,
                    &self.assessments,
                    &self.incidents,
                    scope,
                    figures.false_alarm_rate,
                );
                self.totals.push((self.id, scope, totals));
            }
        }
    }

    /// Passes on the verdicts, places in incidents and meetings that differ from those before.
    fn pass_on(
        &self,
        batch: &mut Batch<Member>,
        work: &mut ItemWork,
        news: &mut AuthorNews,
    ) -> Result<()> {
        let members = &mut batch.after[self.group.after.clone()];
        for (member, assessment) in members.iter_mut().zip(&self.assessments) {
            let digest = assessment.digest();
            if std::mem::replace(&mut member.published, digest) != digest {
                member.verdict = assessment.verdict() as u8;
                work.verdicts.push(*assessment)?;
            }
        }
        for (at, member) in members.iter_mut().enumerate() {
            let is_in_incident = self.unaided_members.binary_search(&at).is_ok();
            if member.has(Traits::DISTINCTIVE) && member.is_in_incident() != is_in_incident {
                member.set_in_incident(is_in_incident);
                news.posts.put(Post::note(member))?;
            }
        }
        work.tally
            .subtract(&batch.before[self.group.before.clone()], work.tallied_up_to);
        work.tally.add(members, work.figures.calibrated_up_to);
        for lost in self
            .meetings_before
            .iter()
            .filter(|old| self.meetings.binary_search(old).is_err())
        {
            news.meetings.remove(*lost)?;
        }
        for gained in self
            .meetings
            .iter()
            .filter(|new| self.meetings_before.binary_search(new).is_err())
        {
            news.meetings.put(*gained)?;
        }
        Ok(())
    }
}

impl Round<'_> {
    pub(super) async fn settle_items(&mut self, work: &mut ItemWork) -> Result<AuthorNews> {
        let mut news = AuthorNews {
            meetings: Changes::new(self.folder, u32::MAX),
            posts: Changes::new(self.folder, u32::MAX),
        };
        let mut last_incident = self.store.last_incident().await?;
        while let Some(mut batch) = self
            .indexes
            .members
            .next_batch(self.store, &mut work.members)
            .await?
        {
            (self.progress)("Weighing items", work.members.count() as u64);
            let groups: Vec<Group> = batch.groups().collect();
            let ids: Vec<ItemId> = groups.iter().map(|group| ItemId(group.key)).collect();
            for stored in self.store.incidents_of(&ids).await? {
                let key = (stored.item, stored.id);
                work.earlier_incidents.entry(key).or_insert(stored);
            }

            let survey = |group| Item::survey(&batch, group, &work.figures);
            let mut items: Vec<Item> = groups.into_par_iter().map(survey).collect();
            for item in &mut items {
                item.number_incidents(&work.earlier_incidents, &mut last_incident);
            }
            items
                .par_iter_mut()
                .for_each(|item| item.assess(&batch, &work.figures));
            for item in &items {
                item.pass_on(&mut batch, work, &mut news)?;
            }

            self.indexes.members.write(self.store, &batch).await?;
            let totals = items
                .iter_mut()
                .flat_map(|item| std::mem::take(&mut item.totals))
                .collect();
            let incidents = items
                .iter()
                .flat_map(|item| item.incidents.iter().map(|incident| (item.id, incident)));
            self.store
                .replace_items(&ids, totals, incidents.collect())
                .await?;
        }
        Ok(news)
    }
}
