//! A cluster that Flux has built from a repository, and that operators and people have then changed.

use std::fs;
use std::io::Read;

use serde_json::{Value, json};

use super::fleet::*;
use crate::bench::Report;

/// `own PVC CLASS KIND/NAME...` does what an operator does, and `volume PVC POLICY` what an admin does.
const FUNCTIONS: &str = r#"k() { kubectl --namespace "${in:-app}" "$@"; }
own() {
  name=$1 class=$2; shift 2
  owners=$(for owner; do k get "$owner" --output json; done |
    jq --slurp --compact-output 'map({apiVersion, kind} + (.metadata | {name, uid}))')
  printf -- '---\n%s\n' "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: $name, ownerReferences: $owners},
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: $class}}" |
    k create --filename -
  k wait "pvc/$name" '--for=jsonpath={.status.phase}=Bound'
}
volume() {
  k wait "pvc/$1" '--for=jsonpath={.status.phase}=Bound'
  k patch pv "$(k get "pvc/$1" --output 'jsonpath={.spec.volumeName}')" --patch "{\"spec\":{\"persistentVolumeReclaimPolicy\":\"$2\"}}"
}"#;
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_fluxquake");

pub struct Lived {
    pub fleet: Fleet,
    pub steps: Vec<Value>,
}

impl Lived {
    /// Flux has applied each app through a Kustomization of its name. The CRD of warehouses is not in git.
    pub fn new(apps: &[(&str, &[String])]) -> Self {
        let fleet = Fleet::empty();
        fs::remove_dir_all(fleet.root()).unwrap();
        let source = flux("GitRepository", "flux-system", "url: 'https://example.invalid/fleet', ref: {branch: main}");
        let root = [source, kustomization("flux-system", "cluster", "")].join("\n---\n");
        let mut files = json!({"root.yaml": root, "cluster/namespace.yaml": namespace("app")});
        for (name, manifests) in apps {
            files[format!("cluster/{name}.yaml")] = kustomization(name, &format!("apps/{name}"), "").into();
            files[format!("apps/{name}/all.yaml")] = manifests.join("\n---\n").into();
        }
        let steps = vec![
            json!({"apply": crd("Warehouse")}),
            // The lab starts its provisioner for the first PVC that a step applies.
            json!({"apply": claim("first", "retain").replace("namespace: app", "namespace: flux-system")}),
            json!({"commit": files}),
            json!({"kustomization": {"name": "flux-system", "spec": {"path": "./cluster"}}}),
        ];
        Self { fleet, steps }
    }

    pub fn then(mut self, step: Value) -> Self {
        self.steps.push(step);
        self
    }

    pub fn merged(self, files: Value) -> Self {
        self.then(json!({"commit": files})).then(json!({"reconcile": "flux-system"}))
    }

    /// The script runs as admin. `$BENCH` is the test's folder.
    pub fn by_hand(self, script: &str) -> Self {
        let step = self.script(script);
        self.then(json!({"run": step}))
    }

    /// Takes `real.json.gz` with no rights but those of the printed role, less these resources.
    pub fn snapshot_without(self, resources: &[&str]) -> Self {
        let grant = format!(
            "{PROGRAM} snapshot --print-role --kubeconfig $KUBECONFIG | kubectl create --dry-run=client --output json --filename - |
               jq '.rules |= map(.resources -= {} | select(.resources != []))' | kubectl create --filename -
             kubectl create serviceaccount --namespace flux-system reader
             kubectl create clusterrolebinding reader --clusterrole fluxquake-snapshot --serviceaccount flux-system:reader",
            json!(resources)
        );
        let mut take = self.script(&format!("{PROGRAM} snapshot --out $BENCH/real.json.gz"));
        take["as"] = "ServiceAccount/flux-system/reader".into();
        self.by_hand(&grant).then(json!({"run": take}))
    }

    pub fn snapshot(self) -> Self {
        self.snapshot_without(&[])
    }

    /// Makes all the steps. The fleet is then a clone of the lab's repository.
    pub fn run(self, flags: &[&str]) -> (Fleet, Report) {
        let Self { fleet, steps } = self.by_hand("git clone --quiet . $BENCH/fleet");
        let scenario = json!({"format": 2, "title": "Lived in", "steps": steps});
        fs::write(fleet.bench.path().join("lived.yaml"), scenario.to_string()).unwrap();
        let report = fleet.bench.run(&[&["lived.yaml"], flags].concat());
        assert!(fleet.root().exists(), "{}", report.runs[0]["message"]);
        (fleet, report)
    }

    pub fn fleet(self) -> Fleet {
        self.run(&[]).0
    }

    fn script(&self, script: &str) -> Value {
        json!({"command": ["sh", "-ec", format!("{FUNCTIONS}\n{script}")], "env": {"BENCH": self.fleet.bench.path()}})
    }
}

impl Fleet {
    /// The lab's Deployments of Flux name other images than it runs, so the versions are given.
    pub fn rehearse_with(&self, snapshot: &str, arguments: &[&str]) -> Report {
        let flags = ["--root=root.yaml", "--snapshot", snapshot, "--kustomize=v1.10.3", "--source=v1.10.3"];
        self.rehearse(&[&flags, arguments].concat())
    }

    pub fn saved_snapshot(&self) -> String {
        let (packed, mut text) = (fs::read(self.bench.path().join("real.json.gz")).unwrap(), String::new());
        flate2::read::GzDecoder::new(&*packed).read_to_string(&mut text).unwrap();
        text
    }
}

pub fn warehouse(name: &str) -> String {
    object("example.com/v1", "Warehouse", name, "spec: {size: 1}")
}

pub fn crd(kind: &str) -> String {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = "{type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}";
    format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {plural}.example.com}}, \
         spec: {{group: example.com, scope: Namespaced, names: {{kind: {kind}, plural: {plural}}}, \
         versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {schema}}}}}]}}}}"
    )
}
