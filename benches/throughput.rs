//! Times the release binary on made-up reviews: `cargo bench`, or `cargo bench -- 2000000`.
//!
//! Each line gives seconds, and the time per review as a multiple of that for CSV in the same run.

#[path = "../tests/it/generate.rs"]
mod generate;
#[path = "../tests/it/pack.rs"]
mod pack;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use generate::{HEADER, Writer, column, csv};

fn time(root: &Path, args: &[&str]) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_shillwatch"));
    command
        .args(args)
        .args(["--config", "settings.toml"])
        .current_dir(root)
        .stdout(Stdio::null());
    let start = Instant::now();
    assert!(
        command.status().expect("the binary runs").success(),
        "{args:?}"
    );
    start.elapsed().as_secs_f64()
}

/// Reads the files into a new database.
fn ingest(files: Vec<(String, Vec<u8>)>) -> std::io::Result<(tempfile::TempDir, f64)> {
    let root = tempfile::tempdir()?;
    fs::write(root.path().join("settings.toml"), "retrain.auto = false")?;
    fs::create_dir_all(root.path().join("data/inbox"))?;
    files.into_iter().try_for_each(|(name, bytes)| {
        fs::write(root.path().join("data/inbox").join(name), bytes)
    })?;
    rustix::fs::sync();
    let seconds = time(root.path(), &["run", "--once"]);
    Ok((root, seconds))
}

/// The same text in another alphabet.
fn transliterated(text: &str, first: char) -> String {
    let shift = |c: char| char::from_u32(first as u32 + c as u32 - 'a' as u32).unwrap_or(c);
    text.chars()
        .map(|c| if c.is_ascii_lowercase() { shift(c) } else { c })
        .collect()
}

fn main() -> std::io::Result<()> {
    let count: usize = std::env::args()
        .find_map(|arg| arg.parse().ok())
        .unwrap_or(200_000);
    let text = csv(1, count);
    let (root, base) = ingest(vec![("a".into(), text.clone().into())])?;
    let line = |name: &str, seconds: f64, reviews: usize| {
        println!(
            "{name:<34} {seconds:>7.2} s {:>7.2}x",
            seconds / reviews as f64 / (base / count as f64)
        );
    };
    line("CSV, file to database", base, count);
    line(
        "score",
        time(root.path(), &["score", "data/inbox/a", "--format", "jsonl"]),
        count,
    );
    line(
        "annotate",
        time(root.path(), &["annotate", "data/inbox/a", "annotated.csv"]),
        count,
    );
    line("report", time(root.path(), &["report"]), count);
    line("export", time(root.path(), &["export"]), count);
    let mut writer = Writer::new(2);
    for (folder, fake) in [("fake", true), ("genuine", false)] {
        fs::write(
            root.path().join("data/inbox").join(folder).join("a"),
            column(&writer.texts(fake, 2000)),
        )?;
    }
    time(root.path(), &["run", "--once"]);
    line("retrain and rescore", time(root.path(), &["train"]), count);
    line(
        "rescore",
        time(root.path(), &["models", "activate", "1"]),
        count,
    );

    // A sheet holds a million rows at most.
    let rows: Vec<pack::Row> = (text.lines().skip(1).take(1_000_000))
        .filter_map(|line| {
            line.split(',')
                .map(String::from)
                .collect::<Vec<_>>()
                .try_into()
                .ok()
        })
        .collect();
    for (name, bytes) in pack::every_container(&rows) {
        line(name, ingest(vec![("a".into(), bytes)])?.1, rows.len());
    }
    let cyrillic = HEADER.to_owned() + &transliterated(&text[HEADER.len()..], 'а');
    line(
        "Cyrillic letters",
        ingest(vec![("a".into(), cyrillic.into())])?.1,
        count,
    );
    let long: Vec<String> = (0..count / 100)
        .map(|_| writer.texts(false, 100).join(" "))
        .collect();
    line(
        "the same words in 100x longer reviews",
        ingest(vec![("a".into(), column(&long).into())])?.1,
        count,
    );
    let single = (0..20_000).map(|n| {
        (
            n.to_string(),
            (HEADER.to_owned() + &writer.rows(1, 200)).into(),
        )
    });
    line(
        "20,000 one-review files",
        ingest(single.collect())?.1,
        20_000,
    );
    Ok(())
}
