//! Shows what the engine does, and says how each file went.

use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex};

use indicatif::ProgressBar;

use super::bars::{self, BARS};
use super::logging;
use super::output::counted;
use crate::daemon::{Observer, Progress};
use crate::store::{FileRow, FileState};
use crate::text::one_line;

pub fn observer(on_file: fn(&FileRow)) -> Observer {
    let bar = Mutex::new(None::<ProgressBar>);
    Arc::new(move |progress| {
        let Ok(mut bar) = bar.lock() else { return };
        match progress {
            Progress::Working {
                activity,
                done,
                total,
            } => {
                let bar = bar.get_or_insert_with(|| bars::spinner(activity));
                bar.set_message(activity.to_owned());
                bars::advance(bar, done, total);
            }
            Progress::Idle => *bar = None,
            Progress::FileFinished(file) => on_file(file),
            Progress::Reloaded(settings) => logging::reconfigure(&settings.log),
        }
    })
}

/// The one line that is printed for a file.
pub fn summary(file: &FileRow) -> String {
    let outcome = match file.state {
        FileState::Failed => "failed".into(),
        FileState::Partial => format!("partial, {}", counts(file)),
        _ => counts(file),
    };
    one_line(&match &file.error {
        Some(error) => format!("{}: {outcome} ({error})", file.path),
        None => format!("{}: {outcome}", file.path),
    })
}

fn counts(file: &FileRow) -> String {
    let records = format!(
        "{} added, {} repeated, {} skipped",
        file.added, file.repeated, file.skipped
    );
    let mut findings = Vec::new();
    if file.likely_fake > 0 {
        findings.push(format!("{} likely fake", file.likely_fake));
    }
    if file.suspicious > 0 {
        findings.push(format!("{} suspicious", file.suspicious));
    }
    if file.incidents > 0 {
        findings.push(counted(file.incidents as u64, "incident"));
    }
    if findings.is_empty() {
        return records;
    }
    format!("{records}; {}", findings.join(", "))
}

/// On stdout and, unless a terminal would show it twice, in the log.
pub fn announce(file: &FileRow) {
    // A closed stdout must not stop the daemon.
    let _ = BARS.suspend(|| writeln!(std::io::stdout(), "{}", summary(file)));
    if !(std::io::stderr().is_terminal() && std::io::stdout().is_terminal()) {
        log(file);
    }
}

/// An error can quote a file's cells, so it stays in `files` and out of the log.
fn log(file: &FileRow) {
    match file.state {
        FileState::Done => tracing::info!(
            file = file.path,
            added = file.added,
            repeated = file.repeated,
            skipped = file.skipped,
            likely_fake = file.likely_fake,
            suspicious = file.suspicious,
            incidents = file.incidents,
            "read"
        ),
        FileState::Partial => tracing::warn!(
            file = file.path,
            added = file.added,
            repeated = file.repeated,
            skipped = file.skipped,
            "read in part; the `files` view says why"
        ),
        _ => tracing::warn!(file = file.path, "failed; `shillwatch status` says why"),
    }
}
