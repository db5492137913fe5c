//! A release is played as the user wrote it, with all that its chart brings.

use crate::fleet::*;
use crate::host::{Host, archive};
use crate::{rehearse, rehearse_on_helm_3};

const CLAIM: &str = "PersistentVolumeClaim/app/data";
const RELEASE: &str = "HelmRelease/app/db";

/// A repository whose namespace `app` has the HelmRepository `charts`.
fn fleet_and_host() -> (Fleet, Host) {
    let (fleet, host) = (Fleet::bootstrapped(), Host::start());
    let source = flux("HelmRepository", "charts", &format!("url: '{}'", host.url("/charts")));
    fleet.write("cluster/charts.yaml", &[&source.replace("flux-system", "app")]);
    (fleet, host)
}

/// In a template, `<<` and `>>` stand for Helm's double braces.
fn publish(host: &Host, name: &str, version: &str, templates: &[&str], schema: &str) {
    let all = templates.iter().map(|text| text.replace('}', " }").replace("<<", "{{").replace(">>", "}}"));
    let all = all.map(|text| format!("---\n#\n{text}\n")).collect::<String>();
    let description = format!("{{apiVersion: v2, name: {name}, version: {version}}}");
    let files = [("a/Chart.yaml", &*description), ("a/templates/all.yaml", &all), ("a/values.schema.json", schema)];
    host.list_chart(name, version, &archive(&files));
}

fn release_of(name: &str, version: &str, fields: &str) -> String {
    release(name, fields).replace("chart: redis", &format!("chart: {name}, version: {version}"))
}

fn optional_claim() -> String {
    format!("<< if not .Values.ephemeral >>\n{}\n<< end >>", claim("data", "fast"))
}

#[test]
fn the_schema_and_dependencies_count() {
    let (fleet, host) = fleet_and_host();
    publish(&host, "db", "1.0.0", &[&optional_claim()], r#"{"properties": {"size": {"type": "integer"}}}"#);
    publish(&host, "web", "1.0.0", &[&optional_claim().replace("name: data", "name: pages")], "{}");
    let web = release_of("web", "1.0.0", "dependsOn: [{name: db}], values: {ephemeral: false}");
    fleet.app("db", "", &[&release_of("db", "1.0.0", "values: {size: 1}"), &web]);
    fleet.commit();

    fleet.edit("apps/db/all.yaml", "ephemeral: false", "ephemeral: true");
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([("PersistentVolumeClaim/app/pages", "data-loss")]));
    fleet.edit("apps/db/all.yaml", "size: 1", "size: large");
    let report = rehearse(&fleet, &[]);
    assert!(
        report.chain(RELEASE).contains("schema") && report.chain("HelmRelease/app/web").contains("DependencyNotReady")
    );
}

#[test]
fn force_replaces_a_bound_pvc_and_patches_are_adapted_on_both_helms() {
    let (fleet, host) = fleet_and_host();
    let child = kustomization("child", "apps/<< .Values.folder >>", "");
    publish(&host, "db", "1.0.0", &[&claim("data", "fast"), &child], "{}");
    fleet.app("db", "", &[&release_of("db", "1.0.0", "values: {folder: old}")]);
    fleet.write("apps/old/all.yaml", &[&claim("child", "fast")]);
    fleet.write("apps/new/all.yaml", &[&config_map("child")]);
    fleet.commit();

    fleet.edit("apps/db/all.yaml", "folder: old", "folder: new");
    assert_eq!(rehearse_on_helm_3(&fleet).harms(), harms([("PersistentVolumeClaim/app/child", "data-loss")]));
    fleet.edit("apps/db/all.yaml", "values: {folder: new}", "values: {folder: old, a: b}, upgrade: {force: true}");
    assert_eq!(rehearse_on_helm_3(&fleet).harms(), harms([(RELEASE, "breaks")]));
    assert_eq!(rehearse(&fleet, &[]).exit, 0);
    fleet.edit("apps/db/all.yaml", "force: true", "force: true, serverSideApply: disabled");
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([(RELEASE, "breaks")]));
}

#[test]
fn a_crd_that_leaves_its_chart_takes_its_objects() {
    let (fleet, host) = fleet_and_host();
    let crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: clusters.postgresql.cnpg.io}, \
               spec: {group: postgresql.cnpg.io, scope: Namespaced, names: {kind: Cluster, plural: clusters}, \
               versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}";
    publish(&host, "db", "1.0.0", &[crd], "{}");
    publish(&host, "db", "2.0.0", &[], "{}");
    fleet.app("db", "", &[&release_of("db", "1.0.0", "")]);
    fleet.app("users", "", &[&object("postgresql.cnpg.io/v1", "Cluster", "users", "")]);
    fleet.commit();
    fleet.edit("apps/db/all.yaml", "1.0.0", "2.0.0");
    assert!(rehearse(&fleet, &[]).harms()["Cluster/app/users"].starts_with("data-loss"));
}

#[test]
fn a_release_that_a_release_makes_is_followed_and_so_are_values_from_a_config_map() {
    let (fleet, host) = fleet_and_host();
    publish(&host, "db", "1.0.0", &[&optional_claim()], "{}");
    let inner = release_of("db", "1.0.0", "values: {ephemeral: << .Values.ephemeral >>}");
    publish(&host, "outer", "1.0.0", &[&inner], "{}");
    let values = object("v1", "ConfigMap", "values", "data: {values.yaml: 'ephemeral: false'}");
    fleet.app("db", "", &[&release_of("outer", "1.0.0", "valuesFrom: [{kind: ConfigMap, name: values}]"), &values]);
    fleet.commit();
    fleet.edit("apps/db/all.yaml", "false", "true");
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([(CLAIM, "data-loss")]));
}

#[test]
fn random_values_are_no_change_and_hooks_are_named() {
    let (fleet, host) = fleet_and_host();
    let hook =
        |manifest: String| manifest.replacen("metadata: {", "metadata: {annotations: {helm.sh/hook: pre-upgrade}, ", 1);
    let password = object("v1", "Secret", "random", "stringData: {password: '<< randAlphaNum 16 >>'}");
    let settings = object("v1", "ConfigMap", "settings", "data: {size: '<< .Values.size >>'}");
    let needs_a_kind =
        "<< if not (.Capabilities.APIVersions.Has \"example.com/v1/Crate\") >><< fail \"no Crate\" >><< end >>";
    publish(&host, "db", "1.0.0", &[&password, &settings, needs_a_kind, &hook(config_map("migration"))], "{}");
    publish(&host, "db", "2.0.0", &[&hook(claim("data", "fast"))], "{}");
    publish(&host, "db", "3.0.0", &[&config_map("migration")], "{}");
    fleet.write(".fluxquake.yaml", &["{format: 1, crds: {Crate.example.com: Namespaced}}"]);
    fleet.app("db", "", &[&release_of("db", "1.0.0", "values: {size: 1}")]);
    fleet.commit();

    fleet.edit("apps/db/all.yaml", "size: 1", "size: 2");
    let report = rehearse(&fleet, &[]);
    let changed = Vec::from_iter(report.changes().map(|change| change["object"].as_str().unwrap()));
    assert_eq!((report.exit, changed), (0, vec!["ConfigMap/app/settings", RELEASE]));
    assert!(report.json["standIns"].to_string().contains("ConfigMap/app/migration (pre-upgrade)"));
    for (old, new) in [("1.0.0", "2.0.0"), ("2.0.0", "3.0.0")] {
        fleet.edit("apps/db/all.yaml", old, new);
        assert_eq!(rehearse(&fleet, &[]).doubts(), harms([(RELEASE, "skipped-hook")]));
    }
}

#[test]
fn hidden_values_give_no_verdict_and_a_resumed_release_upgrades_from_its_old_version() {
    let (fleet, host) = fleet_and_host();
    let hidden = format!("<< if .Values.persistent >>\n{}\n<< end >>", claim("data", "fast"));
    for name in ["db", "frozen"] {
        publish(&host, name, "1.0.0", &[&hidden.replace("name: data", &format!("name: {name}"))], "{}");
        publish(&host, name, "2.0.0", &[], "{}");
    }
    fleet.app(
        "db",
        "",
        &[&release_of("db", "1.0.0", "valuesFrom: [{kind: Secret, name: values}], values: {image: a}")],
    );
    for (version, is_suspended) in [("1.0.0", false), ("1.0.0", true), ("2.0.0", true)] {
        let fields = format!("suspend: {is_suspended}, values: {{persistent: true}}");
        fleet.app("frozen", "", &[&release_of("frozen", version, &fields)]);
        fleet.commit();
    }

    fleet.edit("apps/db/all.yaml", "image: a", "image: b");
    assert_eq!(rehearse(&fleet, &[]).exit, 0);
    fleet.edit("apps/db/all.yaml", "1.0.0", "2.0.0");
    fleet.edit("apps/frozen/all.yaml", "suspend: true", "suspend: false");
    let report = rehearse(&fleet, &[]);
    assert_eq!(report.doubts(), harms([(RELEASE, "unknown-values")]));
    assert_eq!(report.harms(), harms([("PersistentVolumeClaim/app/frozen", "data-loss")]));
}

#[test]
fn a_change_reaches_a_release_in_another_repository_and_one_of_the_same_name() {
    let (fleet, host) = fleet_and_host();
    publish(&host, "db", "1.0.0", &[&optional_claim()], "{}");
    publish(&host, "web", "1.0.0", &[&claim("pages", "fast")], "{}");
    publish(&host, "copy", "1.0.0", &[], "{}");
    host.commit(
        "team",
        "v1",
        &[("db.yaml", &release_of("db", "1.0.0", "valuesFrom: [{kind: ConfigMap, name: team-values}]"))],
    );
    let source = flux("GitRepository", "team", &format!("url: '{}', ref: {{tag: v1}}", host.url("/git/team")));
    let team = flux("Kustomization", "team", "prune: true, sourceRef: {kind: GitRepository, name: team}");
    let values = object("v1", "ConfigMap", "team-values", "data: {values.yaml: 'ephemeral: false'}");
    fleet.write("cluster/team.yaml", &[&source, &team, &values, &release_of("web", "1.0.0", "")]);
    fleet.commit();

    fleet.edit("cluster/team.yaml", "ephemeral: false", "ephemeral: true");
    assert_eq!(rehearse(&fleet, &["--offline"]).doubts(), harms([("Kustomization/flux-system/team", "not-cached")]));
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([(CLAIM, "data-loss")]));
    fleet.git("checkout --quiet .");
    fleet.write("cluster/copy.yaml", &[&release_of("copy", "1.0.0", "releaseName: web")]);
    assert!(rehearse(&fleet, &[]).harms()["PersistentVolumeClaim/app/pages"].starts_with("data-loss"));
}

#[test]
fn a_deleted_object_may_be_a_charts_too_and_a_hook_may_take_the_place_of_one() {
    let (fleet, host) = fleet_and_host();
    let account = object("v1", "ServiceAccount", "worker", "");
    publish(&host, "db", "1.0.0", &[&account], "{}");
    let hook = namespace("app").replace("metadata: {", "metadata: {annotations: {helm.sh/hook: pre-install}, ");
    publish(&host, "web", "1.0.0", &[&hook], "{}");
    fleet.app("db", "", &[&release_of("db", "1.0.0", "")]);
    fleet.write("cluster/account.yaml", &[&account]);
    fleet.commit();

    fleet.remove("cluster/account.yaml");
    fleet.app("web", "", &[&release_of("web", "1.0.0", "")]);
    let report = rehearse(&fleet, &[]);
    assert_eq!(report.harms(), harms([("ServiceAccount/app/worker", "wrong-delete")]));
    assert_eq!(report.doubts(), harms([("HelmRelease/app/web", "skipped-hook")]));
}

#[test]
fn a_new_version_of_a_chart_in_git_releases_what_an_earlier_tag_has_changed() {
    let (fleet, host) = fleet_and_host();
    let data = format!("#\n{}", claim("data", "fast").replace('}', " }"));
    for (tag, version, template) in [("v1", "1.0.0", &*data), ("v2", "1.0.0", ""), ("v3", "1.0.1", "")] {
        let description = format!("{{apiVersion: v2, name: db, version: {version}}}");
        host.commit("charts", tag, &[("redis/Chart.yaml", &description), ("redis/templates/data.yaml", template)]);
    }
    let source = flux("GitRepository", "charts", &format!("url: '{}', ref: {{tag: v1}}", host.url("/git/charts")));
    fleet.app(
        "db",
        "",
        &[&source.replace("flux-system", "app"), &release("db", "").replace("HelmRepository", "GitRepository")],
    );
    for (old, new) in [("tag: v1", "tag: v2"), ("tag: v2", "tag: v3")] {
        fleet.commit();
        fleet.edit("apps/db/all.yaml", old, new);
    }
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([(CLAIM, "data-loss")]));
}
