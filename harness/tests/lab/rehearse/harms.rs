//! Each harm, its near miss and its defence. One rehearsal holds several, since each takes a lab.

use std::fs;

use crate::rehearse::fleet::*;

const MOVED: &str = "PersistentVolumeClaim/app/moved";
const REMOVED: &str = "PersistentVolumeClaim/app/removed";
const BY_POLICY: &str = "PersistentVolumeClaim/app/by-policy";
const INSIDE: &str = "PersistentVolumeClaim/team/inside";

fn with_four_claims() -> Fleet {
    let fleet = Fleet::bootstrapped();
    fleet.app("moved", "wait: true", &[&claim("moved", "ceph")]);
    fleet.app("removed", "", &[&claim("removed", "ceph"), &config_map("stays")]);
    fleet.app("by-policy", "deletionPolicy: Delete", &[&claim("by-policy", "ceph")]);
    fleet.app("team", "", &[&namespace("team"), &config_map("beside")]);
    fleet.app("inside", "dependsOn: [{name: team}]", &[&protected(&claim("inside", "ceph").replace("app", "team"))]);
    fleet
}

fn endanger_the_four_claims(fleet: &Fleet) {
    fleet.edit("cluster/moved.yaml", "name: moved, namespace: flux-system", "name: moved, namespace: app");
    fleet.write("apps/removed/all.yaml", &[&config_map("stays")]);
    fleet.remove("cluster/by-policy.yaml");
    fleet.write("apps/team/all.yaml", &[&config_map("beside")]);
}

#[test]
fn a_lost_claim_comes_with_its_cause_and_the_repository_stays_as_it_is() {
    let fleet = with_four_claims();
    fleet.commit();
    endanger_the_four_claims(&fleet);
    fleet.git("add cluster");
    let state = || (fs::read(fleet.root().join(".git/index")).unwrap(), fleet.git("count-objects"), fleet.git("diff"));
    state();
    let before = state();

    let report = fleet.rehearse(&["--markdown=comment.md", "--html=page.html", "--allow", REMOVED]);
    let expected = [
        (MOVED, "data-loss wrong-delete"),
        (REMOVED, "data-loss"),
        (BY_POLICY, "data-loss"),
        (INSIDE, "data-loss wrong-delete"),
        ("Kustomization/flux-system/inside", "breaks"),
    ];
    assert_eq!((report.exit, report.harms()), (1, harms(expected)));
    assert!(before == state());
    assert_eq!(
        report.chain(MOVED),
        "Kustomization/flux-system/flux-system pruned Kustomization/flux-system/moved, which moved to the namespace \
         app -> the finalizer of Kustomization/flux-system/moved deleted it -> the volume was erased -> the head \
         still declares it in Kustomization/app/moved"
    );
    assert!(report.change(MOVED)["action"] == "replace" && report.change(REMOVED)["allowed"] == true);

    let annotate = |id| format!("merge the annotation `kustomize.toolkit.fluxcd.io/prune: disabled` on {id} first");
    let defences = [
        (MOVED, "merge `prune: false` for Kustomization/flux-system/moved first".into()),
        (REMOVED, annotate(REMOVED)),
        (BY_POLICY, "merge `deletionPolicy: Orphan` for Kustomization/flux-system/by-policy first".into()),
        (INSIDE, annotate("Namespace/team")),
    ];
    for (object, defence) in defences {
        assert_eq!(report.change(object)["defence"], defence);
    }
    for file in ["comment.md", "page.html"] {
        let page = fs::read_to_string(fleet.bench.path().join(file)).unwrap();
        assert!(page.find("DATA LOSS").unwrap() < page.find("Deletions").unwrap());
    }
}

#[test]
fn each_defence_works() {
    let fleet = with_four_claims();
    fleet.edit("cluster/moved.yaml", "prune: true", "prune: false");
    fleet.write("apps/removed/all.yaml", &[&protected(&claim("removed", "ceph")), &config_map("stays")]);
    fleet.edit("cluster/by-policy.yaml", "deletionPolicy: Delete", "deletionPolicy: Orphan");
    fleet.write("apps/team/all.yaml", &[&protected(&namespace("team")), &config_map("beside")]);
    fleet.app("release", "", &[&release("cache", ""), &config_map("left")]);
    fleet.edit("apps/release/all.yaml", &release("cache", ""), &protected(&release("cache", "")));
    fleet.commit();
    endanger_the_four_claims(&fleet);
    fleet.write("apps/release/all.yaml", &[&config_map("left")]);

    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, report.harms()), (0, harms([])));
    for object in [REMOVED, BY_POLICY, "Namespace/team", "HelmRelease/app/cache"] {
        assert_eq!(report.change(object)["action"], "orphan");
    }
}

#[test]
fn data_and_releases_are_told_from_what_git_can_restore() {
    let fleet = Fleet::bootstrapped();
    fleet.write(".fluxquake.yaml", &["{format: 1, reclaimPolicies: {nfs: Retain}, dataKinds: [Bucket.example.com]}"]);
    let class = storage_class("keep", "Retain", "");
    let removed = [
        claim("on-nfs", "nfs"),
        claim("kept", "keep"),
        stateful_set("keeps", ""),
        stateful_set("erases", "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"),
        object("postgresql.cnpg.io/v1", "Cluster", "db", "spec: {}"),
        object("example.com/v1", "Bucket", "photos", "spec: {}"),
        object("cert-manager.io/v1", "Certificate", "tls", "spec: {}"),
        release("removed", ""),
        release("suspended", "suspend: true"),
    ];
    fleet.app("data", "wait: true", &[&class]);
    fleet.write("apps/data/removed.yaml", &removed.each_ref().map(String::as_str));
    fleet.app("releases", "", &[&release("renamed", ""), &release("tuned", "")]);
    fleet.app("forced", "force: true", &[&claim("forced", "ceph")]);
    fleet.commit();
    fleet.remove("apps/data/removed.yaml");
    fleet.app("releases", "", &[&release("renamed", "releaseName: other"), &release("tuned", "values: {a: b}")]);
    fleet.edit("apps/forced/all.yaml", "ceph", "faster");

    let report = fleet.rehearse(&[]);
    let expected = [
        ("Bucket/app/photos", "data-loss"),
        ("Cluster/app/db", "data-loss"),
        ("HelmRelease/app/removed", "uninstall"),
        ("HelmRelease/app/renamed", "uninstall"),
        ("PersistentVolumeClaim/app/data-erases-0", "data-loss"),
        ("PersistentVolumeClaim/app/forced", "data-loss"),
    ];
    assert_eq!((report.exit, report.harms()), (1, harms(expected)));
    assert!(report.change("Certificate/app/tls")["action"] == "delete");
    assert!(report.change("HelmRelease/app/tuned")["action"] == "update");
}

#[test]
fn what_stops_working_or_is_left_behind_is_harm() {
    let fleet = Fleet::bootstrapped();
    let account =
        |name| format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {name}, namespace: flux-system}}}}");
    let binding = |name| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: {name}}}, \
             roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}, \
             subjects: [{{kind: ServiceAccount, name: {name}, namespace: flux-system}}]}}"
        )
    };
    for name in ["no-account", "no-rights"] {
        fleet.app(name, &format!("serviceAccountName: {name}"), &[&config_map(name)]);
        fleet.write(&format!("cluster/{name}-account.yaml"), &[&account(name)]);
        fleet.write(&format!("cluster/{name}-binding.yaml"), &[&binding(name)]);
    }
    for name in ["typo", "mended", "gone"] {
        fleet.app(name, "", &[&config_map(name)]);
    }
    fleet.commit();
    for file in ["no-account", "no-account-account", "no-rights", "no-rights-binding", "gone"] {
        fleet.remove(&format!("cluster/{file}.yaml"));
    }
    fleet.write("apps/typo/kustomization.yaml", &["resources: [al.yaml]"]);
    fleet.write("apps/mended/kustomization.yaml", &["resources: [all.yaml]"]);

    let report = fleet.rehearse(&[]);
    let expected = [
        ("ConfigMap/app/no-account", "orphan"),
        ("Kustomization/flux-system/no-rights", "breaks"),
        ("Kustomization/flux-system/typo", "breaks"),
    ];
    assert_eq!((report.exit, report.harms()), (1, harms(expected)));
    assert!(report.chain("Kustomization/flux-system/typo").contains("al.yaml: no such file or directory"));
    assert!(report.chain("Kustomization/flux-system/no-rights").contains("its deletion never finishes"));
    assert_eq!(report.change("ConfigMap/app/gone")["action"], "delete");
}

#[test]
fn flux_prunes_itself_unless_the_new_file_lists_it() {
    let fleet = Fleet::bootstrapped();
    fleet.app("web", "", &[&config_map("web")]);
    fleet.commit();
    fleet.write("cluster/kustomization.yaml", &["resources: [namespace.yaml, web.yaml]"]);
    let report = fleet.rehearse(&[]);
    assert_eq!(report.exit, 1);
    for object in ["Deployment/flux-system/kustomize-controller", "Kustomization/flux-system/flux-system"] {
        assert_eq!(report.harms()[object], "flux-down");
    }

    fleet.write("cluster/kustomization.yaml", &["resources: [flux-system, namespace.yaml, web.yaml]"]);
    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, report.json["objects"].as_array().unwrap().len()), (0, 0));
}

#[test]
fn data_that_hangs_on_a_finalizer_is_named_when_flux_goes_down() {
    let fleet = Fleet::bootstrapped();
    fleet.edit(
        "cluster/namespace.yaml",
        "name: app",
        "name: app, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}",
    );
    fleet.app("db", "", &[&claim("db", "ceph")]);
    fleet.commit();
    fleet.write("cluster/kustomization.yaml", &["resources: [namespace.yaml]"]);

    let report = fleet.rehearse(&["--allow=*/flux-system/*", "--allow=*/flux-system"]);
    assert_ne!(report.exit, 0);
    let claim = "PersistentVolumeClaim/app/db";
    assert!(report.harms().contains_key(claim) || report.doubts()[claim] == "left-to-finalize");
}

fn moving_files_with_their_path(defence: Option<&str>) -> crate::bench::Report {
    let fleet = Fleet::bootstrapped();
    fleet.app("db", "", &[&claim("db", "ceph")]);
    fleet.write("apps/db/notes.yaml", &[&config_map("notes")]);
    defence.inspect(|it| fleet.edit("cluster/db.yaml", "prune: true", it));
    fleet.commit();
    fleet.remove("apps/db/all.yaml");
    fleet.write("data/db/all.yaml", &[&claim("db", "ceph"), &config_map("notes")]);
    fleet.edit("cluster/db.yaml", "./apps/db", "./data/db");
    fleet.rehearse(&[])
}

#[test]
fn a_child_that_is_faster_than_its_parent_is_a_race() {
    let report = moving_files_with_their_path(None);
    assert_eq!((report.exit, report.harms()), (1, harms([("PersistentVolumeClaim/app/db", "data-loss wrong-delete")])));
    assert_eq!(report.change("PersistentVolumeClaim/app/db")["race"], "children-first");
    assert_eq!(moving_files_with_their_path(Some("prune: false")).exit, 0);
}

#[test]
fn an_object_with_two_owners_is_lost_if_either_may_prune_it() {
    let fleet = Fleet::bootstrapped();
    let [first, second, stays] = ["first", "second", "stays"].map(|name| claim(name, "ceph"));
    fleet.app("a", "", &[&first, &second, &stays]);
    fleet.app("b", "dependsOn: [{name: a}]", &[&first, &second, &stays]);
    fleet.commit();
    fleet.write("apps/a/all.yaml", &[&second, &stays]);
    fleet.write("apps/b/all.yaml", &[&first, &stays]);

    let report = fleet.rehearse(&[]);
    let lost = ["PersistentVolumeClaim/app/first", "PersistentVolumeClaim/app/second"];
    assert_eq!(report.harms(), harms(lost.map(|claim| (claim, "data-loss wrong-delete"))));
    assert!(lost.iter().all(|claim| report.chain(claim).contains("if it applied it last")), "each loss is chance");
    assert!(report.notes().contains("PersistentVolumeClaim/app/stays has more than one owner"));
}

#[test]
fn the_api_server_judges_fluxs_own_objects_as_they_are_written() {
    let fleet = Fleet::bootstrapped();
    let child = kustomization("child", "apps/empty", "");
    fleet.write("apps/empty/README.md", &["Nothing."]);
    fleet.app("interval", "", &[&child]);
    fleet.app("misspelt", "", &[&release("misspelt", "values: {}")]);
    fleet.app("later", "", &[&release("later", "postRenderStrategy: combined")]);
    fleet.app("utf-16", "", &[&claim("data", "ceph"), &config_map("beside")]);
    let utf_16 = "\u{feff}resources:\r\n- all.yaml\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    fs::write(fleet.root().join("apps/utf-16/kustomization.yaml"), Vec::from_iter(utf_16)).unwrap();
    fleet.commit();
    fleet.edit("apps/interval/all.yaml", "1h", "1d");
    fleet.edit("apps/misspelt/all.yaml", "values", "valeus");
    fleet.write("apps/utf-16/all.yaml", &[&config_map("beside")]);

    let report = fleet.rehearse(&[]);
    let expected = [
        ("Kustomization/flux-system/interval", "breaks"),
        ("Kustomization/flux-system/misspelt", "breaks"),
        ("PersistentVolumeClaim/app/data", "data-loss"),
    ];
    assert_eq!((report.harms(), report.unrehearsed()), (harms(expected), [].into()));
    assert!(report.chain("Kustomization/flux-system/interval").contains("spec.interval"));
}

#[test]
fn a_new_admission_policy_refuses_what_flux_has_applied_so_far() {
    let fleet = Fleet::bootstrapped();
    fleet.app("web", "", &[&config_map("settings")]);
    fleet.commit();
    let policy = |kind: &str, spec: &str| {
        format!(
            "{{apiVersion: admissionregistration.k8s.io/v1, kind: {kind}, metadata: {{name: a}}, spec: {{{spec}}}}}"
        )
    };
    let rules = "matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], resources: [configmaps], \
                 operations: [UPDATE]}]}, validations: [{expression: 'false'}]";
    let binding = policy("ValidatingAdmissionPolicyBinding", "policyName: a, validationActions: [Deny]");
    fleet.write("cluster/policy.yaml", &[&policy("ValidatingAdmissionPolicy", rules), &binding]);
    assert_eq!(fleet.rehearse(&[]).harms(), harms([("Kustomization/flux-system/web", "breaks")]));
}

#[test]
fn a_source_that_fetches_the_head_under_its_old_spec_is_a_race() {
    let fleet = Fleet::bootstrapped();
    let source = "url: 'ssh://git@example.invalid/fleet', ref: {branch: main}, ignore: \"/apps/*\\n!/apps/wiki\\n!/apps/a.yaml\"";
    fleet.write("cluster/source.yaml", &[&flux("GitRepository", "apps", source)]);
    let apps = flux("Kustomization", "apps", "path: ./apps, prune: true, sourceRef: {kind: GitRepository, name: apps}");
    fleet.write("cluster/apps.yaml", &[&apps]);
    fleet.write("apps/a.yaml", &[&config_map("a")]);
    fleet.write("apps/wiki/pages.yaml", &[&claim("pages", "ceph")]);
    fleet.commit();
    fleet.git("mv apps/wiki apps/docs");
    fleet.edit("cluster/source.yaml", "wiki", "docs");
    assert_eq!(fleet.rehearse(&[]).change("PersistentVolumeClaim/app/pages")["race"], "children-first");
}

#[test]
fn what_kubernetes_deletes_by_itself_counts_too() {
    let fleet = Fleet::bootstrapped();
    let service = object("v1", "Service", "db", "spec: {ports: [{port: 5432}]}");
    let endpoints = object("v1", "Endpoints", "db", "");
    fleet.app("db", "", &[&service, &endpoints]);
    fleet.commit();
    fleet.app("db", "", &[&endpoints]);
    assert_eq!(fleet.rehearse(&[]).harms(), harms([("Endpoints/app/db", "wrong-delete")]));
}
