//! What the user should hear about a file that was read, and the setting that would settle each point.

use std::fmt;
use std::mem::discriminant;

use super::roles::Role;
use crate::text::shortened;

/// Values and names of fields are cut to this many characters in a message.
const SHOWN: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    Guessed {
        role: Role,
        field: String,
    },
    /// The field looks as if it could fill the role.
    LeftEmpty {
        role: Role,
        field: String,
        example: String,
    },
    /// The role's field holds this value, which is no date, rating or id.
    Unreadable {
        role: Role,
        example: String,
    },
    AmbiguousDate(String),
    AmbiguousRating(String),
    UnknownLabel(String),
    InvalidBytes,
}

impl Doubt {
    /// The line of a `[[files]]` entry that settles it, with the likeliest value.
    pub fn setting(&self) -> Option<String> {
        // A JSON string is a TOML string.
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        Some(match self {
            Self::Unreadable { .. } => return None,
            Self::LeftEmpty {
                role: Role::Date, ..
            } => "fields.date = \"\"  # or the field that holds whole dates".into(),
            Self::Guessed { role, field } | Self::LeftEmpty { role, field, .. } => {
                format!("fields.{role} = {}  # or \"\" for none", quoted(field))
            }
            Self::AmbiguousDate(_) => "date_order = \"day_first\"  # or \"month_first\"".into(),
            Self::AmbiguousRating(_) => {
                "rating_scale = 20  # the highest rating that the site allows".into()
            }
            Self::UnknownLabel(label) => {
                format!("fake_values = [{}]  # or genuine_values", quoted(label))
            }
            Self::InvalidBytes => {
                "encoding = \"windows-1252\"  # or whichever wrote the file".into()
            }
        })
    }

    fn role(&self) -> Option<Role> {
        match self {
            Self::Guessed { role, .. }
            | Self::LeftEmpty { role, .. }
            | Self::Unreadable { role, .. } => Some(*role),
            _ => None,
        }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let brief = |text| shortened(text, SHOWN);
        match self {
            Self::Guessed { role, field } => write!(
                f,
                "the {role} is taken from \"{}\" on a guess; set `files.fields.{role}` to confirm or change it",
                brief(field)
            ),
            Self::LeftEmpty {
                role: role @ (Role::Date | Role::Rating),
                field,
                example,
            } => write!(
                f,
                "the {role} is NULL: \"{}\" holds values such as \"{}\", which do not settle one; `files.fields.{role}` names its field",
                brief(field),
                brief(example)
            ),
            Self::LeftEmpty {
                role,
                field,
                example,
            } => write!(
                f,
                "the {role} is NULL, though \"{}\" holds values such as \"{}\"; `files.fields.{role}` names its field",
                brief(field),
                brief(example)
            ),
            Self::Unreadable {
                role: role @ (Role::Date | Role::Rating),
                example,
            } => {
                write!(
                    f,
                    "values such as \"{}\" give no {role}, so it is NULL there",
                    brief(example)
                )
            }
            Self::Unreadable { role, example } => write!(
                f,
                "the {role} is NULL where it was rounded, as in {}; export the file again with ids as text",
                brief(example)
            ),
            Self::AmbiguousDate(date) => write!(
                f,
                "dates such as {} could be day first or month first, so they are NULL; set `files.date_order`",
                brief(date)
            ),
            Self::AmbiguousRating(rating) => {
                write!(
                    f,
                    "ratings such as {rating} fit no one scale, so they are NULL; set `files.rating_scale`"
                )
            }
            Self::UnknownLabel(label) => write!(
                f,
                "the label \"{}\" is unknown, so its reviews have none; set `files.fake_values` or `files.genuine_values`",
                brief(label)
            ),
            Self::InvalidBytes => f.write_str(
                "some bytes are not UTF-8 like the rest, and show as �; set `files.encoding`",
            ),
        }
    }
}

/// The first doubt of each kind.
#[derive(Default)]
pub struct Doubts(Vec<Doubt>);

impl Doubts {
    pub fn raise(&mut self, doubt: Doubt) {
        let is_alike = |known: &Doubt| {
            discriminant(known) == discriminant(&doubt) && known.role() == doubt.role()
        };
        if !self.0.iter().any(is_alike) {
            self.0.push(doubt);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Doubt> {
        self.0.iter()
    }
}
