//! How a table is read, as `inspect` shows it.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use super::conventions::{Dates, Scales};
use super::roles::{Basis, Choices, Role};
use super::values::byline::Byline;
use super::values::date_order::DateOrder;

#[derive(Clone, Debug, Default)]
pub struct Description {
    pub format: String,
    pub roles: BTreeMap<Role, RoleFields>,
    /// `None` where the values do not settle it.
    pub rating_scale: Option<f64>,
    /// The sites whose ratings have another scale.
    pub site_scales: BTreeMap<String, f64>,
    pub date_order: Option<DateOrder>,
}

/// The names of the fields that play one role.
#[derive(Clone, Debug)]
pub struct RoleFields {
    /// The first that a record has is used.
    pub alternatives: Vec<String>,
    /// These are added to it.
    pub additions: Vec<String>,
    pub basis: Basis,
}

impl Description {
    pub(super) fn new(format: String, choices: &Choices, scales: &Scales, dates: &Dates) -> Self {
        let titles = |fields: &[usize]| {
            fields
                .iter()
                .map(|&field| choices.fields[field].title.to_owned())
                .collect()
        };
        let roles = choices.by_role.iter().map(|(&role, choice)| {
            let fields = RoleFields {
                alternatives: titles(&choice.alternatives),
                additions: titles(&choice.additions),
                basis: choice.basis,
            };
            (role, fields)
        });
        let rating_scale = scales.of_file.top;
        let site_scales = (scales.by_site.iter())
            .filter(|(_, scale)| scale.top != rating_scale)
            .filter_map(|(site, scale)| Some((site.clone(), scale.top?)));
        Self {
            format,
            roles: roles.collect(),
            rating_scale,
            site_scales: site_scales.collect(),
            date_order: dates.order,
        }
    }

    /// Differs whenever the same records would give other reviews.
    pub(super) fn digest(&self, urls_are_own: bool, byline: Byline) -> u64 {
        let roles: Vec<_> = (self.roles.iter())
            .map(|(role, fields)| (*role as u8, &fields.alternatives, &fields.additions))
            .collect();
        let scales: Vec<_> = self
            .rating_scale
            .iter()
            .chain(self.site_scales.values())
            .map(|top| top.to_bits())
            .collect();
        let choices = (
            &self.format,
            roles,
            scales,
            self.date_order,
            urls_are_own,
            byline,
        );
        foldhash::quality::FixedState::default().hash_one(choices)
    }
}
