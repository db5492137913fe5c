//! kustomize-controller, which applies and prunes what a Kustomization builds.

mod ownership;
mod policy;

pub use self::ownership::Kustomizations;
pub use self::policy::{
    is_applied_only_once, is_ignored, opts_out_of_decryption, opts_out_of_reconciles, opts_out_of_substitution,
};
use super::{Description, FluxObject, Ownership, Work, conventions, dependencies};
use crate::model::object::{Kind, Object, ObjectId, World};

pub struct KustomizeController;

impl Description for KustomizeController {
    fn flags(&self, _: &str) -> Vec<String> {
        ["--http-retry=0", "--no-remote-bases=true"].map(String::from).into()
    }

    fn stores_artifacts(&self) -> bool {
        false
    }

    fn reconciles(&self) -> &'static [Kind] {
        &[Kind::KUSTOMIZATION]
    }

    fn watches(&self) -> &'static [Kind] {
        &[Kind::KUSTOMIZATION, Kind::GIT_REPOSITORY, Kind::OCI_REPOSITORY]
    }

    fn is_ready_with_workers_for(&self) -> Kind {
        Kind::KUSTOMIZATION
    }

    fn source(&self, kustomization: &Object) -> Option<ObjectId> {
        Some(Kustomizations.source(kustomization))
    }

    fn owed(&self, kustomization: &Object, source: Option<&Object>, world: &World) -> Option<Work> {
        conventions::owed(kustomization, source.is_some_and(|source| !has_seen_artifact(kustomization, source, world)))
    }

    fn only_waits(&self, kustomization: &Object, world: &World) -> bool {
        if !kustomization.is_terminating() {
            return kustomization.is_progressing() && Kustomizations.is_checking_health(kustomization);
        }
        let is_dealt_with =
            |id| world.get(id).is_none_or(|live| live.is_terminating() || Kustomizations.protection(live).is_some());
        kustomization.text("/spec/deletionPolicy") == "WaitForTermination"
            && Kustomizations.inventory(kustomization).iter().all(is_dealt_with)
    }

    fn ownership(&self) -> Option<&'static dyn Ownership> {
        Some(&Kustomizations)
    }
}

/// A Kustomization as a scenario names it: `name` in `flux-system`, or `namespace/name`.
pub fn kustomization_id(name: &str) -> ObjectId {
    super::id_in_scenario(Kind::KUSTOMIZATION, name)
}

fn has_seen_artifact(kustomization: &Object, source: &Object, world: &World) -> bool {
    let revision = source.artifact_revision();
    if revision.is_empty() || kustomization.holds("Stalled") {
        return true;
    }
    if kustomization.condition("Ready").is_some_and(|ready| ready.reason == "DependencyNotReady") {
        return !dependencies::are_surely_ready(kustomization, world, |it| has_applied(it, revision, kustomization));
    }
    // A reconcile that fails before it has unpacked the artifact names the revision only in a message.
    Kustomizations.attempted_revision(kustomization) == revision
        || kustomization.condition("Reconciling").is_some_and(|reconciling| reconciling.message.contains(revision))
}

/// Flux's built-in check of a dependency. The revision counts only if the two share their source.
fn has_applied(dependency: &Object, revision: &str, dependent: &Object) -> bool {
    dependencies::is_up_to_date(dependency)
        && (Kustomizations.source(dependency) != Kustomizations.source(dependent)
            || Kustomizations.applied_revision(dependency) == revision)
}
