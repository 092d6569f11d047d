//! The layout of the data folder, and who owns what is made in it.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown, lchown};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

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

    /// Makes whatever is missing. The group may drop files and read results; others may do nothing.
    pub fn create(&self) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o750)
            .create(&self.0)?;
        self.create_folder(&self.archive(), 0o750)?;
        self.create_folder(&self.inbox(), 0o2770)?;
        ["fake", "genuine", "labelled"]
            .iter()
            .try_for_each(|name| self.create_folder(&self.inbox().join(name), 0o2770))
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
        let mut options = OpenOptions::new();
        let file = options
            .read(true)
            .write(true)
            .create(true)
            .mode(0o640)
            .custom_flags(OFlags::NOFOLLOW.bits() as i32)
            .open(path)?;
        self.hand_over(&file).map(|()| file)
    }

    /// What root makes must belong to the folder's owner, or the service would be locked out of it.
    fn owner_if_root(&self) -> io::Result<Option<(Option<u32>, Option<u32>)>> {
        let owner = rustix::process::geteuid()
            .is_root()
            .then(|| self.0.metadata())
            .transpose()?;
        Ok(owner.map(|owner| (Some(owner.uid()), Some(owner.gid()))))
    }

    pub(super) fn hand_over(&self, file: impl AsFd) -> io::Result<()> {
        self.owner_if_root()?
            .map_or(Ok(()), |(user, group)| fchown(file, user, group))
    }

    pub fn hand_over_path(&self, path: &Path) -> io::Result<()> {
        self.owner_if_root()?
            .map_or(Ok(()), |(user, group)| lchown(path, user, group))
    }
}
