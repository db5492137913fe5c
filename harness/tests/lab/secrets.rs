//! What must never be saved or printed.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use crate::bench::{Bench, Report, SYNCED};

const VALUES: [&str; 3] = ["committed!value", "applied!value", "typed!value"];

#[test]
fn no_token_and_no_secret_value_leaves_the_lab() {
    // Flux masks only the variables that it took from a Secret, so this one reaches its status and its log.
    let steps = r#"
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: vars, namespace: flux-system}, stringData: {V: applied!value}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {V: applied!value}}
  - commit:
      s.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: app}, stringData: {k: committed!value}}
      m.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: app, labels: {l: "${V}"}}}
  - kustomization: {name: apps, spec: {postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}}}
  - expect: {id: shows-status, kustomization: apps, reason: ReconciliationSucceeded}
  - run: {command: [kubectl, create, secret, generic, t, --from-literal, k=typed!value]}
  - run: {id: shows-all, command: [sh, -c, 'cat s.yaml $KUBECONFIG; kubectl get secrets -A -o yaml'], exit: 1}
  - run: {id: shows-token, command: [sh, -c, 'cat $KUBECONFIG'], as: ServiceAccount/flux-system/source-controller, exit: 1}"#;
    let bench = Bench::new();
    let report = bench.scenario("s", "", steps).run(&["s.yaml"]);
    assert_eq!(report.verdicts(), ["fail: shows-status shows-all shows-token"]);

    let log = fs::read_to_string(report.saved(0).join("kustomize-controller.log")).unwrap();
    assert!(log.contains(r#"Invalid value: \"sha256:"#));
    let (saved, token) = (everything_saved(&bench, &report), r#"token\\?":\\?"([^s]|s[^h])|eyJhbGci"#);
    assert_eq!(regex::Regex::new(token).unwrap().find(&saved).map(|found| found.as_str()), None);
    for value in VALUES {
        assert!(!saved.contains(value) && !saved.contains(&BASE64.encode(value)), "{value}");
    }
}

fn everything_saved(bench: &Bench, report: &Report) -> String {
    let files = fs::read_dir(report.saved(0)).unwrap().map(|entry| entry.unwrap().path());
    let texts = files.chain([bench.path().join("results/results.json")]).map(|path| fs::read_to_string(path).unwrap());
    texts.chain([report.printed.clone()]).collect()
}

#[test]
fn no_escaped_folded_or_numeric_form_is_saved_and_names_stay() {
    let folded = "Xk7 goes on ".repeat(12);
    let steps = format!(
        r#"
  - apply: |
      apiVersion: v1
      kind: Secret
      metadata: {{name: vars, namespace: flux-system}}
      stringData: {{HTML: Xk5<b>&bold, QUOTED: Xk6"quoted\too, LONG: {folded}, USER: app}}
  - commit:
      m.yaml: |
        apiVersion: v1
        kind: ConfigMap
        metadata: {{name: m, namespace: app}}
        data:
          html: ${{HTML}}
          quoted: ${{QUOTED}}
          long: ${{LONG}}
  - kustomization: {{name: apps, spec: {{postBuild: {{substituteFrom: [{{kind: Secret, name: vars}}]}}}}}}
  - run: {{command: [sh, -c, 'for form in json yaml; do kubectl get cm m -n app -o $form; done']}}
  - run: {{command: [kubectl, create, token, source-controller, -n, flux-system]}}
  - commit: {{n.yaml: '{{apiVersion: v1, kind: Secret, metadata: {{name: pin, namespace: app}}, stringData: {{k: 90817263544}}}}'}}
  - reconcile: apps
  - expect: {{id: compares, cel: {{object: ConfigMap/app/m, rule: "self.data.quoted == ''"}}}}"#
    );
    let bench = Bench::new();
    let report = bench.scenario("s", "", &steps).run(&["s.yaml"]);
    assert_eq!(report.verdicts(), ["fail: compares"]);
    assert_eq!(report.runs[0]["findings"][0]["objects"][0]["object"], "ConfigMap/app/m");
    assert!(report.printed.contains("self.data.quoted is \"sha256:"));
    let saved = everything_saved(&bench, &report);
    let leak = regex::Regex::new(".{0,40}(Xk[567][<\\\\\" ]|0817263544|eyJhbGci).{0,40}").unwrap();
    assert_eq!(leak.find(&saved).map(|found| found.as_str()), None);
}

#[test]
fn a_large_secret_costs_a_few_times_its_size() {
    let peak_kibibytes = |bytes: usize| {
        let value: String = std::iter::repeat_with(fastrand::alphanumeric).take(bytes).collect();
        let secret = format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: s, namespace: app}}, stringData: {{k: x{value}}}}}"
        );
        // The second scenario reads the peak of the harness, which is its parent's, after the first has been saved.
        let bench = Bench::new();
        bench.scenario("a", "", &format!("\n  - commit: {{s.yaml: '{secret}'}}{SYNCED}"));
        bench.scenario("b", "", "\n  - run: {command: [sh, -c, 'grep VmHWM /proc/$PPID/status']}");
        let events = bench.run(&["a.yaml", "b.yaml"]).events(1);
        let line = events.iter().find_map(|event| event["command"]["output"].as_str()).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap()
    };
    let (without, with) = (peak_kibibytes(10), peak_kibibytes(700_000));
    println!("{without} KiB without it, {with} KiB with it");
    assert!(with < without + 40 * 700);
}
