//! What the words in a field's name can say about it. `vocabulary` lists the words.

use enumset::{EnumSet, EnumSetType, enum_set};

/// What a word in a field's name says about the field. A word may have several meanings.
#[derive(Debug, EnumSetType)]
pub enum Meaning {
    Text,
    /// A word for a text that a service's own status line goes by too.
    Message,
    Review,
    /// More than one review or comment.
    Plural,
    /// A description, which is as often the item's as a review.
    Blurb,
    Liked,
    Disliked,
    /// A further part of a review, whoever it is addressed to.
    Advice,
    Title,
    Original,
    Translated,
    /// Beside a twin, a translation. Alone it says nothing.
    English,
    /// A text after someone's processing.
    Derived,

    Rating,
    Stars,
    /// The top of the rating scale.
    Scale,
    Aggregate,
    /// What a partial rating is about.
    Aspect,
    Value,
    /// A thumb up or down, where a site has no stars.
    Recommends,

    Date,
    Posted,
    /// Of the review on its site, or of the row in the scraper's store.
    Created,
    Updated,
    /// An event other than the posting: the stay, the order, the scrape.
    OtherEvent,
    Utc,
    Local,
    Epoch,
    Year,
    Month,
    Day,

    Author,
    /// A word that a book's writer goes by too.
    Writer,
    Surname,
    Item,
    /// An item that is sold, and so is not its shop.
    Product,
    /// An item that may also be the author's employer.
    Firm,
    /// Who sells or makes the item; the item only if nothing else is.
    Seller,
    /// As often the author's home town as the item.
    Location,
    /// The product of which the item is a variant.
    Group,
    /// The page that a blog's comment is on.
    Post,
    Site,
    /// A site, or only the way in which the review came in.
    Origin,

    Name,
    /// A name made for a URL.
    Slug,
    Id,
    /// A catalogue number, which names a product with no other word.
    Code,
    Url,
    Verified,
    Label,
    Count,
    Number,
    Contributions,

    Reply,
    List,
    /// One element of a feed.
    Entry,
    /// Something that plays no role.
    Noise,
    /// Says nothing either way.
    Filler,
}

pub type Meanings = EnumSet<Meaning>;

/// These rule out no role.
pub const HARMLESS: Meanings =
    enum_set!(Meaning::Filler | Meaning::English | Meaning::Product | Meaning::Firm);
