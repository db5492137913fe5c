//! Finds work that Kubernetes's own controllers are bound to do: cascades and volumes.

use crate::lab::journal::State;
use crate::object::{Kind, Object, World};

/// Finalizers that Kubernetes removes by itself.
const BUILT_IN_FINALIZERS: [&str; 5] = [
    "orphan",
    "foregroundDeletion",
    "kubernetes.io/pvc-protection",
    "kubernetes.io/pv-controller",
    "kubernetes.io/pv-protection",
];

pub fn first(state: &State) -> Option<String> {
    state.world.all().find_map(|object| Some(format!("{} {}", object.id(), pending(object, state)?)))
}

fn pending(object: &Object, state: &State) -> Option<&'static str> {
    let world = &state.world;
    if object.is_terminating() {
        return will_go(object, world).then_some("to be deleted");
    }
    let mut parents = object.parents().peekable();
    if parents.peek().is_some() && parents.all(|parent| state.deleted.contains(parent)) {
        return Some("to be collected with its owner");
    }
    if object.is(Kind::CLAIM) {
        let is_provisioned = matches!(object.text("/spec/storageClassName"), "standard" | "retain");
        return (is_provisioned && object.text("/status/phase") == "Pending").then_some("to be bound");
    }
    if object.is(Kind::VOLUME) {
        let phase = object.text("/status/phase");
        let claim_is_gone = state.deleted.contains(object.text("/spec/claimRef/uid"));
        let erases = object.text("/spec/persistentVolumeReclaimPolicy") == "Delete";
        return (claim_is_gone && (phase == "Bound" || phase == "Released" && erases)).then_some("to be reclaimed");
    }
    None
}

/// Whether a terminating object, or something in it, is still on its way out rather than stuck.
fn will_go(object: &Object, world: &World) -> bool {
    let is_container = object.is(Kind::NAMESPACE) || object.is(Kind::CRD);
    if is_container || object.finalizers().any(|finalizer| finalizer == "foregroundDeletion") {
        let contents: Vec<_> = world.all().filter(|other| object.contains(other)).collect();
        if !contents.is_empty() {
            return contents.iter().any(|content| !content.is_terminating());
        }
    }
    if object.is(Kind::VOLUME) && object.text("/status/phase") == "Bound" {
        return false;
    }
    let is_built_in = |finalizer| {
        BUILT_IN_FINALIZERS.contains(&finalizer) || finalizer == "customresourcecleanup.apiextensions.k8s.io"
    };
    object.finalizers().next().is_none() || object.finalizers().any(is_built_in)
}
