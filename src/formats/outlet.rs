//! Numbers a file's records, hands them to the caller, and keeps the last safe place.

use super::record::Record;
use super::rows::{Header, Row};
use super::{Entry, Position, ReadError};
use crate::review::Review;

/// The caller's function, which returns false to stop.
pub enum Receiver<'a> {
    Entries(&'a mut dyn FnMut(Entry) -> bool),
    /// With the headings so far.
    Rows(&'a mut dyn FnMut(Row, &[String]) -> bool),
}

pub struct Outlet<'a> {
    receiver: Receiver<'a>,
    pub header: Header,
    /// Records up to this one were delivered by an earlier reading.
    delivered_before: u64,
    pub records: u64,
    pub reviews: u64,
    pub position: Position,
    /// The first damage met.
    pub damage: Option<String>,
}

impl<'a> Outlet<'a> {
    pub fn new(receiver: Receiver<'a>, resume: &Position) -> Self {
        Self {
            receiver,
            header: Header::default(),
            delivered_before: resume.records,
            records: 0,
            reviews: 0,
            position: resume.clone(),
            damage: resume.damage.clone(),
        }
    }

    pub fn delivers_rows(&self) -> bool {
        matches!(self.receiver, Receiver::Rows(_))
    }

    pub fn send(
        &mut self,
        outcome: Result<Review, String>,
        record: &Record,
        titles: &[String],
    ) -> Result<(), ReadError> {
        self.records += 1;
        self.reviews += u64::from(outcome.is_ok());
        let goes_on = match &mut self.receiver {
            _ if self.records <= self.delivered_before => true,
            Receiver::Entries(deliver) => deliver(Entry {
                record: self.records,
                outcome,
                position: self.position.clone(),
            }),
            Receiver::Rows(deliver) => {
                let row = Row {
                    record: self.header.place(record, titles),
                    review: outcome.ok(),
                };
                deliver(row, &self.header.headings)
            }
        };
        if goes_on {
            Ok(())
        } else {
            Err(ReadError::Stopped)
        }
    }

    /// A row that is no record, and so has no number.
    pub fn send_furniture(&mut self, record: &Record, titles: &[String]) -> Result<(), ReadError> {
        let Receiver::Rows(deliver) = &mut self.receiver else {
            return Ok(());
        };
        let row = Row {
            record: self.header.place(record, titles),
            review: None,
        };
        if deliver(row, &self.header.headings) {
            Ok(())
        } else {
            Err(ReadError::Stopped)
        }
    }

    /// Makes the end of the records so far the safe place.
    pub fn mark(&mut self, offset: Option<u64>) {
        self.position.records = self.records;
        self.position.offset = offset;
        self.position.damage.clone_from(&self.damage);
    }
}
