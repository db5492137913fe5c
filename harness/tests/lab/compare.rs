//! `bisect` and `gate`, on releases that really differ.

use std::fs;

use serde_json::{Value, json};

use crate::bench::{Bench, Report, SYMLINK};

/// It loses a file of a pinned commit once the default branch has a symlink to that file.
pub const OLD: &str = "source=v1.10.1";
pub const NEW: &str = "source=v1.10.3";

pub fn gate(bench: &Bench, baseline: &str, candidate: &str, more: &[&str]) -> Report {
    let sides = ["gate", "--baseline", baseline, "--candidate", candidate, "--reruns=1", "--results=results"];
    bench.json(&[&sides, more].concat())
}

/// Each as "kind check".
pub fn differences(report: &Report) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let all = report.json["gate"]["differences"].as_array().unwrap();
    all.iter().map(|it| format!("{} {}", word(&it["kind"]), word(&it["check"]))).collect()
}

#[test]
fn the_gate_blocks_a_regression_until_its_file_waives_it() {
    let (bench, scenario) = (Bench::new(), SYMLINK);
    let blocked = gate(&bench, NEW, OLD, &[scenario]);
    assert_eq!((blocked.exit, blocked.runs.len()), (1, 4), "each side runs twice");
    assert!(differences(&blocked).contains(&"regression no-wrong-delete".into()));

    let fixed = gate(&bench, OLD, NEW, &[scenario, "--resume"]);
    assert_eq!(fixed.exit, 0);
    assert!(differences(&fixed).contains(&"fixed no-wrong-delete".into()));

    let checks = blocked.runs[1]["failed"].as_array().unwrap();
    for (waived, exit) in [(&checks[1..], 1), (checks, 0)] {
        let waivers: Vec<_> =
            waived.iter().map(|it| json!({"scenario": scenario, "check": it, "reason": "old"})).collect();
        let file = json!({"format": 1, "rows": [{"scenarios": [scenario]}], "waivers": waivers});
        fs::write(bench.path().join("gate.yaml"), file.to_string()).unwrap();
        assert_eq!(gate(&bench, NEW, OLD, &["--matrix=gate.yaml", "--resume"]).exit, exit);
    }
}

#[test]
fn a_verdict_that_varies_is_flaky_and_not_green() {
    let bench = Bench::new();
    let once = bench.path().join("once");
    bench.scenario("s", "", &format!("\n  - run: {{id: first, command: [mkdir, {}]}}", once.display()));
    let report = gate(&bench, NEW, NEW, &["s.yaml", "--jobs=1"]);
    assert_eq!((report.exit, differences(&report)), (2, vec!["flaky first".into()]));
}

#[test]
fn a_scenario_that_only_the_baseline_runs_is_not_green() {
    let bench = Bench::new();
    bench.scenario("s", "needs: {source: '>=1.10.2'}", "\n  - run: {command: ['true']}");
    let report = gate(&bench, NEW, OLD, &["s.yaml"]);
    assert_eq!((report.exit, differences(&report)), (2, vec!["no-verdict -".into()]));
}

#[test]
fn bisect_finds_the_release_that_fixed_the_symlink() {
    let arguments = "bisect symlink-pinned-commit --component source --from v1.10.3 --to v1.10.1 --results results";
    let report = Bench::new().json(&arguments.split(' ').collect::<Vec<_>>());
    assert_eq!(report.exit, 0);
    let answer = ["before", "after", "untested", "broken"].map(|field| &report.json[field]);
    assert_eq!(json!(answer), json!(["v1.10.1", "v1.10.2", [], []]));
}

#[test]
fn a_release_selects_what_it_shipped() {
    let bench = Bench::new();
    // Skipped, so that nothing but the CLI has to be installed.
    bench.scenario("s", "needs: {pods: true}", "\n  - run: {command: ['true']}");
    let shipped = json!({"kustomize": "v1.8.5", "source": "v1.8.5", "flux": "v2.8.8", "kubernetes": "v1.34.3"});
    assert_eq!(bench.run(&["s.yaml", "--release=v2.8.8"]).runs[0]["versions"], shipped);
    let mixed = bench.run(&["s.yaml", "--release=v2.8.8", "--source=v1.10.3"]).runs[0]["versions"].clone();
    assert_eq!(json!([mixed["kustomize"], mixed["source"]]), json!(["v1.8.5", "v1.10.3"]));
}

#[test]
fn a_version_that_cannot_be_installed_is_shown() {
    let report = Bench::new().run(&["prune/prune-false", "--kustomize=v1.10.3,v1.10.999"]);
    assert_eq!((report.exit, report.verdicts()), (2, vec!["pass".into(), "error".into()]));
    assert_eq!(report.runs[1]["unavailable"], true);
}
