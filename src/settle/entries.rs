//! How each kind of entry is ordered in its index.

use crate::index::{Entry, Keyed, Table};
use crate::signals::authors::{self, Post};
use crate::signals::bands::{Filed, Link};
use crate::signals::rings::Meeting;
use crate::signals::{Assessment, Member};

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

impl Keyed for Filed {
    fn key(&self) -> u32 {
        self.bucket
    }

    fn rank(&self) -> u64 {
        self.review.0.into()
    }
}

impl Entry for Filed {
    const TABLE: Table = Table::Bands;
}

impl Keyed for Post {
    fn key(&self) -> u32 {
        authors::key(self.author)
    }

    fn rank(&self) -> u64 {
        self.review.0.into()
    }
}

impl Entry for Post {
    const TABLE: Table = Table::Posts;

    fn updated(stored: Option<Self>, update: Self) -> Option<Self> {
        Post::updated(stored, update)
    }
}

impl Keyed for Member {
    fn key(&self) -> u32 {
        self.item.0
    }

    fn rank(&self) -> u64 {
        self.review.0.into()
    }
}

impl Entry for Member {
    const TABLE: Table = Table::Members;

    fn updated(stored: Option<Self>, update: Self) -> Option<Self> {
        Member::updated(stored, update)
    }
}

impl Keyed for Meeting {
    /// Authors' keys are hashes, so their sum is as good as any hash of the pair.
    fn key(&self) -> u32 {
        self.authors[0].wrapping_add(self.authors[1])
    }

    fn rank(&self) -> u64 {
        join(self.reviews[0].0, self.reviews[1].0)
    }
}

impl Entry for Meeting {
    const TABLE: Table = Table::Meetings;

    /// When both reviews move to another item, that item may report their meeting before the old one
    /// takes it back.
    fn is_removed_by(&self, removal: &Self) -> bool {
        self == removal
    }
}

impl Keyed for Link {
    fn key(&self) -> u32 {
        self.reviews[0].0
    }

    fn rank(&self) -> u64 {
        join(self.reviews[1].0, self.bucket)
    }
}

impl Keyed for Assessment {
    fn key(&self) -> u32 {
        self.review.0
    }

    fn rank(&self) -> u64 {
        0
    }
}
