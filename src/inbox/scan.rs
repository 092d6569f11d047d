//! Lists the inbox. This scan is the truth; file system events only prompt it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{OpenError, Stamp};

/// Paths are relative to the inbox.
#[derive(Default)]
pub struct Listing {
    pub files: Vec<(PathBuf, Stamp)>,
    /// Folders that cannot be listed. Nothing is known of what lies in them.
    pub closed: Vec<(PathBuf, OpenError)>,
}

/// Unfinished downloads, editors' lock files and what desktops leave behind.
pub fn is_ignored(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    let ends = |end: &&str| {
        name.len() >= end.len()
            && name[name.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
    };
    name.starts_with(b".")
        || name.starts_with(b"~$")
        || [".part", ".filepart", ".crdownload", ".tmp"]
            .iter()
            .any(ends)
        || ["thumbs.db", "desktop.ini"]
            .iter()
            .any(|whole| name.eq_ignore_ascii_case(whole.as_bytes()))
}

pub fn scan(inbox: &Path) -> Listing {
    let mut listing = Listing::default();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        // Entries are examined relative to their open folder, which is much cheaper than by whole paths.
        let listed = std::fs::read_dir(inbox.join(&folder)).and_then(|entries| {
            for entry in entries {
                let entry = entry?;
                let name = entry.file_name();
                match entry.metadata() {
                    _ if is_ignored(&name) => {}
                    Ok(found) if found.is_dir() => folders.push(folder.join(name)),
                    Ok(found) if found.is_file() => {
                        listing.files.push((folder.join(name), Stamp::of(&found)))
                    }
                    Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                        return Err(error);
                    }
                    _ => {}
                }
            }
            Ok(())
        });
        match listed.map_err(OpenError::from) {
            Ok(()) | Err(OpenError::Gone) => {}
            Err(error) => listing.closed.push((folder, error)),
        }
    }
    listing
}
