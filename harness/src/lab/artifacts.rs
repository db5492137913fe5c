//! Stands between kustomize-controller and source-controller's artifact server.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::Bytes;
use http::StatusCode;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::controllers::{Launcher, Listener};
use super::damage::Damage;
use super::http::{Network, Request, Response, Server, cut, reply};
use super::journal::Journal;
use super::switch::Switch;
use crate::object::Kind;
use crate::text::sha256;

/// What happens to each download.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Download {
    /// The connection breaks halfway.
    Cut,
    /// A byte is wrong, so the digest does not match.
    Corrupt,
    /// The answer is 404.
    Missing,
}

impl Download {
    pub(super) fn spoil(self, body: Bytes) -> Response {
        match self {
            Self::Cut => Response::new(cut(body)),
            Self::Missing => reply(StatusCode::NOT_FOUND, ""),
            Self::Corrupt => {
                let mut bytes = body.to_vec();
                bytes.iter_mut().skip(body.len() / 2).take(1).for_each(|byte| *byte = !*byte);
                reply(StatusCode::OK, bytes)
            }
        }
    }
}

pub struct Artifacts {
    pub store: Arc<Store>,
    server: Server,
}

pub struct Store {
    pub downloads: Switch<Download>,
    /// source-controller, which serves the real ones.
    origin: Arc<Launcher>,
    journal: Journal,
    /// By digest.
    forged: Mutex<HashMap<String, Bytes>>,
}

impl Artifacts {
    pub(super) async fn start(network: &Network, origin: Arc<Launcher>, journal: Journal) -> Result<Self> {
        let store = Arc::new(Store { downloads: Switch::default(), origin, journal, forged: Mutex::default() });
        let serving = store.clone();
        Ok(Self { store, server: Server::start(network, None, move |request| serving.clone().serve(request)).await? })
    }

    /// What source-controller has to advertise.
    pub(super) fn address(&self) -> &str {
        &self.server.address
    }
}

impl Store {
    /// Damages the artifact at `path`, and returns the digest and size of the result. It is served in place
    /// of the real one for as long as a source's status has that digest.
    pub async fn forge(&self, path: &str, damage: &Damage) -> Result<(String, usize)> {
        let (status, real) = self.real(path).await?;
        ensure!(status.is_success(), "source-controller answers {status} for its artifact {path}");
        let forged = damage.to_archive(&real)?;
        let (digest, size) = (format!("sha256:{}", sha256(&forged)), forged.len());
        self.forged.lock().insert(digest.clone(), forged.into());
        Ok((digest, size))
    }

    async fn serve(self: Arc<Self>, request: Request) -> Result<Response> {
        let path = request.uri().path().trim_start_matches('/');
        let (status, body) = match self.forged_at(path) {
            Some(forged) => (StatusCode::OK, forged),
            None => self.real(path).await?,
        };
        let Some((fault, download)) = self.downloads.current().filter(|_| status.is_success()) else {
            return Ok(reply(status, body));
        };
        self.journal.fire(&fault);
        Ok(download.spoil(body))
    }

    fn forged_at(&self, path: &str) -> Option<Bytes> {
        let state = self.journal.read();
        let mut sources = Kind::SOURCES.into_iter().flat_map(|kind| state.world.of(kind));
        let source = sources.find(|source| source.text("/status/artifact/path") == path)?;
        self.forged.lock().get(source.text("/status/artifact/digest")).cloned()
    }

    async fn real(&self, path: &str) -> Result<(StatusCode, Bytes)> {
        self.origin.get(Listener::Artifacts, path).await
    }
}
