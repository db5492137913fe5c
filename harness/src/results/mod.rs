//! What runs leave behind: one result, a set of them, and their files.

mod claim;
pub mod file;
mod merge;
mod migration;
mod run;
mod shard;
mod store;
mod waiver;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::claim::refuse_unfinished;
pub use self::merge::read_all;
pub use self::run::{Breakoff, Comparison, RunKey, RunResult, Side};
pub use self::shard::Shard;
pub use self::store::{Saved, Store};
pub use self::waiver::Waiver;
use crate::model::format::Format;
use crate::model::text::sha256;
use crate::model::verdict::Exit;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    format: Format,
    /// The version that wrote this.
    pub fluxquake: String,
    /// What was meant to run.
    pub parts: Vec<Part>,
    pub runs: Vec<RunResult>,
    /// The gate's decision, for other programs to read. fluxquake works it out anew from the runs.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub gate: Option<serde_json::Value>,
}

/// The share of a plan that one command was given.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    /// A digest of the whole list of runs, the same in each of its shards.
    pub plan: String,
    pub shard: Shard,
    /// How many runs the shard has.
    pub runs: usize,
    /// How many more it would have had if it had not stopped at a failure. A gate counts comparisons here.
    #[serde(default)]
    pub left_out: usize,
    /// `None` unless the command was a gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waivers: Option<Vec<Waiver>>,
    /// The changed lines of the candidate that none of these runs reached, if the gate was asked for those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unreached: Option<Lines>,
}

/// Line numbers, by file.
pub type Lines = BTreeMap<String, BTreeSet<u32>>;

impl Part {
    /// `whole` is what tells this plan from others.
    pub fn new(whole: impl Serialize, shard: Shard, runs: usize) -> Self {
        Self { plan: sha256(json!(whole).to_string()), shard, runs, left_out: 0, waivers: None, unreached: None }
    }
}

impl Results {
    pub fn new(parts: Vec<Part>, runs: Vec<RunResult>) -> Self {
        Self { format: Format, fluxquake: env!("CARGO_PKG_VERSION").into(), parts, runs, gate: None }
    }

    /// For a command that chooses its runs as it goes.
    pub fn unplanned(runs: Vec<RunResult>) -> Self {
        Self::new(vec![Part::new(runs.iter().map(RunResult::key).collect_vec(), Shard::WHOLE, runs.len())], runs)
    }

    pub fn planned(&self) -> usize {
        self.parts.iter().map(|part| part.runs).sum()
    }

    #[must_use]
    pub fn without_gates(&self) -> Self {
        let parts = self.parts.iter().filter(|part| part.waivers.is_none());
        Self::new(parts.cloned().collect(), self.runs.iter().filter(|run| run.comparison.is_none()).cloned().collect())
    }

    pub fn left_out(&self) -> usize {
        self.parts.iter().map(|part| part.left_out).sum()
    }

    pub fn exit(&self) -> Exit {
        match Exit::of(self.runs.iter().map(|run| run.outcome)) {
            Exit::Success if self.runs.len() < self.planned() + self.left_out() => Exit::NoVerdict,
            exit => exit,
        }
    }

    fn read(path: &Path) -> Result<Self> {
        let mut results: Self = file::read(path, "results")?;
        for run in &mut results.runs {
            migration::of_run(run);
            run.saved = run.saved.take().map(|saved| path.with_file_name("").join(saved));
        }
        Ok(results)
    }

    /// Names the runs' folders relative to `path`, so that they can move with it. Those elsewhere go unnamed.
    pub fn write(&self, path: &Path) -> Result<()> {
        let (mut portable, root) = (self.clone(), std::path::absolute(path)?.with_file_name(""));
        for run in &mut portable.runs {
            let saved = run.saved.take().map(std::path::absolute).transpose()?;
            run.saved = saved.and_then(|saved| Some(saved.strip_prefix(&root).ok()?.into()));
        }
        file::write(path, format!("{}\n", serde_json::to_string_pretty(&portable)?).as_bytes())
    }
}
