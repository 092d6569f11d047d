//! shillwatch finds fake reviews. `docs/architecture.md` follows one review through these modules.

#![forbid(unsafe_code)]

pub mod active_models;
pub mod cli;
pub mod daemon;
pub mod formats;
pub mod inbox;
pub mod index;
pub mod ingest;
pub mod learn;
pub mod ledger;
pub mod model;
mod partition;
pub mod report;
pub mod retrain;
pub mod review;
pub mod settings;
pub mod settle;
pub mod signals;
pub mod store;
pub mod text;
mod work;
