//! `models` and `terms`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::Context;
use super::output::{self, Format, print_listing, say, write_file};
use crate::daemon::{Reply, Request};
use crate::model::builtin;
use crate::store::{Cell, Listing};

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
    let request = match args.action {
        None => {
            return print_listing(&mut context.store().await?, Listing::Models, args.format).await;
        }
        Some(Action::Export { file, id }) => {
            let bytes = load(context, id).await?.1.to_bytes();
            return write_file(context.not_the_database(&file)?, async |out| {
                Ok(out.write_all(&bytes)?)
            })
            .await;
        }
        Some(Action::Activate { id }) => Request::Activate(id),
        Some(Action::Import { file }) => {
            let bytes =
                std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
            crate::model::Model::from_bytes(&bytes)
                .with_context(|| format!("cannot import {}", file.display()))?;
            context.folder.create()?;
            Request::Import(bytes)
        }
    };
    if let Reply::Activated(id) = context.submit(request).await? {
        say!("model {id} is active");
    }
    Ok(())
}

/// A stored model, or the active one. With no database, the built-in one.
async fn load(
    context: &Context,
    id: Option<u32>,
) -> Result<(Option<u32>, std::sync::Arc<crate::model::Model>)> {
    let stored =
        match context.store_if_any().await? {
            None if id.is_none() => None,
            _ => {
                Some(context.store().await?.model(id).await?.context(
                    "there is no such model, or it has no file; see `shillwatch models`",
                )?)
            }
        };
    let (id, model) = stored.map_or((None, None), |stored| (Some(stored.id), stored.model));
    Ok((
        id,
        model
            .map(|(model, _)| model)
            .or_else(builtin)
            .context("this build has no built-in model")?,
    ))
}

pub async fn terms(context: &Context, args: TermsArgs) -> Result<()> {
    let (id, model) = load(context, args.model).await?;
    let side = |fake| {
        model
            .terms
            .iter()
            .filter(move |term| (term.weight > 0.0) == fake)
            .take(args.limit)
    };
    let row = |term: &crate::model::Term| -> Vec<Cell> {
        vec![
            id.map(u64::from).into(),
            term.text.as_str().into(),
            term.weight.into(),
        ]
    };
    Ok(output::print(
        args.format,
        &["model", "term", "weight"],
        &side(true).chain(side(false)).map(row).collect::<Vec<_>>(),
    )?)
}
