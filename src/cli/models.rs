//! `models` and `terms`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::Context;
use super::output::{self, Format, print_listing, say, write_file};
use crate::daemon::{Reply, Request};
use crate::model::{Model, builtin};
use crate::store::Listing;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[arg(long, value_enum, default_value_t, global = true)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Use this model from now on, and rescore with it
    Activate { id: u32 },
    /// Write a model to a file. It holds no review text
    Export {
        file: PathBuf,
        /// The model's id [default: the active one]
        #[arg(long)]
        id: Option<u32>,
    },
    /// Add a model from a file, use it, and rescore with it
    Import { file: PathBuf },
}

#[derive(clap::Args)]
pub struct TermsArgs {
    /// The model's id [default: the active one]
    #[arg(long)]
    model: Option<u32>,
    /// How many phrases to show each way
    #[arg(long, default_value_t = 20)]
    limit: usize,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub async fn run(context: &Context, args: Args) -> Result<()> {
    match args.action {
        None => print_listing(&mut context.store().await?, Listing::Models, args.format).await,
        Some(Action::Export { file, id }) => export(context, &file, id).await,
        Some(Action::Import { file }) => import(context, &file).await,
        Some(Action::Activate { id }) => activate(context, Request::Activate(id)).await,
    }
}

async fn export(context: &Context, file: &Path, id: Option<u32>) -> Result<()> {
    let bytes = load(context, id).await?.model.to_bytes();
    write_file(context.not_the_database(file)?, async |out| {
        Ok(out.write_all(&bytes)?)
    })
    .await
}

async fn import(context: &Context, file: &Path) -> Result<()> {
    let bytes = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    // Before a data folder is made for it.
    Model::from_bytes(&bytes).with_context(|| format!("cannot import {}", file.display()))?;
    context.folder.create()?;
    activate(context, Request::Import(bytes)).await
}

async fn activate(context: &Context, request: Request) -> Result<()> {
    if let Reply::Activated(id) = context.submit(request).await? {
        say!("model {id} is active");
    }
    Ok(())
}

struct Loaded {
    /// `None` if there is no database.
    id: Option<u32>,
    model: Arc<Model>,
}

/// A stored model, or the active one. With no database, the built-in one.
async fn load(context: &Context, id: Option<u32>) -> Result<Loaded> {
    let built_in = || builtin().context("this build has no built-in model");
    if id.is_none() && context.store_if_any().await?.is_none() {
        return Ok(Loaded {
            id,
            model: built_in()?,
        });
    }
    let stored = context.store().await?.model(id).await?;
    let stored =
        stored.context("there is no such model, or it has no file; see `shillwatch models`")?;
    Ok(Loaded {
        id: Some(stored.id),
        model: match stored.model {
            Some((model, _)) => model,
            None => built_in()?,
        },
    })
}

pub async fn terms(context: &Context, args: TermsArgs) -> Result<()> {
    let Loaded { id, model } = load(context, args.model).await?;
    let fake = model.terms.iter().filter(|term| term.weight > 0.0);
    let genuine = model.terms.iter().filter(|term| term.weight <= 0.0);
    let mut rows = Vec::new();
    for term in fake.take(args.limit).chain(genuine.take(args.limit)) {
        rows.push(vec![
            id.map(u64::from).into(),
            term.text.as_str().into(),
            term.weight.into(),
        ]);
    }
    Ok(output::print(
        args.format,
        &["model", "term", "weight"],
        &rows,
    )?)
}
