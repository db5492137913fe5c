//! A real OCI registry, behind a front that can spoil its layers on their way to source-controller.

mod charts;
mod server;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use http::StatusCode;
use http::header::ACCEPT;
use oci_client::client::{ClientConfig, Config, ImageLayer};
use oci_client::errors::OciDistributionError;
use oci_client::manifest::OciImageManifest;
use oci_client::secrets::RegistryAuth;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;

use self::charts::{Chart, Shelf};
use self::server::Backing;
use super::switch::{Spoil, Switch};
use crate::flux::helm::chart_tag;
use crate::lab::Activity;
use crate::lab::cluster::Host;
use crate::lab::net::http::{PlainClient, Request, Response, Server, full, reply};
use crate::lab::recording::journal::Journal;
use crate::lab::recording::recorder::Recorder;
use crate::lab::workspace::programs::Build;
use crate::model::archive::gzip;
use crate::model::history::Event;
use crate::model::text::sha256;
use crate::model::tree::Tree;

pub const LATEST: &str = "latest";
const REPOSITORY: &str = "manifests";
const CHARTS: &str = "charts";

pub struct Registry {
    pub front: Arc<Front>,
    server: Server,
    /// What was published, by the hexadecimal digest of its manifest.
    published: Mutex<HashMap<String, Tree>>,
    _backing: Backing,
}

pub struct Front {
    /// These apply to each download of a layer. Its digest in the manifest stays that of the real one.
    pub faults: Switch<Spoil>,
    origin: String,
    /// The digests that are layers, and not configurations.
    layers: Mutex<Vec<String>>,
    charts: Mutex<Shelf>,
    client: PlainClient,
    journal: Journal,
    activity: Activity,
}

struct Artifact {
    layer: ImageLayer,
    config: Config,
    annotations: Option<BTreeMap<String, String>>,
}

impl Registry {
    pub(super) async fn start(host: &Host, crane: &Build, folder: &Path, recorder: &Recorder) -> Result<Self> {
        let (journal, activity) = (recorder.journal.clone(), recorder.activity.clone());
        let backing = Backing::start(host, crane, folder, &activity).await?;
        let (faults, layers, charts, client) = Default::default();
        let front =
            Arc::new(Front { faults, origin: backing.address.clone(), layers, charts, client, journal, activity });
        let serving = front.clone();
        let server = Server::start(&host.network(), None, move |request| serving.clone().serve(request)).await?;
        Ok(Self { front, server, published: Mutex::default(), _backing: backing })
    }

    pub fn address(&self) -> &str {
        &self.server.address
    }

    pub fn url(&self) -> String {
        format!("oci://{}/{REPOSITORY}", self.address())
    }

    pub fn charts_url(&self, scheme: &str) -> String {
        format!("{scheme}://{}/{CHARTS}", self.address())
    }

    /// Pushes files as `flux push artifact` does.
    pub async fn publish(&self, tag: &str, files: Tree, revision: Option<&str>) -> Result<()> {
        let layer =
            ImageLayer::new(gzip(&files.to_tar()?)?, "application/vnd.cncf.flux.content.v1.tar+gzip".into(), None);
        let config = Config::new("{}", "application/vnd.cncf.flux.config.v1+json".into(), None);
        let annotations =
            revision.map(|revision| [("org.opencontainers.image.revision".into(), revision.into())].into());
        self.push(&format!("{REPOSITORY}:{tag}"), Artifact { layer, config, annotations }, files, tag.into()).await
    }

    /// Packages a chart, pushes it as `helm push` does, and adds it to the Helm repository.
    pub async fn publish_chart(&self, folder: &Tree) -> Result<()> {
        let chart = Chart::package(folder)?;
        self.front.charts.lock().add(&chart)?;
        let layer = ImageLayer::new(chart.archive, "application/vnd.cncf.helm.chart.content.v1.tar+gzip".into(), None);
        let config = Config::new(chart.metadata.to_string(), "application/vnd.cncf.helm.config.v1+json".into(), None);
        // A tag cannot hold a plus sign.
        let place = format!("{CHARTS}/{}:{}", chart.name, chart.version.replace('+', "_"));
        let artifact = Artifact { layer, config, annotations: None };
        self.push(&place, artifact, chart.files, chart_tag(&chart.name, &chart.version)).await
    }

    /// The history calls it `tag`.
    async fn push(&self, place: &str, artifact: Artifact, files: Tree, tag: String) -> Result<()> {
        let Artifact { layer, config, annotations } = artifact;
        crate::tools::tls::provider();
        let settings = ClientConfig { use_monolithic_push: true, ..crate::tools::loopback_registry() };
        let client = oci_client::Client::try_from(settings)?;
        let reference = format!("{}/{place}", self.front.origin).parse()?;
        self.front.layers.lock().push(sha256(&layer.data));
        let manifest = OciImageManifest::build(std::slice::from_ref(&layer), &config, annotations);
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
        self.front.journal.record(Event::Published { tag, digest });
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
        if let Some(file) = path.strip_prefix(&format!("/{CHARTS}/")) {
            let file = self.charts.lock().file(&percent_decode_str(file).decode_utf8_lossy());
            return Ok(file.map_or_else(|| reply(StatusCode::NOT_FOUND, ""), |file| reply(StatusCode::OK, file)));
        }
        let mut forwarded =
            http::Request::builder().method(request.method()).uri(format!("http://{}{path}", self.origin));
        for accepted in request.headers().get_all(ACCEPT) {
            forwarded = forwarded.header(ACCEPT, accepted);
        }
        let response = self.client.send(forwarded.body(())?).await?;
        let is_layer = self.layers.lock().iter().any(|digest| path.ends_with(digest)) && !response.body().is_empty();
        let Some((name, spoil)) = self.faults.current().filter(|_| is_layer) else { return Ok(response.map(full)) };
        self.journal.fire(&name);
        spoil(response.into_body()).inspect_err(|error| self.activity.raise(format!("{error:#}")))
    }
}
