//! helm-controller, which installs, upgrades, rolls back and uninstalls the release of a HelmRelease.

mod ownership;
mod progress;
pub mod storage;
mod target;
#[cfg(test)]
mod tests;

pub use self::ownership::HelmReleases;
pub use self::target::{Target, origin};
use super::{Description, Ownership, Work};
use crate::model::object::{Kind, Object, ObjectId, World};

/// It logs this after a reconcile that may well have succeeded, and then goes on as it would have.
pub const HARMLESS_ERROR: &str = "failed to wait for object to sync in-cache after patching";

pub struct HelmController;

/// A HelmRelease as a scenario names it: `name` in `flux-system`, or `namespace/name`.
pub fn release_id(name: &str) -> ObjectId {
    super::id_in_scenario(Kind::HELM_RELEASE, name)
}

impl Description for HelmController {
    fn flags(&self, _: &str) -> Vec<String> {
        // By default it goes on with an action for ten minutes after it has been told to stop.
        ["--http-retry=0", "--graceful-shutdown-timeout=2s"].map(String::from).into()
    }

    fn stores_artifacts(&self) -> bool {
        false
    }

    fn reconciles(&self) -> &'static [Kind] {
        &[Kind::HELM_RELEASE]
    }

    fn watches(&self) -> &'static [Kind] {
        &[Kind::HELM_RELEASE, Kind::HELM_CHART, Kind::OCI_REPOSITORY]
    }

    fn is_ready_with_workers_for(&self) -> Kind {
        Kind::HELM_RELEASE
    }

    fn source(&self, release: &Object) -> Option<ObjectId> {
        Some(HelmReleases.source(release))
    }

    fn owed(&self, release: &Object, chart: Option<&Object>, world: &World) -> Option<Work> {
        progress::owed(release, chart, world)
    }

    /// Nothing shows when an action has made its last write and begins to wait.
    fn only_waits(&self, _: &Object, _: &World) -> bool {
        false
    }

    fn ownership(&self) -> Option<&'static dyn Ownership> {
        Some(&HelmReleases)
    }
}

/// What a history calls a chart that was published.
pub fn chart_tag(name: &str, version: &str) -> String {
    format!("{name}:{version}")
}
