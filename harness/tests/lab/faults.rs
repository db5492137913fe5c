//! The vocabulary that no scenario of the catalogue needs.

use std::path::Path;

use crate::bench::{Bench, SYNCED};

#[test]
fn api_faults_reach_the_source_controller_and_commands() {
    let steps = format!(
        "{SYNCED}
  - inject: {{name: second, api: {{from: cli, verb: get, object: ConfigMap/app/a, nth: 2, times: 1, respond: 403}}}}
  - run: {{id: before, command: &get [kubectl, get, configmap, a, --namespace, app]}}
  - run: {{id: refused, command: *get, exit: 1, output: {{has: [Forbidden]}}}}
  - run: {{id: after, command: *get}}
  - inject: {{name: crash, api: {{from: source, verb: status, containing: artifact, action: kill-before}}}}
  - commit: {{a.yaml: null}}
  - reconcile: apps
  - expect: {{id: pruned, gone: [ConfigMap/app/a]}}"
    );
    let bench = Bench::new();
    let report = bench.scenario("s", "", &steps).run(&["s.yaml"]);
    assert_eq!(report.verdicts(), ["pass"]);
    let killed = |event: &serde_json::Value| {
        event["controller"]["controller"] == "source" && event["controller"]["change"]["stopped"]["why"] == "killed"
    };
    assert!(report.events(0).iter().any(killed));
}

#[test]
fn a_command_downloads_what_is_served() {
    let steps = r#"
  - serve:
      tool.tar.gz: {archive: {./bin/tool: "echo it runs"}}
      tool.sha256: "((served.sha256.tool.tar.gz))  tool.tar.gz"
  - run:
      id: verified
      command: [sh, -ec, 'curl -fsO $URL/tool.tar.gz; curl -fs $URL/tool.sha256 | sha256sum -c; tar xvf tool.tar.gz; bin/tool']
      env: {URL: ((served.url))}
      output: {has: [./bin/tool, it runs]}
  - run: {id: missing, command: [curl, -fs, ((served.url))/other], exit: 22}"#;
    assert_eq!(Bench::new().scenario("s", "", steps).run(&["s.yaml"]).verdicts(), ["pass"]);
}

#[test]
fn a_canary_is_a_real_file_that_goes_with_the_lab() {
    let steps = r#"
  - apply: |
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data, namespace: app}
      spec: {storageClassName: retain, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
  - plant: PersistentVolumeClaim/app/data
  - expect: {id: planted, intact: [PersistentVolumeClaim/app/data]}
  - run: {command: [sh, -ec, 'cd "$(kubectl get pv -o jsonpath={..hostPath.path})"; echo more >> fluxquake-canary']}
  - expect: {id: changed, intact: [PersistentVolumeClaim/app/data]}"#;
    let bench = Bench::new();
    let report = bench.scenario("s", "", steps).run(&["s.yaml"]);
    assert_eq!(report.verdicts(), ["fail: changed no-data-loss"]);
    let events = report.events(0);
    let folder = events.iter().find_map(|event| event["object"]["object"]["spec"]["hostPath"]["path"].as_str());
    assert!(!Path::new(folder.unwrap()).exists());
}
