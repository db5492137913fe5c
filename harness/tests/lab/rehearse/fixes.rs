//! Each fix that a report prints is followed, and the change then does no harm.

use crate::rehearse::fleet::*;

fn assert_fix(fleet: &Fleet, object: &str, words: &str) {
    let report = fleet.rehearse_once(&[]);
    let fix = report.change(object)["defence"].as_str().unwrap_or_default();
    assert!(report.exit == 1 && fix.contains(words), "{fix}");
    fleet.git("checkout --quiet -- .");
    fleet.git("clean --quiet -d --force");
}

fn merge_after_a_pass(fleet: &Fleet) {
    assert_eq!(fleet.rehearse_once(&[]).exit, 0);
    fleet.commit();
}

#[test]
fn scaling_down_keeps_the_pvcs_once_they_are_retained() {
    let fleet = Fleet::bootstrapped();
    fleet.app(
        "db",
        "",
        &[&stateful_set("db", "replicas: 2, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}")],
    );
    fleet.commit();
    let scale_down = || fleet.edit("apps/db/all.yaml", "replicas: 2", "replicas: 1");
    scale_down();
    assert_fix(&fleet, "PersistentVolumeClaim/app/data-db-1", "`whenScaled: Retain` for StatefulSet/app/db");

    fleet.edit("apps/db/all.yaml", "whenScaled: Delete", "whenScaled: Retain");
    fleet.commit();
    scale_down();
    merge_after_a_pass(&fleet);
}

#[test]
fn a_forced_change_is_made_under_a_new_name() {
    let fleet = Fleet::bootstrapped();
    fleet.app("db", "force: true", &[&claim("data", "slow")]);
    fleet.commit();
    fleet.write("apps/db/all.yaml", &[&claim("data", "fast")]);
    assert_fix(&fleet, "PersistentVolumeClaim/app/data", "take `force` off");

    fleet.app("db", "", &[&protected(&claim("data", "slow"))]);
    fleet.commit();
    fleet.write("apps/db/all.yaml", &[&claim("data-fast", "fast")]);
    merge_after_a_pass(&fleet);
}

#[test]
fn an_account_is_removed_after_the_kustomization_that_acts_as_it() {
    let fleet = Fleet::bootstrapped();
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: team, namespace: flux-system}}";
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: team}, \
                   roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, \
                   subjects: [{kind: ServiceAccount, name: team, namespace: flux-system}]}";
    fleet.write("cluster/account.yaml", &[account, binding]);
    fleet.app("team", "serviceAccountName: team", &[&config_map("team")]);
    fleet.commit();
    fleet.remove("cluster/team.yaml");
    fleet.remove("cluster/account.yaml");
    assert_fix(&fleet, "ConfigMap/app/team", "keep ServiceAccount/flux-system/team and its role bindings");

    for file in ["cluster/team.yaml", "cluster/account.yaml"] {
        fleet.remove(file);
        merge_after_a_pass(&fleet);
    }
}

#[test]
fn a_root_moves_to_another_folder_in_two_steps() {
    let fleet = Fleet::bootstrapped();
    fleet.pin("v1.10.3");
    fleet.commit();
    let copy = || {
        fleet.edit("cluster/flux-system/gotk-sync.yaml", "./cluster", "./moved");
        let mut copy = std::process::Command::new("cp");
        assert!(copy.current_dir(fleet.root()).args(["-r", "cluster", "moved"]).status().unwrap().success());
    };
    let remove = || std::fs::remove_dir_all(fleet.root().join("cluster")).unwrap();
    copy();
    remove();
    assert_fix(&fleet, "Kustomization/flux-system/flux-system", "keep cluster in this change");

    copy();
    merge_after_a_pass(&fleet);
    remove();
    merge_after_a_pass(&fleet);
}
