//! Finds work that Kubernetes's own controllers are bound to do: cascades and volumes.

use std::collections::HashSet;
use std::fmt;

use crate::model::object::{Kind, Object, World};

/// Finalizers that Kubernetes removes by itself.
const BUILT_IN_FINALIZERS: [&str; 6] = [
    "orphan",
    "foregroundDeletion",
    "customresourcecleanup.apiextensions.k8s.io",
    "kubernetes.io/pvc-protection",
    "kubernetes.io/pv-controller",
    "kubernetes.io/pv-protection",
];
/// Kubernetes sets this with the name of the volume, which may be recorded a moment later.
const BOUND: &str = "pv.kubernetes.io/bind-completed";
/// Kubernetes sets this on a PVC that it leaves to someone else. A rehearsal provisions once the lab has settled.
const PROVISIONER: &str = "volume.kubernetes.io/storage-provisioner";
const API_SERVICE: Kind = Kind::new("APIService", "apiregistration.k8s.io");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pending {
    Deletion,
    Collection,
    Binding,
    Reclaiming,
}

impl fmt::Display for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deletion => "to be deleted",
            Self::Collection => "to be collected with its owner",
            Self::Binding => "to be bound",
            Self::Reclaiming => "to be reclaimed",
        })
    }
}

/// `deleted` has the UIDs of deleted objects, and `unbindable` those of the PVCs that are not waited for.
pub fn first(world: &World, deleted: &HashSet<String>, unbindable: &HashSet<String>) -> Option<(Object, Pending)> {
    let mut all = world.all().filter_map(|object| Some((object, pending(object, world, deleted)?)));
    let found = all.find(|(object, pending)| *pending != Pending::Binding || !unbindable.contains(object.uid()));
    found.map(|(object, pending)| (object.clone(), pending))
}

fn pending(object: &Object, world: &World, deleted: &HashSet<String>) -> Option<Pending> {
    if object.is_terminating() {
        return will_go(object, world).then_some(Pending::Deletion);
    }
    let mut parents = object.parents().peekable();
    if parents.peek().is_some() && parents.all(|parent| deleted.contains(parent)) {
        return Some(Pending::Collection);
    }
    if object.is(Kind::CLAIM) {
        let gets_a_volume = match object.text("/spec/volumeName") {
            "" if object.annotation(PROVISIONER).is_some_and(|it| it.starts_with("fluxquake.invalid/")) => false,
            "" => matches!(object.text("/spec/storageClassName"), "standard" | "retain"),
            named => world.get(&Kind::VOLUME.id("", named)).is_some() || object.annotation(BOUND).is_some(),
        };
        return (gets_a_volume && object.text("/status/phase") == "Pending").then_some(Pending::Binding);
    }
    if object.is(Kind::VOLUME) {
        let phase = object.text("/status/phase");
        let claim_is_gone = deleted.contains(object.text("/spec/claimRef/uid"));
        let erases = object.text("/spec/persistentVolumeReclaimPolicy") == "Delete";
        return (claim_is_gone && (phase == "Bound" || phase == "Released" && erases)).then_some(Pending::Reclaiming);
    }
    None
}

/// Whether a terminating object, or something in it, is still on its way out rather than stuck.
fn will_go(object: &Object, world: &World) -> bool {
    let is_container = object.is(Kind::NAMESPACE) || object.is(Kind::CRD);
    if is_container || object.finalizers().any(|finalizer| finalizer == "foregroundDeletion") {
        let contents: Vec<_> = world.all().filter(|other| object.contains(other)).collect();
        if !contents.is_empty() {
            let is_refused = object.holds("NamespaceDeletionContentFailure");
            return !is_refused && contents.iter().any(|content| !content.is_terminating());
        }
    }
    if object.is(Kind::VOLUME) && object.text("/status/phase") == "Bound" {
        return false;
    }
    if object.is(Kind::NAMESPACE) && is_held_up(object, world) {
        return false;
    }
    object.finalizers().next().is_none() || object.finalizers().any(|it| BUILT_IN_FINALIZERS.contains(&it))
}

/// Whether Kubernetes has done what it can for an empty Namespace.
fn is_held_up(namespace: &Object, world: &World) -> bool {
    let finalizers = namespace.items("/spec/finalizers");
    let is_left_to_others = !finalizers.is_empty() && finalizers.iter().all(|finalizer| finalizer != "kubernetes");
    // It cannot be sure that the Namespace is empty while it cannot ask every API.
    let lacks_an_api = world.of(API_SERVICE).any(|service| !service.holds("Available"));
    is_left_to_others || (lacks_an_api && namespace.holds("NamespaceDeletionDiscoveryFailure"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::flux::story::{Story, map};
    use crate::model::object::ObjectId;

    fn is_pending(story: &Story, id: &ObjectId) -> bool {
        let world = story.history.replay(|_| {});
        pending(world.get(id).unwrap(), &world, &HashSet::new()).is_some()
    }

    fn failing(condition: &str) -> Value {
        json!({"status": {"conditions": [{"type": format!("NamespaceDeletion{condition}Failure"), "status": "True"}]}})
    }

    #[rstest]
    #[case::empty(json!({}), None, true)]
    #[case::being_emptied(json!({}), Some(map("a")), true)]
    #[case::a_delete_is_refused(failing("Content"), Some(map("a")), false)]
    #[case::an_api_is_down(failing("Discovery"), Some(API_SERVICE.id("", "metrics")), false)]
    #[case::the_api_has_gone_since(failing("Discovery"), None, true)]
    #[case::not_tried_yet(json!({}), Some(API_SERVICE.id("", "metrics")), true)]
    #[case::another_finalizer(json!({"spec": {"finalizers": ["example.com/x"]}}), None, false)]
    fn a_namespace_is_awaited_unless_it_is_stuck(
        #[case] fields: Value,
        #[case] other: Option<ObjectId>,
        #[case] awaited: bool,
    ) {
        let (mut story, namespace) = (Story::default(), Kind::NAMESPACE.id("", "app"));
        story.set(&namespace, json!({"metadata": {"deletionTimestamp": "now"}})).set(&namespace, fields);
        if let Some(other) = other {
            story.set(&other, json!({}));
        }
        assert_eq!(is_pending(&story, &namespace), awaited);
    }

    #[rstest]
    #[case(json!({"storageClassName": "standard"}), true)]
    #[case(json!({"storageClassName": "nfs"}), false)]
    #[case(json!({"storageClassName": "nfs", "volumeName": "there"}), true)]
    #[case(json!({"storageClassName": "standard", "volumeName": "later"}), false)]
    fn a_claim_is_awaited_if_it_has_a_volume_to_come(#[case] spec: Value, #[case] awaited: bool) {
        let (mut story, claim) = (Story::default(), Kind::CLAIM.id("app", "data"));
        story
            .set(&Kind::VOLUME.id("", "there"), json!({}))
            .set(&claim, json!({"spec": spec, "status": {"phase": "Pending"}}));
        assert_eq!(is_pending(&story, &claim), awaited);
    }
}
