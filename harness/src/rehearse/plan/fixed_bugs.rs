//! The objects that the pinned Flux may prune otherwise than the newer one that runs in its place.
//!
//! This reads the files, since a policy that makes Flux skip an object never reaches the live one.

use std::collections::BTreeSet;

use super::cluster::ClusterPlan;
use super::pin::Pin;
use crate::flux::kustomize::{is_skipped_by_ssa, opts_out_of_reconciles};
use crate::model::object::{Object, ObjectId};
use crate::model::rehearsal::{Doubt, FixedBug, Unrehearsed};
use crate::rehearse::sides::Sides;

pub fn doubts(pin: &Pin, plan: &ClusterPlan) -> Vec<Unrehearsed> {
    let manifests = plan.manifests();
    let mut doubts = Vec::new();
    for bug in pin.bugs() {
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
            let (skipped, cluster_wide) = (ids_of(is_skipped_by_ssa), ids_of(is_skipped_without_a_namespace));
            &(&skipped.base - &skipped.head) | &(&cluster_wide.head - &cluster_wide.base)
        }
        FixedBug::UnderscoreInName => {
            let named = ids_of(|manifest| manifest.name().contains('_') && !manifest.name().contains('$'));
            &named.base ^ &named.head
        }
    }
}

/// Under a `targetNamespace`, such an object is even pruned while git still has it.
fn is_skipped_without_a_namespace(manifest: &Object) -> bool {
    manifest.namespace().is_empty() && (is_skipped_by_ssa(manifest) || opts_out_of_reconciles(manifest))
}
