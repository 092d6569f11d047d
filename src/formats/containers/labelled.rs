//! Text in which each field has a line that starts with its name, as in `Rating: 5`, one review after another.

use foldhash::HashMap;

use super::plain::append_line;
use super::window::Window;
use crate::formats::ReadError;
use crate::formats::limits::{RECORD_BYTES, too_long};
use crate::formats::record::Record;
use crate::formats::records::lists::names_text;
use crate::formats::roles::{FieldName, INHERITED, Meaning, Role};
use crate::formats::sink::Sink;

/// The names are learned from this much of the file.
const BYTES_CONSULTED: usize = 32 * 1024;
/// In bytes. More before a colon is part of a sentence.
const LONGEST_NAME: usize = 32;

/// The names that most of a file's reviews have. Any other word before a colon is the author's own.
pub struct Names(Vec<String>);

struct Line<'t> {
    name: &'t str,
    value: &'t str,
}

fn split(line: &str) -> Option<Line<'_>> {
    let (name, value) = line.split_once([':', '：'])?;
    let name = name.trim_start_matches([' ', '\t', '-']).trim_end();
    let is_name = name.len() <= LONGEST_NAME
        && name.starts_with(char::is_alphabetic)
        && !name.contains([',', ';', '\t', '|', '"']);
    is_name.then_some(Line {
        name,
        value: value.trim(),
    })
}

pub fn find(head: &[u8]) -> Option<Names> {
    let head = String::from_utf8_lossy(&head[..head.len().min(BYTES_CONSULTED)]);
    let mut counts: HashMap<&str, usize> = HashMap::default();
    let mut lines = 0;
    for line in head.lines().filter(|line| !is_divider(line)) {
        lines += 1;
        if let Some(line) = split(line) {
            *counts.entry(line.name).or_default() += 1;
        }
    }
    let most = counts.values().copied().max()?;
    counts.retain(|name, count| *count * 3 > most || FieldName::of(name).has(Meaning::Reply));
    let has = |role: Role| counts.keys().any(|name| role.claim(name).is_some());
    let is_of_reviews = counts.keys().any(|name| names_text(name))
        && (Role::Rating | Role::Date | Role::Author).iter().any(has)
        && counts.len() > 1
        && counts.values().sum::<usize>() * 3 >= lines;
    is_of_reviews.then(|| Names(counts.into_keys().map(String::from).collect()))
}

/// An empty line, a rule, or a heading such as `--- Review 2 ---`.
fn is_divider(line: &str) -> bool {
    let words = line.trim_matches(|c: char| !c.is_alphanumeric());
    let is_heading = || {
        let name = FieldName::parse(words);
        name.number.is_some()
            && name.unknown == 0
            && name.has(Meaning::Review)
            && name.is_only(Meaning::Review)
    };
    let is_rule = words.is_empty() && line.is_ascii();
    is_rule
        || (words.len() <= LONGEST_NAME
            && words.ends_with(|c: char| c.is_ascii_digit())
            && !words.contains(':')
            && is_heading())
}

/// The fields of one review so far.
#[derive(Default)]
struct Block {
    fields: Vec<(usize, String)>,
    bytes: usize,
    damage: Option<String>,
}

impl Block {
    fn has(&self, field: usize) -> bool {
        self.fields.iter().any(|(known, _)| *known == field)
    }

    /// Adds a line to the last field.
    fn extend(&mut self, line: &str) {
        self.bytes += line.len();
        match self.fields.last_mut() {
            _ if self.bytes > RECORD_BYTES => self.damage = Some(too_long(RECORD_BYTES)),
            Some((_, value)) => value.extend([line, "\n"]),
            None => {}
        }
    }

    fn send(self, heading: &Record, sink: &mut Sink) -> Result<(), ReadError> {
        let mut record = heading.clone();
        for (field, value) in &self.fields {
            record.push(*field, value.trim());
        }
        match self.damage {
            Some(cause) => sink.damaged(cause),
            None => sink.record(&record),
        }
    }
}

pub fn read(window: &mut Window, names: &Names, sink: &mut Sink) -> Result<(), ReadError> {
    sink.begin_table(format!(
        "text with a named field on each line, {}",
        window.encoding.name()
    ))?;
    // Lines before the first review, such as `Hotel: Harbour Inn`, hold for all.
    let mut heading = Record::default();
    let mut block = Block::default();
    let mut text = String::new();
    loop {
        text.clear();
        let has_more = append_line(window, &mut text, &mut block.damage);
        match split(&text) {
            Some(line) if names.0.iter().any(|name| name == line.name) => {
                let field = sink.field(line.name)?;
                if block.has(field) {
                    std::mem::take(&mut block).send(&heading, sink)?;
                }
                block.fields.push((field, String::new()));
                block.extend(line.value);
            }
            Some(line) if block.fields.is_empty() => {
                heading.push(
                    sink.field(&format!("{INHERITED}{}", line.name))?,
                    line.value,
                );
            }
            _ if is_divider(&text) => {}
            _ => block.extend(text.trim()),
        }
        if !has_more {
            return block.send(&heading, sink);
        }
    }
}
