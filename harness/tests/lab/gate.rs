//! The gate, on candidates that are faulty by birth or through a wrapper script.

use std::fs;

use rstest::rstest;
use serde_json::json;

use crate::bench::{Bench, Report, SYNCED};
use crate::compare::{NEW, OLD, differences, gate};

const REAL: &str = "kustomize=v1.10.3";
const WRAPPED: &str = "kustomize=./manager@v1.10.3";

/// With `FETCHED_AGAIN`, the old source-controller loses `linked`.
const PINNED: &str = "
  - commit:
      a.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}'
      linked.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: linked, namespace: app}}'
  - tag: v1
  - source: {name: apps, spec: {ref: {commit: v1}}}
  - kustomization: {name: apps}
  - commit: {README.md: The second release.}
  - tag: v2
  - commit: {link: {symlink: linked.yaml}}";
const FETCHED_AGAIN: &str = "\n  - source: {name: apps, spec: {ref: {commit: v2}}}";

#[test]
fn a_candidate_that_ignores_the_default_account_is_blocked_in_every_report() {
    let bench = Bench::wrapping(r#"exec "$0" "$@" --default-service-account="#);
    let blocked = gate(&bench, REAL, WRAPPED, &["tenancy/default-service-account", "--markdown=own"]);
    assert_eq!(blocked.exit, 1);
    assert!(differences(&blocked).contains(&"regression right-identity".into()));

    let report =
        bench.json(&["report", "results", "--html=html", "--markdown=markdown", "--junit=junit", "--json=json"]);
    assert_eq!((report.exit, &report.json["gate"]), (1, &blocked.json["gate"]));
    let [own, markdown, html, junit, json] =
        ["own", "markdown", "html", "junit", "json"].map(|name| fs::read_to_string(bench.path().join(name)).unwrap());
    assert!([&markdown, &html, &junit].iter().all(|page| page.contains("The candidate is blocked")));
    assert!(own == markdown && json.contains("right-identity"));
    for once in ["Should hold: A Kustomization that names no ServiceAccount", "fluxquake run tenancy/", "\nHarms "] {
        assert_eq!(markdown.matches(once).count(), 1, "{markdown}");
    }
}

#[rstest]
#[case::never_woken(r#"exec "$0" "$@" --watch-label-selector=nothing"#, "regression timeout")]
#[case::never_starts("exit 3", "regression crash")]
fn a_candidate_that_breaks_off_is_blocked_before_the_other_scenarios_run(#[case] script: &str, #[case] expected: &str) {
    let bench = Bench::wrapping(script);
    bench.scenario("a", "", SYNCED).scenario("b", "", SYNCED);
    let report = gate(&bench, REAL, WRAPPED, &["a.yaml", "b.yaml", "--fail-fast", "--jobs=1"]);
    assert_eq!((report.exit, differences(&report)), (1, vec![expected.into()]));
    assert_eq!(report.json["gate"]["leftOut"], 1);
    assert!(report.runs.iter().all(|run| run["seconds"].as_f64() < Some(100.0)), "it waited for the whole time limit");
}

#[rstest]
#[case::wording("Fetching manifests", "Grabbing manifests", &[])]
#[case::the_reason_of_a_condition("ProgressingWithRetry", "ProgressingWithAgain", &["changed-behaviour same-conditions"])]
fn what_no_check_looks_at_is_compared(#[case] old: &str, #[case] new: &str, #[case] expected: &[&str]) {
    let bench = Bench::new();
    let real = fs::read(bench.program("kustomize")).unwrap();
    let changed = regex::bytes::Regex::new(old).unwrap().replace_all(&real, new.as_bytes());
    assert!(*changed != real);
    bench.executable("manager", changed);
    let fails = format!("{SYNCED}\n  - commit: {{a.yaml: 'kind: ['}}\n  - reconcile: apps");
    bench.scenario("a", "", &fails).scenario("b", "", &fails);

    let report = gate(&bench, REAL, WRAPPED, &["a.yaml", "b.yaml"]);
    assert_eq!(
        (report.exit, differences(&report)),
        (i32::from(!expected.is_empty()), expected.iter().map(ToString::to_string).collect())
    );
    for difference in report.json["gate"]["differences"].as_array().unwrap() {
        assert_eq!(difference["alsoIn"], json!(["b"]));
    }
}

#[test]
fn one_more_victim_is_a_regression() {
    let steps = format!("{PINNED}\n  - inject: {{name: damage, partialArtifact: {{omit: [a.yaml]}}}}{FETCHED_AGAIN}");
    let report = gate(Bench::new().scenario("s", "", &steps), NEW, OLD, &["s.yaml"]);
    assert_eq!(report.exit, 1);
    assert_eq!(differences(&report), ["regression honest-status", "regression no-wrong-delete"]);
    assert!(report.runs.iter().all(|run| run["failed"] == report.runs[0]["failed"]), "both sides fail the same checks");
    assert_eq!(report.json["gate"]["differences"][1]["objects"], json!(["ConfigMap/app/linked"]));
}

#[test]
fn a_fix_passes_and_is_told_which_entry_to_end() {
    let steps = format!(
        "{PINNED}{FETCHED_AGAIN}
  - expect: {{id: dropped, describes: no-wrong-delete, kustomization: apps, inventory: {{is: [ConfigMap/app/a]}}}}
  - stopIf: {{survives: [ConfigMap/app/linked]}}
  - expect: {{id: aftermath, gone: [ConfigMap/app/linked]}}"
    );
    let bench = Bench::new();
    bench.scenario("s", "known: [{fails: [no-wrong-delete, honest-status]}]", &steps);
    let fixed = gate(&bench, OLD, NEW, &["s.yaml"]);
    assert_eq!(fixed.exit, 0);
    assert_eq!(differences(&fixed), ["fixed honest-status", "fixed no-wrong-delete"]);
    assert_eq!(fixed.json["gate"]["differences"][0]["knownAt"], json!({"file": "s.yaml", "line": 4}));
    assert_eq!(fixed.json["gate"]["differences"][0]["setting"], "kustomize v1.10.3, source v1.10.3");
    assert!(fixed.verdicts().contains(&"unexpected-pass".into()));
    assert_eq!(bench.json(&["report", "results"]).exit, 0);
}

#[test]
fn shards_reuse_the_baseline_and_merge_into_one_decision() {
    let bench = Bench::wrapping(r#"exec "$0" "$@""#);
    bench.scenario("a", "", SYNCED).scenario("b", "", SYNCED);
    let earlier = bench.json(&["run", "a.yaml", "b.yaml", "--results=baseline"]);
    let shard = |number: &str| -> Report {
        gate(&bench, REAL, WRAPPED, &["a.yaml", "b.yaml", "--baseline-results=baseline", "--shard", number])
    };
    let first = shard("1/2");
    assert_eq!((first.exit, first.events(0)), (0, earlier.events(0)), "the baseline ran again");
    assert!(first.printed.contains("Took 1 verdict of the baseline"));
    assert_eq!(bench.json(&["report", "results"]).exit, 2);
    assert_eq!(shard("2/2").exit, 0);
    let merged = bench.json(&["report", "results", "--html=html"]);
    assert_eq!((merged.exit, &merged.json["gate"]["compared"]), (0, &json!(2)));
}

#[test]
fn a_run_stops_at_its_first_failure() {
    let bench = Bench::new();
    bench.scenario("a", "", "\n  - run: {id: fails, command: ['false']}").scenario("b", "", SYNCED);
    let stopped = bench.run(&["a.yaml", "b.yaml", "--fail-fast"]);
    assert_eq!((stopped.exit, stopped.verdicts()), (1, vec!["fail: fails".into()]));
    assert_eq!(bench.json(&["report", "results"]).exit, 1);
}

#[test]
fn the_baseline_keeps_its_own_crds() {
    let bench = Bench::wrapping(r#"exec "$0" "$@""#);
    let stock = fs::read_to_string(bench.program("kustomize").with_file_name("config/crd/bases/crds.yaml")).unwrap();
    fs::write(bench.path().join("crds.yaml"), stock.replace(" inventory:", " inventories:")).unwrap();
    let blocked = gate(&bench, REAL, WRAPPED, &["prune/turned-on-later", "--crds=kustomize=crds.yaml"]);
    assert_eq!(blocked.exit, 1);
    for run in &blocked.runs {
        assert_eq!(run["again"].as_str().unwrap().contains("--crds"), run["comparison"]["side"] == "candidate");
    }
}
