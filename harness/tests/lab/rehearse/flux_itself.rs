//! Changes to Flux's own source, flags and version.

use crate::rehearse::fleet::*;

const SOURCE: &str = "GitRepository/flux-system/flux-system";
const CONTROLLER: &str = "Deployment/flux-system/kustomize-controller";

#[test]
fn a_root_source_has_to_work_with_its_new_spec() {
    let fleet = Fleet::bootstrapped();
    fleet.commit();
    fleet.edit("cluster/flux-system/gotk-sync.yaml", "ref:", "sparseCheckout: [clusters], ref:");
    assert_eq!(fleet.rehearse(&[]).harms()[SOURCE], "breaks");

    fleet.edit("cluster/flux-system/gotk-sync.yaml", "sparseCheckout: [clusters]", "secretRef: {name: other}");
    assert_eq!(fleet.rehearse(&[]).doubts(), harms([(SOURCE, "untried-fields")]));
}

#[test]
fn the_flags_of_a_flux_instance_are_followed_or_named() {
    let fleet = Fleet::empty();
    let patch =
        r#"{target: {kind: Deployment}, patch: '[{op: add, path: /args/-, value: --insecure-kubeconfig-tls}]'}"#;
    let spec = format!(
        "spec: {{distribution: {{version: 2.x}}, cluster: {{multitenant: true}}, kustomize: {{patches: [{patch}]}}, \
         sync: {{url: 'https://example.invalid/fleet', path: cluster}}}}"
    );
    let instance = object("fluxcd.controlplane.io/v1", "FluxInstance", "flux", &spec);
    fleet.write("cluster/flux.yaml", &[&namespace("app"), &instance]);
    fleet.commit();
    fleet.app("tenant", "", &[&config_map("tenant")]);
    fleet.edit("cluster/tenant.yaml", "tenant, namespace: flux-system", "tenant, namespace: app");

    let report = fleet.rehearse(&[]);
    assert_eq!(report.harms(), harms([("Kustomization/app/tenant", "breaks")]));
    assert!(report.chain("Kustomization/app/tenant").contains("cross-namespace"));
    assert!(report.notes().contains("kustomize-controller ran without --insecure-kubeconfig-tls"));
}

#[test]
fn an_upgrade_is_played_or_takes_the_verdict_away() {
    let fleet = Fleet::bootstrapped();
    fleet.pin("v1.10.1");
    fleet.commit();
    fleet.pin("v1.10.3");
    let report = fleet.rehearse(&["--results=out"]);
    assert_eq!((report.exit, &report.json["versions"]["kustomize"]), (0, &"v1.10.1".into()));
    let history = std::fs::read_to_string(fleet.bench.path().join("out/history.json")).unwrap();
    assert!(history.contains(r#""controller":"kustomize","change":{"started":{"version":"v1.10.3""#));

    fleet.pin("nightly");
    assert_eq!(fleet.rehearse(&[]).doubts(), harms([(CONTROLLER, "upgrade-not-played")]));
}

#[test]
fn a_field_that_the_pinned_flux_lacks_is_no_protection() {
    let fleet = Fleet::bootstrapped();
    fleet.pin("v1.4.0");
    fleet.app("db", "deletionPolicy: Orphan", &[&claim("data", "standard")]);
    fleet.commit();
    fleet.remove("cluster/db.yaml");
    assert_eq!(fleet.rehearse(&[]).doubts(), harms([("Kustomization/flux-system/db", "later-fields")]));
}

#[test]
fn a_field_that_the_crd_in_git_lacks_gets_no_verdict_even_if_a_patch_adds_it() {
    let fleet = Fleet::bootstrapped();
    let stock = std::fs::read_to_string(fleet.bench.program("kustomize").with_file_name("config/crd/bases/crds.yaml"));
    fleet.write("cluster/flux-system/gotk-components.yaml", &[&stock.unwrap().replace("nameSuffix:", "unused:")]);
    fleet.app("web", "", &[&config_map("web")]);
    let resources = "resources: [flux-system, namespace.yaml, web.yaml]";
    fleet.write("cluster/kustomization.yaml", &[resources]);
    fleet.commit();
    let patch = r#"{target: {name: web}, patch: '[{"op": "add", "path": "/spec/nameSuffix", "value": "x"}]'}"#;
    fleet.write("cluster/kustomization.yaml", &[&format!("{{{resources}, patches: [{patch}]}}")]);
    assert_eq!(fleet.rehearse(&[]).doubts(), harms([("Kustomization/flux-system/web", "later-fields")]));
}

#[test]
fn what_the_pinned_flux_prunes_wrongly_gets_no_verdict_from_a_newer_one() {
    let fleet = Fleet::bootstrapped();
    let under = |policy: &str, manifest: String| {
        let annotated = format!("metadata: {{annotations: {{kustomize.toolkit.fluxcd.io/ssa: {policy}}}, ");
        manifest.replacen("metadata: {", &annotated, 1)
    };
    let (seed, kept) = (under("IfNotPresent", config_map("seed")), protected(&claim("kept", "standard")));
    fleet.pin("v1.4.0");
    fleet.app("db", "targetNamespace: db", &[&namespace("db"), &seed, &kept, &config_map("a")]);
    fleet.commit();
    fleet.app(
        "db",
        "targetNamespace: db",
        &[&under("IfNotPresent", namespace("db")), &under("Ignore", config_map("a"))],
    );
    let doubted = ["ConfigMap/app/a", "ConfigMap/app/seed", "Namespace/db"].map(|id| (id, "fixed-bug"));
    assert_eq!(fleet.rehearse(&[]).doubts(), harms(doubted));
}

#[test]
fn the_version_is_the_one_that_kustomize_builds() {
    let fleet = Fleet::bootstrapped();
    fleet.pin("v1.10.3");
    let images = "images: [{name: example.invalid/kustomize-controller, newTag: v1.10.1}]";
    fleet.edit("cluster/flux-system/kustomization.yaml", "resources:", &format!("{images}\nresources:"));
    fleet.commit();
    fleet.app("web", "", &[&config_map("web")]);
    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, &report.json["versions"]["kustomize"]), (0, &"v1.10.1".into()));
}

#[test]
fn an_upgrade_through_images_is_played() {
    let fleet = Fleet::bootstrapped();
    fleet.pin("v1.10.1");
    fleet.commit();
    let images = "images: [{name: example.invalid/kustomize-controller, newTag: v1.10.3}]";
    fleet.edit("cluster/flux-system/kustomization.yaml", "resources:", &format!("{images}\nresources:"));
    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, report.notes().contains("v1.10.3")), (0, true));
}

#[test]
fn an_underscore_keeps_the_pinned_flux_from_pruning_other_objects_too() {
    let fleet = Fleet::bootstrapped();
    let role = object("rbac.authorization.k8s.io/v1", "Role", "a_b", "");
    fleet.pin("v1.4.0");
    fleet.app("web", "", &[&role, &config_map("web")]);
    fleet.commit();
    fleet.app("web", "", &[&role]);
    for flags in [&[][..], &["--kustomize=v1.10.3"]] {
        assert_eq!(fleet.rehearse(flags).doubts(), harms([("ConfigMap/app/web", "fixed-bug")]));
    }
}

#[test]
fn a_policy_that_the_pinned_flux_mishandles_counts_in_common_metadata_too() {
    let fleet = Fleet::bootstrapped();
    fleet.pin("v1.4.0");
    fleet.app("web", "", &[&config_map("web")]);
    fleet.commit();
    let common = "commonMetadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}";
    fleet.app("web", common, &[&config_map("web")]);
    assert_eq!(fleet.rehearse(&[]).doubts(), harms([("Kustomization/flux-system/flux-system", "fixed-bug")]));
}
