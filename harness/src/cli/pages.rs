//! The files that a report is written to.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

#[derive(Default, clap::Args)]
pub struct Pages {
    /// Write one self-contained page, with a timeline for each run.
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write Markdown, for a job summary or an issue.
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Write JUnit XML.
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write the merged results.
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}

/// In place, since the path may be a job summary or a pipe.
pub fn write(path: Option<&Path>, render: impl FnOnce() -> Result<String>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    std::fs::write(path, render()?).with_context(|| format!("cannot write {}", path.display()))
}

/// For before slow work, so that a mistake in the path does not waste that.
pub fn require_folder_of(path: &Path) -> Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    ensure!(folder.is_dir(), "cannot write {}: there is no folder {}", path.display(), folder.display());
    ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    Ok(())
}
