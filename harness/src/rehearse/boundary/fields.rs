//! What the lab does to each field in the spec of the three kinds that its controllers act on.
//!
//! A field that is not listed is `Untried`, so one that a later Flux adds is neither obeyed nor overlooked.

use itertools::Itertools;
use serde_json::Value;

use self::Treatment::{Emulated, Kept, Skipped, Untried};
use crate::model::object::{Kind, Object, ObjectId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Treatment {
    /// The controller gets it.
    Kept,
    /// The controller gets the lab's value or none, and the rehearsal works out what the user's would do.
    Emulated,
    /// It is left out. It says how long Flux waits or for what, and not what Flux applies or deletes.
    Skipped,
    /// It is left out, and a change to it takes the verdict away.
    Untried,
}

const KUSTOMIZATION: &[(Treatment, &[&str])] = &[
    (Kept, &["sourceRef", "path", "components", "ignoreMissingComponents", "buildMetadata", "postBuild"]),
    (Kept, &["targetNamespace", "namePrefix", "nameSuffix", "commonMetadata", "images", "patches"]),
    (Kept, &["prune", "deletionPolicy", "force", "ignore", "suspend", "serviceAccountName", "dependsOn"]),
    (Emulated, &["decryption", "kubeConfig", "healthChecks"]),
    (Skipped, &["interval", "retryInterval", "timeout", "wait", "healthCheckExprs"]),
];

const GIT_REPOSITORY: &[(Treatment, &[&str])] = &[
    (Kept, &["ignore", "include", "sparseCheckout", "suspend"]),
    (Skipped, &["interval", "timeout"]),
    (Untried, &["url", "ref", "recurseSubmodules", "verify"]),
    (Untried, &["secretRef", "proxySecretRef", "provider", "serviceAccountName"]),
];

const HELM_RELEASE: &[(Treatment, &[&str])] = &[
    (Kept, &["releaseName", "targetNamespace", "storageNamespace", "serviceAccountName", "suspend"]),
    (Kept, &["values", "valuesFrom", "postRenderers", "postRenderStrategy", "commonMetadata"]),
    (Kept, &["install", "upgrade", "rollback", "uninstall", "maxHistory", "persistentClient", "dependsOn"]),
    (Emulated, &["chart", "chartRef", "kubeConfig"]),
    // Drift correction would undo what the lab has adapted.
    (Skipped, &["interval", "timeout", "test", "healthCheckExprs", "waitStrategy", "driftDetection"]),
];

/// The fields of any source that say what is fetched and when. All others may say how Flux logs in or verifies.
const CONTENT: &[&[&str]] = &[
    &["url", "ref", "type", "insecure", "layerSelector", "ignore", "include", "sparseCheckout", "recurseSubmodules"],
    &["chart", "version", "sourceRef", "valuesFiles", "ignoreMissingValuesFiles", "reconcileStrategy"],
    &["interval", "timeout", "suspend"],
];

/// The spec with only the fields that the controller may see.
pub fn kept(manifest: &Object) -> Value {
    let id = manifest.id();
    let mut spec = manifest["spec"].as_object().cloned().unwrap_or_default();
    spec.retain(|field, _| treatment(&id, field) == Kept);
    spec.into()
}

/// The fields that differ between two versions of an object, and whose effect the lab cannot show.
pub fn untried_changes(before: &Object, after: &Object) -> Vec<String> {
    let id = after.id();
    let names =
        [before, after].into_iter().filter_map(|version| version["spec"].as_object()).flat_map(|spec| spec.keys());
    let untried = names.unique().filter(|field| treatment(&id, field) == Untried);
    untried.filter(|field| before["spec"][field] != after["spec"][field]).cloned().collect()
}

/// Of a source whose content was fetched: the fields that are new or differ, and that the fetch did not try.
pub fn untried_access(before: Option<&Object>, after: &Object) -> Vec<String> {
    let access = |source: &Object| {
        let mut spec = source["spec"].as_object().cloned().unwrap_or_default();
        spec.retain(|field, value| {
            !CONTENT.iter().any(|fields| fields.contains(&field.as_str())) && value != "generic"
        });
        spec
    };
    let (old, new) = (before.map(access).unwrap_or_default(), access(after));
    // What worked for one repository need not work for another.
    let has_moved = before.is_some_and(|before| before["spec"]["url"] != after["spec"]["url"]);
    let is_untried = |field: &&String| old.get(*field) != new.get(*field) || has_moved;
    // To verify less cannot fail.
    let fields = old.keys().filter(|field| *field != "verify" && !has_moved).chain(new.keys());
    fields.unique().filter(is_untried).cloned().collect()
}

fn treatment(id: &ObjectId, field: &str) -> Treatment {
    let table = if id.is(Kind::KUSTOMIZATION) {
        KUSTOMIZATION
    } else if id.is(Kind::HELM_RELEASE) {
        HELM_RELEASE
    } else {
        GIT_REPOSITORY
    };
    table.iter().find(|(_, fields)| fields.contains(&field)).map_or(Untried, |(treatment, _)| *treatment)
}
