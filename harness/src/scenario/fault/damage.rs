//! Files that go missing or lose their content, in a checkout or in an artifact.

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use flate2::read::GzDecoder;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::archive::gzip;
use crate::model::repo_path::RepoPath;

/// What is wrong with the files. A path that is not there is an error.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Damage {
    /// Files or folders that are missing.
    #[serde(default)]
    omit: Vec<RepoPath>,
    /// Files that are there with no content.
    #[serde(default)]
    empty: Vec<RepoPath>,
}

impl Damage {
    pub fn is_none(&self) -> bool {
        self.omit.is_empty() && self.empty.is_empty()
    }

    pub fn summary(&self) -> String {
        let omitted = self.omit.iter().map(|path| format!("{path} missing"));
        omitted.chain(self.empty.iter().map(|path| format!("{path} empty"))).collect::<Vec<_>>().join(", ")
    }

    pub fn to_folder(&self, root: &Path) -> Result<()> {
        for path in self.omit.iter().chain(&self.empty) {
            let file = root.join(path);
            let is_inside =
                file.parent().and_then(|parent| parent.canonicalize().ok()).is_some_and(|p| p.starts_with(root));
            ensure!(is_inside && file.symlink_metadata().is_ok(), "cannot damage {path}: it is not in the checkout");
            if file.is_dir() { fs::remove_dir_all(&file) } else { fs::remove_file(&file) }?;
        }
        Ok(self.empty.iter().try_for_each(|path| fs::write(root.join(path), ""))?)
    }

    /// Rewrites a `.tar.gz`.
    pub fn to_archive(&self, archive: &[u8]) -> Result<Vec<u8>> {
        let mut damaged = tar::Builder::new(Vec::new());
        let mut paths = Vec::new();
        for entry in tar::Archive::new(GzDecoder::new(archive)).entries()? {
            let mut entry = entry?;
            let (path, mut header) = (entry.path()?.into_owned(), entry.header().clone());
            let is_among = |paths: &[RepoPath]| paths.iter().any(|listed| path.starts_with(listed));
            if is_among(&self.empty) {
                header.set_size(0);
            }
            if !is_among(&self.omit) {
                let size = header.size()?;
                damaged.append_data(&mut header, &path, entry.by_ref().take(size))?;
            }
            paths.push(path);
        }
        for listed in self.omit.iter().chain(&self.empty) {
            ensure!(
                paths.iter().any(|path| path.starts_with(listed)),
                "cannot damage {listed}: it is not in the artifact"
            );
        }
        gzip(&damaged.into_inner()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn damage(yaml: &str) -> Damage {
        crate::model::yaml::parse(yaml).unwrap()
    }

    #[test]
    fn an_archive_loses_only_what_is_named() {
        let whole =
            gzip(&crate::model::archive::tar(["a/x", "a/y", "ab", "c"].map(|name| (name, &b"text"[..]))).unwrap())
                .unwrap();
        let damaged = damage("{omit: [a], empty: [c]}").to_archive(&whole).unwrap();
        let mut damaged = tar::Archive::new(GzDecoder::new(&damaged[..]));
        let entries = damaged.entries().unwrap().map(Result::unwrap);
        let sizes: Vec<_> =
            entries.map(|entry| format!("{} {}", entry.path().unwrap().display(), entry.size())).collect();
        assert_eq!(sizes, ["ab 4", "c 0"]);
        assert!(damage("{omit: [d]}").to_archive(&whole).unwrap_err().to_string().contains("not in the artifact"));
    }

    #[test]
    fn a_symlink_does_not_lead_the_damage_out_of_the_checkout() {
        let (checkout, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(outside.path().join("precious"), "text").unwrap();
        std::os::unix::fs::symlink(outside.path(), checkout.path().join("link")).unwrap();
        assert!(damage("{empty: [link/precious]}").to_folder(checkout.path()).is_err());
        damage("{omit: [link]}").to_folder(checkout.path()).unwrap();
        assert_eq!(fs::read_to_string(outside.path().join("precious")).unwrap(), "text");
    }
}
