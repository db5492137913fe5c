//! The folder where installed programs are kept, shared by every fluxquake process of one user.
//!
//! ```text
//! programs/ENTRY/   complete entries, each with a manifest; they appear by one rename
//! staging/ENTRY/    an install in progress, or what an interrupted one left
//! locks/ENTRY       held by whoever writes to either of those
//! derived/          disposable data that other modules keep
//! ```

mod key;
mod lock;
mod manifest;
mod staging;
#[cfg(test)]
mod tests;
mod upkeep;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use self::key::{Key, Origin};
use self::lock::Lock;
use self::manifest::Manifest;
pub use self::manifest::sha256_of;
pub use self::staging::Staging;
pub use self::upkeep::{Cleaned, Installed};
use super::blocking;
use super::error::{Error, IoContext, Result};
use super::progress::Progress;

pub struct Cache {
    root: PathBuf,
}

pub enum Claim {
    Installed(PathBuf),
    /// The caller alone may now install the entry.
    Missing(Box<Staging>),
}

impl Cache {
    /// Everything goes in one subfolder, so that cleaning cannot mistake the user's files for ours.
    pub fn within(folder: &Path) -> Self {
        Self { root: folder.join("fluxquake-v1") }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// As in a container image. It can serve what it holds.
    pub fn is_read_only(&self) -> bool {
        self.root.is_dir() && rustix::fs::access(&self.root, rustix::fs::Access::WRITE_OK).is_err()
    }

    /// Whether there is an entry, sound or not.
    pub fn holds(&self, key: &Key) -> bool {
        self.programs().join(key.folder_name()).is_dir()
    }

    /// Finds a sound entry, or the right to install one. Waits for any install of it that is under way.
    pub async fn claim(&self, key: &Key, progress: impl FnOnce() -> Progress) -> Result<Claim> {
        let name = key.folder_name();
        let entry = self.programs().join(&name);
        if Manifest::vouching_for(&entry).is_some_and(|manifest| manifest.is_untouched(&entry)) {
            return Ok(Claim::Installed(entry));
        }

        if self.is_read_only() {
            let folder = entry.clone();
            let is_sound = blocking(move || Manifest::verify(&folder)).await;
            let lacking = || Error::ReadOnlyCache { what: key.to_string(), cache: self.root.clone() };
            return is_sound.then_some(Claim::Installed(entry)).ok_or_else(lacking);
        }
        let progress = progress();
        let lock = match Lock::try_take(&self.lock_file(&name))? {
            Some(lock) => lock,
            None => {
                progress.step("waiting for another install of it");
                Lock::wait_for(&self.lock_file(&name)).await?
            }
        };
        let folder = entry.clone();
        if blocking(move || Manifest::verify(&folder)).await {
            return Ok(Claim::Installed(entry));
        }
        if entry.exists() {
            progress.step("the cached copy is damaged");
        }
        let staging = Staging::create(key.clone(), self.staging().join(name), entry, progress, lock)?;
        Ok(Claim::Missing(Box::new(staging)))
    }

    fn programs(&self) -> PathBuf {
        self.root.join("programs")
    }

    fn staging(&self) -> PathBuf {
        self.root.join("staging")
    }

    fn lock_file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join("locks").join(name)
    }
}

/// Removes whatever is at `path`, without following links.
fn remove(path: &Path) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
    .at(path)
}

/// What a folder holds, in order. A missing folder holds nothing.
fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing.at(folder)?,
    };
    let mut paths = listing.map(|child| Ok(child?.path())).collect::<io::Result<Vec<_>>>().at(folder)?;
    paths.sort();
    Ok(paths)
}

/// Everything at or below `path` that is not a folder, without following links.
fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_symlink() || path.is_file() {
        return Ok(vec![path.into()]);
    }
    let nested = children(path)?.iter().map(|child| files(child)).collect::<Result<Vec<_>>>()?;
    Ok(nested.concat())
}
