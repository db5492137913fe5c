//! The runs in which a gate hands a workload from the baseline to the candidate, and back.

use std::collections::BTreeMap;

use crate::generator::is_generated;
use crate::model::version::Upgrade;
use crate::run::PlannedRun;

const WORKLOAD: &str = "workload";

/// Adds them to the plans of both sides. The baseline is handed to itself, so that restarts alone make no difference.
pub fn add([baseline, candidate]: &mut [Vec<PlannedRun>; 2], seed: u64) {
    let mut added = Vec::new();
    for (old, new) in baseline.iter().zip(candidate.iter()).filter(|(old, _)| is_workload(old)) {
        let mut from: BTreeMap<_, _> =
            old.versions.controllers().map(|(controller, spec)| (controller, spec.clone())).collect();
        // Against itself, every controller changes hands.
        if old.versions != new.versions {
            from.retain(|controller, spec| new.versions.get(controller.component()) != Some(spec));
        }
        if !from.is_empty() {
            let upgrade = Upgrade { from, seed, rolls_back: true };
            added.push((old.clone().upgraded(upgrade.clone()), new.clone().upgraded(upgrade)));
        }
    }
    for (old, new) in added {
        baseline.push(old);
        candidate.push(new);
    }
}

fn is_workload(plan: &PlannedRun) -> bool {
    is_generated(&plan.scenario) || plan.scenario.document.tags.iter().any(|tag| tag == WORKLOAD)
}
