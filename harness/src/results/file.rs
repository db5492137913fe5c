//! Writes result files whole, and refuses those that are not.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::model::complaint::about_json;
use crate::model::format::Format;
use crate::model::text::decode;

/// Ten times the history of a run with 10,000 objects.
const MAX_FILE: u64 = 2048 << 20;
/// Less, since the size of a pipe is known only once it has been read.
const MAX_PIPED: u64 = 128 << 20;

/// `what` the file should hold is for the error.
pub fn read<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let name = path.display();
    let bytes = bytes_of(path).with_context(|| format!("cannot read {name}"))?;
    let text = decode(&bytes).map_err(|why| anyhow!("{name} does not hold {what}: {why}"))?;
    let refuse = |error: serde_json::Error| {
        if error.is_eof() {
            anyhow!("{name} is cut short")
        } else {
            anyhow!("{name} does not hold {what}: {}", about_json(&error))
        }
    };
    // First, since a newer format may differ in any other way too.
    let Header { format } = serde_json::from_str(&text).map_err(refuse)?;
    Format::try_from(format).map_err(|why| anyhow!("{name} is of another format: {why}"))?;
    serde_json::from_str(&text).map_err(refuse)
}

fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    let metadata = file.metadata()?;
    let (limit, what) = if metadata.is_file() { (MAX_FILE, "a file") } else { (MAX_PIPED, "a pipe") };
    let fits = metadata.len() <= limit && file.take(limit + 1).read_to_end(&mut bytes)? as u64 <= limit;
    ensure!(fits, "{what} may hold at most {} MiB", limit >> 20);
    Ok(bytes)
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
