//! Installs programs before any run, so that a build does not starve one.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use super::PlannedRun;
use crate::lab::{Extras, Programs};
use crate::model::backend::Backend;
use crate::model::version::Versions;
use crate::tools::Tools;

/// Runs that need the same programs share them, or the reason why they cannot be had.
pub type Attempt = Result<Arc<Programs>, Arc<anyhow::Error>>;

pub struct ProgramSets(HashMap<(Backend, Versions, Extras), Attempt>);

pub async fn install(tools: &Tools, plans: &[PlannedRun]) -> ProgramSets {
    let mut installed = HashMap::new();
    for plan in plans.iter().filter(|plan| plan.skip_reason().is_none()) {
        if let Entry::Vacant(entry) = installed.entry(needs(plan)) {
            let programs = Programs::install(tools, plan.backend, &plan.versions, &plan.extras()).await;
            entry.insert(programs.map(Arc::new).map_err(Arc::new));
        }
    }
    ProgramSets(installed)
}

impl ProgramSets {
    /// There may be none for a plan that is skipped.
    pub(super) fn get(&self, plan: &PlannedRun) -> Option<Attempt> {
        self.0.get(&needs(plan)).cloned()
    }

    pub fn errors(&self) -> impl Iterator<Item = &anyhow::Error> {
        self.0.values().filter_map(|attempt| attempt.as_ref().err()).map(AsRef::as_ref)
    }
}

fn needs(plan: &PlannedRun) -> (Backend, Versions, Extras) {
    (plan.backend, plan.versions.clone(), plan.extras())
}
