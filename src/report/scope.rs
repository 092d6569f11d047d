//! What a report was asked to cover, and so which kind of document it is.

use super::words;
use crate::store::Filter;

pub struct Scope {
    pub filter: Filter,
}

impl Scope {
    /// An evidence pack is about one case, and is for the platform that hosts the reviews.
    pub fn is_pack(&self) -> bool {
        self.quotes_all() || (self.filter.items.is_some() && self.has_days())
    }

    /// Every chosen review is part of the case, flagged or not.
    pub fn quotes_all(&self) -> bool {
        self.filter.incident.is_some() || self.filter.author.is_some()
    }

    pub fn has_days(&self) -> bool {
        self.filter.since.is_some() || self.filter.until.is_some()
    }

    pub fn is_narrowed_within_items(&self) -> bool {
        self.quotes_all() || self.has_days()
    }

    pub fn is_everything(&self) -> bool {
        self.filter.items.is_none() && !self.is_narrowed_within_items()
    }

    /// What follows "reviews" in a description of the chosen ones.
    pub fn qualifiers(&self) -> String {
        let filter = &self.filter;
        let days = match (filter.since, filter.until) {
            (Some(first), Some(last)) => Some(words::between(first, last)),
            (Some(first), None) => Some(format!("since {}", words::day(first))),
            (None, Some(last)) => Some(format!("up to {}", words::day(last))),
            (None, None) => None,
        };
        let parts = [
            filter.incident.map(|id| format!(" in incident {id}")),
            filter
                .author
                .as_ref()
                .map(|author| format!(" by {}", words::name(author))),
            days.map(|days| format!(" posted {days}")),
        ];
        parts.into_iter().flatten().collect()
    }
}
