//! How a rehearsal marks the objects that it has made up or changed.

use serde_json::Value;

use crate::flux;
use crate::model::object::Object;

/// A label on what stands in for something that only the real cluster has.
pub const STAND_IN: &str = "fluxquake.invalid/stand-in";
/// An annotation on what was adapted. It holds a digest of the manifest, and the fields of its spec that still matter.
pub const ORIGINAL: &str = "fluxquake.invalid/original";
/// An annotation on a Secret whose file is encrypted. A Kustomization with `decryption` takes it off.
pub const ENCRYPTED: &str = "fluxquake.invalid/encrypted";

/// It is real once Flux has applied an object of the same name over it.
pub fn is_stand_in(object: &Object) -> bool {
    object.label(STAND_IN).is_some() && flux::owner_of(object).is_none()
}

/// The object with those fields of its spec put back.
pub fn original(object: &Object) -> Object {
    let kept: Value = object.annotation(ORIGINAL).and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
    let mut original = Value::clone(object);
    for (field, value) in kept["spec"].as_object().into_iter().flatten() {
        original["spec"][field] = value.clone();
    }
    original.into()
}

/// Kubernetes itself erases no volume. It takes a driver, or the provisioner that made it.
pub fn is_erased_with_its_claim(volume: &Object) -> bool {
    original(volume).text("/spec/persistentVolumeReclaimPolicy") == "Delete"
        && (volume["spec"]["csi"].is_object() || volume.annotation("pv.kubernetes.io/provisioned-by").is_some())
}
