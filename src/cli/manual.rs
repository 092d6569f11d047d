//! Man pages and shell completions, generated for the package from the command line's own definition.

use std::path::Path;

use clap_complete::Shell;

pub fn write(command: clap::Command, folder: &Path) -> anyhow::Result<()> {
    std::fs::create_dir_all(folder)?;
    clap_mangen::generate_to(command.clone(), folder)?;
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        clap_complete::generate_to(shell, &mut command.clone(), "shillwatch", folder)?;
    }
    Ok(())
}
