//! Lists the inbox. This scan is the truth; file system events only prompt it.

use std::ffi::OsStr;
use std::io;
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
        let listed = list_folder(inbox, &folder, &mut listing, &mut folders);
        match listed.map_err(OpenError::from) {
            Ok(()) | Err(OpenError::Gone) => {}
            Err(error) => listing.closed.push((folder, error)),
        }
    }
    listing
}

/// Adds its files to `listing`, and its own folders to `folders`.
fn list_folder(
    inbox: &Path,
    folder: &Path,
    listing: &mut Listing,
    folders: &mut Vec<PathBuf>,
) -> io::Result<()> {
    for entry in std::fs::read_dir(inbox.join(folder))? {
        let entry = entry?;
        let name = entry.file_name();
        if is_ignored(&name) {
            continue;
        }
        // This asks relative to the open folder, which is much cheaper than by a whole path.
        match entry.metadata() {
            Ok(found) if found.is_dir() => folders.push(folder.join(name)),
            Ok(found) if found.is_file() => {
                listing.files.push((folder.join(name), Stamp::of(&found)))
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}
