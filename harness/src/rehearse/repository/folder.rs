//! The files of a folder that need not be a repository.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::git::path_text;
use super::listing::{Listed, Listing};
use super::work_tree::stamp;

pub fn list(root: &Path) -> Result<Listing> {
    let mut listing = Listing::default();
    for entry in walkdir::WalkDir::new(root).min_depth(1).into_iter().filter_entry(|entry| entry.file_name() != ".git")
    {
        let entry = entry.with_context(|| format!("cannot read {}", root.display()))?;
        if entry.file_type().is_file() {
            let file = entry.path().metadata()?;
            let name = path_text(entry.path().strip_prefix(root)?.as_os_str().as_bytes());
            listing.0.insert(name, Listed::OnDisk { size: file.len(), stamp: stamp(&file), path: entry.into_path() });
        }
    }
    Ok(listing)
}
