//! The settings of the Flux Operator, which installs Flux and makes the root Kustomization.

use serde_json::{Value, json};

use crate::flux::kustomize::{Kustomizations, kustomization_id};
use crate::flux::{self, Ownership};
use crate::model::object::{Kind, Object};
use crate::model::tree::join;
use crate::model::version::Controller;

pub const FLUX_INSTANCE: Kind = Kind::new("FluxInstance", "fluxcd.controlplane.io");

/// They are in a FluxInstance, in a HelmRelease of its chart, or in a file of values for that chart.
pub fn settings_in(document: &Object) -> Option<&Value> {
    if document.is(FLUX_INSTANCE) {
        return document.get("spec");
    }
    let values = document.pointer("/spec/values/instance").or(document.get("instance"))?;
    ["distribution", "sync"].iter().any(|key| values[key].is_object()).then_some(values)
}

/// The folder that its root Kustomization reconciles, if it makes one.
pub fn synced_path(settings: &Value) -> Option<String> {
    let sync = &settings["sync"];
    sync["url"].is_string().then(|| join("", sync["path"].as_str().unwrap_or_default()))
}

pub fn is_multitenant(settings: &Value) -> bool {
    settings["cluster"]["multitenant"] == true
}

/// The Kustomization and the source that the Flux Operator makes, as `flux bootstrap` would.
pub fn roots(settings: &Value) -> [Object; 2] {
    let text = |field: &str, default| settings["sync"][field].as_str().unwrap_or(default);
    let id = kustomization_id(text("name", flux::NAMESPACE));
    let source_kind = text("kind", Kind::GIT_REPOSITORY.kind);
    let source_ref = json!({"kind": source_kind, "name": id.name});
    let mut spec = json!({"interval": "10m", "path": text("path", ""), "prune": true, "sourceRef": source_ref});
    if is_multitenant(settings) {
        spec["serviceAccountName"] = Controller::Kustomize.name().into();
    }
    if settings["kustomize"]["patches"].to_string().contains("decryption") {
        spec["decryption"] = json!({"provider": "sops"});
    }
    let root = Object::from(flux::manifest(&id, spec));

    let url = text("url", "https://repository.invalid");
    let spec = match source_kind {
        "Bucket" => json!({"interval": "1m", "endpoint": url, "bucketName": text("ref", "")}),
        "OCIRepository" => json!({"interval": "1m", "url": url, "ref": {"tag": text("ref", "latest")}}),
        _ => json!({"interval": "1m", "url": url, "ref": {"name": text("ref", "refs/heads/main")}}),
    };
    let source = flux::manifest(&Kustomizations.source(&root), spec).into();
    [root, source]
}

/// The settings without those that a rehearsal follows.
pub fn unplayed_part(settings: &Value) -> Value {
    let mut rest = settings.clone();
    let played = json!({"distribution": {"version": null}, "cluster": {"multitenant": null, "tenantDefaultServiceAccount": null}});
    json_patch::merge(&mut rest, &played);
    rest
}
