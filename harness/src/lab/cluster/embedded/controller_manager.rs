//! kube-controller-manager, started when the first object appears that needs it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use super::ControlPlane;
use crate::lab::recording::journal::Journal;
use crate::lab::recording::recorder::Recorder;
use crate::lab::workspace::command::isolated;
use crate::lab::workspace::dir::adopt;
use crate::lab::workspace::service::Service;
use crate::model::object::{Kind, Object};

const PROVISIONER: &str = "kubernetes.io/host-path";
/// Fixed in the provisioner.
const VOLUME_ROOT: &str = "/tmp/hostpath_pv";
const CONTROLLERS: [&str; 7] = [
    "namespace-controller",
    "garbage-collector-controller",
    "serviceaccount-controller",
    "clusterrole-aggregation-controller",
    "persistentvolume-binder-controller",
    "persistentvolume-protection-controller",
    "persistentvolumeclaim-protection-controller",
];

/// `standard` is the default and erases a volume with its PVC. `retain` keeps it.
pub fn storage_classes() -> [Object; 2] {
    [("standard", "Delete", "true"), ("retain", "Retain", "false")].map(|(name, policy, is_default)| {
        Object::from(json!({
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "metadata": {"name": name, "annotations": {"storageclass.kubernetes.io/is-default-class": is_default}},
            "provisioner": PROVISIONER,
            "reclaimPolicy": policy,
        }))
    })
}

impl ControlPlane {
    /// Follows the journal for as long as the lab lives.
    pub async fn supervise(self: Arc<Self>, journal: Journal, recorder: Arc<Recorder>) -> Result<()> {
        let mut version = journal.version();
        let mut read = 0;
        loop {
            let objects = journal.objects_since(&mut read);
            if self.controller_manager.get().is_none() && objects.iter().any(needs_controller_manager) {
                recorder.watch_kind(Kind::VOLUME).await?;
                let service = self.start_controller_manager()?;
                self.controller_manager.get_or_init(|| service);
            }
            for folder in objects.iter().filter_map(provisioned_folder) {
                adopt(&self.spawner.lab, folder)?;
            }
            version.changed().await?;
        }
    }

    /// It changes objects that every cluster has, such as the aggregated roles.
    pub fn has_run_controller_manager(&self) -> bool {
        self.controller_manager.get().is_some()
    }

    fn start_controller_manager(&self) -> Result<Service> {
        // Open to all, like /tmp: the provisioner would make it private to whoever runs a lab first.
        if fs::create_dir(VOLUME_ROOT).is_ok() {
            fs::set_permissions(VOLUME_ROOT, fs::Permissions::from_mode(0o1777))?;
        }
        let lab = &self.spawner.lab;
        self.endpoint.write_kubeconfig(&lab.join("controller-manager.kubeconfig"))?;
        let mut command = isolated(lab, &self.spawner.programs.controller_manager);
        command.args([
            "--kubeconfig=controller-manager.kubeconfig",
            &format!("--controllers={}", CONTROLLERS.join(",")),
            "--enable-hostpath-provisioner",
            "--flex-volume-plugin-dir=flex-volume",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
            "--pvclaimbinder-sync-period=1s",
        ]);
        self.spawner.spawn("kube-controller-manager", command)
    }
}

fn needs_controller_manager(object: &Object) -> bool {
    let cascades =
        object.is(Kind::NAMESPACE) || object.finalizers().any(|f| f == "foregroundDeletion" || f == "orphan");
    let needs_aggregation = matches!(object.text("/roleRef/name"), "admin" | "edit" | "view");
    let is_storage = object.is(Kind::CLAIM) || object.is(Kind::VOLUME);
    (cascades && object.is_terminating()) || object.parents().next().is_some() || is_storage || needs_aggregation
}

/// Only what the provisioner itself made: a scenario's own volume may name any folder.
pub fn provisioned_folder(volume: &Object) -> Option<&Path> {
    let folder = Path::new(volume.text("/spec/hostPath/path"));
    let provisioned = volume.annotation("pv.kubernetes.io/provisioned-by") == Some(PROVISIONER);
    (provisioned && folder.parent() == Some(Path::new(VOLUME_ROOT)) && folder.file_name().is_some()).then_some(folder)
}
