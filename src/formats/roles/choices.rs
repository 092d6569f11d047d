//! The fields of one table, and which of them have been given which role so far.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::Role;
use super::field::{FEWEST_VALUES, Field};
use crate::formats::record::Record;
use crate::text::shortened;

/// Why a field has its role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Basis {
    #[strum(to_string = "a setting says so")]
    Setting,
    #[strum(to_string = "its name and its values fit")]
    Name,
    #[strum(to_string = "its values are the longest prose")]
    Prose,
    #[strum(to_string = "its values can be nothing else")]
    Values,
    /// The user is told of these.
    #[strum(to_string = "a guess from the shape of its values")]
    Guess,
}

/// The fields that play one role, by their place in the table.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The first that a record has is used. Empty if a setting leaves the role unfilled.
    pub alternatives: Vec<usize>,
    /// These are added to it: the other parts of a text, or a surname.
    pub additions: Vec<usize>,
    pub basis: Basis,
}

pub struct Choices<'a> {
    pub fields: Vec<Field<'a>>,
    pub sample: &'a [&'a Record],
    pub by_role: BTreeMap<Role, Choice>,
}

impl<'a> Choices<'a> {
    pub fn new(titles: &'a [String], sample: &'a [&'a Record]) -> Self {
        let mut fields: Vec<Field> = (titles.iter().enumerate())
            .map(|(index, title)| Field::new(index, title))
            .collect();
        for (index, value) in sample.iter().flat_map(|record| record.values()) {
            fields[index].values.push(value);
        }
        Self {
            fields,
            sample,
            by_role: BTreeMap::new(),
        }
    }

    pub fn choose(&mut self, role: Role, alternatives: Vec<usize>, basis: Basis) {
        let choice = Choice {
            alternatives,
            additions: Vec::new(),
            basis,
        };
        self.by_role.insert(role, choice);
    }

    /// Gives the role to a field, and takes away any that the field had.
    pub fn assign(&mut self, role: Role, field: usize, basis: Basis) {
        self.by_role
            .retain(|_, choice| choice.alternatives != [field]);
        self.choose(role, vec![field], basis);
    }

    /// Gives the role to a field that was found for it, unless the role is settled.
    pub fn fill(&mut self, role: Role, field: Option<usize>, basis: Basis) {
        if let Some(field) = field.filter(|_| self.is_open(role)) {
            self.assign(role, field, basis);
        }
    }

    pub fn basis(&self, role: Role) -> Option<Basis> {
        self.by_role.get(&role).map(|choice| choice.basis)
    }

    pub fn is_set_by_user(&self, role: Role) -> bool {
        self.basis(role) == Some(Basis::Setting)
    }

    /// The role's first field.
    pub fn field(&self, role: Role) -> Option<&Field<'a>> {
        Some(&self.fields[*self.by_role.get(&role)?.alternatives.first()?])
    }

    /// The role's first field, unless the user chose it.
    pub fn revisable(&self, role: Role) -> Option<&Field<'a>> {
        self.field(role).filter(|_| !self.is_set_by_user(role))
    }

    /// The sampled values of all the role's alternatives.
    pub fn values(&self, role: Role) -> impl Iterator<Item = &'a str> + Clone {
        let alternatives = self
            .by_role
            .get(&role)
            .map_or(&[][..], |choice| &choice.alternatives);
        (alternatives.iter()).flat_map(|&index| self.fields[index].values.iter().copied())
    }

    pub fn value_in<'r>(&self, record: &'r Record, role: Role) -> Option<&'r str> {
        let alternatives = &self.by_role.get(&role)?.alternatives;
        alternatives.iter().find_map(|&field| record.get(field))
    }

    pub fn has_values(&self, role: Role) -> bool {
        self.values(role).next().is_some()
    }

    /// True if neither a setting nor a field with values has settled the role.
    pub fn is_open(&self, role: Role) -> bool {
        !self.is_set_by_user(role) && !self.has_values(role)
    }

    /// The fields that have no role.
    pub fn free(&self) -> impl Iterator<Item = &Field<'a>> {
        let taken: SmallVec<[usize; 32]> = (self.by_role.values())
            .flat_map(|choice| choice.alternatives.iter().chain(&choice.additions).copied())
            .collect();
        (self.fields.iter()).filter(move |field| !field.is_ours && !taken.contains(&field.index))
    }

    /// The free fields that have values, and a name that says nothing.
    pub fn nameless(&self) -> impl Iterator<Item = &Field<'a>> {
        self.free().filter(|field| {
            field.name.says_nothing_of_role() && !field.name.is_inherited && !field.is_empty()
        })
    }

    /// Whether nearly every record has the field, as it has its rating but not its count of likes.
    pub fn is_always_there(&self, field: &Field) -> bool {
        field.values.len() >= FEWEST_VALUES && field.values.len() * 10 >= self.sample.len() * 9
    }

    /// The values of two fields in each record that has both.
    pub fn pairs(
        &self,
        first: &Field,
        second: &Field,
    ) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let (first, second) = (first.index, second.index);
        (self.sample.iter())
            .filter_map(move |record| Some((record.get(first)?, record.get(second)?)))
    }

    /// Of the distinct pairs of values, the share that are the first for their `key`: 1 if `key` fixes `other`.
    pub fn determination(&self, key: &Field, other: &Field) -> f64 {
        let mut others: HashMap<&str, HashSet<&str>> = HashMap::default();
        for (key, other) in self.pairs(key, other) {
            others.entry(key).or_default().insert(other);
        }
        match others.values().map(HashSet::len).sum() {
            0usize => 1.0,
            pairs => others.len() as f64 / pairs as f64,
        }
    }

    /// The field that tells items apart best.
    pub fn item(&self) -> Option<&Field<'a>> {
        let with_values = |role| self.field(role).filter(|field| !field.is_empty());
        with_values(Role::ItemId).or(with_values(Role::Item))
    }

    /// Whether each value of one field goes with one value of the other.
    pub fn are_in_step(&self, first: &Field, second: &Field) -> bool {
        self.determination(first, second) == 1.0 && self.determination(second, first) == 1.0
    }

    /// For a message.
    pub fn titles(&self) -> String {
        const SHOWN: usize = 40;
        let titles = self.fields.iter().take(SHOWN);
        let titles: Vec<_> = titles.map(|field| shortened(field.title, 40)).collect();
        titles.join(", ")
    }
}
