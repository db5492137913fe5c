//! What `fluxquake snapshot` asks a cluster for, and what it leaves on the disk.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::fleet::*;
use super::lived::*;
use crate::bench::{Bench, send};

const TOKEN: &str = "t0ken-that-must-not-be-saved";

#[test]
fn it_only_reads_needs_only_the_printed_role_and_saves_no_token() {
    let plant = format!(
        r#"own orders-1 retain warehouse/orders
         k create secret generic login --from-literal password={TOKEN}
         k create configmap unread --from-literal password={TOKEN}
         k annotate warehouse/orders pvc/orders-1 note={TOKEN}
         k annotate pv --all note={TOKEN}
         in=flux-system; k create configmap variables --from-literal DATABASE=postgres://me:{TOKEN}@db/shop"#
    );
    let holders = "postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}, {kind: Secret, name: login}]}";
    let source = flux("GitRepository", "other", &format!("suspend: true, url: 'https://me:{TOKEN}@example.invalid/x'"));
    let lived = Lived::new(&[("db", &[warehouse("orders")])]).by_hand(&plant).then(json!({"apply": source}));
    let reader = kustomization("reader", "apps/db", &format!("suspend: true, {holders}"));
    let (fleet, report) = lived.then(json!({"apply": reader})).snapshot().run(&[]);

    let text = fleet.saved_snapshot();
    let snapshot: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((&snapshot["unknown"], &snapshot["volumes"][0]["reclaimPolicy"]), (&json!([]), &json!("Retain")));
    assert_eq!(snapshot["configMaps"][0]["data"], json!({"DATABASE": "postgres://db/shop"}));
    assert!(text.contains("orders-1") && !text.contains(TOKEN));

    // A command is recorded when it ends, so its requests lie between it and the command before.
    let events = report.events(0);
    let mut spans = events.split(|event| event["command"].is_object()).rev();
    let requests = spans.nth(2).unwrap().iter().map(|event| &event["request"]).filter(|sent| sent["actor"] == "cli");
    let asked: Vec<_> = requests.map(|sent| (sent["verb"].as_str().unwrap(), sent["object"].to_string())).collect();
    assert!(asked.iter().any(|(verb, object)| *verb == "get" && object.contains("variables")), "{asked:?}");
    assert!(asked.iter().all(|(verb, object)| ["get", "list"].contains(verb) && !object.contains("Secret")));
}

#[test]
fn a_broken_connection_leaves_the_earlier_file() {
    let cut = json!({"from": "cli", "verb": "list", "object": "StorageClass/*", "action": "lose-reply"});
    let fleet = Lived::new(&[])
        .then(json!({"inject": {"name": "cut", "api": cut}}))
        .by_hand(&format!(
            "mkdir $BENCH/out; echo earlier >$BENCH/out/file
             if {PROGRAM} snapshot --out $BENCH/out/file 2>$BENCH/said; then exit 1; fi"
        ))
        .fleet();
    let read = |path| fs::read_to_string(fleet.bench.path().join(path)).unwrap();
    assert_eq!((&*read("out/file"), fs::read_dir(fleet.bench.path().join("out")).unwrap().count()), ("earlier\n", 1));
    assert!(read("said").contains("cannot read /apis/storage.k8s.io/v1/storageclasses"), "{}", read("said"));
}

#[test]
fn it_logs_in_by_the_plugin_of_the_chosen_context_and_an_interrupt_leaves_no_file() {
    let (bench, server) = (Bench::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let api_version = "client.authentication.k8s.io/v1";
    let credential = json!({"apiVersion": api_version, "kind": "ExecCredential", "status": {"token": TOKEN}});
    let plugin = json!({"apiVersion": api_version, "command": "echo", "args": [credential.to_string()]});
    let kubeconfig = json!({
        "current-context": "other",
        "contexts": [{"name": "chosen", "context": {"cluster": "it", "user": "me"}}],
        "clusters": [{"name": "it", "cluster": {"server": format!("http://{}", server.local_addr().unwrap())}}],
        "users": [{"name": "me", "user": {"exec": plugin}}],
    });
    fs::write(bench.path().join("kubeconfig"), kubeconfig.to_string()).unwrap();
    let arguments = ["snapshot", "--kubeconfig=kubeconfig", "--context=chosen", "--out=labs/file"];
    let mut program = bench.command().args(arguments).spawn().unwrap();

    let (connection, _) = server.accept().unwrap();
    let mut head = BufReader::new(&connection).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    assert!(head.any(|line| line.ends_with(&format!("Bearer {TOKEN}"))));
    send(&program, Signal::INT);
    assert!(!program.wait().unwrap().success());
    assert_eq!(fs::read_dir(bench.labs()).unwrap().count(), 0);
}
