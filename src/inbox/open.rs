//! Opens only regular files that really lie in the inbox.
//!
//! Anyone who can drop files could swap one for a link to a file that only the service may read. So no part of the
//! path is followed if it is a link, and a FIFO or device is recognised from a handle that does not open it.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use rustix::fs::{FileType, Mode, OFlags, fstat, open, openat};
use rustix::io::Errno;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// Removed, or swapped for something else, since the scan.
    #[error("it is not there")]
    Gone,
    #[error(
        "permission denied; let the service read it, for example with `chgrp shillwatch` and `chmod g+rX`"
    )]
    Denied,
    #[error("cannot open it: {0}")]
    Other(io::Error),
}

impl From<io::Error> for OpenError {
    fn from(error: io::Error) -> Self {
        match Errno::from_io_error(&error) {
            Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Self::Gone,
            Some(Errno::ACCESS | Errno::PERM) => Self::Denied,
            _ => Self::Other(error),
        }
    }
}

/// A handle on the folder that holds `path`, reached without following a link.
pub(super) fn parent_folder(root: &Path, path: &Path) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let mut folder = open(root, flags, Mode::empty())?;
    for name in path.parent().into_iter().flatten() {
        folder = openat(folder, name, flags | OFlags::NOFOLLOW, Mode::empty())?;
    }
    Ok(folder)
}

pub fn open_regular(inbox: &Path, path: &Path) -> Result<File, OpenError> {
    let folder = parent_folder(inbox, path)?;
    let name = path.file_name().ok_or(OpenError::Gone)?;
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let handle = openat(folder, name, flags, Mode::empty()).map_err(io::Error::from)?;
    let mode = fstat(&handle).map_err(io::Error::from)?.st_mode;
    if FileType::from_raw_mode(mode) != FileType::RegularFile {
        return Err(OpenError::Gone);
    }
    Ok(File::open(format!("/proc/self/fd/{}", handle.as_raw_fd()))?)
}
