//! The layout of the data folder, and who owns what is made in it.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown, lchown};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

/// The group may read, and others may do nothing.
pub(super) const FOLDER_MODE: u32 = 0o750;
pub(super) const FILE_MODE: u32 = 0o640;
/// The group may also drop files. Setgid keeps those readable by the service.
const INBOX_MODE: u32 = 0o2770;

#[derive(Clone, Debug)]
pub struct DataFolder(PathBuf);

impl DataFolder {
    pub fn new(root: &Path) -> Self {
        Self(root.to_owned())
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn inbox(&self) -> PathBuf {
        self.0.join("inbox")
    }

    pub fn archive(&self) -> PathBuf {
        self.0.join("archive")
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("reviews.db")
    }

    /// Makes whatever is missing.
    pub fn create(&self) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(FOLDER_MODE)
            .create(&self.0)?;
        self.create_folder(&self.archive(), FOLDER_MODE)?;
        self.create_folder(&self.inbox(), INBOX_MODE)?;
        for name in ["fake", "genuine", "labelled"] {
            self.create_folder(&self.inbox().join(name), INBOX_MODE)?;
        }
        Ok(())
    }

    pub(super) fn create_folder(&self, path: &Path, mode: u32) -> io::Result<()> {
        match DirBuilder::new().mode(mode & 0o777).create(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(()),
            made => made?,
        }
        let folder = OpenOptions::new()
            .read(true)
            .custom_flags(OFlags::NOFOLLOW.bits() as i32)
            .open(path)?;
        // The umask took away the group's write bit. A hardened service may not set the setgid bit.
        let chmod = |mode| rustix::fs::fchmod(&folder, rustix::fs::Mode::from_raw_mode(mode));
        chmod(mode).or_else(|_| chmod(mode & 0o777))?;
        self.hand_over(&folder)
    }

    /// Opens one of our own files, making it if need be.
    pub fn create_file(&self, path: &Path) -> io::Result<File> {
        let file = OpenOptions::new()
            .read(true)
            .write(true)
            .create(true)
            .mode(FILE_MODE)
            .custom_flags(OFlags::NOFOLLOW.bits() as i32)
            .open(path)?;
        self.hand_over(&file)?;
        Ok(file)
    }

    /// What root makes must belong to the folder's owner, or the service would be locked out of it.
    fn give_to_owner(
        &self,
        chown: impl FnOnce(Option<u32>, Option<u32>) -> io::Result<()>,
    ) -> io::Result<()> {
        if !rustix::process::geteuid().is_root() {
            return Ok(());
        }
        let owner = self.0.metadata()?;
        chown(Some(owner.uid()), Some(owner.gid()))
    }

    pub(super) fn hand_over(&self, file: impl AsFd) -> io::Result<()> {
        self.give_to_owner(|user, group| fchown(file, user, group))
    }

    pub fn hand_over_path(&self, path: &Path) -> io::Result<()> {
        self.give_to_owner(|user, group| lchown(path, user, group))
    }
}
