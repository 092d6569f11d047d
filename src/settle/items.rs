//! The stage for items: gives a verdict to every review of each item in which anything changed.

use rayon::prelude::*;

use super::{ItemWork, Round};
use crate::index::{Batch, Changes, Group};
use crate::review::ItemId;
use crate::signals::concern::{self, ItemTotals, Scope};
use crate::signals::incidents::{self, Incident};
use crate::signals::rings::{self, Meeting};
use crate::signals::{Assessment, Figures, Member, Traits, item};
use crate::store::{Event, EventKind, Result, StoredIncident};

/// One item of a batch, and what has been worked out for it.
struct Item {
    id: ItemId,
    group: Group,
    incidents: Vec<Incident>,
    meetings_before: Vec<Meeting>,
    meetings: Vec<Meeting>,
    assessments: Vec<Assessment>,
    totals: Vec<(ItemId, Scope, ItemTotals)>,
}

impl Item {
    fn survey(batch: &Batch<Member>, group: Group, figures: &Figures) -> Self {
        let members = &batch.after[group.after.clone()];
        Self {
            id: ItemId(group.key),
            incidents: incidents::find(members, figures),
            meetings_before: rings::meetings(&batch.before[group.before.clone()]),
            meetings: rings::meetings(members),
            assessments: Vec::new(),
            totals: Vec::new(),
            group,
        }
    }

    /// An incident keeps the id of the stored one that it overlaps. Returns an event for each new one.
    fn number_incidents(
        &mut self,
        unclaimed: &mut Vec<StoredIncident>,
        last_id: &mut u32,
    ) -> Vec<Event> {
        let mut events = Vec::new();
        for new in &mut self.incidents {
            let overlaps = |old: &StoredIncident| {
                (old.item, old.side) == (self.id, new.side)
                    && old.first_day <= new.last_day
                    && new.first_day <= old.last_day
            };
            if let Some(at) = unclaimed.iter().position(overlaps) {
                new.id = unclaimed.remove(at).id;
                continue;
            }
            *last_id += 1;
            new.id = *last_id;
            events.extend((!new.teaching).then(|| Event {
                kind: EventKind::Incident,
                review: None,
                item: Some(self.id),
                detail: format!(
                    "incident {}, from {}: {}",
                    new.id,
                    new.first_posted(),
                    new.summary
                ),
            }));
        }
        events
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

    /// Passes on the verdicts and meetings that differ from those before.
    fn pass_on(
        &self,
        batch: &mut Batch<Member>,
        work: &mut ItemWork,
        meetings: &mut Changes<Meeting>,
    ) -> Result<()> {
        let members = &mut batch.after[self.group.after.clone()];
        for (member, assessment) in members.iter_mut().zip(&self.assessments) {
            let digest = assessment.digest();
            if std::mem::replace(&mut member.published, digest) != digest {
                member.verdict = assessment.verdict() as u8;
                work.verdicts.push(*assessment)?;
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
            meetings.remove(*lost)?;
        }
        for gained in self
            .meetings
            .iter()
            .filter(|new| self.meetings_before.binary_search(new).is_err())
        {
            meetings.put(*gained)?;
        }
        Ok(())
    }
}

impl Round<'_> {
    /// Returns the changes to the meetings between authors.
    pub(super) async fn settle_items(&mut self, work: &mut ItemWork) -> Result<Changes<Meeting>> {
        let mut meetings = Changes::new(self.folder, u32::MAX);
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
            work.lapsed.extend(self.store.incidents_of(&ids).await?);

            let survey = |group| Item::survey(&batch, group, &work.figures);
            let mut items: Vec<Item> = groups.into_par_iter().map(survey).collect();
            let events = items
                .iter_mut()
                .flat_map(|item| item.number_incidents(&mut work.lapsed, &mut last_incident));
            let events: Vec<Event> = events.filter(|_| work.logs_events).collect();
            items
                .par_iter_mut()
                .for_each(|item| item.assess(&batch, &work.figures));
            for item in &items {
                item.pass_on(&mut batch, work, &mut meetings)?;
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
            self.store.add_events(events).await?;
        }
        Ok(meetings)
    }
}
