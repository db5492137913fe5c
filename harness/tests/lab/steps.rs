//! What the steps promise.

use crate::bench::{Bench, SYNCED};

#[test]
fn each_step_causes_exactly_one_reconcile() {
    let steps = format!(
        "{SYNCED}
  - reconcile: apps
  - commit: {{README.md: one}}
  - reconcile: apps
  - commit: {{README.md: two}}
  - kustomization: {{name: apps, spec: {{force: true}}}}
  - kustomization: {{name: apps, spec: {{force: true}}}}"
    );
    let bench = Bench::new();
    let report = bench.scenario("s", "", &steps).run(&["s.yaml", "--kustomize", "v1.10.1,v1.10.3"]);
    assert_eq!(report.verdicts(), ["pass", "pass"]);
    for run in 0..2 {
        let events = report.events(run);
        let is_dry_run = |event: &&serde_json::Value| event["request"]["verb"] == "dry-run";
        let per_step =
            events.split(|event| event["step"].is_object()).map(|step| step.iter().filter(is_dry_run).count());
        // Before the set-up, the set-up, the eight steps, the lifting, and the last reconcile.
        assert_eq!(per_step.collect::<Vec<_>>(), [0, 0, 0, 1, 1, 0, 1, 0, 1, 1, 0, 1]);
    }
}

#[test]
fn every_expectation_can_hold_and_can_fail() {
    let steps = format!(
        "{SYNCED}
  - patch: {{object: ConfigMap/app/a, merge: {{data: {{k: v}}}}}}
  - expect:
      id: holds
      kustomization: apps
      reason: ReconciliationSucceeded
      inventory: {{has: [ConfigMap/app/a], lacks: [ConfigMap/app/b], is: [ConfigMap/app/a]}}
      exists: [Namespace/app, ClusterRole/cluster-admin]
      gone: [ConfigMap/app/b]
      survives: [ConfigMap/app/a]
      cel: {{object: ConfigMap/app/a, rule: self.data.k == 'v'}}
  - expect: {{id: reason, kustomization: apps, reason: PruneFailed}}
  - expect: {{id: has, kustomization: apps, inventory: {{has: [ConfigMap/app/b]}}}}
  - expect: {{id: lacks, kustomization: apps, inventory: {{lacks: [ConfigMap/app/a]}}}}
  - expect: {{id: is, kustomization: apps, inventory: {{is: []}}}}
  - expect: {{id: gone, gone: [ClusterRole/cluster-admin]}}
  - expect: {{id: cel, cel: {{object: ConfigMap/app/a, rule: self.data.k == 'w'}}}}
  - delete: ConfigMap/app/a
  - expect: {{id: exists, exists: [ConfigMap/app/a]}}
  - reconcile: apps
  - expect: {{id: recreated, exists: [ConfigMap/app/a]}}
  - expect: {{id: survives, survives: [ConfigMap/app/a]}}
  - run: {{id: exit, command: [sh, -c, exit 3]}}
  - run: {{id: output, command: [sh, -c, echo oops >&2], output: {{lacks: [oops]}}}}"
    );
    let report = Bench::new().scenario("s", "", &steps).run(&["s.yaml"]);
    assert_eq!(report.verdicts(), ["fail: reason has lacks is gone cel exists survives exit output"]);
}

#[test]
fn deletes_cascade() {
    let steps = "
  - apply: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}}
  - delete: Namespace/app
  - expect: {id: cascaded, gone: [Namespace/app, ConfigMap/app/a]}";
    assert_eq!(Bench::new().scenario("s", "", steps).run(&["s.yaml"]).verdicts(), ["pass"]);
}

#[test]
fn the_controller_has_only_the_rights_that_flux_gives_it() {
    let steps = "
  - delete: ClusterRoleBinding/cluster-reconciler-flux-system
  - commit: {a.yaml: '{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: app}}'}
  - kustomization: {name: apps}
  - expect:
      id: forbidden
      cel:
        object: Kustomization/flux-system/apps
        rule: self.status.conditions.exists(c, c.message.contains('system:serviceaccount:flux-system:kustomize-controller'))";
    assert_eq!(Bench::new().scenario("s", "", steps).run(&["s.yaml"]).verdicts(), ["pass"]);
}

#[test]
fn a_command_gets_none_of_the_users_environment() {
    let bench = Bench::new();
    bench.scenario("s", "", "\n  - run: {id: env, command: [env], output: {has: [KUBECONFIG=], lacks: [private]}}");
    let mut command = bench.command();
    command.env("AWS_SECRET_ACCESS_KEY", "private").env("KUBECONFIG", "/private");
    assert!(command.args(["run", "s.yaml", "--results=results"]).status().unwrap().success());
}
