//! A Flux repository to change and rehearse.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::bench::{Bench, Report};

pub const OWN_SOURCE: &str = "sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}";

pub const AS_AUTHOR: &str = "-c user.name=test -c user.email=test@example.invalid";

pub struct Fleet {
    pub bench: Bench,
}

impl Fleet {
    pub fn empty() -> Self {
        let fleet = Self { bench: Bench::new() };
        fs::create_dir(fleet.root()).unwrap();
        fleet.git("init --quiet --initial-branch=main");
        fleet
    }

    /// As `flux bootstrap --path cluster` leaves it, with the namespace `app`.
    pub fn bootstrapped() -> Self {
        let fleet = Self::empty();
        let source =
            flux("GitRepository", "flux-system", "url: 'ssh://git@example.invalid/fleet', ref: {branch: main}");
        fleet.write("cluster/flux-system/gotk-sync.yaml", &[&source, &kustomization("flux-system", "cluster", "")]);
        fleet.write("cluster/flux-system/gotk-components.yaml", &["# Left for the bootstrap to write."]);
        fleet.write("cluster/flux-system/kustomization.yaml", &["resources: [gotk-components.yaml, gotk-sync.yaml]"]);
        fleet.write("cluster/namespace.yaml", &[&namespace("app")]);
        fleet
    }

    pub fn root(&self) -> PathBuf {
        self.bench.path().join("fleet")
    }

    pub fn write(&self, path: &str, documents: &[&str]) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, documents.join("\n---\n") + "\n").unwrap();
    }

    /// A Kustomization with these further fields, and the folder that it builds.
    pub fn app(&self, name: &str, fields: &str, manifests: &[&str]) {
        self.write(&format!("cluster/{name}.yaml"), &[&kustomization(name, &format!("apps/{name}"), fields)]);
        self.write(&format!("apps/{name}/all.yaml"), manifests);
    }

    /// Gives kustomize-controller an image with this tag.
    pub fn pin(&self, tag: &str) {
        let controller = deployment("kustomize-controller", "kustomize-controller");
        let controller = controller.replace("namespace: app", "namespace: flux-system");
        let image = format!("name: manager, image: 'example.invalid/kustomize-controller:{tag}'");
        self.write("cluster/flux-system/gotk-components.yaml", &[&controller.replace("name: c, image: i", &image)]);
    }

    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.root().join(path)).unwrap();
        assert!(text.contains(from), "{path} lacks {from}");
        fs::write(self.root().join(path), text.replace(from, to)).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.root().join(path)).unwrap();
    }

    pub fn commit(&self) {
        self.commit_saying("change");
    }

    pub fn commit_saying(&self, message: &str) {
        fs::write(self.bench.path().join("message"), message).unwrap();
        self.git("add --all");
        self.git(&format!("{AS_AUTHOR} commit --quiet --allow-empty --file=../message"));
    }

    pub fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(self.root()).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output = git.args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Where the rehearsal leaves anything out, `--full` has to give the same harms and the same exit code.
    pub fn rehearse(&self, arguments: &[&str]) -> Report {
        let report = self.rehearse_once(arguments);
        let is_narrow = |cluster: &Value| cluster["asleep"] != 0 || cluster["reached"] == false;
        if report.json["clusters"].as_array().into_iter().flatten().any(is_narrow) {
            let arguments = arguments.iter().copied().filter(|argument| !argument.starts_with("--results"));
            let full = self.rehearse_once(&Vec::from_iter(arguments.chain(["--full"])));
            assert_eq!((full.exit, full.harms()), (report.exit, report.harms()), "--full does not agree");
        }
        report
    }

    pub fn rehearse_once(&self, arguments: &[&str]) -> Report {
        let report = self.bench.json(&[&["rehearse", "fleet"], arguments].concat());
        println!("{:#}\n{:#}", report.json["objects"], report.json["unrehearsed"]);
        report
    }
}

impl Report {
    /// Each harmed object, with its harms.
    pub fn harms(&self) -> BTreeMap<&str, String> {
        let harms = self.changes().map(|it| (text(&it["object"]), texts(&it["harm"]).join(" ")));
        harms.filter(|(_, harm)| !harm.is_empty()).collect()
    }

    pub fn change(&self, object: &str) -> &Value {
        self.changes().find(|it| it["object"] == object).unwrap_or_else(|| panic!("{object} does not change"))
    }

    pub fn chain(&self, object: &str) -> String {
        texts(&self.change(object)["chain"]).join(" -> ")
    }

    /// The objects that were not rehearsed, each with whether the change reaches it.
    pub fn unrehearsed(&self) -> BTreeMap<&str, bool> {
        let all = self.json["unrehearsed"].as_array().unwrap().iter();
        all.map(|it| (text(&it["object"]), it["reached"] == true)).collect()
    }

    /// The objects that take the verdict away, each with the cause.
    pub fn doubts(&self) -> BTreeMap<&str, String> {
        let reached = self.json["unrehearsed"].as_array().unwrap().iter().filter(|entry| entry["reached"] == true);
        reached.map(|entry| (text(&entry["object"]), text(&entry["cause"]["doubt"]).into())).collect()
    }

    pub fn notes(&self) -> String {
        texts(&self.json["notes"]).join("\n")
    }

    pub fn changes(&self) -> impl Iterator<Item = &Value> {
        self.json["objects"].as_array().unwrap().iter()
    }
}

pub fn harms<const N: usize>(expected: [(&'static str, &str); N]) -> BTreeMap<&'static str, String> {
    expected.into_iter().map(|(object, harm)| (object, harm.into())).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn texts(value: &Value) -> Vec<&str> {
    value.as_array().unwrap().iter().map(text).collect()
}

pub fn kustomization(name: &str, path: &str, fields: &str) -> String {
    flux("Kustomization", name, &format!("path: ./{path}, prune: true, {OWN_SOURCE}, {fields}"))
}

/// One of Flux's own kinds, in its namespace.
pub fn flux(kind: &str, name: &str, spec: &str) -> String {
    let group = if kind == "Kustomization" { "kustomize" } else { "source" };
    let metadata = format!("{{name: {name}, namespace: flux-system}}");
    format!(
        "{{apiVersion: {group}.toolkit.fluxcd.io/v1, kind: {kind}, metadata: {metadata}, spec: {{interval: 1h, {spec}}}}}"
    )
}

/// In the namespace `app`.
pub fn object(api_version: &str, kind: &str, name: &str, fields: &str) -> String {
    format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}, namespace: app}}, {fields}}}")
}

pub fn namespace(name: &str) -> String {
    format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}")
}

pub fn config_map(name: &str) -> String {
    object("v1", "ConfigMap", name, "")
}

pub const CLAIM_SPEC: &str = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}";

pub fn claim(name: &str, class: &str) -> String {
    object("v1", "PersistentVolumeClaim", name, &format!("spec: {{{CLAIM_SPEC}, storageClassName: {class}}}"))
}

pub fn release(name: &str, fields: &str) -> String {
    let chart = "chart: {spec: {chart: redis, sourceRef: {kind: HelmRepository, name: charts}}}";
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, &format!("spec: {{interval: 1h, {chart}, {fields}}}"))
}

pub fn protected(manifest: &str) -> String {
    manifest.replacen("metadata: {", "metadata: {annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}, ", 1)
}

pub fn stateful_set(name: &str, fields: &str) -> String {
    let pod = "{metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}";
    let claims = format!("[{{metadata: {{name: data}}, spec: {{{CLAIM_SPEC}}}}}]");
    let spec =
        format!("selector: {{matchLabels: {{a: b}}}}, template: {pod}, volumeClaimTemplates: {claims}, {fields}");
    object("apps/v1", "StatefulSet", name, &format!("spec: {{{spec}}}"))
}

pub fn deployment(name: &str, label: &str) -> String {
    let pod = format!("{{metadata: {{labels: {{app: {label}}}}}, spec: {{containers: [{{name: c, image: i}}]}}}}");
    object(
        "apps/v1",
        "Deployment",
        name,
        &format!("spec: {{selector: {{matchLabels: {{app: {label}}}}}, template: {pod}}}"),
    )
}

pub fn storage_class(name: &str, policy: &str, annotations: &str) -> String {
    let metadata = format!("{{name: {name}, annotations: {{{annotations}}}}}");
    format!(
        "{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {metadata}, provisioner: a.b/c, reclaimPolicy: {policy}}}"
    )
}

/// As SOPS writes it. `data` tells one ciphertext from another.
pub fn ciphertext(data: &str) -> String {
    format!("'ENC[AES256_GCM,data:{data},iv:aXY=,tag:dGFn,type:str]'")
}
