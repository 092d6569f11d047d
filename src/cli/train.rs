//! `train`: retrain now.

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::Context;
use super::output::say;
use crate::daemon::{Reply, Request};
use crate::retrain::{Outcome, RunSummary};

pub async fn run(context: &Context) -> Result<ExitCode> {
    Ok(match retrain(context).await? {
        Outcome::Promoted | Outcome::HeldBack => ExitCode::SUCCESS,
        Outcome::Failed => ExitCode::FAILURE,
    })
}

/// Waits for a retrain and its rescore, and says how it went.
pub async fn retrain(context: &Context) -> Result<Outcome> {
    let Reply::Trained(summary) = context.submit(Request::Train).await? else {
        bail!("the daemon gave an unexpected answer")
    };
    print(&summary)?;
    Ok(summary.outcome)
}

pub fn print(run: &RunSummary) -> Result<()> {
    say!("model {} {}: {}", run.id, run.outcome, run.reason);
    Ok(())
}
