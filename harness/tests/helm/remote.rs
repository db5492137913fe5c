//! Each harm that a release can do, and its near miss, through each kind of source.

use rstest::rstest;

use crate::fleet::*;
use crate::host::{CHART, Host, archive};
use crate::{registry, rehearse};

const RELEASES: [&str; 5] = ["data", "flux", "moved", "removed", "selector"];

#[derive(Clone, Copy)]
enum Way {
    Index,
    Registry,
    Artifact,
    Git,
    /// Of a chart in the repository.
    Dependency,
}

/// Each release gets the one object that is of its name. Version 1.1.0 adds a label to each, and 2.0.0 has only the
/// Deployment, with another selector.
fn publish(host: &Host) {
    for version in ["1.0.0", "1.1.0", "2.0.0"] {
        let controller = deployment("kustomize-controller", "kustomize-controller")
            .replace("namespace: app", "namespace: flux-system");
        let selector = deployment("selector", if version == "2.0.0" { "new" } else { "old" });
        let objects = [claim("data", "fast"), controller, config_map("moved"), claim("removed", "fast"), selector];
        let kept = RELEASES.into_iter().zip(objects).filter(|(name, _)| version != "2.0.0" || *name == "selector");
        let template = |(name, object): (&str, String)| {
            let labelled = object.replacen("metadata: {", &format!("metadata: {{labels: {{at: v{version}}}, "), 1);
            format!(
                "{{{{ if eq .Release.Name \"{name}\" }}}}\n---\n#\n{}\n{{{{ end }}}}\n",
                labelled.replace('}', " }")
            )
        };
        let description = format!("{{apiVersion: v2, name: db, version: {version}}}");
        let files =
            [("db/Chart.yaml", &*description), ("db/templates/all.yaml", &kept.map(template).collect::<String>())];
        host.list_chart("db", version, &archive(&files));
        host.push("charts/db", version, &[(CHART, &archive(&files))]);
        host.commit("charts", version, &files);
    }
}

fn write_release(fleet: &Fleet, host: &Host, way: Way, name: &str, version: &str) {
    let from = |kind: &str, chart: &str| {
        format!("chart: {{spec: {{{chart}, sourceRef: {{kind: {kind}, name: {name}, namespace: flux-system}}}}}}")
    };
    let listed = from("HelmRepository", &format!("chart: db, version: {version}"));
    let (source, chart) = match way {
        Way::Index => (flux("HelmRepository", name, &format!("url: '{}'", host.url("/charts"))), listed),
        Way::Registry => {
            (flux("HelmRepository", name, &format!("type: oci, url: 'oci://{}/charts'", host.address)), listed)
        }
        Way::Artifact => (
            flux("OCIRepository", name, &format!("url: 'oci://{}/charts/db', ref: {{tag: {version}}}", host.address)),
            format!("chartRef: {{kind: OCIRepository, name: {name}, namespace: flux-system}}"),
        ),
        Way::Git => (
            flux("GitRepository", name, &format!("url: '{}', ref: {{tag: {version}}}", host.url("/git/charts"))),
            from("GitRepository", "chart: db"),
        ),
        Way::Dependency => {
            let dependency = format!("{{name: db, version: {version}, repository: '{}'}}", host.url("/charts"));
            let description = format!("{{apiVersion: v2, name: db, version: {version}, dependencies: [{dependency}]}}");
            fleet.write(&format!("charts/{name}/Chart.yaml"), &[&description]);
            (String::new(), format!("chart: {{spec: {{chart: charts/{name}, {OWN_SOURCE}}}}}"))
        }
    };
    let release = object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, &format!("spec: {{interval: 1h, {chart}}}"));
    fleet.write(&format!("cluster/{name}.yaml"), &[&source, &release]);
}

#[rstest]
#[case::index(Way::Index)]
#[case::registry(Way::Registry)]
#[case::artifact(Way::Artifact)]
#[case::git(Way::Git)]
#[case::dependency(Way::Dependency)]
fn each_harm_is_found_and_its_near_miss_passes(#[case] way: Way) {
    let fleet = Fleet::bootstrapped();
    let (host, _registry) = registry::start(&fleet.bench);
    publish(&host);
    let bump = |names: &[&str], version| names.iter().for_each(|name| write_release(&fleet, &host, way, name, version));
    bump(&RELEASES, "1.0.0");
    fleet.commit();

    bump(&RELEASES, "1.1.0");
    let near_misses = rehearse(&fleet, &[]);
    assert_eq!((near_misses.exit, &near_misses.change("ConfigMap/app/moved")["action"]), (0, &"update".into()));

    bump(&["data", "moved", "selector"], "2.0.0");
    fleet.remove("cluster/removed.yaml");
    fleet.write("cluster/map.yaml", &[&config_map("moved")]);
    let report = rehearse(&fleet, &[]);
    let expected = [
        ("PersistentVolumeClaim/app/data", "data-loss"),
        ("ConfigMap/app/moved", "wrong-delete"),
        ("HelmRelease/app/removed", "uninstall"),
        ("PersistentVolumeClaim/app/removed", "data-loss"),
        ("HelmRelease/app/selector", "breaks"),
    ];
    assert_eq!(report.harms(), harms(expected));
    assert_eq!(
        report.chain("PersistentVolumeClaim/app/data"),
        "HelmRelease/app/data goes from db 1.0.0 to 2.0.0, which no longer has it -> Helm deleted it -> the volume was erased"
    );

    fleet.git("stash --quiet --include-untracked");
    bump(&["flux"], "2.0.0");
    assert_eq!(rehearse(&fleet, &[]).harms(), harms([("Deployment/flux-system/kustomize-controller", "flux-down")]));
}
