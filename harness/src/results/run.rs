//! The result of one run, as it is printed and saved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[cfg(test)]
use crate::flux::story::map;
use crate::judge::behaviour::{self, State};
use crate::judge::{self, narrate};
use crate::model::backend::Backend;
use crate::model::format::ScenarioFormat;
use crate::model::history::{Cause, Failure, Harm, History, Location, Means};
use crate::model::text::path_word;
use crate::model::verdict::Outcome;
use crate::model::version::{Component, Upgrade, Versions};

/// What tells runs apart: the scenario's name, the backend, the versions, the upgrade and the repetition.
pub type RunKey = (String, Backend, Versions, Option<Upgrade>, u32);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunResult {
    pub scenario: String,
    pub title: String,
    pub backend: Backend,
    pub versions: Versions,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upgrade: Option<Upgrade>,
    /// The SHA-256 of each program, or the id of its image. Empty if they were not installed.
    pub digests: BTreeMap<Component, String>,
    /// Of what its cluster was made of, with etcd and the CRDs. `None` if its programs were not installed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster_digest: Option<String>,
    pub scenario_digest: String,
    #[serde(default)]
    pub scenario_format: ScenarioFormat,
    pub repetition: u32,
    pub outcome: Outcome,
    /// The ids of the checks that failed.
    pub failed: Vec<String>,
    /// The ids of the checks that the scenario declares to fail in these versions.
    pub known: Vec<String>,
    /// What the scenario says about those.
    pub why: Vec<String>,
    /// Where the scenario declares each of those.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub known_at: BTreeMap<String, Location>,
    /// Why it was skipped, or why there is no verdict.
    pub message: Option<String>,
    /// Set if the error may be the fault of a program under test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub breakoff: Option<Breakoff>,
    /// The error is that one of its versions cannot be installed.
    pub unavailable: bool,
    pub findings: Vec<Finding>,
    /// What limits the verdict without changing it.
    #[serde(default)]
    pub notes: Vec<String>,
    /// The events that explain the findings, in order.
    pub evidence: Vec<Line>,
    pub seconds: f64,
    /// The command that makes this run again.
    pub again: String,
    /// The folder with its history and logs.
    pub saved: Option<PathBuf>,
    /// A fault that had to fire never did.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untested: bool,
    /// Whether the scenario has the tag `generated`.
    #[serde(default)]
    pub generated: Option<bool>,
    /// What a gate compares besides the checks. Outside a gate, only generated workloads have them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub states: Option<Vec<State>>,
    /// Its place in a gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
}

/// Why a run did not reach its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Breakoff {
    Timeout,
    Crash,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// The same in all runs that are compared with each other.
    pub pair: String,
    pub side: Side,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Baseline,
    Candidate,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub check: String,
    pub at: Option<Location>,
    pub summary: String,
    pub details: Vec<String>,
    #[serde(default)]
    pub objects: Vec<Harmed>,
}

/// One object of a finding. Objects are written in full, such as `Kustomization/team-a/apps`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Harmed {
    pub object: String,
    pub owner: Option<String>,
    pub cause: Cause,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deleted_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deleted_through: Option<Means>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    /// Its position in the history.
    pub index: usize,
    pub seconds: f64,
    pub who: String,
    pub summary: String,
}

impl RunResult {
    /// An `error` with nothing more to say.
    pub fn blank((scenario, backend, versions, upgrade, repetition): RunKey) -> Self {
        Self { scenario, backend, versions, upgrade, repetition, ..Self::default() }
    }

    #[must_use]
    pub fn without_verdict(self, outcome: Outcome, message: String) -> Self {
        Self { outcome, message: Some(message), ..self }
    }

    /// Makes it a run of a scenario that declares no known bug.
    pub fn ignore_known(&mut self) {
        if !self.known.is_empty() {
            self.again += " --ignore-known";
        }
        (self.known, self.known_at, self.why) = Default::default();
    }

    /// Its `again`, for the same scenario saved as `file`.
    pub fn again_from(&self, file: &Path) -> String {
        self.again.replacen(&self.scenario, &path_word(file), 1)
    }

    /// Judges a history. `error` is why the run did not reach its end.
    #[must_use]
    pub fn judged(mut self, history: &History, error: Option<String>) -> Self {
        let error = error.or_else(|| judge::blind_spot(history, self.scenario_format));
        let mut failures = judge::failures(history, self.scenario_format);
        if error.is_some() {
            // The invariants speak of a whole history, with all its declarations.
            failures.retain(|(_, failure)| failure.at.is_some());
        }
        let evidence: BTreeSet<_> = failures.iter().flat_map(|(_, failure)| failure.evidence.iter().copied()).collect();
        self.evidence = evidence.into_iter().map(|index| Line::at(history, index)).collect();
        self.failed = failures.iter().map(|(id, _)| id.clone()).collect();
        self.states = self.states.map(|_| behaviour::states(history));
        self.notes = judge::notes(history, &self.failed);
        self.findings = failures.into_iter().map(Finding::new).collect();

        let unfired = judge::unfired_faults(history).join("\", \"");
        self.untested = !unfired.is_empty();
        let untested = || format!("the fault \"{unfired}\" never fired, so the run did not test what it set out to");
        self.message = error.or_else(|| self.untested.then(untested));
        self.outcome = if self.message.is_some() { Outcome::Error } else { Outcome::of(&self.failed, &self.known) };
        self
    }

    /// Whether both have the same verdict on the same objects, in whatever words.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let objects = |run: &Self| run.findings.iter().map(|it| it.objects.clone()).collect::<Vec<_>>();
        (self.outcome, &self.failed, objects(self)) == (other.outcome, &other.failed, objects(other))
    }

    pub fn key(&self) -> RunKey {
        (self.scenario.clone(), self.backend, self.versions.clone(), self.upgrade.clone(), self.repetition)
    }

    pub fn is_generated(&self) -> bool {
        self.generated == Some(true)
    }

    /// Whether `failed` is the whole truth.
    pub fn has_verdict(&self) -> bool {
        !matches!(self.outcome, Outcome::Skip | Outcome::Error)
    }

    /// The objects that this check found fault with.
    pub fn harmed(&self, check: &str) -> impl Iterator<Item = &String> {
        self.findings.iter().filter(move |it| it.check == check).flat_map(|it| &it.objects).map(|it| &it.object)
    }

    /// The first line of why it has no verdict.
    pub fn short_message(&self) -> &str {
        self.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default()
    }

    /// Such as "kustomize v1.7.3", with whatever else is not the default.
    pub fn setting(&self) -> String {
        self.setting_beside(self)
    }

    /// It also names the defaults that `other` does not share.
    pub fn setting_beside(&self, other: &Self) -> String {
        let named = self.versions.notable().chain(other.versions.notable()).map(|(component, _)| component);
        let versions =
            named.sorted().dedup().map(|component| format!("{component} {}", self.versions.describe(component)));
        let backend = (self.backend != Backend::default()).then(|| format!("on {}", self.backend));
        versions.chain(self.upgrade.as_ref().map(Upgrade::to_string)).chain(backend).collect::<Vec<_>>().join(", ")
    }
}

impl Finding {
    fn new((check, Failure { at, summary, details, objects, .. }): (String, Failure)) -> Self {
        Self { check, at, summary, details, objects: objects.into_iter().map(Harmed::new).collect() }
    }
}

impl Harmed {
    fn new(Harm { object, owner, cause, deleted }: Harm) -> Self {
        let (deleted_by, deleted_through) = deleted.map(|it| (it.by.map(|by| by.to_string()), it.means)).unzip();
        let (object, owner) = (object.to_string(), owner.map(|owner| owner.to_string()));
        Self { object, owner, cause, deleted_by: deleted_by.flatten(), deleted_through }
    }
}

impl Line {
    fn at(history: &History, index: usize) -> Self {
        let (who, summary) = narrate(history, index);
        Self { index, seconds: history.entries[index].at, who, summary }
    }
}

#[cfg(test)]
impl RunResult {
    /// A run in which these checks failed, and none is declared to. `x:ab` is `x`, failing for the objects a and b.
    pub fn example(scenario: &str, kustomize: &str, failed: &[&str]) -> Self {
        let versions = Versions::default().with(Component::Kustomize, kustomize.parse().unwrap());
        let finding = |word: &&str| {
            let (check, objects) = word.split_once(':').unwrap_or((word, ""));
            let harm = |name: char| Harm::new(map(&name.to_string()), None, Cause::Missing);
            let failure = Failure { objects: objects.chars().map(harm).collect(), ..Failure::default() };
            Finding::new((check.into(), failure))
        };
        let findings: Vec<_> = failed.iter().map(finding).collect();
        let failed: Vec<_> = findings.iter().map(|finding| finding.check.clone()).collect();
        Self {
            findings,
            outcome: Outcome::of(&failed, &[]),
            failed,
            ..Self::blank((scenario.into(), Backend::default(), versions, None, 1))
        }
    }
}
