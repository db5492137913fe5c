//! Reads a snapshot. One that git tracks is taken from the base, so that a change cannot bring its own.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::git::Repository;
use super::listing::FILE_MODES;
use crate::model::snapshot::{MAX_PACKED_BYTES, Snapshot};
use crate::model::tree::below;
use crate::rehearse::sides::Sides;

/// `None` if only the change has it.
pub async fn read(repository: &Repository, commits: &Sides<String>, path: &Path) -> Result<Option<Snapshot>> {
    let read = async {
        let Some(packed) = bytes_of(repository, commits, path).await? else { return Ok(None) };
        Snapshot::unpack(&packed).map(Some)
    };
    read.await.with_context(|| format!("cannot read the snapshot {}", path.display()))
}

async fn bytes_of(repository: &Repository, commits: &Sides<String>, path: &Path) -> Result<Option<Vec<u8>>> {
    // The change may have put a link at any step of the path. So links are followed only as far as they have to be.
    let absolute = std::path::absolute(path)?;
    let (mut names, mut links) = (Vec::new(), Vec::new());
    for step in absolute.ancestors().collect_vec().into_iter().rev() {
        let Ok(resolved) = step.canonicalize() else { break };
        let rest = absolute.strip_prefix(step)?;
        names.push(resolved.components().chain(rest.components()).collect::<PathBuf>());
        links.extend(rest.iter().next().map(|next| resolved.join(next)).filter(|next| next.is_symlink()));
    }
    let inside = |path: &PathBuf| Some(path.strip_prefix(&repository.root).ok()?.to_str()?.to_owned());
    let names = names.iter().filter_map(inside).filter(|name| !name.contains("../")).unique().collect_vec();
    for name in &names {
        let format = "--format=%(objectmode) %(objectname) %(objectsize)";
        let at_base = repository.ask(&["ls-tree", format, &commits.base, "--", name]).await?;
        if let [mode, id, size] = at_base.split(' ').collect_vec()[..]
            && FILE_MODES.contains(&mode)
        {
            require_small(size.trim().parse()?)?;
            return Ok(repository.blobs(&[id]).await?.pop().map(Vec::from));
        }
        if links.iter().filter_map(inside).any(|link| below(&link, name).is_some()) {
            break;
        }
    }
    for name in names.into_iter().chain(links.iter().filter_map(inside)) {
        if is_in_the_change(repository, commits, &name).await? {
            return Ok(None);
        }
    }
    let mut packed = Vec::new();
    File::open(path)?.take(MAX_PACKED_BYTES + 1).read_to_end(&mut packed)?;
    Ok(Some(packed))
}

async fn is_in_the_change(repository: &Repository, commits: &Sides<String>, path: &str) -> Result<bool> {
    let committed = repository.ask(&["ls-tree", &commits.head, "--", path]).await?;
    Ok(!committed.is_empty() || !repository.ask(&["ls-files", "--", path]).await?.is_empty())
}

fn require_small(size: u64) -> Result<()> {
    ensure!(size <= MAX_PACKED_BYTES, "it is past the limit of {} MiB", MAX_PACKED_BYTES >> 20);
    Ok(())
}
