//! A rehearsal leaves Kustomizations asleep only where that cannot hide a harm. `Fleet` compares each with `--full`.

use rstest::rstest;
use serde_json::json;

use crate::rehearse::fleet::*;

#[test]
fn a_new_image_wakes_only_its_kustomization_and_what_that_needs() {
    let fleet = Fleet::bootstrapped();
    let variables =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {AT: here}}";
    fleet.app("vars", "", &[variables]);
    let web = deployment("web", "web").replace("image: i", "image: '${AT}/web:1'");
    fleet.app("web", "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}", &[&web]);
    fleet.app("db", "dependsOn: [{name: web}]", &[&stateful_set("db", "")]);
    fleet.commit();
    fleet.edit("apps/web/all.yaml", "web:1", "web:2");

    let report = fleet.rehearse(&[]);
    assert_eq!((report.exit, &report.json["clusters"][0]["asleep"], report.changes().count()), (0, &json!(1), 1));
    let field =
        json!({"pointer": "/spec/template/spec/containers/0/image", "before": "here/web:1", "after": "here/web:2"});
    assert_eq!(report.change("Deployment/app/web")["fields"], json!([field]));
}

fn service(name: &str, port: u16) -> String {
    object("v1", "Service", name, &format!("spec: {{type: NodePort, ports: [{{port: 80, nodePort: {port}}}]}}"))
}

fn values(size: &str) -> String {
    object("v1", "ConfigMap", "settings", &format!("data: {{size: {size}}}"))
}

/// The change edits only the folder of `near`, and deletes nothing there.
#[rstest]
#[case::a_node_port([service("a", 30_001), service("a", 30_002)], object("v1", "Service", "b", "spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30002, ports: [{port: 80}]}"), 1)]
#[case::an_object_that_another_has([config_map("a"), config_map("a") + "\n---\n" + &deployment("b", "new")], deployment("b", "old"), 1)]
#[case::the_values_of_a_release([values("small"), values("large")], release("db", "valuesFrom: [{kind: ConfigMap, name: settings}]"), 2)]
fn what_a_sleeper_holds_still_counts(#[case] near: [String; 2], #[case] far: String, #[case] exit: i32) {
    let fleet = Fleet::bootstrapped();
    fleet.app("near", "", &[&near[0]]);
    fleet.app("far", "", &[&far]);
    fleet.commit();
    fleet.write("apps/near/all.yaml", &[&near[1]]);
    assert_eq!(fleet.rehearse(&[]).exit, exit);
}

#[test]
fn a_parents_patch_decides_which_child_reads_the_change() {
    let fleet = Fleet::bootstrapped();
    let patch = "- {op: replace, path: /spec/path, value: ./real}";
    let patches = format!("patches: [{{target: {{kind: Kustomization}}, patch: '{patch}'}}]");
    fleet.app("parent", &patches, &[&kustomization("child", "unset", "")]);
    fleet.write("real/all.yaml", &[&deployment("web", "old")]);
    fleet.commit();
    fleet.write("real/all.yaml", &[&deployment("web", "new")]);
    assert_eq!(fleet.rehearse(&[]).harms(), harms([("Kustomization/flux-system/child", "breaks")]));
}
