//! The folder that findings go to. What is already there stays.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Exploration, Reproducer};
use crate::results::file;

pub struct Shelf {
    folder: PathBuf,
    describe: Describe,
}

/// Writes the report on a finding, given the text of its scenario.
type Describe = fn(&Reproducer, &str) -> String;

impl Shelf {
    pub fn at(folder: &Path, describe: Describe) -> Result<Self> {
        let open = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        open.with_context(|| format!("cannot write findings to {}", folder.display()))?;
        Ok(Self { folder: folder.into(), describe })
    }

    /// Paths for a scenario and its report that nobody else has, not even another shard.
    pub(super) fn reserve(&self, check: &str) -> Result<(PathBuf, PathBuf)> {
        let mut number = 0;
        loop {
            number += 1;
            let [scenario, report] =
                ["yaml", "md"].map(|ending| self.folder.join(format!("{check}-{number}.{ending}")));
            match (!report.exists()).then(|| File::create_new(&scenario)) {
                Some(Ok(_)) => return Ok((scenario, report)),
                Some(Err(error)) if error.kind() != ErrorKind::AlreadyExists => {
                    return Err(error).with_context(|| format!("cannot write {}", scenario.display()));
                }
                _ => {}
            }
        }
    }

    pub(super) fn put(&self, finding: &Reproducer, scenario: &str) -> Result<()> {
        file::write(&finding.scenario, scenario.as_bytes())?;
        file::write(&finding.report, (self.describe)(finding, scenario).as_bytes())
    }

    /// Returns the path of the page.
    pub fn put_summary(&self, whole: &Exploration, text: &str) -> Result<PathBuf> {
        let page = self.folder.join(format!("exploration{}.md", whole.shard.suffix()));
        file::write(&page.with_extension("json"), format!("{}\n", serde_json::to_string_pretty(whole)?).as_bytes())?;
        file::write(&page, text.as_bytes())?;
        Ok(page)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn earlier_findings_are_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("no-orphan-1.yaml"), "mine").unwrap();
        fs::write(folder.path().join("no-orphan-2.md"), "my notes").unwrap();
        let shelf = Shelf::at(folder.path(), |_, _| String::new()).unwrap();
        let next = || shelf.reserve("no-orphan").unwrap().0;
        assert_eq!([next(), next()], ["no-orphan-3.yaml", "no-orphan-4.yaml"].map(|name| folder.path().join(name)));
        assert_eq!(fs::read_to_string(folder.path().join("no-orphan-1.yaml")).unwrap(), "mine");
    }
}
