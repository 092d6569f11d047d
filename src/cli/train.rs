//! `train`: retrain now.

use std::process::ExitCode;

use anyhow::Result;

use super::Context;
use super::output::say;
use crate::daemon::{Reply, Request};
use crate::retrain::RunSummary;

pub async fn run(context: &Context) -> Result<ExitCode> {
    let Reply::Trained(summary) = context.submit(Request::Train).await? else {
        anyhow::bail!("the daemon gave an unexpected answer")
    };
    print(&summary)?;
    Ok(ExitCode::from(u8::from(summary.failed)))
}

pub fn print(
    RunSummary {
        id,
        promoted,
        failed,
        reason,
    }: &RunSummary,
) -> Result<()> {
    let outcome = match (promoted, failed) {
        (true, _) => "promoted",
        (_, true) => "failed",
        _ => "held back",
    };
    say!("model {id} {outcome}: {reason}");
    Ok(())
}
