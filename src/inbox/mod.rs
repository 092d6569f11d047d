//! The data folder on disk: what lies in the inbox, and how files are opened, copied in and moved out safely.

mod folder;
mod open;
mod scan;
mod stamp;
mod transfer;
mod watch;

pub use folder::DataFolder;
pub use open::{OpenError, open_regular};
pub use scan::{Listing, is_ignored, scan};
pub use stamp::{Stamp, WHOLLY_PRINTED, fingerprint, prefix_hashes};
pub use watch::Watch;
