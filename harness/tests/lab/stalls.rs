//! A controller that does not get on gets a verdict, and not a timeout.

use crate::bench::{Bench, SYNCED};

#[test]
fn a_muted_source_fails_in_seconds_with_its_evidence() {
    let bench = Bench::new();
    let report = bench.run(&["dependencies/cycle-mutes-source", "--timeout=30s"]);
    assert_eq!(report.verdicts(), ["known: bystander-updated keeps-up"]);
    assert!(report.printed.contains("is idle, and has not acted on Kustomization/flux-system/web"));
    assert_eq!(bench.json(&["report", "results", "--rejudge"]).verdicts(), report.verdicts());
}

#[test]
fn a_controller_that_tries_again_at_once_does_not_come_to_rest() {
    let bench = Bench::wrapping(r#"exec "$0" "$@" --requeue-dependency=1ms"#);
    let steps = "\n  - inject: {name: gone, download: missing}\n  - commit: {b.txt: b}\n  - reconcile: apps";
    bench.scenario("s", "", &format!("{SYNCED}{steps}"));
    assert_eq!(bench.run(&["s.yaml", "--kustomize=./manager@v1.10.3"]).verdicts(), ["fail: comes-to-rest"]);
    assert_eq!(bench.run(&["s.yaml"]).verdicts(), ["pass"]);
}
