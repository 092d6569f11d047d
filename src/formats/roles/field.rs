//! A field of a table with its sampled values, and what their shape says about it.

use foldhash::HashSet;

use super::Role;
use super::name::FieldName;
use crate::formats::values::kinds;

/// Fewer values have no shape to speak of.
pub const FEWEST_VALUES: usize = 4;
/// A test of a field's values is put to this many, spread over the sample.
const VALUES_TESTED: usize = 100;
/// Shorter texts are titles and tags as often as reviews. In bytes, so that it suits Chinese too.
const SHORTEST_PROSE: usize = 25;

pub struct Field<'a> {
    /// Its place in the table.
    pub index: usize,
    pub title: &'a str,
    pub name: FieldName,
    /// In the order of the file, without the empty ones.
    pub values: Vec<&'a str>,
    /// shillwatch wrote it, so it says nothing of the review.
    pub is_ours: bool,
}

impl<'a> Field<'a> {
    pub fn new(index: usize, title: &'a str) -> Self {
        Self {
            index,
            title,
            name: FieldName::of(title),
            values: Vec::new(),
            is_ours: false,
        }
    }

    /// The points that its name gives it for a role; `None` if the name rules the role out.
    pub fn claim(&self, role: Role) -> Option<i32> {
        role.claim_of(self.title, self.name)
    }

    /// The path of the object that the field is in: `user` for `user.name`.
    pub fn owner(&self) -> &'a str {
        self.title
            .rsplit_once(['.', '/'])
            .map_or("", |(owner, _)| owner)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn tested(&self) -> impl Iterator<Item = &'a str> + Clone {
        let step = self.values.len().div_ceil(VALUES_TESTED).max(1);
        self.values.iter().copied().step_by(step)
    }

    /// The share of its values that pass. 1 for no values, so that a name can speak for a field that is empty so far.
    pub fn share(&self, test: impl Fn(&str) -> bool) -> f64 {
        match self.tested().count() {
            0 => 1.0,
            count => self.tested().filter(|value| test(value)).count() as f64 / count as f64,
        }
    }

    pub fn mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        self.share(test) >= 0.5
    }

    /// As `mostly`, but false for no values.
    pub fn shows(&self, test: impl Fn(&str) -> bool) -> bool {
        !self.is_empty() && self.mostly(test)
    }

    pub fn mean_length(&self) -> usize {
        let total: usize = self.values.iter().map(|value| value.len()).sum();
        total / self.values.len().max(1)
    }

    pub fn distinct(&self) -> usize {
        self.values.iter().collect::<HashSet<_>>().len()
    }

    /// Nearly every value is new. Not quite all, since scrapers repeat records and authors return.
    pub fn varies(&self) -> bool {
        self.distinct() * 3 > self.values.len() * 2
    }

    /// Each value comes twice or more, on average.
    pub fn repeats(&self) -> bool {
        !self.is_empty() && self.distinct() * 2 <= self.values.len()
    }

    /// Equal values stand together, as when a scraper takes one item after another.
    pub fn comes_in_runs(&self) -> bool {
        let runs = self.values.chunk_by(|a, b| a == b).count();
        self.repeats() && runs * 4 <= self.distinct() * 5
    }

    pub fn is_wordy(&self) -> bool {
        self.mostly(kinds::is_wordy)
    }

    pub fn is_prose(&self) -> bool {
        self.shows(kinds::is_sentence)
            && self.mean_length() >= SHORTEST_PROSE
            && self.distinct() * 4 > self.values.len().min(VALUES_TESTED)
    }

    /// An owner's replies nearly all open with thanks or a greeting.
    pub fn is_like_replies(&self) -> bool {
        self.values.len() > 1 && self.share(kinds::opens_like_a_reply) >= 0.7
    }

    /// Counting up from the top of the file, or small enough to: such numbers say nothing of which review it is.
    pub fn is_row_number(&self) -> bool {
        /// Sites' ids are longer, and few files are.
        const LARGEST_ROW: f64 = 100_000.0;
        let numbers = self.values.iter().map(|value| kinds::whole_number(value));
        let Some(numbers) = numbers.collect::<Option<Vec<f64>>>() else {
            return false;
        };
        let steps = numbers
            .windows(2)
            .filter(|pair| (pair[1] - pair[0]).abs() == 1.0);
        numbers.iter().all(|&number| number < LARGEST_ROW)
            || steps.count() * 2 >= numbers.len().max(2)
    }
}
