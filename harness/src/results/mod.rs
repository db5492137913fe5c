//! What runs leave behind: one result, a set of them, and their files.

mod claim;
pub mod file;
mod merge;
mod run;
mod shard;
mod store;

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::merge::read_all;
pub use self::run::{RunKey, RunResult};
pub use self::shard::Shard;
pub use self::store::{Saved, Store};
use crate::model::format::Format;
use crate::model::verdict::Exit;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    format: Format,
    /// The version that wrote this.
    pub fluxquake: String,
    /// What was meant to run.
    pub parts: Vec<Part>,
    pub runs: Vec<RunResult>,
}

/// The share of a plan that one command was given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// A digest of the whole list of runs, the same in each of its shards.
    pub plan: String,
    pub shard: Shard,
    /// How many runs the shard has.
    pub runs: usize,
}

impl Results {
    pub fn new(parts: Vec<Part>, runs: Vec<RunResult>) -> Self {
        Self { format: Format, fluxquake: env!("CARGO_PKG_VERSION").into(), parts, runs }
    }

    /// For a command that chooses its runs as it goes.
    pub fn unplanned(runs: Vec<RunResult>) -> Self {
        let plan = crate::model::text::sha256(format!("{:?}", runs.iter().map(RunResult::key).collect::<Vec<_>>()));
        Self::new(vec![Part { plan, shard: Shard::WHOLE, runs: runs.len() }], runs)
    }

    pub fn planned(&self) -> usize {
        self.parts.iter().map(|part| part.runs).sum()
    }

    pub fn exit(&self) -> Exit {
        match Exit::of(self.runs.iter().map(|run| run.outcome)) {
            Exit::Success if self.runs.len() < self.planned() => Exit::NoVerdict,
            exit => exit,
        }
    }

    fn read(path: &Path) -> Result<Self> {
        let mut results: Self = file::read(path, "results")?;
        for run in &mut results.runs {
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
