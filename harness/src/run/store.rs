//! The results folder: `results.json`, and a folder for each run with its history and logs.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use super::RunResult;
use crate::history::History;
use crate::text::sha256;

/// How many folders are kept in the default place.
const KEPT: usize = 20;

pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn at(root: &Path) -> Result<Self> {
        let open = || {
            fs::create_dir_all(root).and_then(|()| tempfile::tempfile_in(root)).and_then(|_| std::path::absolute(root))
        };
        Ok(Self { root: open().with_context(|| format!("cannot write results to {}", root.display()))? })
    }

    /// A new folder in `parent`, which belongs to fluxquake. The oldest ones there make room.
    pub fn rotating(parent: &Path) -> Result<Self> {
        let mut earlier: Vec<_> =
            fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        earlier.sort();
        // One without `results.json` may still be in use.
        for old in earlier.iter().rev().skip(KEPT).filter(|old| old.join("results.json").exists()) {
            let _ = fs::remove_dir_all(old);
        }
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "");
        Self::at(&parent.join(format!("{now}-{}", std::process::id())))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Makes the folder for a run.
    pub fn folder(&self, run: &RunResult) -> Result<PathBuf> {
        let scenario: PathBuf = run.scenario.split('/').map(file_name).collect();
        let versions = run.versions.notable().map(|(component, spec)| format!("{component}-{spec}"));
        let setting = [run.backend.to_string()].into_iter().chain(versions).collect::<Vec<_>>().join("-");
        let folder = self.root.join(scenario).join(file_name(&format!("{setting}-{}", run.repetition)));
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(folder)
    }

    /// All of it has to be redacted already.
    pub fn save_run(folder: &Path, run: &RunResult, history: &History, logs: &[(String, String)]) -> Result<()> {
        for (name, log) in logs {
            write(&folder.join(name), log.as_bytes())?;
        }
        #[derive(Serialize)]
        struct Saved<'a> {
            format: u32,
            run: &'a RunResult,
            history: &'a History,
        }
        write(&folder.join("history.json"), &serde_json::to_vec(&Saved { format: 1, run, history })?)
    }

    pub fn save_results(&self, runs: &[RunResult]) -> Result<()> {
        write(&self.root.join("results.json"), &serde_json::to_vec_pretty(&results_json(runs))?)
    }
}

pub fn results_json(runs: &[RunResult]) -> serde_json::Value {
    json!({"format": 1, "runs": runs})
}

/// `text` if it is harmless as a file name. Otherwise a likeness, with a digest that keeps it apart.
fn file_name(text: &str) -> String {
    let safe: String = text.chars().map(|c| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' }).collect();
    if safe == text && text.len() < 120 && !text.trim_matches('.').is_empty() {
        return safe;
    }
    format!("{safe:.40}-{:.8}", sha256(text))
}

/// A reader finds the old file or the new one, never a part.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let readable = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut staged = tempfile::Builder::new().permissions(readable).tempfile_in(path.parent().unwrap_or(path))?;
        staged.write_all(bytes)?;
        Ok(staged.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_inside_the_folder_and_apart() {
        assert_eq!(file_name("refused-delete"), "refused-delete");
        assert!(file_name("..").starts_with("..-"));
        assert_ne!(file_name("./a/manager"), file_name("./a_manager"));
    }
}
