//! A lab's private folder, and the programs that run in it.

pub mod command;
pub mod dir;
mod open_files;
pub mod programs;
pub mod service;

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;
use tokio::process::Command;

use self::dir::LabDir;
use self::programs::Programs;
use crate::model::tree::Tree;

pub struct Workspace {
    pub programs: Arc<Programs>,
    dir: LabDir,
}

impl Workspace {
    pub(super) fn create(programs: Arc<Programs>) -> Result<Self> {
        let dir = LabDir::create()?;
        for (name, program) in programs.on_path() {
            std::os::unix::fs::symlink(program, dir.path().join("bin").join(name))?;
        }
        Ok(Self { programs, dir })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// A folder with these files, which goes when it is dropped.
    pub fn unpack(&self, tree: &Tree) -> std::io::Result<TempDir> {
        let root = tempfile::tempdir_in(self.path().join("tmp"))?;
        tree.folders().try_for_each(|path| std::fs::create_dir(root.path().join(path)))?;
        tree.files().try_for_each(|(path, content)| std::fs::write(root.path().join(path), content))?;
        Ok(root)
    }

    /// It has none of the user's configuration or credentials.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        command::isolated(self.path(), program)
    }

    pub(super) fn logs(&self) -> Result<Vec<(String, String)>> {
        service::logs(self.path())
    }
}
