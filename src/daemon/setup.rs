//! What an engine is started with.

use super::monitor::Observer;
use crate::inbox::DataFolder;
use crate::settings::{Origin, Settings};

pub struct Setup {
    /// Where to load the settings again from, at SIGHUP.
    pub origin: Origin,
    pub settings: Settings,
    pub observer: Observer,
}

impl Setup {
    pub(super) fn folder(&self) -> DataFolder {
        DataFolder::new(&self.settings.data)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Daemon,
    /// Does only what its one request needs.
    Command,
}
