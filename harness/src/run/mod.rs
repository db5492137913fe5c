//! Runs scenarios: one in a lab, and many side by side.

mod batch;
mod install;
mod play;
mod rig;
mod trials;

use std::sync::Arc;

pub use batch::{Batch, Observer, Settings};
pub use install::install;
pub use play::{Recording, unless_interrupted};
pub use rig::{Controllers, Player, Rig};
pub use trials::Trials;

use crate::lab::Backend;
use crate::scenario::Scenario;
use crate::version::{Component, Spec, Versions};

/// One run that is to be made.
#[derive(Clone)]
pub struct Plan {
    pub scenario: Arc<Scenario>,
    pub backend: Backend,
    pub versions: Versions,
    /// Counted from 1.
    pub repetition: u32,
}

/// What tells runs apart: the scenario's name, the backend, the versions and the repetition.
pub type Key = (String, Backend, Versions, u32);

impl Plan {
    #[must_use]
    pub fn with(self, component: Component, spec: &Spec) -> Self {
        Self { versions: self.versions.with(component, spec.clone()), ..self }
    }

    pub fn key(&self) -> Key {
        (self.scenario.name.clone(), self.backend, self.versions.clone(), self.repetition)
    }

    pub fn skip_reason(&self) -> Option<String> {
        self.scenario.document.needs.unmet(&self.versions, self.backend.runs_pods())
    }

    /// The command that makes this run again.
    pub fn command(&self) -> String {
        let mut words = vec!["fluxquake".into(), "run".into(), self.scenario.selector.clone()];
        words
            .extend(self.versions.notable().flat_map(|(component, spec)| [format!("--{component}"), spec.to_string()]));
        if self.backend != Backend::default() {
            words.extend(["--backend".into(), self.backend.to_string()]);
        }
        words.iter().map(|word| crate::text::shell_word(word)).collect::<Vec<_>>().join(" ")
    }
}
