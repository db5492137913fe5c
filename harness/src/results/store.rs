//! The results folder: `results.json`, and a folder for each run with its history and logs.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::claim::Claim;
use super::{Results, RunResult, Shard, file, migration};
use crate::judge::behaviour;
use crate::model::format::Format;
use crate::model::history::History;
use crate::model::text::sha256;
use crate::model::verdict::Outcome;

/// How many folders are kept in the default place.
const KEPT: usize = 20;

pub struct Store {
    root: PathBuf,
    claim: Claim,
}

impl Store {
    pub fn at(root: &Path, shard: Shard) -> Result<Self> {
        let open = fs::create_dir_all(root).and_then(|()| std::path::absolute(root));
        let absolute = open.with_context(|| format!("cannot write results to {}", root.display()))?;
        Ok(Self { root: absolute, claim: Claim::take(root, shard)? })
    }

    /// A new folder in `parent`, which belongs to fluxquake. The oldest ones there make room.
    pub fn rotating(parent: &Path, shard: Shard) -> Result<Self> {
        let mut earlier: Vec<_> =
            fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        earlier.sort();
        // One without results may still be in use.
        let is_results = |entry: fs::DirEntry| entry.path().extension().is_some_and(|extension| extension == "json");
        let has_results = |folder: &&PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().any(is_results);
        for old in earlier.iter().rev().skip(KEPT).filter(has_results) {
            let _ = fs::remove_dir_all(old);
        }
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "");
        Self::at(&parent.join(format!("{now}-{}", std::process::id())), shard)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// All of it has to be redacted already. The history comes last, since it marks the run as finished.
    pub fn save_run(&self, run: RunResult, history: History, logs: &[(String, String)]) -> Result<RunResult> {
        let folder = self.create_folder(&run)?;
        for (name, log) in logs {
            file::write(&folder.join(name), log.as_bytes())?;
        }
        let saved = Saved { format: Format, run, history };
        file::write(&folder.join(Saved::FILE), &serde_json::to_vec(&saved)?)?;
        Ok(RunResult { saved: Some(folder), ..saved.run })
    }

    /// For a scenario that has no file yet. Returns where it is now.
    pub fn save_scenario(&self, run: &RunResult, text: &str) -> Result<PathBuf> {
        let path = self.create_folder(run)?.join("scenario.yaml");
        file::write(&path, text.as_bytes()).map(|()| path)
    }

    fn create_folder(&self, run: &RunResult) -> Result<PathBuf> {
        let folder = folder(&self.root, run);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(folder)
    }

    /// An earlier verdict on the same scenario text and the same programs.
    pub fn finished(&self, wanted: &RunResult) -> Option<RunResult> {
        finished_in(&self.root, wanted)
    }

    /// The same from another results folder. It is copied, so that this one can stand alone.
    pub fn take_over(&self, other: &Path, wanted: &RunResult) -> Result<Option<RunResult>> {
        let Some(run) = finished_in(other, wanted) else { return Ok(None) };
        let (from, to) = (folder(other, wanted), self.create_folder(wanted)?);
        for entry in fs::read_dir(&from).with_context(|| format!("cannot read {}", from.display()))? {
            let name = entry?.file_name();
            file::write(&to.join(&name), &fs::read(from.join(&name))?)?;
        }
        Ok(Some(RunResult { saved: Some(to), ..run }))
    }

    /// Each shard has a file of its own, so that they can share a folder.
    pub fn save_results(&self, results: &Results) -> Result<()> {
        let suffix = results.parts.first().map(|part| part.shard.suffix()).unwrap_or_default();
        results.write(&self.root.join(format!("results{suffix}.json")))?;
        self.claim.mark_finished()
    }

    /// For a command whose results are not runs.
    pub fn mark_finished(&self) -> Result<()> {
        self.claim.mark_finished()
    }

    /// Until the next `save_results`, `report` refuses the folder.
    pub fn mark_unfinished(&self) -> Result<()> {
        self.claim.mark_unfinished()
    }
}

/// One run's own file.
#[derive(Serialize, Deserialize)]
pub struct Saved {
    format: Format,
    pub run: RunResult,
    pub history: History,
}

impl Saved {
    pub(super) const FILE: &str = "history.json";

    pub fn read(folder: &Path) -> Result<Self> {
        let mut saved: Self = file::read(&folder.join(Self::FILE), "a history")?;
        migration::of_run(&mut saved.run);
        migration::of_history(&mut saved.history);
        Ok(saved)
    }
}

fn folder(root: &Path, run: &RunResult) -> PathBuf {
    let scenario: PathBuf = run.scenario.split('/').map(file_name).collect();
    let versions = run.versions.notable().map(|(component, spec)| format!("{component}-{spec}"));
    let upgrade = run.upgrade.iter().map(|upgrade| format!("{upgrade} {}", upgrade.seed).replace(' ', "-"));
    let setting = [run.backend.to_string()].into_iter().chain(versions).chain(upgrade).collect::<Vec<_>>().join("-");
    root.join(scenario).join(file_name(&format!("{setting}-{}", run.repetition)))
}

fn finished_in(root: &Path, wanted: &RunResult) -> Option<RunResult> {
    let folder = folder(root, wanted);
    let Saved { run, history, .. } = Saved::read(&folder).ok()?;
    let inputs = |run: &RunResult| (run.key(), run.scenario_digest.clone(), run.digests.clone(), run.known.clone());
    let had_same_cluster = run.cluster_digest == wanted.cluster_digest;
    let serves = run.outcome != Outcome::Error && had_same_cluster && inputs(&run) == inputs(wanted);
    // A gate compares the Kubernetes events too, which no migration can add to a history that lacks them.
    if !serves || (wanted.states.is_some() && !history.has_announcements()) {
        return None;
    }
    let states = wanted.states.as_ref().map(|_| behaviour::states(&history));
    Some(RunResult { saved: Some(folder), states, ..run })
}

/// `text` if it is harmless as a file name. Otherwise a likeness, with a digest that keeps it apart.
fn file_name(text: &str) -> String {
    let safe: String = text.chars().map(|c| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' }).collect();
    if safe == text && text.len() < 120 && !text.trim_matches('.').is_empty() {
        return safe;
    }
    format!("{safe:.40}-{:.8}", sha256(text))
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
