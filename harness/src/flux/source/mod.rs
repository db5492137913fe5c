//! source-controller, which fetches repositories and serves them as artifacts.

use super::{Description, FluxObject, Ownership, Work, conventions};
use crate::model::object::{Kind, Object, ObjectId, World};

pub struct SourceController;

impl Description for SourceController {
    fn flags(&self, artifacts_address: &str) -> Vec<String> {
        vec![format!("--storage-adv-addr={artifacts_address}")]
    }

    fn stores_artifacts(&self) -> bool {
        true
    }

    fn reconciles(&self) -> &'static [Kind] {
        &Kind::FETCHED
    }

    fn watches(&self) -> &'static [Kind] {
        &Kind::FETCHED
    }

    fn is_ready_with_workers_for(&self) -> Kind {
        Kind::GIT_REPOSITORY
    }

    fn source(&self, object: &Object) -> Option<ObjectId> {
        object.is(Kind::HELM_CHART).then(|| conventions::referent(&object["spec"]["sourceRef"], object))
    }

    fn owed(&self, object: &Object, source: Option<&Object>, _: &World) -> Option<Work> {
        // A HelmRepository of this type is only an address, and never gets a status.
        if object.is(Kind::HELM_REPOSITORY) && object["spec"]["type"] == "oci" {
            return None;
        }
        // helm-controller creates it without the finalizer, and adding that takes a reconcile of its own.
        let has_only_its_finalizer = object.finalizers().next().is_some() && object.conditions().next().is_none();
        if object.is(Kind::HELM_CHART) && has_only_its_finalizer && !object.is_suspended() && !object.is_terminating() {
            return Some(Work::Resume);
        }
        let seen = object.text("/status/observedSourceArtifactRevision");
        conventions::owed(object, source.is_some_and(|it| !["", seen].contains(&it.artifact_revision())))
    }

    fn only_waits(&self, _: &Object, _: &World) -> bool {
        false
    }

    fn ownership(&self) -> Option<&'static dyn Ownership> {
        None
    }
}
