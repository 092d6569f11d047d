//! Files as real scrapers write them, whole and mutated.

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use shillwatch::formats::{self, Input, Plan};

use crate::site::{Site, repository};

fn shapes() -> Vec<(PathBuf, Value)> {
    let mut folders: Vec<_> = repository("tests/fixtures/shapes")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    folders.sort();
    let shape = |folder: PathBuf| {
        let expected: Value =
            serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        (folder.join(expected["file"].as_str().unwrap()), expected)
    };
    folders.into_iter().map(shape).collect()
}

fn squeezed(text: &Value) -> String {
    text.as_str()
        .unwrap_or_default()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn every_shape_is_read_right() {
    let shapes = shapes();
    assert_eq!(shapes.len(), 33);
    for (file, expected) in shapes {
        let site = Site::new();
        site.output(&["run", "--once", file.to_str().unwrap()]);
        let state = expected["state"].as_str().unwrap();
        assert_eq!(
            site.value("SELECT state, state = 'done' OR error IS NOT NULL FROM files"),
            format!("{state}|1"),
            "{file:?}"
        );
        let rows: Vec<Value> = site
            .json(&["export"])
            .into_iter()
            .filter(|row| !row["text"].is_null())
            .collect();
        let wanted = expected["reviews"].as_array().unwrap();
        assert_eq!(rows.len(), wanted.len(), "{file:?}");
        for (row, want) in rows.iter().zip(wanted) {
            let has = |snippet: &Value| squeezed(&row["text"]).contains(&squeezed(snippet));
            let right = want["text_has"].as_array().unwrap().iter().all(has)
                && !want["text_lacks"].as_array().unwrap().iter().any(has)
                && row["label"].is_null()
                && row["rating"].as_f64() == want["rating"].as_f64()
                && row["posted"].is_null() == want["posted"].is_null()
                && squeezed(&row["posted"]).starts_with(&squeezed(&want["posted"]))
                && ["author", "item"].iter().all(|&field| {
                    want[field].is_null() || squeezed(&row[field]) == squeezed(&want[field])
                });
            assert!(right, "{file:?}: {row} is not {want}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_mutated_file_never_panics_or_hangs_a_reader(shape in 0..33usize, edits in prop::collection::vec((0.0..1.0f64, 0..5u8, any::<u8>()), 1..8)) {
        static FILES: std::sync::LazyLock<Vec<Vec<u8>>> =
            std::sync::LazyLock::new(|| shapes().iter().map(|(file, _)| std::fs::read(file).unwrap()).collect());
        let mut bytes = FILES[shape].clone();
        for (place, kind, byte) in edits {
            let at = (bytes.len() as f64 * place) as usize;
            let end = (at + usize::from(byte)).min(bytes.len());
            match kind {
                0 => bytes.truncate(at),
                1 => bytes.insert(at, b"\"\n\r,;[]{}:\\\0"[usize::from(byte) % 12]),
                2 => drop(bytes.drain(at..end)),
                3 => bytes.extend_from_within(at..end),
                _ => bytes.get_mut(at).into_iter().for_each(|old| *old = byte),
            }
        }
        let (size, mut last) = (bytes.len() as u64, 0);
        let mut in_order = |entry: formats::Entry| {
            assert!(entry.record == last + 1 && entry.record <= 20 * size);
            last = entry.record;
            true
        };
        let outcome = formats::read(Input::Stream(Box::new(std::io::Cursor::new(bytes))), &Plan::default(), &mut in_order);
        prop_assert!(outcome.is_err() || last > 0);
    }
}
