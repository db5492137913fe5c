//! An entry that is being installed.

use std::fs;
use std::path::PathBuf;

use super::{Key, Lock, Manifest, remove};
use crate::tools::blocking;
use crate::tools::error::{IoContext, Result};
use crate::tools::progress::Progress;

/// Nobody sees any of it until [`Staging::commit`]. Dropping it leaves nothing behind.
pub struct Staging {
    pub key: Key,
    pub progress: Progress,
    folder: PathBuf,
    destination: PathBuf,
    _lock: Lock,
}

impl Staging {
    pub(super) fn create(
        key: Key,
        folder: PathBuf,
        destination: PathBuf,
        progress: Progress,
        lock: Lock,
    ) -> Result<Self> {
        remove(&folder)?;
        let staging = Self { key, progress, folder, destination, _lock: lock };
        for folder in [staging.contents(), staging.scratch()] {
            fs::create_dir_all(&folder).at(&folder)?;
        }
        Ok(staging)
    }

    /// The folder that becomes the entry.
    pub fn contents(&self) -> PathBuf {
        self.folder.join("contents")
    }

    /// A folder for everything that is not kept.
    pub fn scratch(&self) -> PathBuf {
        self.folder.join("scratch")
    }

    /// Puts the entry in its place, instead of any damaged one.
    pub async fn commit(self) -> Result<PathBuf> {
        blocking(move || {
            Manifest::create(self.key.clone(), &self.contents())?;
            remove(&self.destination)?;
            if let Some(programs) = self.destination.parent() {
                fs::create_dir_all(programs).at(programs)?;
            }
            fs::rename(self.contents(), &self.destination).at(&self.destination)?;
            self.progress.finish();
            Ok(self.destination.clone())
        })
        .await
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What cannot be removed now is left for the next install, or for `tools clean`.
        let _ = remove(&self.folder);
    }
}
