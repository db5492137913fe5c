//! A line in a commit's message accepts a harm.

use std::fs;

use crate::rehearse::fleet::*;

#[test]
fn the_line_that_a_report_prints_accepts_the_loss_only_in_the_change_itself() {
    let fleet = Fleet::bootstrapped();
    fleet.app("db", "", &[&claim("cache", "ceph"), &config_map("stays")]);
    fleet.commit_saying("Long ago\n\nFluxquake-Allow: *");
    fleet.git("checkout --quiet -b change");
    fleet.write("apps/db/all.yaml", &[&config_map("stays")]);
    fleet.commit_saying("Remove the cache\n\nFluxquake-Allow: the cache");
    let report = fleet.rehearse(&["--markdown=comment.md"]);
    assert!(report.exit == 1 && report.notes().contains("`the cache` is not an object name"));

    let comment = || fs::read_to_string(fleet.bench.path().join("comment.md")).unwrap();
    fleet.commit_saying(&format!(
        "It is intended\n\n{}",
        comment().lines().find(|line| line.starts_with("Fluxquake")).unwrap()
    ));
    let report = fleet.rehearse(&["--markdown=comment.md"]);
    assert_eq!((report.exit, report.harms()), (0, harms([("PersistentVolumeClaim/app/cache", "data-loss")])));
    let accepted = format!("PersistentVolumeClaim/app/cache, by test in commit {:.12}", fleet.git("rev-parse HEAD"));
    assert!(comment().split("<details>").next().unwrap().contains(&accepted), "{}", comment());
    assert_eq!(fleet.rehearse(&["--ignore-trailers"]).exit, 1);
}
