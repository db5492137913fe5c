//! Stands between kustomize-controller and source-controller's artifact server.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::Bytes;
use http::StatusCode;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::damage::Damage;
use super::embedded::Port;
use super::http::{LOOPBACK, PlainClient, Request, Response, Server, cut, reply};
use super::journal::Journal;
use super::switch::Switch;
use crate::object::Kind;
use crate::text::sha256;

/// What happens to each download of an artifact.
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

pub struct Artifacts {
    pub store: Arc<Store>,
    server: Server,
}

pub struct Store {
    pub downloads: Switch<Download>,
    /// Where source-controller serves the real ones.
    origin: Port,
    client: PlainClient,
    journal: Journal,
    /// By digest.
    forged: Mutex<HashMap<String, Bytes>>,
}

impl Artifacts {
    pub(super) async fn start(journal: Journal) -> Result<Self> {
        let (downloads, client, forged) = Default::default();
        let store = Arc::new(Store { downloads, origin: Port::reserve()?, client, journal, forged });
        let serving = store.clone();
        Ok(Self { store, server: Server::start(LOOPBACK, None, move |request| serving.clone().serve(request)).await? })
    }

    /// Where source-controller has to listen, and the address that it has to advertise.
    pub(super) fn addresses(&self) -> (SocketAddr, SocketAddr) {
        (self.store.origin.address(), self.server.address)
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
        Ok(match download {
            Download::Cut => Response::new(cut(body)),
            Download::Missing => reply(StatusCode::NOT_FOUND, ""),
            Download::Corrupt => {
                let mut bytes = body.to_vec();
                bytes.iter_mut().skip(body.len() / 2).take(1).for_each(|byte| *byte = !*byte);
                reply(status, bytes)
            }
        })
    }

    fn forged_at(&self, path: &str) -> Option<Bytes> {
        let state = self.journal.read();
        let source =
            state.world.of(Kind::GIT_REPOSITORY).find(|source| source.text("/status/artifact/path") == path)?;
        self.forged.lock().get(source.text("/status/artifact/digest")).cloned()
    }

    async fn real(&self, path: &str) -> Result<(StatusCode, Bytes)> {
        self.client.get(&format!("http://{}/{path}", self.origin)).await
    }
}
