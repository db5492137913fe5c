//! What a change is compared with.

use super::input::assert_refused;
use crate::rehearse::fleet::*;

#[test]
fn a_branch_is_never_compared_with_itself() {
    let fleet = Fleet::bootstrapped();
    fleet.edit("cluster/flux-system/gotk-sync.yaml", "branch: main", "branch: trunk");
    fleet.app("db", "", &[&claim("db", "ceph")]);
    fleet.commit();
    fleet.git("branch --move trunk");
    fleet.git("switch --quiet --create feature");
    fleet.remove("cluster/db.yaml");
    fleet.commit();
    let url = format!("file://{}", fleet.root().display());

    fleet.git(&format!("clone --quiet --depth=1 --branch=feature {url} ../shallow"));
    assert_refused(&fleet, &["shallow"], &["cannot tell which branch feature is to be merged into", "shallow"]);

    fleet.git(&format!("clone --quiet --branch=feature {url} ../whole"));
    let report = fleet.bench.json(&["rehearse", "whole"]);
    assert_eq!((report.exit, &report.json["base"]), (1, &"origin/trunk".into()));
}

#[test]
fn a_bare_commit_is_compared_with_the_default_branch_whatever_is_checked_out() {
    let fleet = Fleet::bootstrapped();
    fleet.app("db", "", &[&claim("db", "ceph")]);
    fleet.commit();
    fleet.git("switch --quiet --create feature");
    fleet.remove("cluster/db.yaml");
    fleet.commit();
    fleet.git("branch pushed");
    fleet.git("branch --set-upstream-to=pushed");

    let report = fleet.rehearse(&["--head", fleet.git("rev-parse HEAD").trim()]);
    assert_eq!((report.exit, &report.json["base"]), (1, &"main".into()));
}

#[test]
fn a_target_that_has_moved_is_merged_and_a_conflict_gives_no_verdict() {
    let fleet = Fleet::bootstrapped();
    let (data, padding) = (claim("db", "ceph"), config_map("padding"));
    fleet.app("db", "", &[&config_map("first"), &padding, &protected(&data)]);
    fleet.write("apps/db/kustomization.yaml", &["resources: [all.yaml]"]);
    fleet.commit();
    fleet.git("branch feature");
    fleet.write("apps/db/all.yaml", &[&config_map("first"), &padding, &data]);
    fleet.app("new", "", &[&claim("new", "ceph")]);
    fleet.commit();
    fleet.git("switch --quiet feature");
    fleet.remove("cluster/db.yaml");
    fleet.edit("apps/db/all.yaml", "first", "renamed");

    let report = fleet.rehearse(&[]);
    assert_eq!(report.harms(), harms([("PersistentVolumeClaim/app/db", "data-loss")]));
    assert!(report.notes().contains("main has moved"));

    fleet.edit("apps/db/all.yaml", "1Gi", "2Gi");
    assert_eq!(fleet.rehearse(&[]).doubts(), harms([("Kustomization/flux-system/flux-system", "merge-conflict")]));
}

#[test]
fn a_root_that_follows_another_ref_gets_no_verdict() {
    let fleet = Fleet::bootstrapped();
    fleet.edit("cluster/flux-system/gotk-sync.yaml", "branch: main", "tag: v1");
    fleet.commit();
    fleet.git("tag v1");
    fleet.app("web", "", &[&config_map("web")]);
    fleet.commit();
    fleet.write("apps/web/more.yaml", &[&config_map("more")]);
    assert_eq!(fleet.rehearse(&[]).doubts(), harms([("Kustomization/flux-system/flux-system", "follows-other-ref")]));
}

#[test]
fn a_partial_clone_may_lack_the_files_that_flux_does_not_read() {
    let fleet = Fleet::bootstrapped();
    fleet.write("docs/picture.png", &["A picture."]);
    fleet.commit();
    fleet.app("web", "", &[&config_map("web")]);
    fleet.commit();
    let rehearse_without = |path: &str| {
        let id = fleet.git(&format!("rev-parse HEAD:{path}"));
        let (folder, file) = id.trim().split_at(2);
        fleet.remove(&format!(".git/objects/{folder}/{file}"));
        fleet.rehearse(&["--base=HEAD~1", "--head=HEAD"])
    };
    assert_eq!(rehearse_without("docs/picture.png").exit, 0);
    // As a sparse checkout leaves it.
    fleet.git("update-index --skip-worktree docs/picture.png");
    fleet.remove("docs/picture.png");
    assert_eq!(fleet.rehearse(&["--base=HEAD~1"]).exit, 0);
    assert!(rehearse_without("apps/web/all.yaml").printed.contains("git lacks apps/web/all.yaml"));
}
