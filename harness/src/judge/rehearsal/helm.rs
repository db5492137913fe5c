//! When helm-controller uninstalls a release. That follows from the HelmRelease alone, so no chart is needed.

use super::original;
use crate::flux::FluxObject;
use crate::flux::helm::Target;
use crate::model::object::{Kind, Object, ObjectId, World};

pub fn uninstall_by_deletion(object: &Object) -> Option<String> {
    (object.is(Kind::HELM_RELEASE) && !object.is_suspended()).then(|| "helm-controller uninstalls its release".into())
}

/// Each version comes with the world in which its `chartRef` is looked up.
pub fn uninstall_by_change([before, after]: [(&Object, &World); 2]) -> Option<String> {
    if !after.0.is(Kind::HELM_RELEASE) || after.0.is_suspended() {
        return None;
    }
    identity(before).into_iter().zip(identity(after)).find_map(|((what, old), (_, new))| {
        let (old, new) = old.zip(new).filter(|(old, new)| old != new)?;
        Some(format!("its {what} changes from {old} to {new}, so helm-controller uninstalls the release first"))
    })
}

/// `None` for a part that cannot be known.
fn identity((release, world): (&Object, &World)) -> [(&'static str, Option<String>); 4] {
    let Target { name, namespace, storage_namespace } = Target::of(release);
    let installed = release["status"]["history"][0]["chartName"].as_str();
    [
        ("storage namespace", Some(storage_namespace)),
        ("target namespace", Some(namespace)),
        ("release name", Some(name)),
        ("chart", chart_name(&original(release), world).or(installed.map(String::from))),
    ]
}

/// The name of a chart that is given by its path is in a file which only its source has.
fn chart_name(release: &Object, world: &World) -> Option<String> {
    let named = |spec: &serde_json::Value| {
        let name = spec["chart"].as_str().filter(|_| spec["sourceRef"]["kind"] == "HelmRepository")?;
        name.rsplit('/').next().map(String::from)
    };
    let reference = &release["spec"]["chartRef"];
    let Some(kind) = reference["kind"].as_str() else { return named(&release["spec"]["chart"]["spec"]) };
    let id = Kind::OCI_REPOSITORY
        .id(reference["namespace"].as_str().unwrap_or(release.namespace()), reference["name"].as_str()?);
    let source = original(world.get(&ObjectId { kind: kind.into(), ..id })?);
    // Helm pushes a chart to the repository that has its name.
    let from_url = source["spec"]["url"].as_str().and_then(|url| url.trim_end_matches('/').rsplit('/').next());
    from_url.map(String::from).or_else(|| named(&source["spec"]))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;

    fn release(spec: &Value) -> Object {
        let metadata = json!({"name": "db", "namespace": "app"});
        json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata, "spec": spec})
            .into()
    }

    fn chart(name: &str, kind: &str) -> Value {
        json!({"chart": {"spec": {"chart": name, "sourceRef": {"kind": kind}}}})
    }

    #[rstest]
    #[case(json!({}), json!({"releaseName": "db", "storageNamespace": "app"}), None)]
    #[case(json!({}), json!({"releaseName": "other"}), Some("release name"))]
    #[case(json!({}), json!({"releaseName": "other", "suspend": true}), None)]
    #[case::the_default_name_gains_a_prefix(json!({}), json!({"targetNamespace": "app"}), Some("db to app-db"))]
    #[case(json!({}), json!({"storageNamespace": "other"}), Some("storage namespace"))]
    #[case(chart("redis", "HelmRepository"), chart("valkey", "HelmRepository"), Some("redis to valkey"))]
    #[case(chart("./old/redis", "GitRepository"), chart("./charts/cache", "GitRepository"), None)]
    #[case(chart("redis", "HelmRepository"), json!({"chartRef": {"kind": "OCIRepository", "name": "oci"}}), None)]
    #[case(chart("valkey", "HelmRepository"), json!({"chartRef": {"kind": "OCIRepository", "name": "oci"}}), Some("chart"))]
    fn a_new_identity_uninstalls(#[case] before: Value, #[case] after: Value, #[case] expected: Option<&str>) {
        let mut world = World::default();
        let source = Kind::OCI_REPOSITORY.id("app", "oci");
        world.insert(crate::flux::manifest(&source, json!({"url": "oci://example.invalid/charts/redis"})).into());
        let why = uninstall_by_change([(&release(&before), &world), (&release(&after), &world)]);
        assert_eq!(why.is_some(), expected.is_some(), "{why:?}");
        assert!(why.zip(expected).is_none_or(|(why, part)| why.contains(part)));
    }
}
