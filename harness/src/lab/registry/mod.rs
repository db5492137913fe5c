//! A real OCI registry, behind a front that can spoil its layers on their way to source-controller.

mod server;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use http::StatusCode;
use http::header::ACCEPT;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::OciDistributionError;
use oci_client::manifest::OciImageManifest;
use oci_client::secrets::RegistryAuth;
use parking_lot::Mutex;

use self::server::Backing;
use super::Activity;
use super::Lab;
use super::archive::gzip;
use super::artifacts::Download;
use super::damage::Damage;
use super::http::{PlainClient, Request, Response, Server, full, reply};
use super::journal::Journal;
use super::switch::Switch;
use super::tree::Tree;
use crate::history::Event;
use crate::text::sha256;

pub const LATEST: &str = "latest";
const REPOSITORY: &str = "manifests";

/// What happens to each download of a layer. Its digest in the manifest stays that of the real one.
#[derive(Clone)]
pub enum LayerFault {
    Download(Download),
    Damage(Damage),
}

pub struct Registry {
    pub front: Arc<Front>,
    server: Server,
    /// What was published, by the hexadecimal digest of its manifest.
    published: Mutex<HashMap<String, Tree>>,
    _backing: Backing,
}

pub struct Front {
    pub faults: Switch<LayerFault>,
    origin: String,
    /// The digests that are layers, and not configurations.
    layers: Mutex<Vec<String>>,
    client: PlainClient,
    journal: Journal,
    activity: Activity,
}

impl Lab {
    /// Started on first use.
    pub async fn registry(&self) -> Result<&Registry> {
        let start = || async {
            let crane =
                self.programs.registry.as_ref().context("the scenario publishes nothing, so it has no registry")?;
            let backing = Backing::start(&self.cluster.host, crane, self.path(), &self.activity).await?;
            let (faults, layers, client) = Default::default();
            let (origin, journal, activity) = (backing.address.clone(), self.journal.clone(), self.activity.clone());
            let front = Arc::new(Front { faults, origin, layers, client, journal, activity });
            let serving = front.clone();
            let network = self.cluster.host.network();
            let server = Server::start(&network, None, move |request| serving.clone().serve(request)).await?;
            Ok(Registry { front, server, published: Mutex::default(), _backing: backing })
        };
        self.registry.get_or_try_init(start).await
    }
}

impl Registry {
    pub fn url(&self) -> String {
        format!("oci://{}/{REPOSITORY}", self.server.address)
    }

    /// Pushes files as `flux push artifact` does.
    pub async fn publish(&self, tag: &str, files: Tree) -> Result<()> {
        crate::tls::provider();
        let config =
            ClientConfig { protocol: ClientProtocol::Http, use_monolithic_push: true, ..ClientConfig::default() };
        let client = oci_client::Client::try_from(config)?;
        let reference = format!("{}/{REPOSITORY}:{tag}", self.front.origin).parse()?;
        let layer = gzip(&files.to_tar()?)?;
        self.front.layers.lock().push(sha256(&layer));
        let layer = ImageLayer::new(layer, "application/vnd.cncf.flux.content.v1.tar+gzip".into(), None);
        let config = Config::new("{}", "application/vnd.cncf.flux.config.v1+json".into(), None);
        let manifest = OciImageManifest::build(std::slice::from_ref(&layer), &config, None);
        for (blob, digest) in [(layer.data, &manifest.layers[0].digest), (config.data, &manifest.config.digest)] {
            match client.push_blob(&reference, blob, digest).await {
                // crane stores the blob, but does not say where.
                Ok(_) | Err(OciDistributionError::RegistryNoLocationError) => {}
                Err(error) => return Err(error).context("cannot publish"),
            }
        }
        client.push_manifest(&reference, &manifest.into()).await.context("cannot publish")?;

        let digest = client.fetch_manifest_digest(&reference, &RegistryAuth::Anonymous).await?;
        self.published.lock().insert(digest.trim_start_matches("sha256:").into(), files);
        self.front.journal.record(Event::Published { tag: tag.into(), digest });
        Ok(())
    }

    pub(super) fn published(&self, digest: &str) -> Option<Tree> {
        self.published.lock().get(digest).cloned()
    }
}

impl Front {
    /// Only reads pass.
    async fn serve(self: Arc<Self>, request: Request) -> Result<Response> {
        if !request.method().is_safe() {
            return Ok(reply(StatusCode::METHOD_NOT_ALLOWED, ""));
        }
        let path = request.uri().path();
        let mut forwarded =
            http::Request::builder().method(request.method()).uri(format!("http://{}{path}", self.origin));
        for accepted in request.headers().get_all(ACCEPT) {
            forwarded = forwarded.header(ACCEPT, accepted);
        }
        let response = self.client.send(forwarded.body(())?).await?;
        let is_layer = self.layers.lock().iter().any(|digest| path.ends_with(digest)) && !response.body().is_empty();
        let Some((name, fault)) = self.faults.current().filter(|_| is_layer) else { return Ok(response.map(full)) };
        self.journal.fire(&name);
        Ok(match fault {
            LayerFault::Download(download) => download.spoil(response.into_body()),
            LayerFault::Damage(damage) => {
                let raise = |error: &anyhow::Error| self.activity.raise(format!("{error:#}"));
                let mut damaged = damage.to_archive(response.body()).inspect_err(raise)?;
                // Or the client would refuse it for its size, and the digest would go untested.
                damaged.resize(damaged.len().max(response.body().len()), 0);
                reply(StatusCode::OK, damaged)
            }
        })
    }
}
