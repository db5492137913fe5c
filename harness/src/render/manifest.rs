//! What Flux makes of a built manifest before it sends it to the API server.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::Value;

use crate::model::object::{Kind, Object};

/// Flux overwrites these with the name of the Kustomization.
const OWNER_LABELS: [&str; 2] = ["kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"];

/// `None` if it is still encrypted, though Flux would have decrypted it.
pub fn as_applied(built: &Object) -> Option<Object> {
    if built["sops"].is_object() {
        return None;
    }
    let mut manifest = Value::clone(built);
    if let Some(labels) = manifest.pointer_mut("/metadata/labels").and_then(Value::as_object_mut) {
        labels.retain(|key, _| !OWNER_LABELS.contains(&key.as_str()));
    }
    if built.is(Kind::SECRET) {
        manifest["data"] = secret_data(built).map(|(key, value)| (key, BASE64.encode(value))).collect();
        manifest["stringData"].take();
    }
    if built.is(Kind::CRD)
        && let Some(bundle) = manifest.pointer_mut("/spec/conversion/webhook/clientConfig/caBundle")
        && !holds_a_certificate(bundle)
    {
        // Flux drops such a placeholder, which the API server would refuse.
        bundle.take();
    }
    Some(Object::trimmed(manifest))
}

fn holds_a_certificate(bundle: &Value) -> bool {
    let pem = BASE64.decode(bundle.as_str().unwrap_or_default()).unwrap_or_default();
    String::from_utf8_lossy(&pem).contains("BEGIN CERTIFICATE")
}

/// Without any value that is a SOPS file itself, since Flux may decrypt that in turn.
fn secret_data(secret: &Object) -> impl Iterator<Item = (&String, Vec<u8>)> {
    let entries =
        |field| secret[field].as_object().into_iter().flatten().filter_map(|(key, it)| Some((key, it.as_str()?)));
    let decoded =
        entries("data").filter_map(|(key, text)| Some((key, BASE64.decode(text.replace(['\r', '\n'], "")).ok()?)));
    let plain = entries("stringData").map(|(key, text)| (key, text.into()));
    decoded.filter(|(_, value)| !String::from_utf8_lossy(value).contains("ENC[AES256_GCM")).chain(plain)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_is_given_as_the_api_server_stores_it() {
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "data": {"a": "b2\nxk", "b": "b2xk"}, "stringData": {"b": "new"}});
        let applied = as_applied(&secret.into()).unwrap();
        assert_eq!([&applied["data"], &applied["stringData"]], [&json!({"a": "b2xk", "b": "bmV3"}), &Value::Null]);
    }
}
