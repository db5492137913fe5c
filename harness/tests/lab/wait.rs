//! Waiting for objects.

use serde_json::Value;

use crate::bench::Bench;

/// The Service is stalled, and `reader` may read ConfigMaps but not watch them.
const OBJECTS: &str = "
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: fine, namespace: app}}
      ---
      {apiVersion: v1, kind: Service, metadata: {name: a, namespace: app}, spec: {ports: [{port: 1}]}}
      ---
      {apiVersion: v1, kind: ServiceAccount, metadata: {name: reader, namespace: app}}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: reader, namespace: app}
      rules: [{apiGroups: [''], resources: [configmaps], verbs: [get]}]
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: reader, namespace: app}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
      subjects: [{kind: ServiceAccount, name: reader, namespace: app}]
  - status: {object: Service/app/a, merge: {conditions: [{type: Stalled, status: 'True', reason: Stuck, message: m, lastTransitionTime: '2026-01-01T00:00:00Z'}]}}";

#[test]
fn a_wait_that_ends_badly_names_every_object_and_why() {
    let steps = format!(
        "{OBJECTS}
  - wait: {{id: slow, objects: &all [ConfigMap/app/fine, ConfigMap/app/absent, Service/app/a], timeout: 300ms}}
  - wait: {{id: fast, objects: *all, failFast: true}}
  - wait: {{id: stays, for: gone, objects: [ConfigMap/app/fine, ConfigMap/app/absent], timeout: 100ms}}
  - expect: {{id: status, status: {{Service/app/a: Current}}}}
  - wait: {{objects: [ConfigMap/app/absent], timeout: 100ms}}"
    );
    let report = Bench::new().scenario("s", "", &steps).run(&["s.yaml"]);
    assert_eq!(report.verdicts(), ["error: slow fast stays status"]);
    let findings = &report.runs[0]["findings"];
    let short =
        ["ConfigMap/app/absent   NotFound: it does not exist", "Service/app/a   Failed: Stalled=True: Stuck: m"];
    assert_eq!(
        (&findings[0]["details"], &findings[1]["details"]),
        (&Value::from(&short[..]), &Value::from(&short[..]))
    );
    assert_eq!(findings[1]["summary"], "an object failed while waiting for 2 objects");
    assert_eq!(findings[2]["details"][0], "ConfigMap/app/fine   Current: it has nothing to wait for");
    assert!(report.runs[0]["message"].as_str().unwrap().contains(short[0]));
}

#[test]
fn a_wait_watches_and_polls_only_where_it_may_not() {
    // Flux's own interval brings each object, a second or two into its wait.
    let arrival = |name: &str, account: &str| {
        format!(
            "
  - commit: {{{name}.yaml: '{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: app}}}}'}}
  - wait: {{id: {name}, objects: [ConfigMap/app/{name}], timeout: 1m, {account}}}"
        )
    };
    let steps = format!(
        "{OBJECTS}
  - commit: {{README.md: Empty.}}
  - kustomization: {{name: apps}}
  - source: {{name: apps, spec: {{interval: 2s}}}}{}{}",
        arrival("watched", ""),
        arrival("polled", "as: ServiceAccount/app/reader")
    );
    let bench = Bench::new();
    let report = bench.scenario("s", "", &steps).run(&["s.yaml"]);
    assert_eq!(report.verdicts(), ["pass"]);
    let events = report.events(0);
    let requests = || events.iter().map(|event| &event["request"]).filter(|request| request["actor"] == "cli");
    let reads = |name: &str| requests().filter(|request| request["object"]["name"] == name).count();
    let watches: Vec<_> = requests().filter(|request| request["verb"] == "watch").map(|watch| &watch["code"]).collect();
    assert_eq!(watches, [200, 403]);
    assert!(reads("watched") == 2 && reads("polled") > 2, "{} and {}", reads("watched"), reads("polled"));
}

#[test]
fn the_runs_own_timeout_cancels_a_wait_and_says_what_it_lacked() {
    let bench = Bench::new();
    let report = bench
        .scenario("s", "", "\n  - wait: {objects: [ConfigMap/app/a, Secret/app/b]}")
        .run(&["s.yaml", "--timeout=15s"]);
    assert_eq!(report.verdicts(), ["error"]);
    assert!(report.printed.contains("ConfigMap/app/a (NotFound: it does not exist), Secret/app/b (NotFound"));
}
