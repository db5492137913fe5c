//! Volumes on the node: host-path ones, or the local-path ones of kind's stock image.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::Node;
use crate::lab::api::found;
use crate::lab::recording::journal::Journal;
use crate::model::object::{Kind, Object};

const CLASS: Kind = Kind::new("StorageClass", "storage.k8s.io");
const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";

impl Node {
    /// `retain` is kind's `standard` class, but keeps a volume when its PVC goes.
    pub(super) async fn add_retaining_class(&self) -> Result<()> {
        let mut class = Value::clone(&*self.api.get(&CLASS.id("", "standard")).await?);
        (class["metadata"], class["reclaimPolicy"]) = (json!({"name": "retain"}), "Retain".into());
        self.api.apply(&class.into()).await.map(drop)
    }

    /// A local-path PVC binds only once the scheduler has placed a pod that uses it. This does the
    /// scheduler's part, so that a PVC without a pod binds on every node image.
    pub async fn place_claims(self: Arc<Self>, journal: Journal) -> Result<()> {
        if self.api.get(&CLASS.id("", "standard")).await?["volumeBindingMode"] != "WaitForFirstConsumer" {
            return Ok(());
        }
        let (mut version, mut read) = (journal.version(), 0);
        let is_unplaced = |object: &&Object| {
            object.is(Kind::CLAIM)
                && object.text("/status/phase") == "Pending"
                && object.annotation(SELECTED_NODE).is_none()
        };
        loop {
            for claim in journal.objects_since(&mut read).iter().filter(is_unplaced) {
                let placed = json!({"metadata": {"annotations": {SELECTED_NODE: self.name}}});
                found(self.api.merge(&claim.id(), &placed).await)?;
            }
            version.changed().await?;
        }
    }

    pub fn folder_of(volume: &Object) -> Option<&Path> {
        let paths = ["/spec/hostPath/path", "/spec/local/path"].map(|pointer| volume.text(pointer));
        paths.into_iter().find(|path| !path.is_empty()).map(Path::new)
    }

    pub async fn write_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.exec(&["sh", "-c", r#"cat > "$0""#, &path.to_string_lossy()], bytes).await.map(drop)
    }

    /// `None` if there is no such file.
    pub async fn read_file(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let script = r#"if [ -e "$0" ]; then printf +; cat "$0"; fi"#;
        Ok(self.exec(&["sh", "-c", script, &path.to_string_lossy()], &[]).await?.strip_prefix(b"+").map(Vec::from))
    }
}
