//! What an exploration found and covered, as it is printed and saved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::model::backend::Backend;
use crate::model::format::Format;
use crate::model::verdict::Exit;
use crate::model::version::Versions;
use crate::results::{RunResult, Shard};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exploration {
    pub format: Format,
    pub seed: u64,
    pub shard: Shard,
    /// How many ran.
    pub plans: usize,
    /// The time for those and for confirming, without recording and shrinking.
    pub search_seconds: f64,
    pub seconds: f64,
    pub interrupted: bool,
    pub findings: Vec<Reproducer>,
    pub workloads: Vec<Coverage>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Reproducer {
    pub check: &'static str,
    pub scenario: PathBuf,
    pub report: PathBuf,
    /// Where it was first seen.
    pub workload: String,
    /// How many plans showed the same symptom.
    pub plans: usize,
    /// Whether shrinking went on until nothing more could go.
    pub minimal: bool,
    /// One of the runs that confirmed it.
    pub run: RunResult,
}

/// One workload with one set of versions.
#[derive(Debug, Serialize)]
pub struct Coverage {
    pub workload: String,
    pub backend: Backend,
    pub versions: Versions,
    /// Why it was left out, if it was.
    pub skipped: Option<String>,
    /// Why it could not be recorded.
    pub error: Option<String>,
    /// The distinct requests of its recording.
    pub requests: usize,
    /// The single faults that were dropped, in all shards, since they can only repeat another.
    pub equivalent: usize,
    /// How many of this shard's single faults the budget did not reach, by their sort.
    pub untried: BTreeMap<&'static str, usize>,
    pub tried: Vec<Trial>,
}

/// A plan that ran.
#[derive(Debug, Serialize)]
pub struct Trial {
    pub faults: Vec<String>,
    pub verdict: Verdict,
    /// The scenarios of the findings whose symptoms it showed.
    pub findings: Vec<PathBuf>,
    /// Why it has no verdict, or the check that it failed and that no finding has.
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Harmless,
    Harmful,
    /// It failed a check, but not in every run that was to confirm it.
    Unconfirmed,
    /// A fault never fired.
    NotReached,
    /// A step could not go on.
    Error,
}

impl Exploration {
    pub fn exit(&self) -> Exit {
        let is_judged = |trial: &Trial| trial.verdict == Verdict::Harmless;
        let is_broken = self.interrupted || self.workloads.iter().any(|workload| workload.error.is_some());
        if !self.findings.is_empty() {
            Exit::Failure
        } else if is_broken || !self.trials().any(is_judged) {
            Exit::NoVerdict
        } else {
            Exit::Success
        }
    }

    pub fn trials(&self) -> impl Iterator<Item = &Trial> {
        self.workloads.iter().flat_map(|workload| &workload.tried)
    }
}
