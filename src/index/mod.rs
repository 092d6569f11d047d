//! Sorted indexes whose cost follows the size of the change, from one review to millions.
//!
//! Changes gather in a [`Sorter`], which spills to disk, and are then merged into a [`SortedTable`]
//! in order of key, a bounded batch at a time. A few changes touch a few pages; many changes read
//! and write each page once.

mod batch;
mod sorter;
mod table;

pub use batch::{Batch, Changes, Entry, Group, Table};
pub use sorter::{Keyed, Sorter};
pub use table::SortedTable;

#[cfg(test)]
mod tests;
