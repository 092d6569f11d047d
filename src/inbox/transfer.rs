//! Copies files into the inbox and moves them to the archive. Nothing is ever overwritten.

use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{RenameFlags, renameat_with};

use super::open::parent_folder;
use super::{DataFolder, is_ignored, open_regular};

/// `a.csv`, `a (2).csv`, `a (3).csv` and so on.
fn names(path: &Path) -> impl Iterator<Item = PathBuf> {
    let numbered = |number: u32| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(" ({number})"));
        path.with_file_name(name)
            .with_added_extension(path.extension().unwrap_or_default())
    };
    std::iter::once(path.to_owned()).chain((2..).map(numbered))
}

fn digest(mut file: File) -> io::Result<u128> {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.digest128()),
            count => hasher.update(&buffer[..count]),
        }
    }
}

impl DataFolder {
    /// Returns the file's path under the inbox. One that is there already, byte for byte, is not copied again.
    pub fn copy_in(&self, file: &Path) -> io::Result<PathBuf> {
        let inbox = self.inbox().canonicalize()?;
        let name = file.file_name().filter(|name| !is_ignored(name));
        let name = name.ok_or_else(|| {
            io::Error::other("the inbox ignores files with such a name; rename it")
        })?;
        if let Some(inside) = file
            .canonicalize()
            .ok()
            .as_deref()
            .and_then(|real| real.strip_prefix(&inbox).ok())
        {
            return Ok(inside.to_owned());
        }
        let mut copy = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o640))
            .tempfile_in(&inbox)?;
        io::copy(&mut File::open(file)?, copy.as_file_mut())?;
        self.hand_over(copy.as_file())?;
        copy.as_file().sync_all()?;
        for candidate in names(Path::new(name)) {
            match copy.persist_noclobber(inbox.join(&candidate)) {
                Ok(_) => return Ok(candidate),
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => {
                    copy = taken.file
                }
                Err(failed) => return Err(failed.error),
            }
            if open_regular(&inbox, &candidate)
                .is_ok_and(|there| digest(there).ok() == copy.reopen().and_then(digest).ok())
            {
                return Ok(candidate);
            }
        }
        unreachable!("the names never run out")
    }

    /// A path under the archive that is free for this file of the inbox.
    pub fn archive_place(&self, path: &Path) -> PathBuf {
        names(path)
            .find(|name| self.archive().join(name).symlink_metadata().is_err())
            .unwrap_or_default()
    }

    pub fn move_to_archive(&self, path: &Path, place: &Path) -> io::Result<()> {
        let mut folder = self.archive();
        for part in place.parent().into_iter().flatten() {
            folder.push(part);
            self.create_folder(&folder, 0o750)?;
        }
        let (from, to) = (
            parent_folder(&self.inbox(), path)?,
            parent_folder(&self.archive(), place)?,
        );
        let [old, new] = [path, place].map(|path| path.file_name().unwrap_or_default());
        match renameat_with(&from, old, &to, new, RenameFlags::NOREPLACE) {
            // NFS has no such flag. Only this process writes to the archive, and it found the name free.
            Err(rustix::io::Errno::INVAL) => Ok(rustix::fs::renameat(from, old, to, new)?),
            moved => Ok(moved?),
        }
    }
}
