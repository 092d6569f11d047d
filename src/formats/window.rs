//! A sliding view of a file's text as UTF-8, in which a reader can look ahead and go back within a record.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

const CHUNK: usize = 256 * 1024;

pub struct Window<'a> {
    reader: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    start: usize,
    /// Of `buffer[start]` in the file.
    offset: u64,
    ended: bool,
    /// The read error that ended it, kept until the whole records before it are out.
    pub failure: Option<io::Error>,
    /// Present when offsets in the text are offsets in this file.
    file: Option<File>,
    pub encoding: &'static Encoding,
}

fn guess(head: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // The detector is slow, and ASCII tells it nothing.
    for line in head
        .split_inclusive(|&byte| byte == b'\n')
        .filter(|line| !line.is_ascii())
        .take(64)
    {
        detector.feed(line, false);
    }
    detector.guess(None, Utf8Detection::Allow)
}

impl<'a> Window<'a> {
    /// `head` is the beginning of `bytes`.
    pub fn new(
        head: &[u8],
        bytes: impl Read + 'a,
        file: Option<File>,
        label: Option<&str>,
    ) -> Self {
        let named = label.and_then(|label| Encoding::for_label(label.as_bytes()));
        let (encoding, bom) =
            Encoding::for_bom(head).unwrap_or_else(|| (named.unwrap_or_else(|| guess(head)), 0));
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder
            .encoding(Some(encoding).filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true);
        let (reader, file) = (
            Box::new(decoder.build(bytes)),
            file.filter(|_| encoding == UTF_8),
        );
        Self {
            reader,
            buffer: Vec::new(),
            start: 0,
            offset: bom as u64,
            ended: false,
            failure: None,
            file,
            encoding,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.buffer[self.start..]
    }

    pub fn consume(&mut self, count: usize) {
        self.start += count;
        self.offset += count as u64;
    }

    /// At least doubles the view. False if there is no more.
    pub fn extend(&mut self) -> bool {
        if self.ended {
            return false;
        }
        self.buffer.drain(..std::mem::take(&mut self.start));
        let before = self.buffer.len();
        let wanted = before.max(CHUNK);
        self.failure = self
            .reader
            .by_ref()
            .take(wanted as u64)
            .read_to_end(&mut self.buffer)
            .err();
        self.ended = self.buffer.len() < before + wanted;
        self.buffer.len() > before
    }

    /// Drops bytes until `find` gives a place among them. False if the input ends first.
    pub fn skip_to(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> bool {
        /// Kept at each turn, in case a match straddles two reads.
        const OVERLAP: usize = 256;
        loop {
            if let Some(at) = find(self.bytes()) {
                self.consume(at);
                return true;
            }
            self.consume(self.bytes().len().saturating_sub(OVERLAP));
            if !self.extend() {
                self.consume(self.bytes().len());
                return false;
            }
        }
    }

    pub fn offset(&self) -> Option<u64> {
        self.file.as_ref().map(|_| self.offset)
    }

    pub fn jump(&mut self, offset: u64) -> io::Result<()> {
        if let Some(file) = &mut self.file {
            file.seek(SeekFrom::Start(offset))?;
            self.reader = Box::new(file.try_clone()?);
            self.buffer.clear();
            (self.start, self.offset, self.ended) = (0, offset, false);
        }
        Ok(())
    }
}
