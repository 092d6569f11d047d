//! Which of a file's numbers are the day, the month and the year.

use serde::{Deserialize, Serialize};

use crate::review::Posted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::enum_variant_names, reason = "the settings spell them so")]
pub enum DateOrder {
    #[strum(to_string = "day first")]
    DayFirst,
    #[strum(to_string = "month first")]
    MonthFirst,
    #[strum(to_string = "year first")]
    YearFirst,
}

use DateOrder::{DayFirst, MonthFirst, YearFirst};

/// Three numbers, read in each order that gives a date. At least one does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Readings {
    pub day_first: Option<Posted>,
    pub month_first: Option<Posted>,
    pub year_first: Option<Posted>,
}

impl Readings {
    pub fn any(self) -> Option<Posted> {
        self.day_first.or(self.month_first).or(self.year_first)
    }

    /// With no order, only a value that the usual two orders cannot read differently.
    pub fn read(self, order: Option<DateOrder>) -> Option<Posted> {
        match order {
            Some(DayFirst) => self.day_first,
            Some(MonthFirst) => self.month_first,
            Some(YearFirst) => self.year_first,
            None if self.day_first == self.month_first => self.day_first,
            None => self.day_first.xor(self.month_first),
        }
    }

    /// Whether this value speaks against the order that the sample gave, or settles one that it left open.
    pub fn challenges(self, order: Option<DateOrder>, today: i32) -> bool {
        let fits = |order| self.is_past(order, today);
        match order {
            Some(order) => !fits(order) && [DayFirst, MonthFirst, YearFirst].into_iter().any(fits),
            None => self.day_first.is_some() != self.month_first.is_some(),
        }
    }

    fn is_past(self, order: DateOrder, today: i32) -> bool {
        // It is already tomorrow somewhere.
        self.read(Some(order))
            .is_some_and(|posted| posted.day_number() <= today + 1)
    }
}

/// The one order that fits all of a file's dates, if there is one. `today` is in days since 1970.
pub fn settle(dates: &[Readings], today: i32) -> Option<DateOrder> {
    let mut orders = vec![DayFirst, MonthFirst, YearFirst];
    orders.retain(|&order| dates.iter().all(|date| date.read(Some(order)).is_some()));
    // No review is from the future.
    let is_past = |order: &DateOrder| dates.iter().all(|date| date.is_past(*order, today));
    if orders.iter().any(is_past) {
        orders.retain(is_past);
    }
    // Read in the wrong order, the days of a few months are spread over thirty years.
    let is_tightest = |&other: &DateOrder| {
        other == YearFirst || (dates.len() >= 3 && span(dates, YearFirst) * 3 < span(dates, other))
    };
    if orders.contains(&YearFirst) && orders.iter().all(is_tightest) && !dates.is_empty() {
        return Some(YearFirst);
    }
    orders.retain(|&order| order != YearFirst);
    match orders[..] {
        [order] => Some(order),
        _ => None,
    }
}

/// In days, from the earliest date to the latest.
fn span(dates: &[Readings], order: DateOrder) -> i32 {
    let days = dates
        .iter()
        .filter_map(|date| Some(date.read(Some(order))?.day_number()));
    days.clone().max().unwrap_or(0) - days.min().unwrap_or(0)
}
