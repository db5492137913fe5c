//! Runs scenarios: one in a lab, and many side by side.

mod batch;
mod play;
mod result;
mod shard;
mod store;

use std::sync::Arc;

pub use batch::{Batch, Observer, Settings};
pub use result::RunResult;
pub use shard::Shard;
pub use store::{Store, results_json};

use crate::lab::Backend;
use crate::scenario::Scenario;
use crate::version::Versions;

/// One run that is to be made.
#[derive(Clone)]
pub struct Plan {
    pub scenario: Arc<Scenario>,
    pub backend: Backend,
    pub versions: Versions,
    /// Counted from 1.
    pub repetition: u32,
}

impl Plan {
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
