//! `serve`: local files over HTTP, for a command to download.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use bytes::Bytes;
use http::StatusCode;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::text_or::TextOr;
use super::{Action, Stage};
use crate::lab::net::http::{Network, Request, Server, reply};
use crate::model::archive::{gzip, tar};
use crate::model::repo_path::RepoPath;
use crate::model::text::sha256;
use crate::scenario::{REGISTRY_ADDRESS, fill_git_urls, fill_lab_values};

/// Serves files below `((served.url))`. Their text may use that URL, `((served.sha256.PATH))` of an archive,
/// `((lab.os))` and `((lab.arch))`.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Serve(BTreeMap<RepoPath, TextOr<Archive>>);

/// A `.tar.gz`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Archive {
    /// The text of each executable file in it, by its exact name.
    archive: BTreeMap<String, String>,
}

pub struct FileServer {
    server: Server,
    files: Arc<Mutex<BTreeMap<String, Bytes>>>,
}

impl Action for Serve {
    fn summary(&self) -> String {
        format!("serve {}", crate::model::text::some_of(&self.0.keys().map(RepoPath::as_str).collect::<Vec<_>>()))
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let files = match &mut stage.served {
            Some(served) => served.files.clone(),
            none => none.insert(FileServer::start().await?).files.clone(),
        };
        // Archives first, since texts name their digests.
        for (path, content) in &self.0 {
            if let TextOr::Other(Archive { archive: entries }) = content {
                let bytes = gzip(&tar(entries.iter().map(|(name, text)| (name.as_str(), text.as_bytes())))?)?;
                files.lock().insert(path.to_string(), bytes.into());
            }
        }
        for (path, content) in &self.0 {
            if let TextOr::Text(text) = content {
                let text = stage.fill(text)?;
                files.lock().insert(path.to_string(), text.into());
            }
        }
        Ok(())
    }
}

impl FileServer {
    async fn start() -> Result<Self> {
        let files: Arc<Mutex<BTreeMap<String, Bytes>>> = Arc::default();
        let served = files.clone();
        let handle = move |request: Request| {
            let file = served.lock().get(request.uri().path().trim_start_matches('/')).cloned();
            async { Ok(file.map_or_else(|| reply(StatusCode::NOT_FOUND, ""), |file| reply(StatusCode::OK, file))) }
        };
        Ok(Self { server: Server::start(&Network::loopback(), None, handle).await?, files })
    }
}

impl Stage {
    pub(super) fn fill_addresses(&self, text: &str) -> String {
        let text = fill_git_urls(text, |repository| self.lab.sources.git.url(repository));
        match self.lab.sources.registry_address() {
            Some(address) => text.replace(REGISTRY_ADDRESS, address),
            None => text,
        }
    }

    /// The same for each text in `fields`.
    pub(super) fn with_addresses(&self, fields: &Map<String, Value>) -> Result<Map<String, Value>> {
        Ok(serde_json::from_str(&self.fill_addresses(&serde_json::to_string(fields)?))?)
    }

    /// Puts in the values that only a running lab has.
    pub(super) fn fill(&self, text: &str) -> Result<String> {
        fill_lab_values(&self.fill_addresses(text), |name| {
            let digest =
                |served: &FileServer| Some(sha256(served.files.lock().get(name.strip_prefix("served.sha256.")?)?));
            Ok(match (name, &self.served) {
                // As Go names them.
                ("lab.os", _) => std::env::consts::OS.replace("macos", "darwin"),
                ("lab.arch", _) => crate::tools::processor().into(),
                ("lab.home", _) => self.lab.workspace.path().join("home").display().to_string(),
                ("served.url", Some(served)) => format!("http://{}", served.server.address),
                (_, Some(served)) if let Some(digest) = digest(served) => digest,
                _ => bail!("`(({name}))` has no value here: is it misspelt, or not served yet?"),
            })
        })
    }
}
