//! Evidence beyond one review's words, and the verdict that weighs it.
//!
//! Everything here is a pure function of one group of reviews: an author's, an item's, a pair of
//! authors' or a family of look-alike texts. `settle` calls it for the groups that changed, so
//! nothing depends on the order in which reviews arrived.

pub mod authors;
pub mod bands;
mod catalogue;
pub mod concern;
pub mod copies;
mod fact;
mod figures;
pub mod incidents;
pub mod item;
mod member;
pub mod overlap;
pub mod removals;
pub mod rings;
mod shares;
mod tails;
mod tally;
mod verdict;
mod weights;
mod wording;

pub use catalogue::{Field, Finding, Signal, SignalSet};
pub use fact::{Fact, Initials, Rating, Side, Traits};
pub use figures::{Figures, Turnover};
pub use member::{Member, Part};
pub use tally::Tally;
pub use verdict::{Assessment, BASE_RATE, Graded, ratio, words_log_odds};
pub use weights::SignalWeights;
pub use wording::Wording;
