//! Picks the steps after which a run changes from one version of its controllers to another.

use crate::model::text::sha256;
use crate::model::version::Upgrade;
use crate::scenario::Scenario;
use crate::scenario::step::Step;

/// Each is the number of steps that come before it.
#[derive(Debug, PartialEq, Eq)]
pub struct Handovers {
    upgrade: usize,
    rollback: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Earlier,
    Tested,
}

impl Handovers {
    pub fn pick(upgrade: &Upgrade, scenario: &Scenario) -> Self {
        let digest = sha256(format!("{} {}", upgrade.seed, scenario.digest));
        let mut rng = fastrand::Rng::with_seed(u64::from_str_radix(&digest[..16], 16).unwrap_or_default());
        let pauses = pauses_in(scenario);
        // The new version should have steps of its own to play, if there is any way to that.
        let first = rng.usize(..(pauses.len() - 1).max(1));
        let later = pauses[first + 1..].iter().copied();
        let rollback = rng.choice(later).unwrap_or(pauses[first]);
        Self { upgrade: pauses[first], rollback: upgrade.rolls_back.then_some(rollback) }
    }

    /// Those that are due once this many steps have been played, each with its name in the history.
    pub fn after(&self, played: usize) -> impl Iterator<Item = (&'static str, Version)> {
        let upgrade = (self.upgrade == played).then_some(("upgrade", Version::Tested));
        upgrade.into_iter().chain((self.rollback == Some(played)).then_some(("roll back", Version::Earlier)))
    }
}

/// A controller that starts reconciles everything. That changes nothing in what a scenario expects if Flux has just
/// reconciled, no fault is in force and nothing is detached. The end is always such a place.
fn pauses_in(scenario: &Scenario) -> Vec<usize> {
    let (mut pauses, mut unfinished, mut has_just_reconciled) = (Vec::new(), 0_usize, false);
    let mut is_checked = false;
    for (position, (_, step)) in scenario.steps.iter().enumerate() {
        let only_looks = matches!(step, Step::Expect(_) | Step::Until(_) | Step::StopIf(_) | Step::Wait(_));
        if only_looks {
            is_checked = true;
            continue;
        }
        // Until then the last commit may have reached only some owners, and one that lags would take back what has moved.
        let is_commit_over = is_checked || matches!(step, Step::Commit(_));
        if has_just_reconciled && is_commit_over && unfinished == 0 {
            pauses.push(position);
        }
        is_checked = false;
        has_just_reconciled =
            matches!(step, Step::Reconcile(_) | Step::ReconcileAll(_) | Step::Kustomization(_) | Step::HelmRelease(_));
        match step {
            Step::Inject(_) | Step::Detach(_) => unfinished += 1,
            Step::Lift(_) | Step::Join(_) => unfinished = unfinished.saturating_sub(1),
            _ => {}
        }
    }
    pauses.push(scenario.steps.len());
    pauses
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::scenario::catalogue;

    fn scenario(name: &str) -> Scenario {
        catalogue::select(&[name.into()]).unwrap().remove(0)
    }

    #[test]
    fn no_handover_comes_under_a_fault_or_between_a_reconcile_and_its_check() {
        // Its steps: commit, kustomization, expect, inject, and then six more under that fault.
        let scenario = scenario("apply/half-applied-retry");
        assert_eq!(pauses_in(&scenario), [3, scenario.steps.len()]);
    }

    #[test]
    fn no_handover_comes_between_the_two_halves_of_a_move() {
        // Its steps: a commit, two Kustomizations, the commit that moves, a reconcile of each, and two checks.
        assert_eq!(pauses_in(&scenario("workloads/move")), [3, 8]);
    }

    #[test]
    fn seeds_reach_each_pause_and_the_rollback_comes_later() {
        let scenario = scenario("workloads/add-change-remove");
        let pick = |seed| Handovers::pick(&Upgrade { from: [].into(), seed, rolls_back: true }, &scenario);
        assert!((0..50).map(pick).all(|picked| picked.rollback > Some(picked.upgrade)));
        let reached: BTreeSet<_> = (0..50).map(|seed| pick(seed).upgrade).chain([scenario.steps.len()]).collect();
        assert_eq!(Vec::from_iter(reached), pauses_in(&scenario));
        assert_eq!(pick(7), pick(7));
    }
}
