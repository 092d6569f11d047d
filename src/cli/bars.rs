//! Progress bars. They draw on stderr, and only if that is a terminal.

use std::io::IsTerminal;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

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
