//! Stands between kustomize-controller and source-controller's artifact server.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytes::Bytes;
use http::StatusCode;
use parking_lot::Mutex;

use super::switch::{Spoil, Switch};
use crate::lab::controllers::{Launcher, Listener};
use crate::lab::net::http::{Network, Request, Response, Server, reply};
use crate::lab::recording::journal::Journal;
use crate::model::object::Kind;
use crate::model::text::sha256;

pub struct Artifacts {
    pub store: Arc<Store>,
    server: Server,
}

pub struct Store {
    pub downloads: Switch<Spoil>,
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
    pub fn address(&self) -> &str {
        &self.server.address
    }
}

impl Store {
    /// Damages the artifact at `path`, and returns the digest and size of the result. It is served in place
    /// of the real one for as long as a source's status has that digest.
    pub async fn forge(&self, path: &str, damage: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<(String, usize)> {
        let (status, real) = self.real(path).await?;
        ensure!(status.is_success(), "source-controller answers {status} for its artifact {path}");
        let forged = damage(&real)?;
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
        let Some((fault, spoil)) = self.downloads.current().filter(|_| status.is_success()) else {
            return Ok(reply(status, body));
        };
        self.journal.fire(&fault);
        spoil(body)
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
