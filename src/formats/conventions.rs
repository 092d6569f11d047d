//! What a table's values settle only together: the scale of its ratings and the order of its dates.
//!
//! Both come from the sample and from the plan's witnesses. A later value that they cannot explain becomes a witness.

use std::collections::BTreeMap;

use super::Plan;
use super::roles::{Choices, Role};
use super::values::date_order::{self, DateOrder, Readings};
use super::values::{dates, kinds, ratings};

/// The witnesses that were met in a role's field.
fn witnesses<'p>(
    plan: &'p Plan,
    choices: &Choices,
    role: Role,
) -> impl Iterator<Item = &'p super::Witness> {
    let title = choices.field(role).map(|field| field.title);
    (plan.witnesses.iter())
        .filter(move |witness| Some(&*witness.field) == title && !witness.value.is_empty())
}

pub struct Dates {
    pub order: Option<DateOrder>,
    /// False if the user chose the order, or the sample already contradicts itself.
    is_open: bool,
    today: i32,
}

impl Dates {
    pub fn settle(choices: &Choices, plan: &Plan) -> Self {
        let late = witnesses(plan, choices, Role::Date).map(|witness| &*witness.value);
        let readings = |value| dates::parse(value)?.readings();
        let sample: Vec<Readings> = choices
            .values(Role::Date)
            .chain(late)
            .filter_map(readings)
            .collect();
        let today = dates::today();
        let order = plan
            .options
            .date_order
            .or_else(|| date_order::settle(&sample, today));
        let is_consistent = !sample.iter().any(|date| date.challenges(order, today));
        Self {
            order,
            is_open: plan.options.date_order.is_none() && is_consistent,
            today,
        }
    }

    pub fn is_challenged_by(&self, date: Readings) -> bool {
        self.is_open && date.challenges(self.order, self.today)
    }
}

/// The scale of one site's ratings.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// `None` where the values do not settle it.
    pub top: Option<f64>,
    /// The user or the file stated it.
    is_stated: bool,
    /// A stray large value has been weighed, and more of them would change nothing.
    has_strays: bool,
}

impl Scale {
    pub fn stated(top: f64) -> Self {
        Self {
            top: Some(top),
            is_stated: true,
            has_strays: false,
        }
    }

    fn implied(values: &[f64], named: Option<u32>) -> Self {
        let top = ratings::implied_scale(values, named);
        let has_strays = top.is_some_and(|top| values.iter().any(|&value| value > top));
        Self {
            top,
            is_stated: false,
            has_strays,
        }
    }

    pub fn is_challenged_by(self, value: f64) -> bool {
        match self.top {
            _ if self.is_stated || (self.has_strays && value > 10.0) => false,
            Some(top) => !ratings::fits_scale(value, top),
            None => value > 50.0,
        }
    }
}

/// A file that merges several sites may have a scale for each.
pub struct Scales {
    pub of_file: Scale,
    pub by_site: BTreeMap<String, Scale>,
}

impl Scales {
    pub fn settle(choices: &Choices, plan: &Plan) -> Self {
        if let Some(top) = plan.options.rating_scale {
            return Self {
                of_file: Scale::stated(top),
                by_site: BTreeMap::new(),
            };
        }
        let sampled = choices.sample.iter().filter_map(|record| {
            Some((
                choices.value_in(record, Role::Site),
                choices.value_in(record, Role::Rating)?,
            ))
        });
        let late = witnesses(plan, choices, Role::Rating)
            .map(|witness| (witness.site.as_deref(), &*witness.value));
        let mut all = Vec::new();
        let mut by_site: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        for (site, value) in sampled.chain(late) {
            if let Some(rating) = ratings::parse(value).filter(|rating| rating.out_of.is_none()) {
                all.push(rating.value);
                site.map(|site| by_site.entry(site).or_default())
                    .into_iter()
                    .for_each(|values| values.push(rating.value));
            }
        }
        let named = choices
            .field(Role::Rating)
            .and_then(|field| field.name.number);
        let mut scales = Self {
            of_file: Scale::implied(&all, named),
            by_site: BTreeMap::new(),
        };
        for (site, values) in by_site {
            let scale = Scale::implied(&values, named.or(scales.expected_of(site)));
            scales.by_site.insert(site.to_owned(), scale);
        }
        scales
    }

    pub fn of(&self, site: Option<&str>) -> Scale {
        match site {
            Some(site) if !self.of_file.is_stated => match self.by_site.get(site) {
                Some(&scale) => scale,
                None => Scale::implied(&[], self.expected_of(site)),
            },
            _ => self.of_file,
        }
    }

    /// A site that rates out of ten does so here too, unless the whole file was brought down to five.
    fn expected_of(&self, site: &str) -> Option<u32> {
        (self.of_file.top == Some(10.0) && kinds::is_ten_point_site(site)).then_some(10)
    }
}
