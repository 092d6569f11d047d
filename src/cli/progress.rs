//! Progress bars. They draw on stderr, and only if that is a terminal.

use std::io::{IsTerminal, Write};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use super::logging;
use crate::daemon::{Observer, Progress};
use crate::store::{FileRow, FileState};
use crate::text::one_line;

pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template)
        .expect("a valid template")
        .progress_chars("=> ")
}

/// Cleared when dropped.
pub fn spinner(message: &str) -> ProgressBar {
    if !std::io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let bar = ProgressBar::no_length()
        .with_style(style("{spinner} {msg}"))
        .with_finish(ProgressFinish::AndClear);
    let bar = BARS.add(bar.with_message(message.to_owned()));
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

pub fn advance(bar: &ProgressBar, done: u64, total: Option<u64>) {
    bar.set_style(style(match total {
        Some(_) => "{spinner} {msg} [{bar:30}] {human_pos}/{human_len}",
        None if done > 0 => "{spinner} {msg}: {human_pos}",
        None => "{spinner} {msg}",
    }));
    bar.set_length(total.unwrap_or(0));
    bar.set_position(done);
}

pub fn summary(file: &FileRow) -> String {
    let mut counts = format!(
        "{} added, {} repeated, {} skipped",
        file.added, file.repeated, file.skipped
    );
    let findings = [
        (file.likely_fake, "likely fake"),
        (file.suspicious, "suspicious"),
        (
            file.incidents,
            if file.incidents == 1 {
                "incident"
            } else {
                "incidents"
            },
        ),
    ];
    let findings = findings.iter().filter(|(count, _)| *count > 0);
    for (at, (count, what)) in findings.enumerate() {
        counts += &format!("{} {count} {what}", if at == 0 { ";" } else { "," });
    }
    let outcome = match file.state {
        FileState::Failed => "failed".into(),
        FileState::Partial => format!("partial, {counts}"),
        _ => counts,
    };
    let remark = file
        .error
        .as_ref()
        .map_or(String::new(), |error| format!(" ({error})"));
    one_line(&format!("{}: {outcome}{remark}", file.path))
}

/// Shows what the engine does. The daemon also says how each file went, on stdout and in the log.
pub fn observer(announce_files: bool) -> Observer {
    let bar = Mutex::new(None::<ProgressBar>);
    Arc::new(move |progress| {
        let Ok(mut bar) = bar.lock() else { return };
        match progress {
            Progress::Working {
                activity,
                done,
                total,
            } => {
                let bar = bar.get_or_insert_with(|| spinner(activity));
                bar.set_message(activity.to_owned());
                advance(bar, done, total);
            }
            Progress::Idle => *bar = None,
            Progress::FileFinished(file) if announce_files => announce(file),
            Progress::FileFinished(_) => {}
            Progress::Reloaded(settings) => logging::reconfigure(&settings.log),
        }
    })
}

fn announce(file: &FileRow) {
    // A closed stdout must not stop the daemon.
    let _ = BARS.suspend(|| writeln!(std::io::stdout(), "{}", summary(file)));
    let FileRow {
        path,
        state,
        added,
        repeated,
        skipped,
        likely_fake,
        suspicious,
        incidents,
        ..
    } = file;
    // The message can quote a file's cells, so it stays in `files` and out of the log.
    match state {
        _ if std::io::stderr().is_terminal() && std::io::stdout().is_terminal() => {}
        FileState::Done => tracing::info!(
            file = path,
            added,
            repeated,
            skipped,
            likely_fake,
            suspicious,
            incidents,
            "read"
        ),
        FileState::Partial => {
            tracing::warn!(
                file = path,
                added,
                repeated,
                skipped,
                "read in part; the `files` view says why"
            )
        }
        _ => tracing::warn!(file = path, "failed; `shillwatch status` says why"),
    }
}
