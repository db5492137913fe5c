//! Images of one layer, as the archives that Docker and containerd import. Nothing is pulled to make them.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use crate::lab::archive::tar;
use crate::text::sha256;

/// Under a domain that cannot exist, so that nothing ever tries to pull it.
pub fn name(program: &str, digest: &str) -> String {
    format!("fluxquake.invalid/{program}:{:.16}", digest.trim_start_matches("sha256:"))
}

/// An image that holds only `program`, which has to be statically linked.
pub async fn wrap(name: &str, program: &Path) -> Result<Vec<u8>> {
    let bytes = tokio::fs::read(program).await.with_context(|| format!("cannot read {}", program.display()))?;
    tokio::task::block_in_place(|| of_layer(name, &tar([("program", &bytes[..])])?, "/program"))
}

pub fn of_layer(name: &str, layer: &[u8], entrypoint: &str) -> Result<Vec<u8>> {
    let config = json!({
        "os": "linux",
        "architecture": crate::tools::processor(),
        "config": {"Entrypoint": [entrypoint], "User": "65534:65534", "Env": ["PATH=/usr/bin:/bin"]},
        "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{}", sha256(layer))]},
    });
    let manifest = json!([{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]);
    tar([
        ("config.json", config.to_string().as_bytes()),
        ("manifest.json", manifest.to_string().as_bytes()),
        ("layer.tar", layer),
    ])
}
