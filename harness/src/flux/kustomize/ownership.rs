//! A Kustomization as the owner of the objects that it applies.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::policy::policy;
use super::{dependencies, target};
use crate::flux::Flags;
use crate::flux::health::{Expressions, HealthRules};
use crate::flux::{FluxObject, HealthChecks, Ownership};
use crate::model::history::Verb;
use crate::model::object::{Kind, Object, ObjectId, group_of};
use crate::model::version::Controller;

pub struct Kustomizations;

impl Ownership for Kustomizations {
    fn controller(&self) -> Controller {
        Controller::Kustomize
    }

    fn kind(&self) -> Kind {
        Kind::KUSTOMIZATION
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
        let entries = kustomization.items("/status/inventory/entries").iter();
        entries.filter_map(|entry| ObjectId::from_inventory(entry["id"].as_str()?)).collect()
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
        let namespace = kustomization["spec"]["sourceRef"]["namespace"].as_str().unwrap_or(kustomization.namespace());
        ObjectId {
            kind: kustomization.text("/spec/sourceRef/kind").into(),
            ..Kind::GIT_REPOSITORY.id(namespace, kustomization.text("/spec/sourceRef/name"))
        }
    }

    fn value_holders(&self, kustomization: &Object) -> Vec<ObjectId> {
        let holders = kustomization.items("/spec/postBuild/substituteFrom").iter().filter_map(|reference| {
            let id = Kind::SECRET.id(kustomization.namespace(), reference["name"].as_str()?);
            Some(ObjectId { kind: reference["kind"].as_str()?.into(), ..id })
        });
        holders.collect()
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
        let entries = kustomization.items("/spec/healthCheckExprs").iter().map(Expressions::deserialize);
        HealthRules::new(&entries.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?)
    }

    fn is_remote(&self, kustomization: &Object) -> bool {
        !kustomization["spec"]["kubeConfig"].is_null()
    }

    fn account(&self, kustomization: &Object, flags: Flags) -> Option<ObjectId> {
        let names = [Some(kustomization.text("/spec/serviceAccountName")), flags.value("default-service-account")];
        let name = names.into_iter().flatten().find(|name| !name.is_empty())?;
        Some(Kind::SERVICE_ACCOUNT.id(kustomization.namespace(), name))
    }

    fn forbidden_reference(&self, kustomization: &Object, flags: Flags) -> Option<ObjectId> {
        let source = self.source(kustomization);
        (flags.switch("no-cross-namespace-refs") == Some(true) && source.namespace != kustomization.namespace())
            .then_some(source)
    }

    fn dependencies(&self, kustomization: &Object) -> Vec<ObjectId> {
        dependencies::of(kustomization).map(|(id, _)| id).collect()
    }

    fn is_ready_for(&self, kustomization: &Object, dependency: &Object, flags: Flags) -> Result<bool, String> {
        dependencies::is_ready(kustomization, dependency, flags)
    }

    fn ignored_fields<'o>(&self, kustomization: &'o Object, manifest: &Object) -> Vec<&'o str> {
        let rules =
            kustomization.items("/spec/ignore").iter().filter(|rule| target::selects(&rule["target"], manifest));
        rules.filter_map(|rule| rule["paths"].as_array()).flatten().filter_map(|path| path.as_str()).collect()
    }
}
