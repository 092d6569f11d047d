//! One text under several names: who posted it, and how the copies differ.

use askama::Template;

use super::differences::differences;
use super::quote::{Piece, text_of};
use super::words;
use crate::review::ReviewId;
use crate::store::{CopyRow, Result, Store};

/// The earliest text, and two to compare with it.
const TEXTS_SHOWN: usize = 3;
const MAX_LISTED: usize = 500;

#[derive(Template)]
#[template(path = "campaign.html")]
pub struct Campaign {
    id: u32,
    /// The earliest first.
    copies: Vec<CopyRow>,
    /// Those of the first few copies.
    texts: Vec<Vec<Piece>>,
    unlisted: i64,
}

impl Campaign {
    pub async fn gather(store: &mut Store, id: u32, include_teaching: bool) -> Result<Self> {
        let mut copies = store.copies(id, include_teaching).await?;
        let unlisted = copies.len().saturating_sub(MAX_LISTED) as i64;
        copies.truncate(MAX_LISTED);
        let mut texts = Vec::new();
        for copy in copies.iter().take(TEXTS_SHOWN) {
            let review = store.review(ReviewId(copy.id)).await?;
            texts.push(review.as_ref().map(text_of).unwrap_or_default());
        }
        Ok(Self {
            id,
            copies,
            texts: texts
                .iter()
                .map(|text| differences(&texts[0], text))
                .collect(),
            unlisted,
        })
    }

    fn size(&self) -> i64 {
        self.copies.len() as i64 + self.unlisted
    }

    fn is_dated(&self) -> bool {
        self.copies.iter().all(|copy| copy.posted.is_some())
    }
}
