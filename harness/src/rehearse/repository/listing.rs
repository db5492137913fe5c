//! Lists the files of a revision, and loads those that are small or that Flux reads.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::git::{Repository, path_text};
use crate::lab::workspace::command::stdout;
use crate::model::rehearsal::GapKind;
use crate::rehearse::boundary::files::{Files, MAX_FILE_BYTES, MAX_FILES};
use crate::rehearse::plan::limits::MAX_TOTAL_BYTES;
use crate::rehearse::plan::revision::is_yaml;

/// A larger file is loaded only once something is seen to read it. Manifests may be larger than other files.
const SMALL_MANIFEST: u64 = 1 << 20;
pub const SMALL_FILE: u64 = 64 << 10;
pub const SUBMODULE_MODE: &str = "160000";
pub const FILE_MODES: [&str; 2] = ["100644", "100755"];

#[derive(Clone, Default)]
pub struct Listing(pub BTreeMap<String, Listed>);

#[derive(Clone)]
pub enum Listed {
    Blob {
        id: String,
        size: u64,
    },
    /// `stamp` changes when the file does.
    OnDisk {
        path: PathBuf,
        size: u64,
        stamp: String,
    },
    /// A partial clone has left it out.
    NotCloned {
        id: String,
    },
    Missing {
        kind: GapKind,
        version: String,
    },
    /// source-controller drops it, and keeps the folder that it is in.
    Link,
}

impl Listing {
    /// As the files are stored. `git archive` would obey `.gitattributes`, which Flux does not.
    pub async fn of_commit(repository: &Repository, commit: &str) -> Result<Self> {
        let mut git = repository.git();
        let printed = stdout(git.args(["ls-tree", "-r", "-z", "--long", "--end-of-options", commit])).await;
        let printed = printed
            .with_context(|| format!("cannot read the files of {commit}; in a partial clone, check it out once"))?;
        let mut listing = Self::default();
        for (fields, path) in entries(&printed) {
            let listed = match fields.split_whitespace().collect::<Vec<_>>()[..] {
                [mode, _, id, size] if FILE_MODES.contains(&mode) => match size.parse() {
                    Ok(size) => Listed::Blob { id: id.into(), size },
                    Err(_) => Listed::NotCloned { id: id.into() },
                },
                [SUBMODULE_MODE, _, id, _] => Listed::Missing { kind: GapKind::Submodule, version: id.into() },
                _ => Listed::Link,
            };
            listing.0.insert(path_text(path), listed);
        }
        Ok(listing)
    }

    /// `is_read` says which of the large files to load.
    pub async fn load(&self, repository: &Repository, is_read: impl Fn(&str) -> bool) -> Result<Files> {
        let count = self.0.len();
        ensure!(count <= MAX_FILES, "the repository has {count} files, which is past the limit of {MAX_FILES}");
        let (mut files, mut blobs, mut total) = (Files::default(), Vec::new(), 0);
        for (path, listed) in &self.0 {
            let (size, version) = match listed {
                Listed::Blob { id, size } => (*size, id),
                Listed::OnDisk { size, stamp, .. } => (*size, stamp),
                Listed::Missing { kind, version } => {
                    files.leave_out(path, kind.clone(), version);
                    continue;
                }
                Listed::NotCloned { id } => {
                    let is_needed = is_yaml(path) || is_read(path);
                    ensure!(!is_needed, "git lacks {path}; in a partial clone, check it out once");
                    files.leave_out(path, GapKind::NotLoaded, id);
                    continue;
                }
                Listed::Link => {
                    files.tree.insert_parents(path);
                    continue;
                }
            };
            if let Some(kind) = reason_to_leave_out(path, size, &is_read) {
                files.leave_out(path, kind, version);
                continue;
            }
            total += size;
            ensure!(
                total <= MAX_TOTAL_BYTES,
                "the repository's files are past the limit of {} MiB",
                MAX_TOTAL_BYTES >> 20
            );
            match listed {
                Listed::OnDisk { path: on_disk, .. } => {
                    files.tree.insert(path, std::fs::read(on_disk).with_context(|| format!("cannot read {path}"))?);
                }
                _ => blobs.push((path, version.as_str())),
            }
        }
        let (paths, ids): (Vec<_>, Vec<_>) = blobs.into_iter().unzip();
        for (path, content) in paths.into_iter().zip(repository.blobs(&ids).await?) {
            files.tree.insert(path, content);
        }
        Ok(files)
    }

    pub async fn load_with(&self, repository: &Repository, large: &BTreeSet<String>) -> Result<Files> {
        self.load(repository, |path| large.contains(path)).await
    }
}

fn reason_to_leave_out(path: &str, size: u64, is_read: impl Fn(&str) -> bool) -> Option<GapKind> {
    let small = if is_yaml(path) || path.ends_with(".json") { SMALL_MANIFEST } else { SMALL_FILE };
    if size > MAX_FILE_BYTES {
        Some(GapKind::TooLarge)
    } else if size > small && !is_read(path) {
        Some(GapKind::NotLoaded)
    } else {
        None
    }
}

/// The records of git's `-z` output, each as its fields and the path that follows a tab.
pub fn entries(printed: &[u8]) -> impl Iterator<Item = (&str, &[u8])> {
    printed.split(|byte| *byte == 0).filter_map(|record| {
        let tab = record.iter().position(|byte| *byte == b'\t')?;
        Some((str::from_utf8(&record[..tab]).ok()?, &record[tab + 1..]))
    })
}
