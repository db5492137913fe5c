//! Writes result files whole, and refuses those that are not.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::model::format::Format;

/// `what` the file should hold is for the error.
pub fn read<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let name = path.display();
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let refuse = |error: serde_json::Error| {
        if error.is_eof() { anyhow!("{name} is cut short") } else { anyhow!("{name} does not hold {what}: {error}") }
    };
    // First, since a newer format may differ in any other way too.
    let Header { format } = serde_json::from_slice(&bytes).map_err(refuse)?;
    Format::try_from(format).map_err(|why| anyhow!("{name} is of another format: {why}"))?;
    serde_json::from_slice(&bytes).map_err(refuse)
}

/// A reader finds the old file or the new one, never a part.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let readable = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut staged = tempfile::Builder::new().permissions(readable).tempfile_in(path.parent().unwrap_or(path))?;
        staged.write_all(bytes)?;
        Ok(staged.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
