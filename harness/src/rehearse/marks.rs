//! The labels and annotations with which a rehearsal marks what it has made up or changed.

use serde_json::Value;

use crate::flux;
use crate::model::object::Object;

pub const PREFIX: &str = "fluxquake.invalid/";

/// source-controller and helm-controller see only what has this label. Its value names the lab's repository.
pub const SERVED: &str = "fluxquake.invalid/served";
/// A controller does not see a Kustomization or a HelmRelease while it has this label.
pub const HELD: &str = "fluxquake.invalid/held";
/// A label on a Kustomization that had a `kubeConfig`.
pub const REMOTE: &str = "fluxquake.invalid/remote";
/// A label on what stands in for something that only the real cluster has.
pub const STAND_IN: &str = "fluxquake.invalid/stand-in";
/// A label on a ConfigMap that the lab has taken from a snapshot.
pub const FROM_SNAPSHOT: &str = "fluxquake.invalid/from-snapshot";
/// A label on a stand-in for a volume whose reclaim policy is a guess.
pub const GUESSED: &str = "fluxquake.invalid/guessed";
/// An annotation with the digest of the manifest as Flux built it, so that a change to a field that the lab takes
/// out still makes Flux apply the object.
pub const DIGEST: &str = "fluxquake.invalid/digest";
/// An annotation on an object whose file is encrypted. A Kustomization with `decryption` takes it off.
pub const ENCRYPTED: &str = "fluxquake.invalid/encrypted";
/// An annotation with a digest of the object's encrypted values. The made-up ones would not show that they changed.
pub const CIPHERTEXT: &str = "fluxquake.invalid/ciphertext";
/// An annotation on a Secret in which SOPS expects only encrypted values. It lists the keys that its file has.
pub const ENCRYPTED_KEYS: &str = "fluxquake.invalid/encrypted-keys";
/// A key, or a comment, in an encrypted file that is no manifest. A generator carries it into its object.
pub const CIPHERTEXT_KEY: &str = "FLUXQUAKE_CIPHERTEXT";

/// It is real once Flux has applied an object of the same name over it.
pub fn is_stand_in(object: &Object) -> bool {
    object.label(STAND_IN).is_some() && flux::owner_of(object).is_none()
}

pub fn is_served(object: &Object) -> bool {
    object.label(SERVED).is_some()
}

/// Only the lab may set these labels, since they decide what the controllers see.
pub fn remove_labels(manifest: &mut Value) {
    if let Some(labels) = manifest.pointer_mut("/metadata/labels").and_then(Value::as_object_mut) {
        labels.retain(|key, _| !key.starts_with(PREFIX));
    }
}

pub fn set_label(manifest: &mut Value, key: &str, value: &str) {
    json_patch::merge(manifest, &serde_json::json!({"metadata": {"labels": {key: value}}}));
}

pub fn set_annotation(manifest: &mut Value, key: &str, value: &str) {
    json_patch::merge(manifest, &serde_json::json!({"metadata": {"annotations": {key: value}}}));
}
