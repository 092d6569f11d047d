//! XML, RSS and Atom. Elements are gathered into the same nested values as JSON, and let out list by list.
//!
//! No entity that a document defines is ever expanded, and nothing that it refers to is fetched.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use quick_xml::events::{BytesRef, BytesStart, Event};
use serde_json::Value;
use serde_json::map::Entry;

use super::window::{CUT_OFF, HOLE, Window};
use crate::formats::ReadError;
use crate::formats::limits::{MB, NESTING, RECORD_BYTES, WHOLE_DOCUMENT_BYTES, too_deep, too_long};
use crate::formats::records::Object;
use crate::formats::records::lists::{self, Evidence};
use crate::formats::records::nested::{self, ListKey, Parent};
use crate::formats::roles::{FieldName, Meaning};
use crate::formats::sink::Sink;

/// The reviews that are complete are let out whenever this much has been gathered.
const BATCH_BYTES: usize = MB / 4;
/// Markup within a text.
const INLINE: [&str; 13] = [
    "a", "b", "i", "u", "p", "br", "em", "strong", "span", "div", "ul", "ol", "li",
];
/// Elements that database dumps name by an attribute: `<field name="rating">`.
const GENERIC: [&str; 4] = ["field", "column", "col", "property"];

pub fn recognises(head: &[u8]) -> bool {
    let Some(tag) = head.trim_ascii_start().strip_prefix(b"<") else {
        return false;
    };
    let name = &tag[..tag
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric())
        .count()];
    let is_element = name.first().is_some_and(u8::is_ascii_alphabetic)
        && !INLINE.iter().any(|inline| inline.as_bytes() == name)
        && memchr::memmem::find(tag, b"</")
            .or_else(|| memchr::memmem::find(tag, b"/>"))
            .is_some();
    is_element || tag.starts_with(b"?xml") || tag.starts_with(b"!")
}

pub fn read(window: &mut Window, sink: &mut Sink) -> Result<(), ReadError> {
    sink.begin_table(format!("XML, {}", window.encoding.name()))?;
    let mut tree = Tree {
        open: Vec::new(),
        gathered: 0,
        next_batch: BATCH_BYTES,
        sink,
    };
    let mut reader = quick_xml::Reader::from_reader(Bounded { window, taken: 0 });
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut buffer = Vec::new();
    let damage = loop {
        buffer.clear();
        reader.get_mut().taken = 0;
        let event = reader.read_event_into(&mut buffer);
        match event {
            _ if reader.get_ref().window.has_passed_hole() => break HOLE.into(),
            Ok(Event::Eof) if tree.open.is_empty() => return Ok(()),
            Ok(Event::Eof) => break CUT_OFF.into(),
            Ok(event) => tree.take(event)?,
            Err(error) => break format!("it is not valid XML: {error}"),
        }
    };
    tree.let_out()?;
    tree.sink.damaged(damage)
}

/// What a reference stands for. Any but a character's and the five of XML itself stays as it is written.
pub fn referred_text<'r>(reference: &'r BytesRef) -> Cow<'r, str> {
    match (
        reference.resolve_char_ref(),
        quick_xml::escape::resolve_xml_entity(reference),
    ) {
        (Ok(Some(c)), _) => c.to_string().into(),
        (_, Some(text)) => text.into(),
        _ => format!("&{};", &**reference).into(),
    }
}

/// A window that refuses to give more than a record's worth for one tag or text.
pub struct Bounded<'r, 'w> {
    pub window: &'r mut Window<'w>,
    /// Bytes since the last tag or text.
    pub taken: usize,
}

impl BufRead for Bounded<'_, '_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.taken > RECORD_BYTES {
            return Err(io::Error::other(too_long(RECORD_BYTES)));
        }
        self.window.look_ahead(1);
        Ok(self.window.bytes())
    }

    fn consume(&mut self, count: usize) {
        self.taken += count;
        self.window.consume(count);
    }
}

impl Read for Bounded<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

#[derive(Default)]
struct Element {
    name: String,
    /// Its attributes and its children so far. Children that share a name are a list.
    members: Object,
    text: String,
    /// The children that have been let out as reviews, as all their namesakes must be.
    listed: Vec<String>,
    /// Reviews have been let out from within it, so it is no review itself.
    is_wrapper: bool,
}

impl Element {
    fn new(tag: &BytesStart) -> Self {
        let mut element = Self {
            name: tag.local_name().as_ref().to_owned(),
            ..Self::default()
        };
        for attribute in tag
            .attributes()
            .with_checks(false)
            .flatten()
            .filter(|attribute| attribute.key.as_namespace_binding().is_none())
        {
            let key = attribute.key.local_name();
            let value = html_escape::decode_html_entities(&attribute.value).into_owned();
            if key.as_ref() == "name" && GENERIC.contains(&&*element.name) {
                element.name = value;
            } else {
                element
                    .members
                    .insert(key.as_ref().to_owned(), value.into());
            }
        }
        element
    }

    fn into_member(mut self) -> (String, Value) {
        if self.members.is_empty() {
            return (self.name, self.text.into());
        }
        if !self.text.trim().is_empty() {
            self.members.insert(String::new(), self.text.into());
        }
        (self.name, self.members.into())
    }

    fn adopt(&mut self, child: Self) {
        if INLINE.contains(&&*child.name) && (child.members.is_empty() || !child.text.is_empty()) {
            let is_block = matches!(&*child.name, "p" | "br" | "div" | "li");
            return self
                .text
                .extend([&*child.text, if is_block { "\n" } else { "" }]);
        }
        let (name, value) = child.into_member();
        // XML does not tell a list of one from a single child.
        let is_list =
            value.is_object() && is_name_of_one_review(&name) && lists::is_one_review(&value);
        match self.members.entry(name) {
            Entry::Vacant(place) => {
                place.insert(if is_list { vec![value].into() } else { value });
            }
            Entry::Occupied(mut place) => match place.get_mut() {
                Value::Array(list) => list.push(value),
                first => *first = vec![first.take(), value].into(),
            },
        }
    }

    /// Removes the children that are reviews, or that list some.
    fn take_lists(&mut self) -> Object {
        /// So many children with text are a list even if none has a rating.
        const MANY: usize = 10;
        let is_list = |key: &String, value: &Value| {
            let is_long = value.as_array().is_some_and(|list| list.len() >= MANY);
            let least = if is_long {
                Evidence::Weak
            } else {
                Evidence::Strong
            };
            self.listed.contains(key) || lists::evidence(key, value) >= Some(least)
        };
        let members = std::mem::take(&mut self.members).into_iter();
        let (lists, others): (Object, Object) =
            members.partition(|(key, value)| is_list(key, value));
        self.members = others;
        self.listed.extend(lists.keys().cloned());
        self.listed.sort();
        self.listed.dedup();
        lists
    }
}

fn is_name_of_one_review(name: &str) -> bool {
    use Meaning::{Entry, Item, List, Review};
    FieldName::of(name).has(Review | Entry | Item | List)
}

/// The elements that are open, outermost first.
struct Tree<'r, 's> {
    open: Vec<Element>,
    /// Bytes since reviews were last let out, and at how many to try again.
    gathered: usize,
    next_batch: usize,
    sink: &'r mut Sink<'s>,
}

impl Tree<'_, '_> {
    fn take(&mut self, event: Event) -> Result<(), ReadError> {
        self.gathered += event.len();
        match event {
            Event::Start(_) if self.open.len() == NESTING => return Err(too_deep()),
            Event::Start(tag) => self.open.push(Element::new(&tag)),
            Event::End(_) => self.close()?,
            Event::Text(text) => self.add_text(&text),
            Event::CData(text) => self.add_text(&text),
            Event::GeneralRef(reference) => self.add_text(&referred_text(&reference)),
            _ => {}
        }
        if self.gathered > WHOLE_DOCUMENT_BYTES {
            return Err(ReadError::Unusable(format!(
                "it goes on for {} MB without a review",
                WHOLE_DOCUMENT_BYTES / MB
            )));
        }
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        let is_indent = |element: &Element| {
            (element.text.is_empty() || !element.members.is_empty()) && text.trim_ascii().is_empty()
        };
        if let Some(element) = self.open.last_mut().filter(|element| !is_indent(element)) {
            element.text.push_str(text);
        }
    }

    fn close(&mut self) -> Result<(), ReadError> {
        if self.open.last().is_some_and(|element| element.is_wrapper) {
            self.let_out()?;
            self.open.pop();
            return Ok(());
        }
        let Some(element) = self.open.pop() else {
            return Ok(());
        };
        let Some(parent) = self.open.last_mut() else {
            return nested::emit(
                &element.into_member().1,
                &Parent::with_fixed_keys(),
                self.sink,
            );
        };
        parent.adopt(element);
        if self.gathered >= self.next_batch {
            self.let_out()
        } else {
            Ok(())
        }
    }

    /// Emits the reviews that are complete, with what the open elements have said so far.
    fn let_out(&mut self) -> Result<(), ReadError> {
        self.next_batch = 2 * self.gathered;
        for depth in 0..self.open.len() {
            let lists = self.open[depth].take_lists();
            for (name, list) in &lists {
                let parent = self.parent_of(depth, name)?;
                nested::emit(list, &parent, self.sink)?;
                self.open[..=depth]
                    .iter_mut()
                    .for_each(|element| element.is_wrapper = true);
                self.gathered = 0;
            }
        }
        if self.gathered == 0 || self.next_batch < BATCH_BYTES {
            self.next_batch = BATCH_BYTES;
        }
        Ok(())
    }

    fn parent_of(&mut self, depth: usize, list: &str) -> Result<Parent, ReadError> {
        let keys = self.open[1..=depth]
            .iter()
            .map(|element| &*element.name)
            .chain([list]);
        let mut parent = Parent::with_fixed_keys();
        for (element, text) in self.open.iter().zip(keys) {
            parent = parent.enter(
                element.members.iter(),
                ListKey {
                    text,
                    has_siblings: false,
                },
                self.sink,
            )?;
        }
        Ok(parent)
    }
}
