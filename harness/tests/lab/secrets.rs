//! What must never be saved or printed.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use crate::bench::Bench;

const VALUES: [&str; 3] = ["committed!value", "applied!value", "typed!value"];

#[test]
fn no_token_and_no_secret_value_leaves_the_lab() {
    // The old release writes a substituted value into its status and its log.
    let steps = r#"
  - apply: |
      {apiVersion: v1, kind: Secret, metadata: {name: vars, namespace: flux-system}, stringData: {V: applied!value}}
  - commit:
      s.yaml: |
        {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: app}, stringData: {k: committed!value}}
      m.yaml: |
        {apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: app, labels: {l: "${V}"}}}
  - kustomization: {name: apps, spec: {postBuild: {substituteFrom: [{kind: Secret, name: vars}]}}}
  - expect: {id: shows-status, kustomization: apps, reason: ReconciliationSucceeded}
  - run: {command: [kubectl, create, secret, generic, t, --from-literal, k=typed!value]}
  - run: {id: shows-all, command: [sh, -c, 'cat s.yaml $KUBECONFIG; kubectl get secrets -A -o yaml'], exit: 1}
  - run: {id: shows-token, command: [sh, -c, 'cat $KUBECONFIG'], as: ServiceAccount/flux-system/source-controller, exit: 1}"#;
    let bench = Bench::new();
    let report = bench.scenario("s", "", steps).run(&["s.yaml", "--kustomize", "v1.7.3"]);
    assert_eq!(report.verdicts(), ["fail: shows-status shows-all shows-token"]);

    let read = |path| fs::read_to_string(path).unwrap();
    assert!(read(report.saved(0).join("kustomize-controller.log")).contains(r#"Invalid value: \"sha256:"#));
    let files = fs::read_dir(report.saved(0)).unwrap().map(|entry| entry.unwrap().path());
    let texts = files.chain([bench.path().join("results/results.json")]).map(read).chain([report.printed.clone()]);
    let token = regex::Regex::new(r#"token\\?":\\?"([^s]|s[^h])|eyJhbGci"#).unwrap();
    for text in texts {
        assert_eq!(token.find(&text).map(|found| found.as_str()), None);
        for value in VALUES {
            assert!(!text.contains(value) && !text.contains(&BASE64.encode(value)), "{value}");
        }
    }
}
