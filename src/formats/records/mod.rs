//! Makes flat records of what the containers hold: rows of cells (`grid`) and nested values (`nested`).

mod directory;
mod flatten;
mod grid;
pub mod header;
pub mod lists;
pub mod nested;

pub use directory::Directory;
pub use flatten::cell_text;
pub use grid::Grid;

pub type Object = serde_json::Map<String, serde_json::Value>;
