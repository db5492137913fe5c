//! Listing and cleaning the cache.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Cache, Lock, Manifest, Origin, children, files, remove};
use crate::tools::error::{IoContext, Result};

#[derive(Debug, Serialize)]
pub struct Installed {
    pub name: String,
    pub version: String,
    pub origin: Origin,
    pub bytes: u64,
    pub path: PathBuf,
}

#[derive(Debug, Default, Serialize)]
pub struct Cleaned {
    pub removed: Vec<PathBuf>,
    /// Left alone, because an install is using them.
    pub busy: Vec<PathBuf>,
    pub bytes: u64,
}

impl Cache {
    pub fn list(&self) -> Result<Vec<Installed>> {
        let describe = |path: PathBuf| {
            let manifest = Manifest::read(&path)?;
            let (bytes, key) = (manifest.bytes(), manifest.key);
            Some(Installed { name: key.name, version: key.version, origin: key.origin, bytes, path })
        };
        let mut installed: Vec<_> = children(&self.programs())?.into_iter().filter_map(describe).collect();
        installed
            .sort_by_cached_key(|entry| (entry.name.clone(), crate::model::version::parse_release(&entry.version)));
        Ok(installed)
    }

    pub fn clean(&self, all: bool) -> Result<Cleaned> {
        let mut cleaned = Cleaned::default();
        let programs = if all { children(&self.programs())? } else { Vec::new() };
        for path in children(&self.staging())?.into_iter().chain(programs) {
            match Lock::try_take(&self.lock_file(path.file_name().unwrap_or_default()))? {
                Some(_lock) => cleaned.remove(&path)?,
                None => cleaned.busy.push(path),
            }
        }
        let derived = self.root.join("derived");
        if derived.exists() {
            cleaned.remove(&derived)?;
        }
        Ok(cleaned)
    }

    /// Proves that an install could write here.
    pub fn probe(&self) -> Result<()> {
        fs::create_dir_all(&self.root).and_then(|()| tempfile::tempfile_in(&self.root)).map(drop).at(&self.root)
    }
}

impl Cleaned {
    fn remove(&mut self, path: &Path) -> Result<()> {
        let files = files(path).unwrap_or_default();
        let bytes: u64 = files.iter().filter_map(|file| file.symlink_metadata().ok()).map(|file| file.len()).sum();
        remove(path)?;
        self.bytes += bytes;
        self.removed.push(path.into());
        Ok(())
    }
}
