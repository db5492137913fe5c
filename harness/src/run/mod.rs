//! Runs scenarios: one in a lab, and many side by side.

mod batch;
mod install;
mod jobs;
mod labs;
mod play;
mod render;
mod rewind;

use std::sync::Arc;

use itertools::Itertools;

pub use self::batch::{Batch, Observer, Settings};
pub use self::install::install;
pub use self::jobs::default_jobs;
pub use self::labs::{Labs, Player, Reuse};
pub use self::play::{Recording, unless_interrupted};
pub use self::render::Renders;
use crate::model::backend::Backend;
use crate::model::version::{Component, Spec, Versions};
use crate::results::{RunKey, RunResult};
use crate::scenario::Scenario;

/// One run that is to be made.
#[derive(Clone)]
pub struct PlannedRun {
    pub scenario: Arc<Scenario>,
    pub backend: Backend,
    pub versions: Versions,
    /// Counted from 1.
    pub repetition: u32,
}

impl PlannedRun {
    #[must_use]
    pub fn with(self, component: Component, spec: &Spec) -> Self {
        Self { versions: self.versions.with(component, spec.clone()), ..self }
    }

    pub fn key(&self) -> RunKey {
        (self.scenario.name.clone(), self.backend, self.versions.clone(), self.repetition)
    }

    pub fn skip_reason(&self) -> Option<String> {
        self.scenario.document.needs.unmet(&self.versions, self.backend.runs_pods())
    }

    /// Its result is an `error` until something better is known.
    pub fn blank_result(&self, ignore_known: bool) -> RunResult {
        let Self { scenario, backend, versions, repetition } = self;
        let entries = || scenario.known_for(versions).filter(|_| !ignore_known);
        RunResult {
            title: scenario.document.title.clone(),
            scenario_digest: scenario.digest.clone(),
            known: entries().flat_map(|entry| entry.fails.clone()).sorted().dedup().collect(),
            why: entries().filter_map(|entry| entry.why.clone()).collect(),
            again: self.command(),
            ..RunResult::blank((scenario.name.clone(), *backend, versions.clone(), *repetition))
        }
    }

    /// The command that makes this run again.
    fn command(&self) -> String {
        let mut words = vec!["fluxquake".into(), "run".into(), self.scenario.selector.clone()];
        words
            .extend(self.versions.notable().flat_map(|(component, spec)| [format!("--{component}"), spec.to_string()]));
        if self.backend != Backend::default() {
            words.extend(["--backend".into(), self.backend.to_string()]);
        }
        words.iter().map(|word| crate::model::text::shell_word(word)).collect::<Vec<_>>().join(" ")
    }
}
