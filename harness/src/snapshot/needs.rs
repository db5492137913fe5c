//! The other objects that a Kustomization, a HelmRelease or a source names.

use std::collections::BTreeSet;

use crate::flux::{self, HealthChecks, Owner};
use crate::model::object::{Kind, Object, ObjectId};

const NAMED_IN_ITS_NAMESPACE: [(Kind, &str); 8] = [
    (Kind::SERVICE_ACCOUNT, "/spec/serviceAccountName"),
    (Kind::SECRET, "/spec/secretRef/name"),
    (Kind::SECRET, "/spec/certSecretRef/name"),
    (Kind::SECRET, "/spec/proxySecretRef/name"),
    (Kind::SECRET, "/spec/verify/secretRef/name"),
    (Kind::SECRET, "/spec/decryption/secretRef/name"),
    (Kind::SECRET, "/spec/kubeConfig/secretRef/name"),
    (Kind::CONFIG_MAP, "/spec/kubeConfig/configMapRef/name"),
];

pub fn of(object: &Object) -> BTreeSet<ObjectId> {
    if !flux::is_reconciled(&object.id()) {
        return BTreeSet::new();
    }
    let named = NAMED_IN_ITS_NAMESPACE.map(|(kind, pointer)| kind.id(object.namespace(), object.text(pointer)));
    let mut needs = BTreeSet::from(named);
    for include in object.items("/spec/include") {
        needs.insert(
            Kind::GIT_REPOSITORY.id(object.namespace(), include["repository"]["name"].as_str().unwrap_or_default()),
        );
    }
    if let Some(owner) = Owner::of(object) {
        needs.insert(source_of(owner));
        needs.extend(owner.value_holders());
        if let HealthChecks::Listed(checked) = owner.rules.health_checks(object) {
            needs.extend(checked);
        }
        needs.extend(owner.rules.dependencies(object));
    }
    needs.retain(|id| !id.name.is_empty());
    needs
}

/// For a HelmRelease, this returns the source of its HelmChart.
pub fn source_of(owner: Owner) -> ObjectId {
    if owner.is(Kind::HELM_RELEASE) { flux::helm::origin(&owner) } else { owner.source() }
}
