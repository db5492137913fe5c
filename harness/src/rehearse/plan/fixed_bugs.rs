//! The objects that the pinned Flux may prune otherwise than the newer one that runs in its place.
//!
//! This reads the files, since a policy that makes Flux skip an object never reaches the live one.

use std::collections::BTreeSet;

use super::cluster::ClusterPlan;
use super::outline::RBAC;
use super::pin::Pin;
use super::variables;
use crate::flux::kustomize::{is_applied_only_once, is_ignored, opts_out_of_reconciles};
use crate::model::object::{Object, ObjectId};
use crate::model::rehearsal::{Doubt, FixedBug, Unrehearsed};
use crate::rehearse::sides::Sides;

pub fn doubts(pin: &Pin, running: &Pin, plan: &ClusterPlan) -> Vec<Unrehearsed> {
    let manifests = plan.manifests();
    let mut doubts = Vec::new();
    for bug in pin.bugs().into_iter().filter(|bug| !running.bugs().contains(bug)) {
        for id in exposed_to(bug, &manifests) {
            doubts.push(Unrehearsed::reached(id, Doubt::FixedBug { bug }));
        }
    }
    doubts
}

fn exposed_to(bug: FixedBug, manifests: &Sides<Vec<&Object>>) -> BTreeSet<ObjectId> {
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

/// Only the names of RBAC objects may have one. In a variable's name it does not count.
fn has_an_underscore(manifest: &Object) -> bool {
    manifest.id().group == RBAC && variables::as_pattern(manifest.name(), |_| None).contains('_')
}
