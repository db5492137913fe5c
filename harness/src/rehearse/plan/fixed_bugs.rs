//! The objects that the pinned Flux may prune otherwise than the newer one that runs in its place.
//!
//! This reads the files, since a policy that makes Flux skip an object never reaches the live one.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::cluster::ClusterPlan;
use super::outline::RBAC;
use super::pin::Pin;
use super::reach::Reach;
use super::revision::Revision;
use super::variables;
use crate::flux::kustomize::{is_applied_only_once, is_ignored, opts_out_of_reconciles};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Doubt, FixedBug, Unrehearsed};
use crate::model::text::decode_lossy;
use crate::rehearse::sides::Sides;

/// In a JSON patch the slash is written as `~1`, and the value follows under a key of its own.
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static SKIPPING_POLICY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)fluxcd\.io(/|~1)(ssa|reconcile)\W+(value\W+)?(ignore|ifnotpresent|disabled)").unwrap()
});

pub fn doubts(pin: &Pin, running: &Pin, plan: &ClusterPlan) -> Vec<Unrehearsed> {
    let mut doubts = Vec::new();
    for bug in pin.bugs().into_iter().filter(|bug| !running.bugs().contains(bug)) {
        let mut exposed = exposed_to(bug, plan);
        if bug == FixedBug::SkippedObjects && exposed.is_empty() && gains_a_skipping_policy(plan) {
            exposed.extend(plan.roots.base.iter().filter(|root| root.is(Kind::KUSTOMIZATION)).map(Object::id));
        }
        for id in exposed {
            doubts.push(Unrehearsed::reached(id, Doubt::FixedBug { bug }));
        }
    }
    doubts
}

fn exposed_to(bug: FixedBug, plan: &ClusterPlan) -> BTreeSet<ObjectId> {
    let manifests = plan.manifests();
    let ids_of = |is_meant: fn(&Object) -> bool| -> Sides<BTreeSet<ObjectId>> {
        manifests.map(|all| all.iter().filter(|manifest| is_meant(manifest)).map(|manifest| manifest.id()).collect())
    };
    match bug {
        FixedBug::SkippedObjects => {
            let (ignored, once) = (ids_of(is_ignored), ids_of(is_applied_only_once));
            let paused = ids_of(opts_out_of_reconciles);
            // A paused object that leaves git is spared by every version.
            [&ignored.base ^ &ignored.head, &once.base ^ &once.head, &paused.head - &paused.base]
                .into_iter()
                .flatten()
                .collect()
        }
        FixedBug::UnderscoreInName => {
            let (named, all) = (ids_of(has_an_underscore), ids_of(|_| true));
            // One such name keeps its Kustomization from pruning anything.
            let unpruned =
                if named.base.is_empty() && named.head.is_empty() { BTreeSet::new() } else { &all.base - &all.head };
            &unpruned | &(&named.head - &named.base)
        }
    }
}

/// A patch or common metadata can set a policy too, and only a build would show on which objects.
fn gains_a_skipping_policy(plan: &ClusterPlan) -> bool {
    let mentions_in = |(revision, reach): &(&Revision, Reach)| -> usize {
        let files = reach.files.iter().filter_map(|path| revision.tree().file(path));
        files.map(|content| SKIPPING_POLICY.find_iter(&decode_lossy(content)).count()).sum()
    };
    let [base, head] = [plan.reaches(|sides| &sides.base), plan.reaches(|sides| &sides.head)];
    head.iter().map(mentions_in).sum::<usize>() > base.iter().map(mentions_in).sum()
}

/// Only the names of RBAC objects may have one. In a variable's name it does not count.
fn has_an_underscore(manifest: &Object) -> bool {
    manifest.id().group == RBAC && variables::as_pattern(manifest.name(), |_| None).contains('_')
}
