//! What Flux's labels, annotations and status fields mean.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Kind, Object, ObjectId, World};

pub const NAMESPACE: &str = "flux-system";
pub const FINALIZER: &str = "finalizers.fluxcd.io";
pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

/// A Kustomization as a scenario names it: `name` in `flux-system`, or `namespace/name`.
pub fn kustomization_id(name: &str) -> ObjectId {
    let (namespace, name) = name.split_once('/').unwrap_or((NAMESPACE, name));
    Kind::KUSTOMIZATION.id(namespace, name)
}

/// The source that goes by a Kustomization's name: an OCIRepository if there is one, or else a GitRepository.
pub fn source_named_as(kustomization: &ObjectId, world: &World) -> ObjectId {
    let oci = kustomization.sibling(Kind::OCI_REPOSITORY);
    if world.get(&oci).is_some() { oci } else { kustomization.sibling(Kind::GIT_REPOSITORY) }
}

/// The manifest of a Kustomization or a source.
pub fn manifest(id: &ObjectId, spec: Value) -> Value {
    let metadata = json!({"name": id.name, "namespace": id.namespace});
    json!({"apiVersion": format!("{}/v1", id.group), "kind": id.kind, "metadata": metadata, "spec": spec})
}

/// Any object, seen as something that Flux may manage.
impl Object {
    /// The Kustomization that its labels name.
    pub fn flux_owner(&self) -> Option<ObjectId> {
        let namespace = self.label("kustomize.toolkit.fluxcd.io/namespace")?;
        Some(Kind::KUSTOMIZATION.id(namespace, self.label("kustomize.toolkit.fluxcd.io/name")?))
    }

    /// The policy that tells Flux not to delete it.
    pub fn protection(&self) -> Option<String> {
        self.policy("prune", "disabled").or_else(|| self.exclusion())
    }

    /// The policy that tells Flux to neither apply nor delete it.
    pub fn exclusion(&self) -> Option<String> {
        self.policy("reconcile", "disabled").or_else(|| self.policy("ssa", "Ignore"))
    }

    /// The policy by which a manifest tells Flux not to change an object that exists.
    pub fn hands_off(&self) -> Option<String> {
        self.policy("ssa", "IfNotPresent").or_else(|| self.exclusion())
    }

    /// Whether it turns off a stage of the build, such as `substitute`. Here Flux minds the letter case.
    pub fn opts_out_of(&self, stage: &str) -> bool {
        let key = format!("kustomize.toolkit.fluxcd.io/{stage}");
        [self.label(&key), self.annotation(&key)].contains(&Some("disabled"))
    }

    /// `key: value`, if a label or annotation sets it in any letter case.
    fn policy(&self, key: &str, value: &str) -> Option<String> {
        let full = format!("kustomize.toolkit.fluxcd.io/{key}");
        let mut found = [self.label(&full), self.annotation(&full)].into_iter().flatten();
        found.any(|set| set.eq_ignore_ascii_case(value)).then(|| format!("{key}: {value}"))
    }
}

/// A Kustomization or a source.
impl Object {
    pub fn is_suspended(&self) -> bool {
        self["spec"]["suspend"] == true
    }

    /// Empty until a source has an artifact.
    pub fn artifact_revision(&self) -> &str {
        self.text("/status/artifact/revision")
    }

    /// Empty until a Kustomization has unpacked an artifact.
    pub fn attempted_revision(&self) -> &str {
        self.text("/status/lastAttemptedRevision")
    }

    pub fn inventory(&self) -> BTreeSet<ObjectId> {
        let entries = self.items("/status/inventory/entries").iter();
        entries.filter_map(|entry| ObjectId::from_inventory(entry["id"].as_str()?)).collect()
    }

    pub fn source(&self) -> ObjectId {
        let namespace = self["spec"]["sourceRef"]["namespace"].as_str().unwrap_or(self.namespace());
        ObjectId {
            kind: self.text("/spec/sourceRef/kind").into(),
            ..Kind::GIT_REPOSITORY.id(namespace, self.text("/spec/sourceRef/name"))
        }
    }

    pub fn is_checking_health(&self) -> bool {
        self.condition("Healthy").is_some_and(|healthy| healthy.status == "Unknown")
    }

    pub fn prunes(&self) -> bool {
        self["spec"]["prune"] == true
    }

    /// Whether the user asked that deleting this Kustomization deletes its objects.
    pub fn prunes_when_deleted(&self) -> bool {
        !self.is_suspended()
            && match self.text("/spec/deletionPolicy") {
                "" | "MirrorPrune" => self.prunes(),
                policy => policy != "Orphan",
            }
    }
}
