//! Logs go to stderr, as text that suits a terminal or the journal, or as JSON. They never hold review text.

use std::io::{IsTerminal, Write, stderr};
use std::sync::OnceLock;

use tracing::{Level, Metadata};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::{self, MakeWriter};
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry, reload};

use crate::settings::{LogFormat, LogOptions};

type Boxed = Box<dyn Layer<Registry> + Send + Sync>;

static HANDLE: OnceLock<reload::Handle<Boxed, Registry>> = OnceLock::new();

/// Under systemd each line starts with its priority, which `journalctl -p` filters by.
struct Stderr {
    journal: bool,
}

struct Line {
    priority: &'static str,
}

impl Write for Line {
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        let whole = [std::mem::take(&mut self.priority).as_bytes(), line].concat();
        super::bars::BARS
            .suspend(|| stderr().write_all(&whole))
            .map(|()| line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl MakeWriter<'_> for Stderr {
    type Writer = Line;

    fn make_writer(&self) -> Line {
        Line { priority: "" }
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Line {
        let priority = match *event.level() {
            _ if !self.journal => "",
            Level::ERROR => "<3>",
            Level::WARN => "<4>",
            Level::INFO => "<6>",
            _ => "<7>",
        };
        Line { priority }
    }
}

/// The variable names the journal's stream, and is also inherited by programs whose stderr goes elsewhere.
fn goes_to_journal() -> bool {
    let stream = rustix::fs::fstat(stderr()).map(|stat| format!("{}:{}", stat.st_dev, stat.st_ino));
    stream.is_ok_and(|stream| std::env::var("JOURNAL_STREAM") == Ok(stream))
}

/// A command says what it did on stdout, so it logs only what went wrong, unless asked to debug.
fn layer(options: &LogOptions, is_daemon: bool) -> Boxed {
    let level = match options.level.parse().unwrap_or(Level::INFO) {
        Level::INFO if !is_daemon => Level::WARN,
        level => level,
    };
    let journal = goes_to_journal();
    let plain = fmt::layer()
        .with_writer(Stderr { journal })
        .with_target(false)
        .with_ansi(stderr().is_terminal());
    let formatted: Boxed = match options.format {
        LogFormat::Json => plain.json().flatten_event(true).boxed(),
        LogFormat::Text if journal => plain.without_time().with_level(false).boxed(),
        LogFormat::Text => plain.boxed(),
    };
    Targets::new()
        .with_target("shillwatch", level)
        .and_then(formatted)
        .boxed()
}

pub fn start(options: &LogOptions, is_daemon: bool) {
    let (layer, handle) = reload::Layer::new(layer(options, is_daemon));
    tracing_subscriber::registry().with(layer).init();
    let _ = HANDLE.set(handle);
    // A panic's own message may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(
            at = panic.location().map(ToString::to_string),
            "a bug; please report it"
        )
    }));
}

pub fn reconfigure(options: &LogOptions) {
    if let Some(handle) = HANDLE.get() {
        let _ = handle.reload(layer(options, true));
    }
}
