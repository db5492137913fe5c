//! The `kustomize.toolkit.fluxcd.io/*` keys, which count both as labels and as annotations.

use crate::model::object::Object;

/// `key: value`, if the object sets that in any letter case.
pub(super) fn policy(object: &Object, key: &str, value: &str) -> Option<String> {
    values(object, key).any(|set| set.eq_ignore_ascii_case(value)).then(|| format!("{key}: {value}"))
}

pub fn is_ignored(object: &Object) -> bool {
    policy(object, "ssa", "Ignore").is_some()
}

pub fn is_applied_only_once(object: &Object) -> bool {
    policy(object, "ssa", "IfNotPresent").is_some()
}

pub fn opts_out_of_reconciles(object: &Object) -> bool {
    policy(object, "reconcile", "disabled").is_some()
}

/// Here Flux minds the letter case.
pub fn opts_out_of_substitution(manifest: &Object) -> bool {
    values(manifest, "substitute").any(|set| set == "disabled")
}

/// Here Flux reads only the annotation.
pub fn opts_out_of_decryption(manifest: &Object) -> bool {
    manifest.annotation("kustomize.toolkit.fluxcd.io/decrypt").is_some_and(|set| set.eq_ignore_ascii_case("disabled"))
}

fn values<'o>(object: &'o Object, key: &str) -> impl Iterator<Item = &'o str> {
    let key = format!("kustomize.toolkit.fluxcd.io/{key}");
    [object.label(&key), object.annotation(&key)].into_iter().flatten()
}
