//! Loads the public corpora that docs/builtin-model.md lists, from a folder of UTF-8 CSV files.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use shillwatch::learn::{self, Corpus, Document, Role};
use shillwatch::model::{Model, ModelKind};
use shillwatch::review::Label;
use shillwatch::settings::Settings;

/// A row of a corpus, with its file's name under `corpus`.
pub type Row = HashMap<String, String>;

pub fn load(name: &str) -> Result<Vec<Row>> {
    let folder = PathBuf::from(
        std::env::args_os()
            .nth(1)
            .context("give the folder that holds the corpora")?,
    );
    let path = folder.join(name).with_extension("csv");
    let mut reader =
        csv::Reader::from_path(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut rows: Vec<Row> = reader.deserialize().collect::<Result<_, _>>()?;
    for row in &mut rows {
        row.insert("corpus".into(), name.into());
        // Only guests who booked can post on Expedia.
        if name == "expedia-2015" {
            row.insert("label".into(), "genuine".into());
        }
    }
    Ok(rows)
}

pub fn label(row: &Row) -> Option<Label> {
    Label::from_word(row.get("label")?)
}

pub fn document(row: &Row) -> Document {
    Document {
        text: shillwatch::formats::clean_text(&row["text"]).text,
        role: label(row).map_or(Role::Unlabelled, Role::Known),
        ..Document::default()
    }
}

/// Everything the built-in model may train on.
pub fn training_rows() -> Result<Vec<Row>> {
    let names = [
        "op-spam",
        "expedia-2015",
        "tripadvisor-2015",
        "llm-hotels",
        "maide-up",
    ];
    Ok(names
        .into_iter()
        .map(load)
        .collect::<Result<Vec<_>>>()?
        .concat())
}

pub fn train_builtin<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Result<Model> {
    let documents: Vec<Document> = rows.into_iter().map(document).collect();
    let mut options = Settings::default().learning();
    // Ten languages share one model, so each feature has few reviews behind it and needs less smoothing.
    (options.svm.linear_c, options.bayes.k) = (vec![3.0], 0.25);
    Ok(learn::train(
        &Corpus::new(&documents, &options),
        &options,
        ModelKind::BuiltIn,
    )?
    .model)
}
