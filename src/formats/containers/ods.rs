//! OpenDocument spreadsheets, streamed. A run of empty cells or rows is one element, and must cost no more than one.

use std::io::{BufRead, BufReader, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::sheet::{Sheet, broken};
use super::unpacking::Allowance;
use super::xml::referred_text;
use crate::formats::ReadError;
use crate::formats::limits::{COLUMNS, RECORD_BYTES};
use crate::formats::sink::Sink;
use crate::formats::values::ids::spell_float;

/// No spreadsheet has more.
const MOST_ROWS: usize = 1 << 24;

pub fn read(content: impl Read, allowance: &Allowance, sink: &mut Sink) -> Result<(), ReadError> {
    let mut reader = Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    let mut content = Content {
        reader,
        buffer: Vec::new(),
    };
    let mut style = None;
    let mut hidden_styles = Vec::new();
    while let Some(tag) = content.next_start("")? {
        match tag.name().0 {
            "style:style" => style = attribute(&tag, "style:name"),
            "style:table-properties"
                if attribute(&tag, "table:display").is_some_and(|shown| shown == "false") =>
            {
                hidden_styles.extend(style.take());
            }
            "table:table"
                if attribute(&tag, "table:style-name")
                    .is_none_or(|style| !hidden_styles.contains(&style)) =>
            {
                let name = attribute(&tag, "table:name").unwrap_or_default();
                sink.part(&name, |sink| {
                    content.sheet(Sheet::begin("ods", allowance, sink)?, sink)
                })?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let attribute = tag.try_get_attribute(name).ok()??;
    Some(html_escape::decode_html_entities(&attribute.value).into_owned())
}

fn count(tag: &BytesStart, name: &str, most: usize) -> usize {
    attribute(tag, name)
        .and_then(|count| count.parse().ok())
        .unwrap_or(1)
        .clamp(1, most)
}

struct Content<R> {
    reader: Reader<R>,
    buffer: Vec<u8>,
}

impl<R: BufRead> Content<R> {
    fn next_event(&mut self) -> Result<Event<'_>, ReadError> {
        self.buffer.clear();
        self.reader
            .read_event_into(&mut self.buffer)
            .map_err(broken)
    }

    /// The next start tag within the element of this name; with no name, within the document.
    fn next_start(&mut self, within: &str) -> Result<Option<BytesStart<'static>>, ReadError> {
        loop {
            match self.next_event()? {
                Event::Start(tag) => return Ok(Some(tag.into_owned())),
                Event::End(tag) if tag.name().0 == within => return Ok(None),
                Event::Eof if within.is_empty() => return Ok(None),
                Event::Eof => return Err(broken("it ends in the middle of a sheet")),
                _ => {}
            }
        }
    }

    fn sheet(&mut self, mut sheet: Sheet, sink: &mut Sink) -> Result<(), ReadError> {
        let mut row = 0;
        while let Some(tag) = self.next_start("table:table")? {
            if tag.name().0 == "table:table-row" {
                let repeats = count(&tag, "table:number-rows-repeated", MOST_ROWS);
                self.row(row, &mut sheet)?;
                sheet.end_row(row, repeats, sink)?;
                row += repeats;
            }
        }
        sheet.finish(sink)
    }

    fn row(&mut self, row: usize, sheet: &mut Sheet) -> Result<(), ReadError> {
        let mut column = 0;
        while let Some(cell) = self.next_start("table:table-row")? {
            let shown = self.shown_text(cell.name().0)?;
            let text = typed_value(&cell).unwrap_or(shown);
            let repeats = count(&cell, "table:number-columns-repeated", COLUMNS);
            if !text.is_empty() {
                let last_row = row + count(&cell, "table:number-rows-spanned", MOST_ROWS) - 1;
                sheet.merges.add(column, row, last_row);
                // Enough to make the record too long, and no more.
                let copies = repeats.min(RECORD_BYTES / text.len() + 1);
                (column..column + copies).for_each(|column| sheet.set(column, text.clone()));
            }
            column += repeats;
        }
        Ok(())
    }

    /// The paragraphs up to the end of a cell, without any comment on it.
    fn shown_text(&mut self, cell: &str) -> Result<String, ReadError> {
        let mut text = String::new();
        let mut is_in_paragraph = false;
        loop {
            match self.next_event()? {
                Event::Start(tag) => match tag.name().0 {
                    "office:annotation" => while self.next_start("office:annotation")?.is_some() {},
                    "text:p" => {
                        text.extend((!text.is_empty()).then_some('\n'));
                        is_in_paragraph = true;
                    }
                    "text:line-break" => text.push('\n'),
                    "text:tab" => text.push('\t'),
                    "text:s" => text.push_str(&" ".repeat(count(&tag, "text:c", 100))),
                    _ => {}
                },
                Event::Text(part) if is_in_paragraph => text.push_str(&part),
                Event::GeneralRef(reference) => text.push_str(&referred_text(&reference)),
                Event::End(tag) if tag.name().0 == "text:p" => is_in_paragraph = false,
                Event::End(tag) if tag.name().0 == cell => return Ok(text),
                Event::Eof => return Err(broken("it ends in the middle of a cell")),
                _ => {}
            }
        }
    }
}

/// A number or a date, which is shown in the writer's own locale but stored in none.
fn typed_value(cell: &BytesStart) -> Option<String> {
    match &*attribute(cell, "office:value-type")? {
        "float" | "percentage" | "currency" => {
            Some(spell_float(attribute(cell, "office:value")?.parse().ok()?))
        }
        "date" => attribute(cell, "office:date-value"),
        "boolean" => attribute(cell, "office:boolean-value"),
        _ => attribute(cell, "office:string-value"),
    }
}
