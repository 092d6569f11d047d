//! Drives the real binary on real files and real SQLite, each test in a folder of its own.

mod analyst;
mod campaigns;
mod containers;
mod crashes;
mod generate;
mod inbox;
mod learning;
mod pack;
mod released;
mod service;
mod shapes;
mod site;
