//! Drives the real binary on real files and real SQLite, each test in a folder of its own.

mod analyst;
mod annotate;
mod campaigns;
mod completeness;
mod containers;
mod crashes;
mod erasure;
mod gate;
mod generate;
mod identity;
mod inbox;
mod learning;
mod listings;
mod machine;
mod monitoring;
mod oracle;
mod pack;
mod pressure;
mod released;
mod report;
mod rereading;
mod ruling;
mod service;
mod shapes;
mod site;
