//! A Kustomization as the owner of the objects that it applies.

use std::collections::BTreeSet;
use std::time::Duration;

use super::policy::policy;
use crate::flux::health::HealthRules;
use crate::flux::{Flags, FluxObject, HealthChecks, Ownership, Phase, Undoing, conventions, dependencies, duration_at};
use crate::model::history::Verb;
use crate::model::object::{Kind, Object, ObjectId, World, group_of};
use crate::model::version::Controller;

/// Flux raises any shorter timeout to this.
const LEAST_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Kustomizations;

impl Kustomizations {
    /// Whether the manifest asks to be deleted and made again if its change is refused.
    pub fn is_forced(manifest: &Object) -> bool {
        policy(manifest, "force", "enabled").is_some()
    }
}

impl Ownership for Kustomizations {
    fn controller(&self) -> Controller {
        Controller::Kustomize
    }

    fn kind(&self) -> Kind {
        Kind::KUSTOMIZATION
    }

    fn looks_after(&self, _: &Object) -> bool {
        true
    }

    fn is_bookkeeping(&self, _: &ObjectId) -> bool {
        false
    }

    fn dry_runs_first(&self) -> bool {
        true
    }

    fn applies_with(&self, verb: Verb) -> bool {
        verb == Verb::Apply
    }

    fn owner_of(&self, object: &Object) -> Option<ObjectId> {
        let namespace = object.label("kustomize.toolkit.fluxcd.io/namespace")?;
        Some(Kind::KUSTOMIZATION.id(namespace, object.label("kustomize.toolkit.fluxcd.io/name")?))
    }

    fn protection(&self, object: &Object) -> Option<String> {
        policy(object, "prune", "disabled").or_else(|| self.exclusion(object))
    }

    fn exclusion(&self, object: &Object) -> Option<String> {
        policy(object, "reconcile", "disabled").or_else(|| policy(object, "ssa", "Ignore"))
    }

    fn hands_off(&self, manifest: &Object) -> Option<String> {
        policy(manifest, "ssa", "IfNotPresent").or_else(|| self.exclusion(manifest))
    }

    fn inventory(&self, kustomization: &Object) -> BTreeSet<ObjectId> {
        conventions::status_inventory(kustomization)
    }

    fn tracked(&self, kustomization: &Object, _: &World) -> BTreeSet<ObjectId> {
        self.inventory(kustomization)
    }

    fn records(&self, _: &Object) -> Vec<ObjectId> {
        Vec::new()
    }

    fn recorded_in(&self, _: &Object) -> Vec<ObjectId> {
        Vec::new()
    }

    /// Its documentation says that it takes over whatever it is given, and prunes that like its own.
    fn has_only_borrowed(&self, _: &Object, _: &Object) -> bool {
        false
    }

    fn forbids_change(&self, before: &Object, _: &Object, _: &World) -> Option<String> {
        self.exclusion(before)
    }

    fn undoing(&self, _: &Object) -> Undoing {
        Undoing::Nothing
    }

    fn corrects_drift(&self, _: &Object, _: &Object) -> bool {
        true
    }

    fn phase(&self, kustomization: &Object) -> Option<(Phase, Option<i64>)> {
        let ready = kustomization.condition("Ready")?;
        let phase = match kustomization.is_progressing() {
            true if self.is_checking_health(kustomization) => Phase::Later,
            true => Phase::Beginning,
            false => Phase::Idle,
        };
        Some((phase, ready.observed_generation))
    }

    fn timeout(&self, kustomization: &Object) -> Option<Duration> {
        let by_default = || Some(duration_at(kustomization, "/spec/interval")?.saturating_sub(LEAST_TIMEOUT));
        Some(duration_at(kustomization, "/spec/timeout").or_else(by_default)?.max(LEAST_TIMEOUT))
    }

    fn prunes(&self, kustomization: &Object) -> bool {
        kustomization["spec"]["prune"] == true
    }

    fn prunes_when_deleted(&self, kustomization: &Object) -> bool {
        !kustomization.is_suspended()
            && match kustomization.text("/spec/deletionPolicy") {
                "" | "MirrorPrune" => self.prunes(kustomization),
                policy => policy != "Orphan",
            }
    }

    fn source(&self, kustomization: &Object) -> ObjectId {
        conventions::referent(&kustomization["spec"]["sourceRef"], kustomization)
    }

    fn value_holders(&self, kustomization: &Object) -> Vec<ObjectId> {
        conventions::holders(kustomization, "/spec/postBuild/substituteFrom")
    }

    fn attempted_revision<'o>(&self, kustomization: &'o Object) -> &'o str {
        kustomization.text("/status/lastAttemptedRevision")
    }

    fn applied_revision<'o>(&self, kustomization: &'o Object) -> &'o str {
        kustomization.text("/status/lastAppliedRevision")
    }

    fn claims_success(&self, kustomization: &Object) -> bool {
        let ready = kustomization.condition("Ready").filter(|ready| ready.status == "True");
        ready.is_some_and(|ready| ready.observed_generation == Some(kustomization.generation()))
            && !kustomization.is_terminating()
            && self.applied_revision(kustomization) == self.attempted_revision(kustomization)
    }

    fn has_built(&self, kustomization: &Object) -> bool {
        let ready = kustomization.condition("Ready");
        ready
            .is_some_and(|ready| ready.status == "True" || ["PruneFailed", "HealthCheckFailed"].contains(&ready.reason))
    }

    fn is_checking_health(&self, kustomization: &Object) -> bool {
        kustomization.condition("Healthy").is_some_and(|healthy| healthy.status == "Unknown")
    }

    fn health_checks(&self, kustomization: &Object) -> HealthChecks {
        if kustomization["spec"]["wait"] == true {
            return HealthChecks::AllThatItApplies;
        }
        let listed = kustomization.items("/spec/healthChecks").iter().map(|entry| {
            let field = |name: &str| entry[name].as_str().unwrap_or_default();
            let group = if field("apiVersion").is_empty() { "apps" } else { group_of(field("apiVersion")) };
            let [kind, namespace, name] = ["kind", "namespace", "name"].map(|name| field(name).into());
            ObjectId { kind, group: group.into(), namespace, name }
        });
        HealthChecks::Listed(listed.collect())
    }

    fn health_rules(&self, kustomization: &Object) -> Result<HealthRules, String> {
        HealthRules::of(kustomization)
    }

    fn is_remote(&self, kustomization: &Object) -> bool {
        !kustomization["spec"]["kubeConfig"].is_null()
    }

    fn account(&self, kustomization: &Object, flags: Flags) -> Option<ObjectId> {
        conventions::account(kustomization, flags)
    }

    fn forbidden_reference(&self, kustomization: &Object, flags: Flags) -> Option<ObjectId> {
        conventions::if_forbidden(self.source(kustomization), kustomization, flags)
    }

    fn dependencies(&self, kustomization: &Object) -> Vec<ObjectId> {
        dependencies::of(kustomization).map(|(id, _)| id).collect()
    }

    fn is_ready_for(&self, kustomization: &Object, dependency: &Object, flags: Flags) -> Result<bool, String> {
        let built_in = super::has_applied(dependency, self.attempted_revision(kustomization), kustomization);
        dependencies::is_ready(kustomization, dependency, built_in, flags)
    }

    fn ignored_fields<'o>(&self, kustomization: &'o Object, manifest: &Object) -> Vec<&'o str> {
        conventions::ignored_fields(kustomization.items("/spec/ignore"), manifest)
    }
}
