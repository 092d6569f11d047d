//! Man pages and shell completions, generated for the package from the command line's own definition.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

pub fn write(folder: &Path) -> anyhow::Result<()> {
    std::fs::create_dir_all(folder)?;
    clap_mangen::generate_to(super::Cli::command(), folder)?;
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        clap_complete::generate_to(shell, &mut super::Cli::command(), "shillwatch", folder)?;
    }
    Ok(())
}
