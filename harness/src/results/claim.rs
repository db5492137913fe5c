//! Keeps two commands out of one results folder, and marks the folder of one that has not finished.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::Shard;

/// It is there from the start of a command until its results are. The shard's suffix follows.
const UNFINISHED: &str = "unfinished";

pub struct Claim {
    marker: PathBuf,
    /// The system releases these however the process ends.
    _locks: [File; 2],
}

impl Claim {
    pub fn take(folder: &Path, shard: Shard) -> Result<Self> {
        let (name, suffix) = (folder.display(), shard.suffix());
        let cannot_write = || format!("cannot write results to {name}");
        let whole = File::open(folder).with_context(cannot_write)?;
        let own = File::create(folder.join(format!(".lock{suffix}"))).with_context(cannot_write)?;
        let shared = if shard == Shard::WHOLE { whole.try_lock() } else { whole.try_lock_shared() };
        match shared.and_then(|()| own.try_lock()) {
            Err(TryLockError::WouldBlock) => {
                bail!("another fluxquake is writing to {name}. Give each its own --results")
            }
            Err(TryLockError::Error(error)) => return Err(error).with_context(cannot_write),
            Ok(()) => {}
        }
        let is_of_this_split = |suffix: &str| shard.siblings().any(|sibling| sibling.suffix() == suffix);
        for file in file_names(folder).with_context(cannot_write)? {
            let suffix = file.strip_prefix(UNFINISHED).or_else(|| file.strip_prefix("results")?.strip_suffix(".json"));
            if suffix.is_some_and(|suffix| Shard::is_suffix(suffix) && !is_of_this_split(suffix)) {
                bail!("{name} holds {file}, of a run with other shards. Remove that, or choose another --results");
            }
        }
        let claim = Self { marker: folder.join(format!("{UNFINISHED}{suffix}")), _locks: [whole, own] };
        claim.mark_unfinished().map(|()| claim)
    }

    pub fn mark_unfinished(&self) -> Result<()> {
        fs::write(&self.marker, "").with_context(|| format!("cannot write {}", self.marker.display()))
    }

    pub fn mark_finished(&self) -> Result<()> {
        fs::remove_file(&self.marker).with_context(|| format!("cannot remove {}", self.marker.display()))
    }
}

/// Any results in such a folder are those of an earlier command, or only a part.
pub fn refuse_unfinished(folder: &Path) -> Result<()> {
    let is_marker = |file: &String| file.strip_prefix(UNFINISHED).is_some_and(Shard::is_suffix);
    if file_names(folder).with_context(|| format!("cannot read {}", folder.display()))?.iter().any(is_marker) {
        bail!(
            "the last command into {} has failed, was killed or is still going. Repeat it, or if it was a run, finish it \
             with --resume",
            folder.display()
        );
    }
    Ok(())
}

fn file_names(folder: &Path) -> io::Result<Vec<String>> {
    let files = fs::read_dir(folder)?.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.path().is_dir()));
    files.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("1/2", "2/2", None)]
    #[case("1/1", "1/1", Some("another fluxquake"))]
    #[case("1/2", "1/2", Some("another fluxquake"))]
    #[case("1/2", "1/1", Some("another fluxquake"))]
    #[case("1/1", "1/2", Some("another fluxquake"))]
    #[case("1/2", "2/3", Some("other shards"))]
    fn only_different_shards_share_a_folder(#[case] first: &str, #[case] second: &str, #[case] refusal: Option<&str>) {
        let folder = tempfile::tempdir().unwrap();
        let _first = Claim::take(folder.path(), first.parse().unwrap()).unwrap();
        let error = Claim::take(folder.path(), second.parse().unwrap()).err().map(|error| error.to_string());
        assert_eq!(error.is_some(), refusal.is_some());
        assert!(error.unwrap_or_default().contains(refusal.unwrap_or_default()));
    }

    #[test]
    fn a_folder_is_refused_until_its_command_has_finished() {
        let folder = tempfile::tempdir().unwrap();
        let claim = Claim::take(folder.path(), Shard::WHOLE).unwrap();
        assert!(refuse_unfinished(folder.path()).is_err());
        claim.mark_finished().unwrap();
        refuse_unfinished(folder.path()).unwrap();
    }
}
