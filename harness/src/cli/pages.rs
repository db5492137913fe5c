//! The files that a report is written to.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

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
