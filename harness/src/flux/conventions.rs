//! What all of Flux's controllers do in the same way.

use serde_json::{Value, json};

use super::Work;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::version::Controller;

pub const NAMESPACE: &str = "flux-system";
pub const FINALIZER: &str = "finalizers.fluxcd.io";
pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

pub fn deployment_id(controller: Controller) -> ObjectId {
    Kind::DEPLOYMENT.id(NAMESPACE, controller.name())
}

/// The manifest of a Kustomization or a source.
pub fn manifest(id: &ObjectId, spec: Value) -> Value {
    let metadata = json!({"name": id.name, "namespace": id.namespace});
    json!({"apiVersion": format!("{}/v1", id.group), "kind": id.kind, "metadata": metadata, "spec": spec})
}

/// An object of any kind that a Flux controller reconciles.
pub trait FluxObject {
    fn is_suspended(&self) -> bool;

    /// Whether it has been deleted, and its controller has not let it go yet.
    fn awaits_finalizing(&self) -> bool;

    /// Whether a reconcile has begun and has not written its result.
    fn is_progressing(&self) -> bool;

    /// Empty until a source has an artifact.
    fn artifact_revision(&self) -> &str;
}

impl FluxObject for Object {
    fn is_suspended(&self) -> bool {
        self["spec"]["suspend"] == true
    }

    fn awaits_finalizing(&self) -> bool {
        self.is_terminating() && self.finalizers().any(|finalizer| finalizer == FINALIZER)
    }

    fn is_progressing(&self) -> bool {
        self.condition("Ready").is_some_and(|ready| ready.status == "Unknown")
    }

    fn artifact_revision(&self) -> &str {
        self.text("/status/artifact/revision")
    }
}

/// What a controller owes an object whose status does not yet answer its deletion, its spec or a reconcile request.
/// `has_other_news` is anything else that wakes this controller.
pub(super) fn owed(object: &Object, has_other_news: bool) -> Option<Work> {
    if object.is_terminating() {
        return object.awaits_finalizing().then_some(Work::Finalize);
    }
    let generation = Some(object.generation());
    let saw_spec = object["status"]["observedGeneration"].as_i64() == generation
        || object.conditions().any(|condition| condition.observed_generation == generation);
    let saw_request =
        object.annotation(REQUESTED_AT).is_none_or(|at| at == object.text("/status/lastHandledReconcileAt"));
    (!object.is_suspended() && (!saw_spec || !saw_request || has_other_news)).then_some(Work::Reconcile)
}
