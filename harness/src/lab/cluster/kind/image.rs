//! Images of one layer, as the archives that Docker and containerd import. Nothing is pulled to make them.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;
use tokio::process::Command;

use crate::lab::workspace::command::stdout;
use crate::model::archive::tar;
use crate::model::text::sha256;

/// Under a domain that cannot exist, so that nothing ever tries to pull it.
pub fn name(program: &str, digest: &str) -> String {
    format!("fluxquake.invalid/{program}:{:.16}", digest.trim_start_matches("sha256:"))
}

/// An image that holds only `program`, and the libraries that it needs from this machine.
pub async fn wrap(name: &str, program: &Path) -> Result<Vec<u8>> {
    let read = |path: &Path| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
    // It fails for a static program, which needs none.
    let linked = stdout(Command::new("ldd").arg(program)).await.unwrap_or_default();
    tokio::task::block_in_place(|| {
        let bytes = read(program)?;
        let words = str::from_utf8(&linked)?.split_whitespace().chain(loader(&bytes));
        let names: BTreeSet<_> = words.filter_map(|word| word.strip_prefix('/')).collect();
        let libraries = names.iter().map(|name| read(&Path::new("/").join(name))).collect::<Result<Vec<_>>>()?;
        let files = names.into_iter().zip(libraries.iter().map(Vec::as_slice));
        of_layer(name, &tar(files.chain([("program", &bytes[..])]))?, "/program")
    })
}

/// A position-independent Go program names one in its first page, though `ldd` calls it static.
fn loader(program: &[u8]) -> Option<&str> {
    let pattern = regex::bytes::Regex::new(r"/lib[a-z0-9/_-]*/ld-[a-z0-9._-]+").ok()?;
    str::from_utf8(pattern.find(program.get(..4096)?)?.as_bytes()).ok()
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
