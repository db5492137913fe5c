//! Changes an object on its way from Flux to the API server, so that it works in the lab and reaches nothing outside.

use serde_json::{Value, json};

use super::{fields, schema};
use crate::flux::kustomize::Kustomizations;
use crate::flux::{Ownership, dependencies};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::StandInKind;
use crate::model::text::sha256;
use crate::rehearse::marks::{self, ENCRYPTED, REMOTE, SERVED};
use crate::scenario::driver::NEVER;

/// This is what ends a wait for termination.
const TIMEOUT: &str = "30s";
/// The lab stands in for every provisioner, under this name.
pub const PROVISIONER: &str = "fluxquake.invalid";

const ADMISSION: &str = "admissionregistration.k8s.io";
const AGGREGATION: &str = "apiregistration.k8s.io";

/// What the lab has in place of what an object refers to.
pub enum Route {
    None,
    /// For a GitRepository: one of the lab's repositories.
    Repository {
        name: String,
        url: String,
        branch: &'static str,
    },
    /// For a Kustomization: the GitRepository that the lab serves in place of its source.
    Source(ObjectId),
    /// For a HelmRelease: the spec of a HelmChart that is in one of the lab's repositories.
    Chart {
        repository: String,
        spec: Value,
    },
    /// For the CRD of a controller that runs: the spec that this controller needs.
    Crd(Value),
}

pub enum Passage {
    Unchanged,
    Adapted(Value, StandInKind),
    Refused,
}

pub fn adapt(manifest: &Object, route: Route) -> Passage {
    let id = manifest.id();
    let mut adapted = Value::clone(manifest);
    let has_spec = manifest["spec"].is_object();
    let stand_in = match (id.group.as_str(), id.kind.as_str()) {
        _ if id.is(Kind::KUSTOMIZATION) && has_spec => kustomization(manifest, route, &mut adapted),
        _ if id.is(Kind::HELM_RELEASE) && has_spec => release(manifest, route, &mut adapted),
        (group, _) if group == Kind::GIT_REPOSITORY.group && has_spec => source(manifest, route, &mut adapted),
        _ if id.is(Kind::CRD) && has_spec => match route {
            Route::Crd(spec) => {
                adapted["spec"] = spec;
                StandInKind::ControllerCrd
            }
            _ if manifest["spec"]["conversion"].is_null() => return Passage::Unchanged,
            _ => {
                remove(&mut adapted["spec"], &["conversion"]);
                StandInKind::Webhook
            }
        },
        _ if id.is(Kind::VOLUME) && has_spec => volume(&mut adapted["spec"]),
        _ if id.is(Kind::STORAGE_CLASS) => {
            adapted["provisioner"] = format!("{PROVISIONER}/{:.12}", sha256(manifest.text("/provisioner"))).into();
            adapted["volumeBindingMode"] = "Immediate".into();
            StandInKind::StorageClass
        }
        (ADMISSION, "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration") => {
            adapted["webhooks"] = json!([]);
            StandInKind::Webhook
        }
        // It could put back what is taken out here.
        (ADMISSION, "MutatingAdmissionPolicy") if has_spec => {
            adapted["spec"]["matchConditions"] = json!([{"name": "never", "expression": "false"}]);
            StandInKind::MutatingPolicy
        }
        (
            ADMISSION,
            "MutatingAdmissionPolicyBinding" | "ValidatingAdmissionPolicy" | "ValidatingAdmissionPolicyBinding",
        ) => {
            return Passage::Unchanged;
        }
        (AGGREGATION, "APIService") if has_spec => {
            remove(&mut adapted["spec"], &["service", "caBundle", "insecureSkipTLSVerify"]);
            // The API server gives these to the group of the CRD that stands in, and Helm yields to no other manager.
            json_patch::merge(&mut adapted["spec"], &json!({"groupPriorityMinimum": 1000, "versionPriority": 100}));
            StandInKind::ExtensionServer
        }
        // These two groups exist to make the API server call others.
        (ADMISSION | AGGREGATION, _) => return Passage::Refused,
        _ => return Passage::Unchanged,
    };
    Passage::Adapted(adapted, stand_in)
}

/// Whether this is a HelmChart that helm-controller makes for a played release. It can only package what the lab serves.
pub fn is_local_chart(chart: &Object) -> bool {
    chart.is(Kind::HELM_CHART)
        && marks::is_served(chart)
        && chart["spec"]["sourceRef"]["kind"] == Kind::GIT_REPOSITORY.kind
        && chart["spec"]["verify"].is_null()
}

fn kustomization(manifest: &Object, route: Route, adapted: &mut Value) -> StandInKind {
    let mut spec = fields::kept(manifest);
    json_patch::merge(&mut spec, &json!({"interval": NEVER, "retryInterval": NEVER, "timeout": TIMEOUT}));
    if !manifest["spec"]["decryption"].is_null() {
        spec["patches"] = manifest.items("/spec/patches").iter().cloned().chain([decrypting_patch()]).collect();
    }
    if let Route::Source(source) = route {
        spec["sourceRef"] = json!({"kind": source.kind, "namespace": source.namespace, "name": source.name});
    }
    spec["dependsOn"] = awaited_by(manifest);
    if Kustomizations.is_remote(manifest) {
        spec["suspend"] = true.into();
        marks::set_label(adapted, REMOTE, "");
    }
    adapted["spec"] = spec;
    StandInKind::HealthChecks
}

/// Without any `readyExpr`, which may read a status that only the real cluster would have.
fn awaited_by(owner: &Object) -> Value {
    dependencies::of(owner).map(|(id, _)| json!({"name": id.name, "namespace": id.namespace})).collect()
}

/// Takes the place of a Kustomization's `decryption`.
fn decrypting_patch() -> Value {
    let path = format!("/metadata/annotations/{}", ENCRYPTED.replace('/', "~1"));
    let patch = json!([{"op": "remove", "path": path}]).to_string();
    json!({"target": {"annotationSelector": format!("{ENCRYPTED}=true")}, "patch": patch})
}

/// A release without a route lacks the label by which helm-controller would see it.
fn release(manifest: &Object, route: Route, adapted: &mut Value) -> StandInKind {
    let Route::Chart { repository, spec: chart } = route else { return StandInKind::UnplayedChart };
    let mut spec = fields::kept(manifest);
    let settings = json!({
        "chart": {"metadata": {"labels": {SERVED: repository}}, "spec": chart},
        "interval": NEVER,
        "timeout": TIMEOUT,
        "dependsOn": awaited_by(manifest),
    });
    json_patch::merge(&mut spec, &settings);
    for name in ["install", "upgrade", "rollback", "uninstall"] {
        let action = &mut spec[name];
        json_patch::merge(action, &json!({"disableWait": true, "disableHooks": true, "timeout": null}));
        // Each further try would end as the last did, and some ask for no end at all.
        if let Some(retries) = action.pointer_mut("/remediation/retries")
            && *retries != 0
        {
            *retries = 1.into();
        }
        if action["strategy"]["name"] == "RetryOnFailure" {
            action["strategy"]["retryInterval"] = NEVER.into();
        }
    }
    adapted["spec"] = spec;
    marks::set_label(adapted, SERVED, &repository);
    StandInKind::Hooks
}

/// A source without a route is suspended, and lacks the label by which source-controller would see it.
fn source(manifest: &Object, route: Route, adapted: &mut Value) -> StandInKind {
    let Route::Repository { name, url, branch } = route else {
        if !manifest.is(Kind::EXTERNAL_ARTIFACT) {
            adapted["spec"]["suspend"] = true.into();
        }
        return StandInKind::UnfetchedSource;
    };
    adapted["spec"] = fields::kept(manifest);
    json_patch::merge(&mut adapted["spec"], &json!({"url": url, "ref": {"branch": branch}, "interval": NEVER}));
    // Under such a name, a file that was never checked would be a chart's schema.
    if let Some(includes) = adapted["spec"].get_mut("include").and_then(Value::as_array_mut) {
        includes.retain(|include| !include.to_string().contains(schema::FILE));
    }
    marks::set_label(adapted, SERVED, &name);
    StandInKind::ServedSource
}

/// Kubernetes would erase a real folder of this machine for a host path.
fn volume(spec: &mut Value) -> StandInKind {
    spec["persistentVolumeReclaimPolicy"] = "Retain".into();
    if !spec["hostPath"].is_null() {
        spec["hostPath"] = json!({"path": format!("/nonexistent/{:.12}", sha256(spec["hostPath"].to_string()))});
    }
    StandInKind::StaticVolume
}

fn remove(value: &mut Value, unwanted: &[&str]) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|field, _| !unwanted.contains(&field.as_str()));
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::flux;

    fn adapted(kind: Kind, spec: Value, route: Route) -> Value {
        match adapt(&flux::manifest(&kind.id("app", "a"), spec).into(), route) {
            Passage::Adapted(adapted, _) => adapted,
            Passage::Unchanged | Passage::Refused => panic!("it is not adapted"),
        }
    }

    #[rstest]
    #[case(Kind::KUSTOMIZATION, Route::None)]
    #[case(Kind::GIT_REPOSITORY, Route::Repository { name: "own".into(), url: "http://lab".into(), branch: "main" })]
    #[case(Kind::HELM_RELEASE, Route::Chart { repository: "own".into(), spec: json!({}) })]
    fn no_controller_gets_a_field_that_leads_outside_or_that_is_unknown(#[case] kind: Kind, #[case] route: Route) {
        let fields = ["url", "kubeConfig", "decryption", "secretRef", "proxySecretRef", "verify", "ofALaterFlux"];
        let spec = fields.into_iter().map(|field| (field, "outside")).collect();
        assert!(!adapted(kind, spec, route).to_string().contains("outside"));
    }

    #[rstest]
    fn a_source_without_a_route_is_not_fetched(#[values(Kind::GIT_REPOSITORY, Kind::OCI_REPOSITORY)] kind: Kind) {
        let source = adapted(kind, json!({"url": "outside"}), Route::None);
        assert!(source["spec"]["suspend"] == true && !marks::is_served(&source.into()));
    }

    #[test]
    fn an_unknown_way_to_extend_the_api_server_is_refused() {
        let manifest = json!({"apiVersion": format!("{ADMISSION}/v2"), "kind": "Callback", "spec": {}});
        assert!(matches!(adapt(&manifest.into(), Route::None), Passage::Refused));
    }
}
