//! The choices made for one table, and how a record becomes a review under them.

use super::conventions::{Dates, Scale, Scales};
use super::description::Description;
use super::doubt::{Doubt, Doubts};
use super::record::Record;
use super::roles::{self, Choices, Meaning, Role};
use super::values::byline::Byline;
use super::values::clean::{clean_author, clean_name, clean_text, clean_title, without_nuls};
use super::values::{dates, ids, kinds, months, ratings};
use super::{Labelling, Plan, ReadError, Witness};
use crate::review::{Label, Posted, Provenance, Review};
use crate::text::shortened;

pub struct Layout {
    pub description: Description,
    pub digest: u64,
    /// For each role in order, the fields of which the first that a record has is used.
    alternatives: Vec<Vec<usize>>,
    /// The same for each part of the text.
    text_parts: Vec<Vec<usize>>,
    surname: Option<usize>,
    vague_date: Option<usize>,
    own_verdict: Option<usize>,
    byline: Byline,
    scales: Scales,
    dates: Dates,
    urls_are_own: bool,
    is_translated: bool,
}

impl Layout {
    pub fn new(format: String, choices: &Choices, plan: &Plan) -> Result<Self, ReadError> {
        require_known_labels(choices, plan)?;
        let choice = |role| choices.by_role.get(&role);
        let alternatives = |role| {
            choice(role)
                .map(|choice| choice.alternatives.clone())
                .unwrap_or_default()
        };
        let additions = |role| {
            choice(role)
                .into_iter()
                .flat_map(|choice| choice.additions.iter().copied())
        };
        let mut text_parts: Vec<Vec<usize>> =
            additions(Role::Text).map(|field| vec![field]).collect();
        text_parts.push(alternatives(Role::Text));
        text_parts.sort();
        text_parts.extend([alternatives(Role::Liked), alternatives(Role::Disliked)]);
        text_parts.retain(|part| !part.is_empty());

        let scales = Scales::settle(choices, plan);
        let dates = Dates::settle(choices, plan);
        let urls_are_own = roles::urls_are_own(choices);
        let byline = Byline::of(&Vec::from_iter(choices.values(Role::Author)));
        let description = Description::new(format, choices, &scales, &dates);
        Ok(Self {
            digest: description.digest(urls_are_own, byline),
            description,
            alternatives: Role::ALL.iter().map(alternatives).collect(),
            text_parts,
            surname: additions(Role::Author).next(),
            vague_date: roles::vague_date(choices),
            own_verdict: roles::verdict_column(&choices.fields),
            byline,
            scales,
            dates,
            urls_are_own,
            is_translated: choices
                .field(Role::Text)
                .is_some_and(|text| text.name.has(Meaning::Translated)),
        })
    }

    /// True also of a role that a setting leaves empty.
    pub fn has_settled(&self, role: Role) -> bool {
        self.description.roles.contains_key(&role)
    }
}

fn require_known_labels(choices: &Choices, plan: &Plan) -> Result<(), ReadError> {
    let is_known = |value: &&str| plan.options.label(value).is_some();
    match choices.field(Role::Label) {
        Some(field) if !field.is_empty() && !field.values.iter().any(is_known) => {
            Err(ReadError::Unusable(format!(
                "the field \"{}\" holds labels such as \"{}\", which could mean fake or genuine; set `files.fake_values` and `files.genuine_values`",
                field.title,
                shortened(field.values[0], 30)
            )))
        }
        _ => Ok(()),
    }
}

/// Reads one record under a layout.
pub struct RecordReader<'a> {
    pub layout: &'a Layout,
    pub record: &'a Record,
    pub plan: &'a Plan,
    /// From the record's folder inside an archive.
    pub folder_label: Option<Label>,
    pub doubts: &'a mut Doubts,
    /// Set to a value that would have changed the layout, had it been in the sample.
    pub witness: Option<Witness>,
}

impl<'a> RecordReader<'a> {
    /// The review, or why the record is none.
    pub fn review(&mut self) -> Result<Review, String> {
        let mut provenance = Provenance {
            translated: self.layout.is_translated,
            ..Provenance::default()
        };
        let text = self.text(&mut provenance)?;
        let rating = self.parsed(Role::Rating, ratings::parse);
        if text.is_none() && rating.is_none() {
            return Err("it has neither text nor a rating".into());
        }
        if self.is_annotated_title() {
            return Err("it is a title that `annotate` moved below the header".into());
        }
        let posted = self.posted();
        let latest = posted.or_else(|| self.posted_at_latest());
        provenance.before_chat_models = latest.is_some_and(Posted::is_before_chat_models);
        let item_id = self
            .id(Role::ItemId)
            .map(|id| ids::owner_in_path(&id).map(String::from).unwrap_or(id));
        let author_id = self.author_id();
        let options = &self.plan.options;
        let url = self
            .get(Role::Url)
            .map(|url| without_nuls(url).into_owned());
        Ok(Review {
            source_id: self.id(Role::Id),
            site: options.site.clone().or_else(|| self.name(Role::Site)),
            item: options
                .item
                .clone()
                .or_else(|| self.name(Role::Item))
                .or_else(|| item_id.clone()),
            item_id,
            item_parent: self.id(Role::ItemParent),
            author: self.author(author_id.as_deref()),
            author_id,
            posted,
            title: self.get(Role::Title).and_then(clean_title),
            text,
            url_is_own: self.layout.urls_are_own && url.is_some(),
            url,
            rating: rating.and_then(|rating| self.stars(rating)),
            recommends: self.get(Role::Recommends).and_then(ratings::thumb),
            verified: self.get(Role::Verified).and_then(kinds::yes_or_no),
            author_reviews: self.get(Role::AuthorReviews).and_then(kinds::first_count),
            label: self.label(),
            provenance,
        })
    }

    /// It has no verdict, and none of the fields that a review added by hand would have.
    fn is_annotated_title(&self) -> bool {
        let lacks_verdict = |column| self.record.get(column).is_none();
        let roles = [Role::Rating, Role::Date, Role::Author, Role::Item];
        self.layout.own_verdict.is_some_and(lacks_verdict)
            && roles.iter().any(|&role| self.layout.has_settled(role))
            && roles.iter().all(|&role| self.get(role).is_none())
    }

    fn first_of(&self, fields: &[usize]) -> Option<&'a str> {
        fields.iter().find_map(|&field| self.record.get(field))
    }

    fn get(&self, role: Role) -> Option<&'a str> {
        self.first_of(&self.layout.alternatives[role as usize])
    }

    fn name(&self, role: Role) -> Option<String> {
        self.get(role).and_then(clean_name)
    }

    /// A value that `parse` can make nothing of is a doubt.
    fn parsed<T>(&mut self, role: Role, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let value = self.get(role)?;
        let parsed = parse(value);
        if parsed.is_none() && !matches!(value, "0" | "0.0" | "-1") {
            self.doubts.raise(Doubt::Unreadable {
                role,
                example: value.into(),
            });
        }
        parsed
    }

    fn id(&mut self, role: Role) -> Option<String> {
        self.parsed(role, ids::parse)
            .map(|id| without_nuls(id).into_owned())
    }

    fn text(&self, provenance: &mut Provenance) -> Result<Option<String>, String> {
        let mut text = String::new();
        for part in self
            .layout
            .text_parts
            .iter()
            .filter_map(|fields| self.first_of(fields))
        {
            if kinds::is_binary(part.as_bytes()) {
                return Err("it holds binary data in place of text".into());
            }
            let part = clean_text(part);
            provenance.cut_off |= part.cut_off;
            provenance.translated |= part.translated;
            if text.is_empty() {
                text = part.text;
            } else if !text.contains(&part.text) {
                text.extend(["\n", &part.text]);
            }
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    /// A profile's URL is an id, less the language and the tracking in its query.
    fn author_id(&mut self) -> Option<String> {
        let mut id = self.id(Role::AuthorId)?;
        if let Some((page, query)) = id.split_once('?')
            && !query.to_lowercase().contains("id=")
        {
            id.truncate(page.len());
        }
        Some(id)
    }

    /// Where a file has no names, the id stands in.
    fn author(&self, id: Option<&str>) -> Option<String> {
        if !self.layout.has_settled(Role::Author) {
            return id.filter(|id| !kinds::is_url(id)).and_then(clean_author);
        }
        let name = self.layout.byline.name(self.get(Role::Author)?);
        match self.layout.surname.and_then(|field| self.record.get(field)) {
            Some(surname) => clean_author(&format!("{name} {surname}")),
            None => clean_author(name),
        }
    }

    fn label(&mut self) -> Option<Label> {
        match self.plan.labelling {
            Labelling::None => None,
            Labelling::All(label) => Some(label),
            Labelling::PerRecord if !self.layout.has_settled(Role::Label) => self.folder_label,
            Labelling::PerRecord => {
                let value = self.get(Role::Label)?;
                let label = self.plan.options.label(value);
                if label.is_none() {
                    self.doubts.raise(Doubt::UnknownLabel(value.into()));
                }
                label
            }
        }
    }

    fn testify(&mut self, role: Role, value: String, site: Option<&str>) {
        let field = self
            .layout
            .description
            .roles
            .get(&role)
            .and_then(|fields| fields.alternatives.first());
        self.witness = field.map(|field| Witness {
            field: field.clone(),
            value,
            site: site.map(String::from),
        });
    }

    fn stars(&mut self, rating: ratings::Spelled) -> Option<f64> {
        let site = self.get(Role::Site);
        let in_record = || {
            self.get(Role::RatingScale)
                .and_then(ratings::stated_scale)
                .filter(|_| self.plan.options.rating_scale.is_none())
        };
        let scale = match rating.out_of.or_else(in_record) {
            Some(top) => Scale::stated(top),
            None => self.layout.scales.of(site),
        };
        if scale.is_challenged_by(rating.value) {
            self.testify(Role::Rating, rating.value.to_string(), site);
        }
        let Some(top) = scale.top.filter(|&top| rating.value <= top) else {
            self.doubts
                .raise(Doubt::AmbiguousRating(rating.value.to_string()));
            return None;
        };
        let thousandths = (rating.value * 5000.0 / top).round();
        // No site lets a guest give nothing: zero is how scrapers write "no rating".
        (thousandths > 0.0).then_some(thousandths / 1000.0)
    }

    fn posted(&mut self) -> Option<Posted> {
        let Some(value) = self.get(Role::Date) else {
            return self.posted_in_parts().or_else(|| self.posted_in_byline());
        };
        let spelled = self.parsed(Role::Date, dates::parse)?;
        if spelled
            .readings()
            .is_some_and(|date| self.layout.dates.is_challenged_by(date))
        {
            self.testify(Role::Date, value.into(), None);
        }
        let posted = spelled.read(self.layout.dates.order);
        if posted.is_none() {
            self.doubts.raise(Doubt::AmbiguousDate(value.into()));
        }
        posted
    }

    /// A field called only `year` is not heard: it is as often a film's or a car's.
    fn posted_at_latest(&self) -> Option<Posted> {
        let vague = || self.record.get(self.layout.vague_date?);
        let value = self.get(Role::Date).or_else(vague)?;
        dates::latest_meant(value, dates::today())
    }

    fn posted_in_byline(&self) -> Option<Posted> {
        let date = self.layout.byline.date(self.get(Role::Author)?);
        let date = date.filter(|_| !self.layout.has_settled(Role::Date))?;
        dates::parse(date)?.read(self.plan.options.date_order)
    }

    fn posted_in_parts(&self) -> Option<Posted> {
        let number = |role| Some(kinds::whole_number(self.get(role)?)? as i64);
        let month = number(Role::Month).or_else(|| months::find(self.get(Role::Month)?))?;
        dates::from_parts(number(Role::Year)?, month, number(Role::Day))
    }
}
