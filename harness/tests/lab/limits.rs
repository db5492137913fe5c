//! What the judge cannot see is an `error`, and what only limits a verdict is a note.

use std::fs;

use rstest::rstest;

use crate::bench::{Bench, SYNCED};

#[rstest]
#[case::no_log_level("\"$0\" \"$@\" 2>&1 | sed -u 's/\"level\"/\"severity\"/'", "logs in an unknown format")]
#[case::text_log("exec \"$0\" \"$@\" --log-encoding=console", "logs in an unknown format")]
fn an_unknown_log_is_an_error(#[case] script: &str, #[case] cause: &str) {
    let bench = Bench::wrapping(script);
    let report = bench.scenario("s", "", SYNCED).run(&["s.yaml", "--kustomize=./manager@v1.10.3"]);
    assert_eq!(report.verdicts(), ["error"]);
    assert!(report.printed.contains(cause));
}

#[test]
fn metrics_that_lack_a_series_are_an_error() {
    let bench = Bench::new();
    let mut program = fs::read(bench.program("kustomize")).unwrap();
    let name = b"controller_runtime_active_workers";
    let at = regex::bytes::Regex::new(str::from_utf8(name).unwrap()).unwrap().find(&program).unwrap().start();
    program[at + name.len() - 1] = b'z';
    bench.executable("manager", program);
    let report = bench.scenario("s", "", SYNCED).run(&["s.yaml", "--kustomize=./manager@v1.10.3"]);
    assert_eq!(report.verdicts(), ["error"]);
    assert!(report.printed.contains("lack controller_runtime_active_workers"));
}

#[test]
fn a_build_that_cannot_be_followed_is_an_error() {
    let steps = "
  - commit:
      .gitmodules: '# None yet.'
      a.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}'
  - source: {name: apps, spec: {recurseSubmodules: true}}
  - kustomization: {name: apps}";
    let report = Bench::new().scenario("s", "", steps).run(&["s.yaml"]);
    assert_eq!((report.verdicts(), report.exit), (vec!["error".into()], 2));
    assert!(report.printed.contains("cannot work out what it declares") && report.printed.contains("submodules"));
}

#[test]
fn every_report_notes_a_kustomization_that_never_became_ready() {
    let steps = "
  - commit: {r.yaml: '{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r, namespace: app}}'}
  - kustomization: {name: apps}";
    let bench = Bench::new();
    let report = bench.scenario("s", "", steps).run(&["s.yaml"]);
    let note = report.runs[0]["notes"][0].as_str().unwrap();
    assert_eq!(report.verdicts(), ["pass"]);
    assert!(note.starts_with("Kustomization/flux-system/apps never became Ready") && note.contains("HelmRelease"));

    bench.json(&["report", "results", "--html=html", "--markdown=markdown", "--junit=junit"]);
    let files = ["html", "markdown", "junit"].map(|name| fs::read_to_string(bench.path().join(name)).unwrap());
    assert!(files.iter().chain([&report.printed]).all(|text| text.contains("never became Ready")));
}

#[test]
fn a_timeout_names_what_is_awaited_and_what_to_do() {
    let steps = "
  - commit:
      web.yaml: |
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: app}
        spec:
          selector: {matchLabels: {app: web}}
          template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web.invalid/web}]}}
  - kustomization: {name: apps, spec: {wait: true}}";
    let report = Bench::new().scenario("s", "", steps).run(&["s.yaml", "--timeout=20s"]);
    assert_eq!(report.verdicts(), ["error"]);
    for words in ["Deployment/app/web to become healthy", "No pods run", "--backend kind"] {
        assert!(report.printed.contains(words), "{words}");
    }
}
