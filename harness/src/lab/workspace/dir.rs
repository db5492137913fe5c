//! A lab's private folder, and the removal of folders whose harness was killed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::open_files;
use crate::lab::cluster::kind::engine;
use crate::tools::{Diagnosis, Severity};

const PREFIX: &str = "fluxquake-lab-";
const LOCK: &str = "in-use";
const ADOPTED: &str = "adopted";
const CONTAINERS: &str = "containers";

pub struct LabDir {
    path: PathBuf,
    _lock: File,
}

impl LabDir {
    pub fn create() -> Result<Self> {
        open_files::raise_limit()?;
        let create = || -> io::Result<Self> {
            let private = fs::Permissions::from_mode(0o700);
            let path = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir()?.keep();
            // Locked before it has its name, so that a sweep never finds it free.
            let lock = tempfile::NamedTempFile::new_in(&path)?;
            lock.as_file().lock()?;
            let dir = Self { _lock: lock.persist(path.join(LOCK))?, path: path.canonicalize()? };
            [ADOPTED, CONTAINERS, "bin", "home", "logs", "tmp"]
                .iter()
                .try_for_each(|name| fs::create_dir(path.join(name)))?;
            Ok(dir)
        };
        let dir = create().with_context(|| format!("cannot create a lab in {}", std::env::temp_dir().display()))?;
        ensure!(
            std::env::join_paths([&dir.path]).is_ok(),
            "a lab cannot work in {}, since a colon ends a path in PATH and KUBECONFIG; set TMPDIR to another folder",
            dir.path.parent().unwrap_or(&dir.path).display()
        );
        Ok(dir)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for LabDir {
    fn drop(&mut self) {
        // What cannot be removed now is left for the next sweep.
        let _ = remove(&self.path);
    }
}

/// Whether a lab can be created on this machine.
pub fn examine() -> Diagnosis {
    let (health, detail) = match LabDir::create() {
        Ok(_) => (Severity::Ok, std::env::temp_dir().display().to_string()),
        Err(error) => (Severity::Problem, format!("{error:#}")),
    };
    Diagnosis { check: "labs", health, detail }
}

/// Has `folder`, which one of the lab's processes made elsewhere, removed with the lab.
pub fn adopt(lab: &Path, folder: &Path) -> io::Result<()> {
    let link = lab.join(ADOPTED).join(folder.file_name().unwrap_or_default());
    if link.is_symlink() { Ok(()) } else { std::os::unix::fs::symlink(folder, link) }
}

/// Has the container of this name, which is about to be created, removed with the lab.
pub fn adopt_container(lab: &Path, name: &str) -> io::Result<()> {
    fs::write(lab.join(CONTAINERS).join(name), engine::address())
}

fn remove(lab: &Path) -> io::Result<()> {
    for note in fs::read_dir(lab.join(CONTAINERS)).into_iter().flatten() {
        let note = note?;
        engine::remove_container(&fs::read_to_string(note.path())?, &note.file_name())?;
    }
    for link in fs::read_dir(lab.join(ADOPTED)).into_iter().flatten() {
        match fs::remove_dir_all(fs::read_link(link?.path())?) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    fs::remove_dir_all(lab)
}

/// Removes this user's labs that no harness holds any more, and returns their paths.
pub fn sweep() -> Vec<PathBuf> {
    let is_abandoned = |entry: &fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|meta| meta.is_dir() && meta.uid() == rustix::process::geteuid().as_raw())
            && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
    };
    let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
    entries.filter(is_abandoned).map(|entry| entry.path()).filter(|lab| remove(lab).is_ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_spares_a_lab_in_use_and_dropping_removes_what_it_adopted() {
        let volume = tempfile::tempdir().unwrap().keep();
        let lab = LabDir::create().unwrap();
        adopt(lab.path(), &volume).unwrap();
        let path = lab.path().to_owned();

        sweep();
        assert!(path.exists() && volume.exists());

        drop(lab);
        assert!(!path.exists() && !volume.exists());
    }
}
