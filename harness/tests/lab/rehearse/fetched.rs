//! Kustomizations whose sources and bases are fetched from real servers. `tests/helm` has the releases.

use std::fs;

use super::fleet::*;
use super::host::{CONTENT, Host, archive};
use super::registry;

const NAMES: [&str; 4] = ["artifact", "base", "file", "repository"];

/// Version 1.0.0 of each has a PVC of its name, 1.1.0 adds a ConfigMap, and 2.0.0 has only that.
fn publish(host: &Host) {
    for (version, has_claim, has_map) in [("1.0.0", true, false), ("1.1.0", true, true), ("2.0.0", false, true)] {
        let [artifact, base, file, repository] = NAMES.map(|name| {
            let manifests = [has_claim.then(|| claim(name, "fast")), has_map.then(|| config_map(name))];
            manifests.into_iter().flatten().collect::<Vec<_>>().join("\n---\n")
        });
        host.push("team/db", version, &[("text/plain", b"A signature"), (CONTENT, &archive(&[("a.yaml", &artifact)]))]);
        host.put(&format!("/{version}/all.yaml"), file);
        let overlay = ("overlay/kustomization.yaml", "resources: [../base]");
        let listing = ("base/kustomization.yaml", "resources: [a.yaml]");
        host.commit("db", version, &[("deploy/a.yaml", &repository), ("base/a.yaml", &base), listing, overlay]);
    }
}

fn write_users(fleet: &Fleet, host: &Host, version: &str) {
    let selector = format!("layerSelector: {{mediaType: '{CONTENT}'}}");
    let artifact = format!("url: 'oci://{}/team/db', ref: {{semver: '<={version}'}}, {selector}", host.address);
    let repository = format!("url: '{}', ref: {{tag: {version}}}", host.url("/git/db"));
    let user = |kind, name, path| {
        flux("Kustomization", name, &format!("path: {path}, prune: true, sourceRef: {{kind: {kind}, name: {name}}}"))
    };
    let manifests = [
        flux("OCIRepository", "artifact", &artifact),
        user("OCIRepository", "artifact", "./"),
        flux("GitRepository", "repository", &repository),
        user("GitRepository", "repository", "./deploy"),
        kustomization("bases", "apps/bases", ""),
    ];
    fleet.write("cluster/users.yaml", &manifests.each_ref().map(String::as_str));
    let bases = format!("resources: ['{0}/git/db//overlay?ref={version}', '{0}/{version}/all.yaml']", host.url(""));
    fleet.write("apps/bases/kustomization.yaml", &[&bases]);
}

fn lost(report: &crate::bench::Report) -> Vec<&str> {
    assert!(report.harms().values().all(|harm| harm == "data-loss"));
    report.harms().into_keys().map(|object| object.trim_start_matches("PersistentVolumeClaim/app/")).collect()
}

#[test]
fn a_new_version_of_each_kind_of_source_is_played_and_the_cache_serves_it_offline() {
    let fleet = Fleet::bootstrapped();
    let (host, _registry) = registry::start(&fleet.bench);
    publish(&host);
    write_users(&fleet, &host, "1.0.0");
    fleet.commit();

    fleet.write("cluster/other.yaml", &[&config_map("other")]);
    assert_eq!((fleet.rehearse(&[]).exit, host.take_requests().len()), (0, 0));

    write_users(&fleet, &host, "1.1.0");
    let harmless = fleet.rehearse(&[]);
    assert_eq!(harmless.exit, 0);
    assert!(NAMES.iter().all(|name| harmless.change(&format!("ConfigMap/app/{name}"))["action"] == "create"));
    let fetched = harmless.json["fetched"].as_array().unwrap();
    let of_artifact = fetched.iter().filter(|entry| entry["source"] == format!("oci://{}/team/db", host.address));
    assert_eq!(Vec::from_iter(of_artifact.map(|entry| entry["version"].as_str().unwrap())), ["1.0.0", "1.1.0"]);
    assert_eq!(fetched.len(), 2 * NAMES.len());

    write_users(&fleet, &host, "2.0.0");
    let uncached = fleet.rehearse(&["--offline"]);
    assert_eq!((uncached.exit, &*uncached.doubts()["Kustomization/flux-system/artifact"]), (2, "not-cached"));
    assert_eq!(lost(&fleet.rehearse(&[])), NAMES);
    host.take_requests();
    assert_eq!((lost(&fleet.rehearse(&["--offline"])), host.take_requests().len()), (NAMES.into(), 0));
}

#[test]
fn a_host_and_a_login_count_only_where_the_base_or_the_user_names_them() {
    let (fleet, other) = (Fleet::bootstrapped(), Host::start());
    let (host, _registry) = registry::start(&fleet.bench);
    publish(&host);
    host.require_login();
    fs::write(fleet.bench.path().join("config.json"), host.registry_config()).unwrap();
    write_users(&fleet, &host, "1.0.0");
    fleet.app("new", "", &[]);
    fleet.commit();

    other.put("/all.yaml", config_map("new"));
    fleet.edit("cluster/users.yaml", "1.0.0", "2.0.0");
    fleet.edit("apps/bases/kustomization.yaml", "1.0.0/all", "1.1.0/all");
    fleet.write("apps/new/kustomization.yaml", &[&format!("resources: ['{}']", other.url("/all.yaml"))]);
    fleet.write(".fluxquake.yaml", &["{format: 1, fetch: {hosts: [127.0.0.1]}}"]);
    let report = fleet.rehearse(&["--registry-config=config.json"]);
    assert_eq!(lost(&report), ["artifact", "repository"]);
    let doubts =
        [("Kustomization/flux-system/bases", "fetch-failed"), ("Kustomization/flux-system/new", "host-not-allowed")];
    assert_eq!((report.doubts(), other.take_requests().len()), (harms(doubts), 0));
    assert!(report.json.to_string().contains(&format!("--fetch-host {}", other.address)));

    fleet.git("checkout --quiet cluster apps/bases");
    assert_eq!(
        fleet.rehearse(&["--fetch-host", &other.address.to_string()]).change("ConfigMap/app/new")["action"],
        "create"
    );
}

#[test]
fn a_release_has_no_verdict_where_helm_controller_cannot_be_installed() {
    let (fleet, host) = (Fleet::bootstrapped(), Host::start());
    host.list_chart("redis", "1.0.0", &archive(&[("redis/Chart.yaml", "{name: redis, version: 1.0.0}")]));
    let source = flux("HelmRepository", "charts", &format!("url: '{}'", host.url("/charts")));
    fleet.app("db", "", &[&source.replace("flux-system", "app"), &release("db", "values: {}")]);
    fleet.commit();
    fleet.edit("apps/db/all.yaml", "values: {}", "values: {a: b}");

    // A machine that has the program then lacks its CRDs.
    let report = fleet.bench.json_with(&[("GOPROXY", "off")], &["rehearse", "fleet", "--crds=helm=missing.yaml"]);
    assert_eq!(report.doubts(), harms([("HelmRelease/app/db", "no-helm-controller")]));
    assert_eq!(report.json["fetched"][0]["version"], "1.0.0");
}

#[test]
fn a_new_version_of_an_included_repository_reaches_its_users() {
    let (fleet, host) = (Fleet::bootstrapped(), Host::start());
    host.commit("outer", "v1", &[("kustomization.yaml", "resources: [inner/all.yaml]")]);
    host.commit("inner", "v1", &[("all.yaml", &claim("data", "fast"))]);
    host.commit("inner", "v2", &[("all.yaml", &config_map("data"))]);
    let source = |name, more| flux("GitRepository", name, &format!("url: '{}/{name}', {more}", host.url("/git")));
    let outer = source("outer", "ref: {branch: main}, include: [{repository: {name: inner}}]");
    let user = flux("Kustomization", "user", "prune: true, sourceRef: {kind: GitRepository, name: outer}");
    fleet.write("cluster/user.yaml", &[&source("inner", "ref: {tag: v1}"), &outer, &user]);
    fleet.commit();
    fleet.edit("cluster/user.yaml", "tag: v1", "tag: v2");
    assert_eq!(lost(&fleet.rehearse(&[])), ["data"]);
}
