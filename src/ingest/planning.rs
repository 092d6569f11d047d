//! Under which settings a file is read.

use std::path::Path;

use crate::formats::{FileOptions, Labelling, Plan, READER_VERSION, Rules};
use crate::settings::Settings;
use crate::store::Tracking;

/// How a file at this path under the inbox is read.
pub fn plan(rules: &Rules, path: &Path) -> Plan {
    Plan {
        options: rules.for_path(path),
        labelling: Labelling::of(path),
        ..Plan::default()
    }
}

/// The options for a file that was last read as `earlier` says. `None` if they are not known.
///
/// Having no settings file at all is more likely a forgotten `--config` than a wish to undo every
/// override. So then a file keeps the options it had, unless those cost it reviews.
pub(super) fn options(
    settings: &Settings,
    path: &Path,
    earlier: Option<&Tracking>,
) -> Option<FileOptions> {
    match earlier {
        Some(earlier) if !settings.has_file && !earlier.options_lost_reviews => {
            earlier.options.clone()
        }
        _ => Some(settings.files.for_path(path)),
    }
}

/// Differs whenever the same bytes may give other reviews or labels.
pub(super) fn digest(options: &FileOptions, path: &Path) -> u64 {
    let parts = (READER_VERSION, options, Labelling::of(path));
    xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&parts).expect("options have only plain fields"))
}
