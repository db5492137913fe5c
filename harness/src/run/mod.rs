//! Runs scenarios: one in a lab, and many side by side.

mod batch;
mod handover;
mod install;
mod jobs;
mod labs;
mod play;
mod rewind;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;

pub use self::batch::{Batch, Observer, Settings};
pub use self::install::install;
pub use self::jobs::default_jobs;
pub use self::labs::{Labs, Player, Reuse};
pub use self::play::{Recording, unless_interrupted};
use crate::generator::{Workload, is_generated};
use crate::lab::{Extras, Programs};
use crate::model::backend::Backend;
use crate::model::text::{path_word, sha256, shell_word};
use crate::model::version::{Component, Controller, Spec, Upgrade, Versions};
use crate::results::{RunKey, RunResult};
use crate::scenario::Scenario;

/// One run that is to be made.
#[derive(Clone)]
pub struct PlannedRun {
    pub scenario: Arc<Scenario>,
    /// What the scenario was generated from, if it was.
    pub workload: Option<Workload>,
    pub backend: Backend,
    pub versions: Versions,
    pub upgrade: Option<Upgrade>,
    /// Counted from 1.
    pub repetition: u32,
    /// For each step, in place of the batch's.
    pub timeout: Option<Duration>,
    /// Another results folder, whose verdict on this run may be taken over.
    pub earlier_results: Option<PathBuf>,
    /// Whether its result is to have the `states` that a gate compares.
    pub is_compared: bool,
    /// Whether it is on the side that a gate trusts.
    pub is_baseline: bool,
    /// The folder into which controllers write their coverage counters.
    pub coverage: Option<PathBuf>,
}

impl PlannedRun {
    /// helm-controller runs only if the scenario needs it.
    pub fn new(scenario: Arc<Scenario>, backend: Backend, mut versions: Versions) -> Self {
        versions.helm.take_if(|_| !scenario.needs_helm());
        let (workload, upgrade, timeout, earlier_results, is_compared, is_baseline, coverage) = Default::default();
        Self {
            scenario,
            workload,
            backend,
            versions,
            upgrade,
            repetition: 1,
            timeout,
            earlier_results,
            is_compared,
            is_baseline,
            coverage,
        }
    }

    pub fn generated(workload: Workload, backend: Backend, versions: Versions) -> anyhow::Result<Self> {
        let plan = Self::new(workload.scenario()?.into(), backend, versions);
        Ok(Self { workload: Some(workload), ..plan })
    }

    /// A component that does not run stays out.
    #[must_use]
    pub fn with(self, component: Component, spec: &Spec) -> Self {
        match self.versions.get(component) {
            Some(_) => Self { versions: self.versions.with(component, spec.clone()), ..self },
            None => self,
        }
    }

    /// With the default helm-controller, if the scenario needs one and none has been chosen.
    #[must_use]
    pub fn allowing_helm(mut self) -> Self {
        if self.scenario.needs_helm() {
            self.versions.helm.get_or_insert(Component::Helm.default_spec());
        }
        self
    }

    /// It begins on those of the upgrade's controllers that it runs.
    #[must_use]
    pub fn upgraded(self, mut upgrade: Upgrade) -> Self {
        upgrade.from.retain(|controller, _| self.versions.get(controller.component()).is_some());
        Self { upgrade: (!upgrade.from.is_empty()).then_some(upgrade), ..self }
    }

    pub fn key(&self) -> RunKey {
        (self.scenario.name.clone(), self.backend, self.versions.clone(), self.upgrade.clone(), self.repetition)
    }

    pub fn skip_reason(&self) -> Option<String> {
        let unmet = |versions| self.scenario.document.needs.unmet(versions, self.backend.runs_pods());
        let at_first = self
            .origins()
            .fold(self.versions.clone(), |all, (controller, spec)| all.with(controller.component(), spec));
        unmet(&self.versions).or_else(|| unmet(&at_first))
    }

    /// What it needs besides the versions under test.
    fn extras(&self) -> Extras {
        let mut extras =
            Extras { kubectl: true, renders: true, is_baseline: self.is_baseline, ..self.scenario.extras.clone() };
        extras.releases.extend(self.origins());
        extras
    }

    /// The controllers that it begins on, if those are not the ones under test.
    fn origins(&self) -> impl Iterator<Item = (Controller, Spec)> {
        self.upgrade.iter().flat_map(|upgrade| upgrade.from.clone())
    }

    /// Its result is an `error` until something better is known.
    pub fn blank_result(&self, ignore_known: bool) -> RunResult {
        let entries = || self.scenario.known_for(&self.versions);
        let places = entries().flat_map(|(at, entry)| entry.fails.iter().map(move |id| (id.clone(), at.clone())));
        let known_at: BTreeMap<_, _> = places.collect();
        let mut blank = RunResult {
            title: self.scenario.document.title.clone(),
            scenario_digest: self.scenario.digest.clone(),
            scenario_format: self.scenario.document.format,
            known: known_at.keys().cloned().collect(),
            known_at,
            why: entries().filter_map(|(_, entry)| entry.why.clone()).collect(),
            again: self.command(),
            generated: Some(is_generated(&self.scenario)),
            states: (self.is_compared || is_generated(&self.scenario)).then(Vec::new),
            ..RunResult::blank(self.key())
        };
        if ignore_known {
            blank.ignore_known();
        }
        blank
    }

    /// Adds what is known of the run once its programs are installed.
    fn with_digests(&self, blank: RunResult, programs: &Programs) -> RunResult {
        let mut cluster = programs.cluster_fingerprint.clone();
        for (controller, spec) in self.origins() {
            if let Ok(origin) = programs.controller(controller, Some(&spec)) {
                cluster = sha256(cluster + &origin.build.digest);
            }
        }
        RunResult {
            digests: programs.digests.clone(),
            cluster_digest: Some(format!("sha256:{cluster}")),
            again: [&blank.again].into_iter().chain(&programs.cluster_flags).join(" "),
            ..blank
        }
    }

    /// The command that makes this run again.
    fn command(&self) -> String {
        let mut words = vec!["fluxquake".into(), "run".into(), path_word(self.scenario.selector.as_ref())];
        words.extend(
            self.versions
                .notable()
                .flat_map(|(component, spec)| [format!("--{component}"), shell_word(&spec.to_string())]),
        );
        if self.backend != Backend::default() {
            words.extend(["--backend".into(), self.backend.to_string()]);
        }
        if let Some(upgrade) = &self.upgrade {
            words.extend(["--upgrade-from".into(), shell_word(&upgrade.origins()), format!("--seed {}", upgrade.seed)]);
            words.extend(upgrade.rolls_back.then(|| "--roll-back".into()));
        }
        words.join(" ")
    }
}

/// Called before the runs are planned, since the plans alone would exhaust the memory.
pub fn require_room_for(runs: usize) -> anyhow::Result<()> {
    /// They would take days.
    const MAX_RUNS: usize = 100_000;
    anyhow::ensure!(runs <= MAX_RUNS, "these are at least {runs} runs, and one command makes at most {MAX_RUNS}");
    Ok(())
}
