//! Copies files into the inbox and moves them to the archive. Nothing is ever overwritten.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, RenameFlags, renameat, renameat_with, unlinkat};
use rustix::io::Errno;

use super::folder::{FILE_MODE, FOLDER_MODE};
use super::open::parent_folder;
use super::{DataFolder, Stamp, is_ignored, open_regular, prefix_hashes};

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

fn digest(file: &File) -> io::Result<Option<Vec<u64>>> {
    prefix_hashes(file, &[file.metadata()?.len()])
}

impl DataFolder {
    /// Returns the file's path under the inbox. One that is there already, byte for byte, is not copied again.
    pub fn copy_in(&self, file: &Path) -> io::Result<PathBuf> {
        let inbox = self.inbox().canonicalize()?;
        let name = file.file_name().filter(|name| !is_ignored(name));
        let name = name.ok_or_else(|| {
            io::Error::other("the inbox ignores files with such a name; rename it")
        })?;
        if let Ok(real) = file.canonicalize()
            && let Ok(inside) = real.strip_prefix(&inbox)
        {
            return Ok(inside.to_owned());
        }
        let mut copy = self.copy_into(&inbox, &mut File::open(file)?)?;
        for candidate in names(Path::new(name)) {
            match copy.persist_noclobber(inbox.join(&candidate)) {
                Ok(_) => return Ok(candidate),
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => {
                    copy = taken.file
                }
                Err(failed) => return Err(failed.error),
            }
            if open_regular(&inbox, &candidate)
                .is_ok_and(|there| digest(&there).ok() == digest(copy.as_file()).ok())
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
            self.create_folder(&folder, FOLDER_MODE)?;
        }
        let from = parent_folder(&self.inbox(), path)?;
        let to = parent_folder(&self.archive(), place)?;
        let old = path.file_name().unwrap_or_default();
        let new = place.file_name().unwrap_or_default();
        match renameat_with(&from, old, &to, new, RenameFlags::NOREPLACE) {
            // NFS has no such flag. Only this process writes to the archive, and it found the name free.
            Err(Errno::INVAL) => Ok(renameat(from, old, to, new)?),
            Err(Errno::XDEV) => {
                self.copy_to_archive(path, place)?;
                Ok(unlinkat(from, old, AtFlags::empty())?)
            }
            moved => Ok(moved?),
        }
    }

    /// For an inbox on its own mount. The copy is whole and durable before the file may go.
    fn copy_to_archive(&self, path: &Path, place: &Path) -> io::Result<()> {
        let mut file = open_regular(&self.inbox(), path).map_err(io::Error::other)?;
        let before = file.metadata()?;
        let mut copy = self.copy_into(&self.archive(), &mut file)?;
        copy.as_file_mut().set_modified(before.modified()?)?;
        if Stamp::of(&self.inbox().join(path).symlink_metadata()?) != Stamp::of(&before) {
            return Err(io::Error::other("it changed while it was copied"));
        }
        let place = self.archive().join(place);
        copy.persist_noclobber(&place)
            .map_err(|failed| failed.error)?;
        File::open(place.with_file_name("."))?.sync_all()
    }

    /// A durable copy under a hidden name, which is deleted unless it is given another.
    fn copy_into(&self, folder: &Path, file: &mut File) -> io::Result<tempfile::NamedTempFile> {
        let permissions = Permissions::from_mode(FILE_MODE);
        let mut copy = tempfile::Builder::new()
            .permissions(permissions)
            .tempfile_in(folder)?;
        io::copy(file, copy.as_file_mut())?;
        self.hand_over(copy.as_file())?;
        copy.as_file().sync_all()?;
        Ok(copy)
    }
}
