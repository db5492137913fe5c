//! A repository with a root and many apps, and the changes to it that are measured.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use xshell::{Shell, TempDir, cmd};

pub type Files = BTreeMap<String, String>;

pub struct Fleet {
    folder: TempDir,
}

impl Fleet {
    /// `main` has the base, and the branch that is checked out has the change.
    pub fn new(shell: &Shell, base: &Files, change: &Files) -> Result<Self> {
        let fleet = Self::empty(shell)?;
        let _inside = shell.push_dir(fleet.folder.path());
        for (files, first) in [(base, "init --initial-branch=main"), (change, "switch --create change")] {
            fleet.write(shell, files)?;
            for git in [first, "add --all", "commit --message=commit"] {
                let command = cmd!(shell, "git -C fleet -c user.name=bench -c user.email=bench@example.invalid");
                command.args(git.split(' ')).env("GIT_CONFIG_GLOBAL", "/dev/null").quiet().ignore_stderr().read()?;
            }
        }
        Ok(fleet)
    }

    pub fn empty(shell: &Shell) -> Result<Self> {
        Ok(Self { folder: shell.create_temp_dir()? })
    }

    pub fn write(&self, shell: &Shell, files: &Files) -> Result<()> {
        Ok(files.iter().try_for_each(|(path, text)| shell.write_file(self.repository().join(path), text))?)
    }

    pub fn repository(&self) -> PathBuf {
        self.folder.path().join("fleet")
    }
}

/// `size` counts the root too.
pub fn base(size: usize) -> Files {
    let root = ("root.yaml".into(), kustomization("flux-system", "root", "cluster"));
    (1..size).flat_map(|number| [child("flux-system", number), app(number, "1")]).chain([root]).collect()
}

pub fn new_image() -> Files {
    [app(1, "2")].into()
}

/// The Kustomizations of this many apps move to the namespace `app`.
pub fn moved(apps: usize) -> Files {
    (1..=apps).map(|number| child("app", number)).collect()
}

fn kustomization(namespace: &str, name: &str, path: &str) -> String {
    let source = json!({"kind": "GitRepository", "name": "apps", "namespace": "flux-system"});
    let spec = json!({"interval": "24h", "path": path, "prune": true, "sourceRef": source});
    let metadata = json!({"name": name, "namespace": namespace});
    json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": metadata, "spec": spec})
        .to_string()
}

fn child(namespace: &str, number: usize) -> (String, String) {
    (format!("cluster/{number}.yaml"), kustomization(namespace, &format!("app-{number}"), &format!("apps/{number}")))
}

/// A Deployment with this tag, and four ConfigMaps.
fn app(number: usize, tag: &str) -> (String, String) {
    let metadata = |part| json!({"name": format!("app-{number}-{part}"), "namespace": "app"});
    let map = |part| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata(part), "data": {"a": "b"}});
    let labels = json!({"app": format!("app-{number}")});
    let containers = json!([{"name": "app", "image": format!("example.invalid/app:{tag}")}]);
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": containers}});
    let spec = json!({"selector": {"matchLabels": labels}, "template": template});
    let deployment = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata(0), "spec": spec});
    let manifests = (1..5).map(map).chain([deployment]);
    (format!("apps/{number}/all.yaml"), manifests.map(|manifest| format!("{manifest}\n---\n")).collect())
}
