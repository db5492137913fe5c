//! source-controller, which fetches repositories and serves them as artifacts.

use super::{Description, Ownership, Work, conventions};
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
        &Kind::SOURCES
    }

    fn watches(&self) -> &'static [Kind] {
        &Kind::SOURCES
    }

    fn is_ready_with_workers_for(&self) -> Kind {
        Kind::GIT_REPOSITORY
    }

    fn source(&self, _: &Object) -> Option<ObjectId> {
        None
    }

    fn owed(&self, object: &Object, _: Option<&Object>, _: &World) -> Option<Work> {
        conventions::owed(object, false)
    }

    fn only_waits(&self, _: &Object, _: &World) -> bool {
        false
    }

    fn ownership(&self) -> Option<&'static dyn Ownership> {
        None
    }
}
